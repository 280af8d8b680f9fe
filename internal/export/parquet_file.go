package export

import (
	"bufio"
	"cmp"
	"hash/crc32"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/ooc/ooc/internal/budget"
)

const (
	magic     = "PAR1"
	uuidBytes = 16
	// Row groups start at firstGroupBytes, and double after every groupsPerSize of them. So a file
	// of a terabyte has about 1,500, where readers take 32,767, and the footer stays small.
	firstGroupBytes = 3 * budget.MiB
	groupsPerSize   = 128
)

// A parquetFile lays pages out as row groups, in bounded memory. parquet-go's own writer holds a
// whole row group, and an index of every page until the end, so only its encoders are used.
type parquetFile struct {
	to      *bufio.Writer
	written int64
	columns []Column
	footer  format.FileMetaData
	// groupBytes is the size at which the next row groups end.
	groupBytes int64

	// A column's pages must be adjacent in a row group, so they wait in spool until it ends.
	spool  spool
	chunks []chunk
	rows   int64

	plain, compressed []byte
}

// A chunk is one column's part of the current row group.
type chunk struct {
	pages               []extent
	uncompressed, nulls int64
	bounds              bounds
}

type extent struct{ offset, size int64 }

func newParquetFile(to io.Writer, columns []Column) *parquetFile {
	f := &parquetFile{
		to: bufio.NewWriterSize(to, 64*budget.KiB), columns: columns, chunks: make([]chunk, len(columns)),
		groupBytes: firstGroupBytes, spool: newSpool(to, firstGroupBytes+pagesBytes),
	}
	f.footer = format.FileMetaData{Version: 1, CreatedBy: "ooc", RowGroups: []format.RowGroup{}}
	f.footer.Schema = append(f.footer.Schema, format.SchemaElement{Name: "result", NumChildren: thrift.New(int32(len(columns)))})
	for _, column := range columns {
		f.footer.Schema = append(f.footer.Schema, schemaOf(column))
		f.footer.ColumnOrders = append(f.footer.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	_, _ = f.to.WriteString(magic) // the buffer has room
	f.written = int64(len(magic))
	return f
}

var physicalTypes = [...]format.Type{
	Int64: format.Int64, Uint64: format.Int64, Float64: format.Double, Bool: format.Boolean, Text: format.ByteArray, UUID: format.FixedLenByteArray,
}

func schemaOf(column Column) format.SchemaElement {
	element := format.SchemaElement{Name: column.Name, Type: thrift.New(physicalTypes[column.Kind]), RepetitionType: thrift.New(format.Required)}
	if column.Nullable {
		element.RepetitionType.Set(format.Optional)
	}
	switch column.Kind {
	case Int64:
		element.ConvertedType.Set(deprecated.Int64)
		element.LogicalType.Value = &format.IntType{BitWidth: 64, IsSigned: true}
	case Uint64:
		element.ConvertedType.Set(deprecated.Uint64)
		element.LogicalType.Value = &format.IntType{BitWidth: 64}
	case Text:
		element.ConvertedType.Set(deprecated.UTF8)
		element.LogicalType.Value = &format.StringType{}
	case UUID:
		element.TypeLength.Set(uuidBytes)
		element.LogicalType.Value = &format.UUIDType{}
	}
	return element
}

// addPages adds a page to each column.
func (f *parquetFile) addPages(pages []page, rows int) error {
	for i, p := range pages {
		if err := f.addPage(f.columns[i], &f.chunks[i], p, rows); err != nil {
			return err
		}
	}
	f.rows += int64(rows)
	if f.spool.size < f.groupBytes {
		return nil
	}
	return f.endGroup()
}

func (f *parquetFile) addPage(column Column, c *chunk, p page, rows int) error {
	plain := p.values
	if column.Nullable {
		levels, err := (&rle.Encoding{BitWidth: 1}).EncodeLevels(f.compressed[:0], p.levels)
		if err != nil {
			return err
		}
		f.plain = append(append(little.AppendUint32(f.plain[:0], uint32(len(levels))), levels...), p.values...)
		plain = f.plain
	}
	f.compressed = s2.EncodeSnappy(f.compressed[:cap(f.compressed)], plain)
	header, err := thrift.Marshal(new(thrift.CompactProtocol), &format.PageHeader{
		Type: format.DataPage, UncompressedPageSize: int32(len(plain)), CompressedPageSize: int32(len(f.compressed)),
		CRC: int32(crc32.ChecksumIEEE(f.compressed)),
		DataPageHeader: thrift.New(format.DataPageHeader{
			NumValues: int32(rows), Encoding: format.Plain, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
			Statistics: format.Statistics{NullCount: int64(rows - p.count)},
		}),
	})
	if err != nil {
		return err
	}
	c.pages = append(c.pages, extent{f.spool.size, int64(len(header) + len(f.compressed))})
	c.uncompressed += int64(len(header) + len(plain))
	c.nulls += int64(rows - p.count)
	c.bounds.add(column.Kind, p.values)
	return cmp.Or(f.spool.append(header), f.spool.append(f.compressed))
}

func (f *parquetFile) endGroup() error {
	group := format.RowGroup{NumRows: f.rows, FileOffset: f.written, TotalCompressedSize: f.spool.size, Ordinal: int16(len(f.footer.RowGroups))}
	group.Columns = slices.Grow(group.Columns, len(f.chunks))
	for i, c := range f.chunks {
		about := format.ColumnMetaData{
			Type: physicalTypes[f.columns[i].Kind], Encoding: []format.Encoding{format.Plain, format.RLE}, Codec: format.Snappy,
			PathInSchema: []string{f.columns[i].Name}, NumValues: f.rows, DataPageOffset: f.written,
			TotalUncompressedSize: c.uncompressed, Statistics: format.Statistics{NullCount: c.nulls},
		}
		if !c.bounds.unknown && len(c.bounds.least) > 0 {
			about.Statistics.MinValue, about.Statistics.MaxValue = c.bounds.least, c.bounds.greatest
		}
		for _, p := range c.pages {
			if err := f.spool.copyTo(f.to, p); err != nil {
				return err
			}
			about.TotalCompressedSize += p.size
		}
		f.written += about.TotalCompressedSize
		group.TotalByteSize += c.uncompressed
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: about})
		f.chunks[i] = chunk{pages: c.pages[:0]}
	}
	f.footer.RowGroups = append(f.footer.RowGroups, group)
	f.footer.NumRows += f.rows
	f.rows = 0
	f.spool.reset()
	// The footer grows with the columns too, so a wide table's groups double sooner.
	if len(f.footer.RowGroups)%max(1, min(groupsPerSize, 2*groupsPerSize/len(f.columns))) == 0 {
		f.groupBytes *= 2
	}
	return nil
}

// finish writes the last row group and the footer.
func (f *parquetFile) finish() error {
	if f.rows > 0 {
		if err := f.endGroup(); err != nil {
			return err
		}
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &f.footer)
	if err != nil {
		return err
	}
	_, _ = f.to.Write(append(little.AppendUint32(footer, uint32(len(footer))), magic...)) // Flush has the error
	return f.to.Flush()
}

func (f *parquetFile) close() { f.spool.close() }
