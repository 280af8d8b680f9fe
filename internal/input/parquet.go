package input

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
)

const (
	parquetMagic = "PAR1"
	// columnChunkBytes is what the decoded footer takes for each column of each row group.
	columnChunkBytes = 2 * budget.KiB
	// codecBytes is what a decompressor and the buffers of values hold.
	codecBytes = budget.MiB
)

// isParquet also wants the first byte of a page header or footer, as PAR1 may be an id.
func isParquet(head []byte) bool { return bytes.HasPrefix(head, []byte(parquetMagic+"\x15")) }

// A parquetFile is an open file and its leaf columns.
type parquetFile struct {
	*parquet.File
	name   string
	stored *os.File
	leaves []*parquet.Column
}

func (p *part) openParquetFile() (_ *parquetFile, err error) {
	if p.Once {
		return nil, fault.Invalid("%s: Parquet is read from its end, so it must be a file and not a pipe", displayName(p.Name))
	}
	f := &parquetFile{name: p.Name}
	if f.stored, err = os.Open(p.Name); err != nil {
		return nil, unreadable(p.Name, err)
	}
	err = f.guard(func() (err error) {
		if f.File, err = parquet.OpenFile(f.stored, p.Size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true)); err == nil {
			f.addLeaves(f.Root())
		}
		return err
	})
	if err != nil {
		return nil, errors.Join(err, f.stored.Close())
	}
	return f, nil
}

func (f *parquetFile) addLeaves(column *parquet.Column) {
	if column.Leaf() {
		f.leaves = append(f.leaves, column)
	}
	for _, child := range column.Columns() {
		f.addLeaves(child)
	}
}

// guard runs a call into the library, which reports some kinds of damage by panicking.
func (f *parquetFile) guard(call func() error) (err error) {
	defer func() {
		if caught := recover(); caught != nil {
			err = fmt.Errorf("%v", caught)
		}
		_, ofDisk := errors.AsType[*fs.PathError](err)
		if err != nil && !ofDisk && !errors.Is(err, fault.ErrInvalid) {
			err = fault.Invalid("%s is cut off, damaged or not Parquet: %s", f.name, strings.Join(strings.Fields(err.Error()), " "))
		}
	}()
	return call()
}

func (p *part) sniffParquet(options Options) error {
	f, err := p.openParquetFile()
	if err != nil {
		return err
	}
	defer f.stored.Close()
	p.parquet = columns{none, none, none, none}
	t := table{file: p.Name}
	for _, leaf := range f.leaves {
		t.names = append(t.names, strings.Join(leaf.Path(), "."))
		t.numeric = append(t.numeric, typeOf(leaf).isNumeric())
	}
	if p.empty = f.NumRows() == 0; p.empty {
		// Any columns will do for no rows, but they describe the graph if no part has more.
		if _, err := p.chooseColumns(t, options); err != nil {
			p.weighted, p.width = false, 0
		}
		return nil
	}
	if p.parquet, err = p.chooseColumns(t, options); err != nil {
		return err
	}
	if err := p.checkTypes(f, t); err != nil {
		return err
	}
	return f.guard(func() (err error) {
		p.Memory, err = f.memory(p.parquet)
		return err
	})
}

// checkTypes refuses columns that cannot play their roles, and notes the type of the ids.
func (p *part) checkTypes(f *parquetFile, t table) error {
	for role, column := range p.parquet.list() {
		if column == none {
			continue
		}
		kind := typeOf(f.leaves[column])
		isID := role == sourceRole || role == targetRole
		if kind.class == unusable || isID && kind.idType() == edgeio.IDNone || role == weightRole && kind.class == uuidClass {
			return fault.Invalid("%s: the column %s, of type %s, cannot be the %s", p.Name, quote(t.names[column]), kind.name, roleNames[role])
		}
		if role == sourceRole {
			p.description.IDType = kind.idType()
		} else if isID {
			p.description.IDType = commonType(p.description.IDType, kind.idType())
		}
	}
	return nil
}

// memory estimates what it takes to read the chosen columns, from the largest row group of each.
func (f *parquetFile) memory(chosen columns) (int64, error) {
	groups := f.Metadata().RowGroups
	total := codecBytes + int64(len(groups)*len(f.leaves))*columnChunkBytes
	for _, column := range chosen.list() {
		if column == none {
			continue
		}
		largest := &groups[0].Columns[column].MetaData
		for i := range groups {
			if chunk := &groups[i].Columns[column].MetaData; chunk.TotalUncompressedSize > largest.TotalUncompressedSize {
				largest = chunk
			}
		}
		held, err := f.pageMemory(largest)
		if err != nil {
			return 0, err
		}
		total += held
	}
	return total, nil
}

// pageMemory walks the page headers of a column chunk. A page is held as stored, decompressed and
// decoded, and the one before it is still held while it is read.
func (f *parquetFile) pageMemory(chunk *format.ColumnMetaData) (int64, error) {
	var dictionary, page int64
	reader := bufio.NewReaderSize(nil, 512)
	start := min(cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset), chunk.DataPageOffset)
	for at, end := start, start+chunk.TotalCompressedSize; at < end; {
		read := meter{from: io.NewSectionReader(f.stored, at, end-at)}
		reader.Reset(&read)
		var header format.PageHeader
		if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(reader)).Decode(&header); err != nil {
			return 0, err
		}
		stored, plain := int64(header.CompressedPageSize), int64(header.UncompressedPageSize)
		if stored < 0 || plain > chunk.TotalUncompressedSize {
			return 0, errors.New("a page has an impossible size")
		}
		values := int64(header.DataPageHeader.V.NumValues) + int64(header.DataPageHeaderV2.V.NumValues)
		if header.Type == format.DictionaryPage {
			dictionary = stored + 2*plain
		} else {
			page = max(page, stored+2*plain+8*values)
		}
		at += read.count - int64(reader.Buffered()) + stored
	}
	return dictionary + page, nil
}
