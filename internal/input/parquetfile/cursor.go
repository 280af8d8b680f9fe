package parquetfile

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/ooc/ooc/internal/input/number"
)

// A cursor walks one column of a row group. It takes values from the decoded pages as they lie, without
// the library's Value for each. Columns break their pages at different rows.
type cursor struct {
	valueType
	column int
	pages  parquet.Pages
	page   parquet.Page
	// left counts the rows of the page that are still to be read.
	left int
	// levels has a definition level for each of those rows, if any of the page's is null.
	levels  []byte
	present byte // the level of a value that is not null
	// at counts the values that were read. indexes, if the page has a dictionary, says where each is in data.
	at      int
	indexes []int32
	// data has values of one size, or else between offsets.
	data    []byte
	offsets []uint32
	printed []byte
}

func (f *File) newCursor(column int) *cursor {
	return &cursor{valueType: f.types[column], column: column, present: byte(f.leaves[column].MaxDefinitionLevel())}
}

// enter moves a cursor to the start of a row group.
func (f *File) enter(c *cursor, group int) error {
	if err := c.close(); err != nil {
		return err
	}
	// The library decodes every row group with the codec of the first.
	if f.chunk(0, c.column).Codec == format.Lz4Raw {
		if err := f.checkLZ4(f.chunk(group, c.column)); err != nil {
			return err
		}
	}
	c.pages = f.parquet.RowGroups()[group].ColumnChunks()[c.column].Pages()
	return nil
}

// refill makes sure that some row is left.
func (c *cursor) refill() (err error) {
	for c.left == 0 {
		parquet.Release(c.page)
		if c.page, err = c.pages.ReadPage(); err != nil {
			return err
		}
		c.left = int(c.page.NumValues())
		c.at = 0
		c.levels, c.indexes = nil, nil
		if c.page.NumNulls() > 0 {
			c.levels = c.page.DefinitionLevels()
		}
		values := c.page.Data()
		if dictionary := c.page.Dictionary(); dictionary != nil {
			c.indexes = values.Int32()
			values = dictionary.Page().Data()
		}
		c.data, c.offsets = values.Data()
		c.data = slices.Clip(c.data) // so that a damaged index cannot reach what an earlier page left
	}
	return nil
}

var bits = []byte{0, 1}

// next returns the bytes of the next value, or nil for a null. They are valid until the next refill.
func (c *cursor) next() []byte {
	c.left--
	if c.levels != nil {
		level := c.levels[0]
		c.levels = c.levels[1:]
		if level != c.present {
			return nil
		}
	}
	index := c.at
	c.at++
	if c.indexes != nil {
		index = int(c.indexes[index])
	}
	switch c.kind {
	case parquet.ByteArray:
		return c.data[c.offsets[index]:c.offsets[index+1]]
	case parquet.Boolean:
		return bits[c.data[index/8]>>(index%8)&1:][:1]
	}
	return c.data[index*c.size : (index+1)*c.size]
}

// nextText returns the next value as it prints. It is valid until the next call.
func (c *cursor) nextText() []byte {
	value := c.next()
	if c.class == textClass || value == nil {
		return value
	}
	c.printed = c.appendText(c.printed[:0], value)
	return c.printed
}

// nextWeight reads a finite double as it is, and any other value as the decimal that it prints as.
func (c *cursor) nextWeight() (float64, error) {
	if c.kind != parquet.Double {
		return number.ParseWeight(c.nextText(), '.')
	}
	value := c.next()
	if value == nil {
		return number.ParseWeight(nil, '.')
	}
	if weight := math.Float64frombits(binary.NativeEndian.Uint64(value)); math.Abs(weight) <= math.MaxFloat64 {
		return weight, nil
	}
	return number.ParseWeight(c.appendText(nil, value), '.')
}

// isPlainText reports whether the page's values lie between its offsets, one for each row.
func (c *cursor) isPlainText() bool {
	return c.class == textClass && c.kind == parquet.ByteArray && c.levels == nil && c.indexes == nil
}

// pass moves on by so many rows of a page with no null.
func (c *cursor) pass(rows int) {
	c.at += rows
	c.left -= rows
}

// takeIntegers reads the next values of a page of integers with no null into every second place of
// numbers, and reports whether any is below zero.
func (c *cursor) takeIntegers(numbers []uint64) (negative bool) {
	var signs uint64
	if c.size == 8 && c.indexes == nil {
		data := c.data[8*c.at:]
		for i := 0; i < len(numbers); i += 2 {
			numbers[i] = binary.NativeEndian.Uint64(data[4*i:])
			signs |= numbers[i]
		}
		c.pass((len(numbers) + 1) / 2)
	} else {
		for i := 0; i < len(numbers); i += 2 {
			numbers[i], _ = c.integer(c.next())
			signs |= numbers[i]
		}
	}
	return c.class == signedClass && int64(signs) < 0
}

func (c *cursor) close() error {
	pages := c.pages
	parquet.Release(c.page)
	c.pages, c.page = nil, nil
	c.left = 0
	if pages == nil {
		return nil
	}
	return pages.Close()
}
