// Package parquetfile reads the chosen columns of a Parquet file, a page of each at a time. It may import
// record, stream and what lies below them.
package parquetfile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input/option"
	"github.com/ooc/ooc/internal/input/record"
	"github.com/ooc/ooc/internal/input/stream"
)

// Is also wants the first byte of a page header or footer, as PAR1 may be an id.
func Is(head []byte) bool { return bytes.HasPrefix(head, []byte("PAR1\x15")) }

// A File is an open file. Its columns are the leaves of its schema.
type File struct {
	parquet *parquet.File
	name    string
	stored  *os.File
	leaves  []*parquet.Column
	types   []valueType
}

// Open reads the footer of a file of the given size.
func Open(path string, size int64) (_ *File, err error) {
	f := &File{name: path}
	if f.stored, err = os.Open(path); err != nil {
		return nil, stream.Unreadable(path, err)
	}
	err = f.guard(func() (err error) {
		if f.parquet, err = parquet.OpenFile(f.stored, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true)); err == nil {
			f.addLeaves(f.parquet.Root(), f.parquet.Metadata().Schema)
		}
		return err
	})
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// addLeaves walks the columns beside their elements of the schema, and returns the elements that are left.
func (f *File) addLeaves(column *parquet.Column, schema []format.SchemaElement) []format.SchemaElement {
	if column.Leaf() {
		f.leaves = append(f.leaves, column)
		f.types = append(f.types, typeOf(column, &schema[0]))
	}
	schema = schema[1:]
	for _, child := range column.Columns() {
		schema = f.addLeaves(child, schema)
	}
	return schema
}

// guard runs a call into the library, which reports some kinds of damage by panicking.
func (f *File) guard(call func() error) (err error) {
	defer func() {
		if caught := recover(); caught != nil {
			err = fmt.Errorf("%v", caught)
		}
		if err != nil && !stream.IsDiskFault(err) && !errors.Is(err, fault.ErrInvalid) {
			err = fault.Invalid("%s is cut off, damaged or not Parquet: %s", f.name, strings.Join(strings.Fields(err.Error()), " "))
		}
	}()
	return call()
}

// Close closes the file.
func (f *File) Close() error { return f.stored.Close() }

// Rows returns the number of rows.
func (f *File) Rows() int64 { return f.parquet.NumRows() }

// Columns returns the name of each column, and whether it holds numbers.
func (f *File) Columns() (names []string, numeric []bool) {
	for i := range f.leaves {
		names = append(names, f.columnName(i))
		numeric = append(numeric, f.types[i].isNumeric())
	}
	return names, numeric
}

func (f *File) columnName(column int) string { return strings.Join(f.leaves[column].Path(), ".") }

// IsText reports whether a column holds strings.
func (f *File) IsText(column int) bool { return f.types[column].class == textClass }

// SampleRows is the most values that Sample returns.
const SampleRows = 256

// Sample returns the first values of a column as text. It gives none if that would take much memory, and
// ends at any error, which reading will report.
func (f *File) Sample(column int) (values []string) {
	const mostBytes = 16 * budget.MiB
	_ = f.guard(func() error {
		group := slices.IndexFunc(f.parquet.RowGroups(), func(group parquet.RowGroup) bool { return group.NumRows() > 0 })
		if group < 0 || f.types[column].class == unusable {
			return nil
		}
		if held, err := f.pageMemory(f.chunk(group, column)); err != nil || held > mostBytes {
			return err
		}
		c := f.newCursor(column)
		defer c.close()
		if err := f.enter(c, group); err != nil {
			return err
		}
		for range min(SampleRows, f.parquet.RowGroups()[group].NumRows()) {
			if err := c.refill(); err != nil {
				return err
			}
			values = append(values, string(c.nextText()))
		}
		return nil
	})
	return values
}

// Check refuses columns that cannot play their roles, and returns the type of the ids at each end.
// floatIDs allows doubles as ids, which may have rounded distinct ids to one.
func (f *File) Check(m *record.Mapping, floatIDs bool) (ids []edgeio.IDType, err error) {
	for _, column := range m.Columns() {
		if t := f.types[column]; t.class == unusable || column == m.Weight && !t.isNumeric() && t.class != textClass {
			return nil, fault.Invalid("%s cannot be read for that", f.describe(column))
		}
		for group := range f.parquet.RowGroups() {
			if err := f.guard(func() error { return f.checkCodec(f.chunk(group, column).Codec) }); err != nil {
				return nil, err
			}
		}
	}
	for _, key := range []record.Key{m.Source, m.Target} {
		switch {
		case key == nil:
		case len(key) > 1:
			ids = append(ids, edgeio.IDString)
		case key[0] >= m.Width:
			ids = append(ids, edgeio.IDNone)
		case f.types[key[0]].idType() != edgeio.IDNone:
			ids = append(ids, f.types[key[0]].idType())
		case f.types[key[0]].kind != parquet.Double:
			return nil, fault.Invalid("%s cannot be the id", f.describe(key[0]))
		case !floatIDs:
			return nil, fault.Invalid("%s cannot be the id: if it has whole numbers, use %s", f.describe(key[0]), option.NumberIDs)
		default:
			ids = append(ids, edgeio.IDInteger)
		}
	}
	return ids, nil
}

func (f *File) describe(column int) string {
	return fmt.Sprintf("%s: the column %s, of type %s,", f.name, edgeio.Quote(f.columnName(column)), f.types[column].name)
}

func (f *File) checkCodec(codec format.CompressionCodec) error {
	if codec == format.Lz4 || codec == format.LZO {
		return fault.Invalid("%s is compressed with Parquet's old %s, which is not read: write it again with Snappy, zstd or LZ4_RAW", f.name, codec)
	}
	return nil
}

func (f *File) chunk(group, column int) *format.ColumnMetaData {
	return &f.parquet.Metadata().RowGroups[group].Columns[column].MetaData
}
