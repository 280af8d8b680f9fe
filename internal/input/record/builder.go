package record

import (
	"fmt"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/input/number"
	"github.com/ooc/ooc/internal/input/option"
	"github.com/ooc/ooc/internal/input/where"
)

// A Builder adds the rows of one file to batches. It is for one goroutine.
type Builder struct {
	File
	ids      [2][]byte // room for ids that are not a field as it stands
	filtered where.Row
}

// Add adds a row, and returns the outcome for Batch.Settle. A row that is short has empty fields.
func (b *Builder) Add(fields [][]byte, batch *edgeio.Batch) error {
	if b.Filter != nil {
		passes, err := b.passes(fields)
		if err != nil {
			return err
		}
		if !passes {
			batch.Filtered++
			return nil
		}
		batch.Passed++
	}
	for _, expected := range b.Expected {
		field := b.field(fields, expected.Column)
		if len(field) > 0 && string(field) != expected.Value && (!expected.AnyCase || !strings.EqualFold(string(field), expected.Value)) {
			return expected.Err
		}
	}
	source, err := b.id(0, b.Source, fields)
	if err != nil {
		return err
	}
	if b.Target == nil {
		return b.addVertex(source, fields, batch)
	}
	target, err := b.id(1, b.Target, fields)
	if err != nil {
		return err
	}
	if b.Units[0] != "" && string(source) == b.Units[0] && string(target) == b.Units[1] {
		cause := fmt.Errorf("%s and %s look like units or a second header, not ids", edgeio.Quote(b.Units[0]), edgeio.Quote(b.Units[1]))
		return edgeio.Advise(cause, "skip the row with %s, or keep it with %s", option.MaxBadRows, option.TextIDs)
	}
	weight, err := b.number(fields, b.Weight)
	if err != nil {
		return err
	}
	if b.Costs != nil {
		return b.addWays(source, target, weight, fields, batch)
	}
	return b.addEdge(source, target, weight, batch)
}

// AddEdge is Add for a simple Mapping, whose reader has already taken the ends and the weight from a row.
func (b *Builder) AddEdge(source, target []byte, weight float64, batch *edgeio.Batch) error {
	source, err := b.checkID(0, source)
	if err != nil {
		return err
	}
	if target, err = b.checkID(1, target); err != nil {
		return err
	}
	return b.addEdge(source, target, weight, batch)
}

// TakesTextAsItIs reports whether AddEdge changes no id, and refuses one only for its length.
func (b *Builder) TakesTextAsItIs() bool { return b.IDs == [2]IDRule{AsText, AsText} && !b.Bipartite }

func (b *Builder) addEdge(source, target []byte, weight float64, batch *edgeio.Batch) error {
	err := batch.AddEnds(source, target, b.Bipartite)
	if err == nil && b.Weight != None {
		batch.Weights = append(batch.Weights, weight)
	}
	return err
}

func (b *Builder) field(fields [][]byte, column int) []byte {
	switch {
	case column >= b.Width:
		return b.Partition[column-b.Width]
	case column == None || column >= len(fields):
		return nil
	}
	return fields[column]
}

func (b *Builder) passes(fields [][]byte) (bool, error) {
	row := &b.filtered
	row.DecimalMark = b.DecimalMark
	row.Fields = row.Fields[:0]
	for _, column := range b.FilterColumns {
		row.Fields = append(row.Fields, b.field(fields, column))
	}
	return b.Filter.Passes(row)
}

// number reads a column of weights, and is 0 if there is none.
func (b *Builder) number(fields [][]byte, column int) (float64, error) {
	if column == None {
		return 0, nil
	}
	weight, err := number.ParseWeight(b.field(fields, column), b.DecimalMark)
	if err != nil && column == b.Weight && b.WeightName != "" {
		err = edgeio.Advise(err, "if %s is no weight, use %s or %s", edgeio.Quote(b.WeightName), option.NoWeights, option.WeightColumn)
	}
	return weight, err
}

// id returns the id at one end. The columns of a key are joined by colons, and a backslash goes before
// each colon and backslash in them, so that different keys give different ids. It is empty if any is.
func (b *Builder) id(end int, key Key, fields [][]byte) ([]byte, error) {
	last, err := b.checkID(end, b.field(fields, key[len(key)-1]))
	if len(key) == 1 || len(last) == 0 || err != nil {
		return last, err
	}
	// last may lie in the room, so the id goes after it.
	room := append(b.ids[end][:0], last...)
	for _, column := range key[:len(key)-1] {
		field := b.field(fields, column)
		if len(field) == 0 {
			return nil, nil
		}
		room = append(appendEscaped(room, field), ':')
	}
	b.ids[end] = appendEscaped(room, room[:len(last)])
	return b.ids[end][len(last):], nil
}

func appendEscaped(id, field []byte) []byte {
	for _, c := range field {
		if c == ':' || c == '\\' {
			id = append(id, '\\')
		}
		id = append(id, c)
	}
	return id
}

func (b *Builder) addVertex(id []byte, fields [][]byte, batch *edgeio.Batch) error {
	if b.Prefix != "" && len(id) > 0 {
		b.ids[1] = append(append(b.ids[1][:0], b.Prefix...), id...)
		id = b.ids[1]
	}
	return batch.AddListed(id, b.field(fields, b.Label), b.Label != None, b.Bipartite)
}

// addWays adds an edge for each way that is open. Unless the weight is the cost, both ways have it.
func (b *Builder) addWays(source, target []byte, weight float64, fields [][]byte, batch *edgeio.Batch) error {
	forward, err := b.number(fields, b.Costs.Forward)
	if err != nil {
		return err
	}
	backward := -1.0
	if len(b.field(fields, b.Costs.Backward)) > 0 {
		if backward, err = b.number(fields, b.Costs.Backward); err != nil {
			return err
		}
	}
	goesForward, goesBackward := forward >= 0, backward >= 0
	if b.Costs.Undirected && goesForward && goesBackward {
		goesForward, goesBackward = forward <= backward, forward > backward
	}
	if goesForward {
		err = b.addEdge(source, target, weight, batch)
	}
	if b.Weight == b.Costs.Forward {
		weight = backward
	}
	if goesBackward && err == nil {
		err = b.addEdge(target, source, weight, batch)
	}
	return err
}
