package input

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/ooc/ooc/internal/edgeio"
)

// none stands for a column that is not there.
const none = -1

// columns says which column has each role. A table of vertices has its ids in source, and no target.
type columns struct{ source, target, weight, label int }

const (
	sourceRole = iota
	targetRole
	weightRole
	labelRole
	roles
)

var roleNames = [roles]string{"id", "id", "weight", "label"}

func (c columns) list() [roles]int { return [roles]int{c.source, c.target, c.weight, c.label} }

func (c columns) needed() int { return max(c.source, c.target, c.weight, c.label) + 1 }

// A layout is all that it takes to parse the rows of a text file. It never changes once settled.
type layout struct {
	dialect
	columns
	name string
	// A row has width fields as a rule. From least to most are allowed, and empty ones beyond.
	width, least, most int
	decimalMark        byte
	bipartite          bool
	// header, if it comes again, is passed over when some column is numeric, as no edge looks like it.
	header  []string
	numeric bool
	// size is what the file declares of itself, if anything.
	size *sizeLine
}

// Parse implements edgeio.Parser.
func (l *layout) Parse(text []byte, line int64, batch *edgeio.Batch) error {
	r := new(row)
	cutOff := !bytes.HasSuffix(text, []byte{'\n'})
	plain := l.isPlain()
	for len(text) > 0 {
		if plain && !batch.IsText() {
			before := batch.Edges
			text = l.parsePlain(text, batch)
			line += int64(batch.Edges - before)
		}
		var err error
		text, err = l.split(text, r)
		if err == nil && !r.isEmpty() {
			err = l.addRow(r, cutOff && len(text) == 0, batch)
		}
		if err := batch.Settle(l.name, line, err); err != nil {
			return err
		}
		line += 1 + r.breaks
	}
	return nil
}

func (l *layout) addRow(r *row, cutOff bool, batch *edgeio.Batch) error {
	if l.size != nil && l.size.isRemark(r.fields[0]) {
		return nil
	}
	if err := l.checkWidth(r, cutOff); err != nil {
		return err
	}
	if l.header != nil && slices.EqualFunc(r.fields, l.header, func(a []byte, b string) bool { return string(a) == b }) {
		if l.numeric || l.target == none {
			return nil
		}
		return errors.New("the row repeats the header: give the files that were joined one by one, or pass --no-header")
	}
	if l.target != none {
		return l.addEdge(r.fields, batch)
	}
	var label []byte
	if l.label != none {
		label = r.fields[l.label]
	}
	return batch.AddListed(r.fields[l.source], label, l.label != none, l.bipartite)
}

func (l *layout) checkWidth(r *row, cutOff bool) error {
	count := len(r.fields)
	switch {
	case count > l.most && r.filled() > l.most:
		return fmt.Errorf("the row has %d fields, not %d%s", r.filled(), l.width, l.widthAdvice())
	case count < l.width && cutOff && l.least < l.width && l.separator != spaces:
		return fmt.Errorf("the last row has %d of %d fields and no line end: the file looks cut off", count, l.width)
	case count < l.least && count == l.weight && l.size == nil:
		return errors.New("the row has no weight, though others do: --no-weights ignores them all")
	case count < l.least:
		return fmt.Errorf("the row has only %d of %d fields", count, l.width)
	}
	return nil
}

func (l *layout) widthAdvice() string {
	if l.separator == spaces && l.size == nil && l.target != none {
		return ": for lists of neighbours, pass --format adjacency"
	}
	return ""
}

func (l *layout) addEdge(fields [][]byte, batch *edgeio.Batch) (err error) {
	if l.size != nil {
		if err := l.size.check(fields[0], fields[l.source], fields[l.target]); err != nil {
			return err
		}
	}
	var weight float64
	if l.weight != none {
		if weight, err = parseWeight(fields[l.weight], l.decimalMark); err != nil && l.header != nil {
			return fmt.Errorf("%w: if %s is no weight, pass --no-weights or --weight-column", err, quote(l.header[l.weight]))
		} else if err != nil {
			return err
		}
	}
	if err := batch.AddEnds(fields[l.source], fields[l.target], l.bipartite); err != nil {
		return err
	}
	if l.weight != none {
		batch.Weights = append(batch.Weights, weight)
	}
	return nil
}
