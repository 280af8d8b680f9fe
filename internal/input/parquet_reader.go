package input

import (
	"errors"
	"io"
	"math"

	"github.com/parquet-go/parquet-go"

	"github.com/ooc/ooc/internal/edgeio"
)

// A parquetReader decodes only the chosen columns, a page of each at a time.
type parquetReader struct {
	*parquetFile
	part    *part
	cursors [roles]*cursor
	// row is the next row, and groupEnd the first that is past the open row group.
	row, groupEnd int64
	nextGroup     int
	from          int64
	reported      int64 // of the file's bytes
}

func (p *part) openParquet(from edgeio.Place) (edgeio.Reader, error) {
	f, err := p.openParquetFile()
	if err != nil {
		return nil, err
	}
	r := &parquetReader{parquetFile: f, part: p, from: from.Rows}
	for role, column := range p.parquet.list() {
		if column >= len(f.leaves) {
			return nil, errors.Join(edgeio.NewBadRow(p.Name, 1, "the file changed while it was read"), f.stored.Close())
		}
		if column != none {
			r.cursors[role] = &cursor{column: column, valueType: typeOf(f.leaves[column]), room: make([]parquet.Value, 512)}
		}
	}
	r.reported = r.bytesBefore(from.Rows)
	return r, nil
}

func (r *parquetReader) bytesBefore(row int64) int64 {
	return int64(float64(r.Size()) * (float64(row) / float64(max(r.NumRows(), 1))))
}

func (r *parquetReader) Next(chunk *edgeio.Chunk) error {
	batch := chunk.Decoded()
	if r.row >= r.NumRows() {
		return io.EOF
	}
	if err := r.guard(func() error { return r.fill(batch) }); err != nil {
		return err
	}
	consumed := r.bytesBefore(r.row)
	chunk.End, chunk.Bytes, r.reported = edgeio.Place{Seekable: true, Rows: r.row}, consumed-r.reported, consumed
	return nil
}

func (r *parquetReader) fill(batch *edgeio.Batch) error {
	for r.row < r.NumRows() && !batch.Full() {
		if r.row == r.groupEnd {
			if err := r.openGroup(); err != nil {
				return err
			}
			continue
		}
		for _, c := range &r.cursors {
			if c != nil {
				if err := c.advance(); err != nil {
					return err
				}
			}
		}
		if r.row++; r.row > r.from {
			if err := batch.Settle(r.name, r.row, r.addRow(batch)); err != nil {
				return err
			}
		}
	}
	return nil
}

// openGroup moves to the next row group, or past it if it ends before the place to start from.
func (r *parquetReader) openGroup() error {
	if r.nextGroup == len(r.RowGroups()) {
		return errors.New("its row groups have fewer rows than it declares")
	}
	group := r.RowGroups()[r.nextGroup]
	r.nextGroup++
	if r.groupEnd += group.NumRows(); r.groupEnd <= r.from {
		r.row = r.groupEnd
		return nil
	}
	for _, c := range r.cursors {
		if c != nil {
			if err := c.close(); err != nil {
				return err
			}
			c.pages = group.ColumnChunks()[c.column].Pages()
		}
	}
	return nil
}

func (r *parquetReader) addRow(batch *edgeio.Batch) (err error) {
	source, target := r.cursors[sourceRole], r.cursors[targetRole]
	if target == nil {
		var label []byte
		if c := r.cursors[labelRole]; c != nil {
			label = c.text()
		}
		return batch.AddListed(source.text(), label, r.cursors[labelRole] != nil, r.part.bipartite)
	}
	var weight float64
	if c := r.cursors[weightRole]; c != nil {
		if weight, err = c.weight(); err != nil {
			return err
		}
	}
	if source.isInteger() && target.isInteger() && !source.value.IsNull() && !target.value.IsNull() && !r.part.bipartite {
		batch.AddNumber(source.integer(source.value))
		batch.AddNumber(target.integer(target.value))
		batch.Edges++
	} else if err := batch.AddEnds(source.text(), target.text(), r.part.bipartite); err != nil {
		return err
	}
	if r.part.weighted {
		batch.Weights = append(batch.Weights, weight)
	}
	return nil
}

func (r *parquetReader) Close() (err error) {
	for _, c := range r.cursors {
		if c != nil {
			err = errors.Join(err, c.close())
		}
	}
	return errors.Join(err, r.stored.Close())
}

// A cursor walks one column of a row group. Columns break their pages at different rows.
type cursor struct {
	valueType
	column int
	// value is that of the current row. It may point into page.
	value parquet.Value

	pages        parquet.Pages
	page         parquet.Page
	values       parquet.ValueReader
	room, unseen []parquet.Value
	printed      []byte
}

func (c *cursor) advance() error {
	for len(c.unseen) == 0 {
		if err := c.refill(); err != nil {
			return err
		}
	}
	c.value, c.unseen = c.unseen[0], c.unseen[1:]
	return nil
}

func (c *cursor) refill() (err error) {
	if c.values == nil {
		parquet.Release(c.page)
		if c.page, err = c.pages.ReadPage(); err != nil {
			return err
		}
		c.values = c.page.Values()
	}
	n, err := c.values.ReadValues(c.room)
	if c.unseen = c.room[:n]; errors.Is(err, io.EOF) {
		c.values = nil
		return nil
	}
	if n == 0 && err == nil {
		return io.ErrNoProgress
	}
	return err
}

// text returns the current value as it prints. It is valid until the next call.
func (c *cursor) text() []byte {
	c.printed = c.appendText(c.printed[:0], c.value)
	return c.printed
}

// weight reads a finite double as it is, and any other value as the decimal that it prints as.
func (c *cursor) weight() (float64, error) {
	if weight := c.value.Double(); c.value.Kind() == parquet.Double && math.Abs(weight) <= math.MaxFloat64 {
		return weight, nil
	}
	return parseWeight(c.text(), '.')
}

func (c *cursor) close() error {
	pages := c.pages
	parquet.Release(c.page)
	c.pages, c.page, c.values, c.unseen = nil, nil, nil, nil
	if pages == nil {
		return nil
	}
	return pages.Close()
}
