package ooc

import (
	"context"
	"iter"
	"reflect"
	"strconv"

	"github.com/ooc/ooc/internal/engine/plan"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/internal/table"
)

// A Row is a vertex and its value.
type Row[V any] struct {
	ID string
	// Label is empty unless the graph was ingested with labels.
	Label string
	Value V
}

// A Cell is one column of a value, for readers that do not know the value's type.
type Cell struct {
	// Text reads back exactly. It is an id if the column names a vertex.
	Text string
	// Number is the nearest float, and 1 for true.
	Number float64
	// Null marks a vertex that was not reached.
	Null bool
}

// Value returns the value of one vertex. V is laid out as the program's value type is, or is a struct
// of nothing but the result's columns.
func Value[V any](r *Result, id string) (value V, err error) {
	decode, err := typed[V](r)
	if err != nil {
		return value, err
	}
	return find(r, id, decode)
}

// Values yields every vertex in id order, as [Value] would give it. An error comes last.
func Values[V any](ctx context.Context, r *Result) iter.Seq2[Row[V], error] {
	decode, err := typed[V](r)
	return rows(ctx, r, 0, err, decode)
}

// Cells returns the value of one vertex, with a Cell for each of Schema.Fields.
func (r *Result) Cells(id string) ([]Cell, error) { return find(r, id, untyped) }

// Rows yields every vertex in id order, as [Result.Cells] would give it, or if top is above 0 the
// rows of [ExportOptions.Top]. An error comes last.
func (r *Result) Rows(ctx context.Context, top int64) iter.Seq2[Row[[]Cell], error] {
	return rows(ctx, r, top, checkTop(top), untyped)
}

// typed returns the function that decodes a row's value.
func typed[V any](r *Result) (func(table.Row) V, error) {
	convert, err := plan.Converter(r.Schema, reflect.TypeFor[V]())
	if err != nil {
		return nil, fault.Errorf("run %s: %w", r.Run, err)
	}
	return func(row table.Row) (value V) {
		convert(raw.BytesOf(&value), row.Value())
		return value
	}, nil
}

func find[V any](r *Result, id string, decode func(table.Row) V) (value V, err error) {
	err = r.lookUp(id, func(row table.Row) { value = decode(row) })
	return value, err
}

func rows[V any](ctx context.Context, r *Result, top int64, refusal error, decode func(table.Row) V) iter.Seq2[Row[V], error] {
	return func(yield func(Row[V], error) bool) {
		more := true
		err := refusal
		if err == nil {
			err = r.eachRow(ctx, top, func(row table.Row) bool {
				more = yield(Row[V]{row.ID(), string(row.Label()), decode(row)}, nil)
				return more
			})
		}
		if err != nil && more {
			yield(Row[V]{}, err)
		}
	}
}

func (r *Result) eachRow(ctx context.Context, top int64, yield func(table.Row) bool) error {
	return r.read(func(t *resultTable) error {
		return t.Each(ctx, top, func(row table.Row) bool {
			more := yield(row)
			if more && t.wasClosed() {
				fault.Throw(errResultClosed)
			}
			return more
		})
	})
}

var errResultClosed = fault.Invalid("the result was closed while it was being read")

func untyped(row table.Row) []Cell {
	var collected cells
	row.Fields(&collected)
	return collected
}

// cells implements export.Cells.
type cells []Cell

func (c *cells) add(text string, number float64) { *c = append(*c, Cell{Text: text, Number: number}) }

func (c *cells) Int(value int64)     { c.add(strconv.FormatInt(value, 10), float64(value)) }
func (c *cells) Uint(value uint64)   { c.add(strconv.FormatUint(value, 10), float64(value)) }
func (c *cells) Float(value float64) { c.add(strconv.FormatFloat(value, 'g', -1, 64), value) }
func (c *cells) Text(value []byte)   { c.add(string(value), 0) }
func (c *cells) Null()               { *c = append(*c, Cell{Null: true}) }

func (c *cells) Bool(value bool) {
	if value {
		c.add("true", 1)
	} else {
		c.add("false", 0)
	}
}
