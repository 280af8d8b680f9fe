package parquetfile

import (
	"errors"
	"io"
	"slices"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/input/record"
)

const (
	// sliceRows is the most rows that are added between two looks at whether a batch is full, if they are
	// all integers.
	sliceRows = 1024
	// batchSize is in Full batches. A few of that size keep the workers busy while the next page is decoded.
	batchSize = 3
)

type reader struct {
	*File
	builder record.Builder
	cursors []*cursor
	fields  [][]byte
	// source, target and weight are set if the mapping is simple, and has a weight.
	source, target, weight *cursor
	// row is the next row, and groupEnd the first that is past the open row group.
	row, groupEnd int64
	nextGroup     int
	from          int64
	reported      int64 // of the file's bytes
}

// NewReader reads on from a place. Closing it closes f.
func (f *File) NewReader(file record.File, from edgeio.Place) (edgeio.Reader, error) {
	if len(f.leaves) != file.Width {
		return nil, errors.Join(edgeio.InvalidAt(f.name, 1, "the file changed while it was read"), f.Close())
	}
	r := &reader{File: f, builder: record.Builder{File: file}, fields: make([][]byte, file.Width), from: from.Rows}
	cursors := map[int]*cursor{}
	for _, column := range file.Columns() {
		cursors[column] = f.newCursor(column)
		r.cursors = append(r.cursors, cursors[column])
	}
	if file.IsSimple() {
		r.source, r.target, r.weight = cursors[file.Source[0]], cursors[file.Target[0]], cursors[file.Weight]
	}
	r.reported = r.bytesBefore(from.Rows)
	return r, nil
}

func (r *reader) bytesBefore(row int64) int64 {
	return int64(float64(r.parquet.Size()) * (float64(row) / float64(max(r.Rows(), 1))))
}

func (r *reader) Next(chunk *edgeio.Chunk) error {
	batch := chunk.Decoded()
	if r.row >= r.Rows() {
		return io.EOF
	}
	if err := r.guard(func() error { return r.fill(batch) }); err != nil {
		return err
	}
	consumed := r.bytesBefore(r.row)
	chunk.End, chunk.Bytes = edgeio.Place{Seekable: true, Rows: r.row}, consumed-r.reported
	r.reported = consumed
	return nil
}

func (r *reader) fill(batch *edgeio.Batch) error {
	for r.row < r.Rows() && !batch.Fills(batchSize) {
		if r.row >= r.groupEnd {
			if err := r.openGroup(); err != nil {
				return err
			}
			continue
		}
		rows := int(min(r.groupEnd-r.row, sliceRows))
		for _, c := range r.cursors {
			if err := c.refill(); err != nil {
				return err
			}
			rows = min(rows, c.left)
		}
		if r.row < r.from {
			r.skip(min(int64(rows), r.from-r.row))
		} else if err := r.addRows(rows, batch); err != nil {
			return err
		}
	}
	return nil
}

// openGroup moves to the next row group, or past it if it ends before the place to start from.
func (r *reader) openGroup() error {
	if r.nextGroup == len(r.parquet.RowGroups()) {
		return errors.New("its row groups have fewer rows than it declares")
	}
	group := r.nextGroup
	r.nextGroup++
	r.groupEnd += max(r.parquet.RowGroups()[group].NumRows(), 0)
	if r.groupEnd <= max(r.from, r.row) {
		r.row = r.groupEnd
		return nil
	}
	for _, c := range r.cursors {
		if err := r.enter(c, group); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) skip(rows int64) {
	for _, c := range r.cursors {
		for range rows {
			c.next()
		}
	}
	r.row += rows
}

// addRows adds up to so many rows, which every cursor has in its page.
func (r *reader) addRows(rows int, batch *edgeio.Batch) error {
	if r.source != nil && r.source.isInteger() && r.target.isInteger() && r.source.levels == nil && r.target.levels == nil &&
		!r.builder.Bipartite && !batch.IsText() {
		return r.addIntegers(rows, batch)
	}
	if r.source != nil && r.source.isPlainText() && r.target.isPlainText() && r.builder.TakesTextAsItIs() && batch.IsText() {
		return r.addTexts(rows, batch)
	}
	wasText := batch.IsText()
	for i := 0; i < rows && !batch.Fills(batchSize) && batch.IsText() == wasText; i++ {
		r.row++
		if err := batch.Settle(r.name, r.row, r.addRow(batch)); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) addRow(batch *edgeio.Batch) (err error) {
	if r.source == nil {
		for _, c := range r.cursors {
			r.fields[c.column] = c.nextText()
		}
		return r.builder.Add(r.fields, batch)
	}
	source, target := r.source.nextText(), r.target.nextText()
	var weight float64
	if r.weight != nil {
		if weight, err = r.weight.nextWeight(); err != nil {
			return err
		}
	}
	return r.builder.AddEdge(source, target, weight, batch)
}

// addTexts is the fast path for text ids. It leaves a row with a bad id to addRow.
func (r *reader) addTexts(rows int, batch *edgeio.Batch) error {
	sources, targets := r.source.offsets[r.source.at:][:rows+1], r.target.offsets[r.target.at:][:rows+1]
	taken := 0
	for ; taken < rows && len(batch.Text.Bytes) < batchSize*edgeio.FullBytes; taken++ {
		source, target := r.source.data[sources[taken]:sources[taken+1]], r.target.data[targets[taken]:targets[taken+1]]
		if min(len(source), len(target)) == 0 || max(len(source), len(target)) > edgeio.MaxIDBytes {
			break
		}
		if r.weight != nil {
			weight, bad := r.weight.nextWeight()
			if bad != nil {
				if err := batch.Settle(r.name, r.row+int64(taken)+1, bad); err != nil {
					return err
				}
				continue
			}
			batch.Weights = append(batch.Weights, weight)
		}
		batch.Text.Append(source)
		batch.Text.Append(target)
		batch.Edges++
	}
	r.source.pass(taken)
	r.target.pass(taken)
	r.row += int64(taken)
	if taken == 0 {
		r.row++
		return batch.Settle(r.name, r.row, r.addRow(batch))
	}
	return nil
}

// addIntegers is the fast path, which copies a column at a time.
func (r *reader) addIntegers(rows int, batch *edgeio.Batch) error {
	start := len(batch.Numbers)
	batch.Numbers = slices.Grow(batch.Numbers, 2*rows)[:start+2*rows]
	ends := batch.Numbers[start:]
	negative := [2]bool{r.source.takeIntegers(ends), r.target.takeIntegers(ends[1:])}
	if r.weight != nil {
		kept := 0
		for i := range rows {
			weight, err := r.weight.nextWeight()
			if err != nil {
				if err := batch.Settle(r.name, r.row+int64(i)+1, err); err != nil {
					return err
				}
				continue
			}
			batch.Weights = append(batch.Weights, weight)
			ends[kept], ends[kept+1] = ends[2*i], ends[2*i+1]
			kept += 2
		}
		ends = ends[:kept]
		batch.Numbers = batch.Numbers[:start+kept]
	}
	if negative[0] || negative[1] || len(batch.Negative) > 0 {
		batch.PadNegative()
		for i, end := range ends {
			batch.Negative[start+i] = negative[i&1] && int64(end) < 0
		}
	}
	batch.Edges += len(ends) / 2
	r.row += int64(rows)
	return nil
}

func (r *reader) Close() (err error) {
	for _, c := range r.cursors {
		err = errors.Join(err, c.close())
	}
	return errors.Join(err, r.File.Close())
}
