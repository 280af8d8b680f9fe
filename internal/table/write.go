package table

import (
	"context"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/export"
	"github.com/ooc/ooc/internal/fault"
)

// progressRows is the rows between two calls of Output.Progress.
const progressRows = 1 << 16

// An Output says where rows go, and which.
type Output struct {
	To io.Writer
	// Name picks the format by its extension.
	Name string
	// Top, if above 0, is how many rows to write. IDs, if not nil, are the vertices to write.
	Top int64
	IDs []string
	// Progress is given the count of rows so far.
	Progress func(rows int64)
}

// Write writes a row for each vertex, or for each edge if the values are edges.
func (r *Reader) Write(ctx context.Context, out Output) (err error) {
	defer fault.Catch(&err)
	ranks := make([]uint32, len(out.IDs))
	for i, id := range out.IDs {
		if ranks[i], err = r.Rank(id); err != nil {
			return err
		}
	}
	columns := append([]export.Column{{Name: "id", Kind: r.IDKind()}}, r.ValueColumns(len(r.sources) > 1)...)
	hasIDs := !r.hasEdges()
	if !hasIDs {
		columns = columns[1:]
	}
	return r.write(out, columns, func(cells export.Cells, endRow func(Row) bool) {
		writeRow := func(row Row) bool {
			if hasIDs {
				row.WriteID(cells)
			}
			row.Fields(cells)
			return endRow(row)
		}
		if out.IDs == nil {
			fault.Throw(r.Each(ctx, out.Top, writeRow))
			return
		}
		r.each(ctx, func(yield func(uint32, uint64) bool) {
			for _, rank := range ranks {
				if !yield(rank, 0) {
					return
				}
			}
		}, len(ranks), r.work, writeRow)
	})
}

// WriteGroups writes a row for each group, with its size, largest first. If several columns have
// groups, those of each follow in turn, and the rows say which column they are of.
func (r *Reader) WriteGroups(ctx context.Context, out Output) (err error) {
	defer fault.Catch(&err)
	groupColumns := r.groupColumns()
	several := len(groupColumns) > 1
	columns := []export.Column{{Name: groupColumns[0].Name, Kind: r.IDKind()}, {Name: "size", Kind: export.Int64}}
	if several {
		columns[0].Name = "group"
		columns = slices.Insert(columns, 0, export.Column{Name: "column", Kind: export.Text})
	}
	rows := int(r.Graph.Vertices)
	if out.Top > 0 {
		rows = int(min(out.Top, int64(rows)))
	}
	// The rows need the ids and labels of the groups' names, but not their values.
	names := *r
	names.sources, names.columns, names.rowBytes = nil, nil, 0
	return r.write(out, columns, func(cells export.Cells, endRow func(Row) bool) {
		for _, c := range groupColumns {
			name := []byte(c.prefix(len(r.sources) > 1) + c.Name)
			largestFirst := func(yield func(uint32, uint64) bool) {
				for rank, size := range r.groupSizes(ctx, c, r.work/3) {
					if !yield(rank, ^uint64(size)) {
						return
					}
				}
			}
			names.each(ctx, r.sorted(ctx, largestFirst, rows, r.work/3), rows, r.work/3, func(row Row) bool {
				if several {
					cells.Text(name)
				}
				row.WriteID(cells)
				cells.Uint(^row.Tag())
				return endRow(row)
			})
		}
	})
}

// write writes a table whose cells fill gives. Its endRow adds the label, if the graph has them.
func (r *Reader) write(out Output, columns []export.Column, fill func(cells export.Cells, endRow func(Row) bool)) error {
	hasLabels := r.Graph.Labelled && !r.hasEdges()
	if hasLabels {
		columns = append(columns, export.Column{Name: "label", Kind: export.Text})
	}
	writer, err := export.NewWriter(out.To, out.Name, export.Distinct(columns))
	if err != nil {
		return err
	}
	defer writer.Discard()
	var rows int64
	fill(writer, func(row Row) bool {
		if hasLabels {
			writer.Text(row.Label())
		}
		fault.Throw(writer.EndRow())
		rows++
		if rows%progressRows == 0 {
			out.Progress(rows)
		}
		return true
	})
	out.Progress(rows)
	return writer.Close()
}

// IDKind returns the narrowest type that holds every id, or the one that the input declared. It throws.
func (r *Reader) IDKind() export.Kind {
	last := r.Graph.Vertices - 1
	switch {
	case r.Graph.TextIDs && r.IDType == edgeio.IDUUID:
		return export.UUID
	case r.Graph.TextIDs || r.IDType == edgeio.IDString:
		return export.Text
	case r.Graph.Vertices == 0 || last < r.Graph.NegativeIDs || r.lookup.Number(last) <= math.MaxInt64:
		return export.Int64
	case r.Graph.NegativeIDs == 0:
		return export.Uint64
	}
	return export.Text
}

// ValueColumns describes the cells of [Row.Fields]. If prefixed, each name starts with its run's. It throws.
func (r *Reader) ValueColumns(prefixed bool) (columns []export.Column) {
	for _, c := range r.columns {
		column := export.Column{Name: c.prefix(prefixed) + c.Name, Kind: c.kind, Nullable: c.isDistance || c.isVertex}
		if c.isVertex {
			column.Kind = r.IDKind()
		}
		columns = append(columns, column)
		if c.sizes != nil {
			columns = append(columns, export.Column{Name: c.prefix(prefixed) + c.sizeName(), Kind: export.Int64, Nullable: true})
		}
	}
	return columns
}

func (c *column) prefix(prefixed bool) string {
	if prefixed {
		return c.source.Name + "_"
	}
	return ""
}

// sizeName is "size" for a run's only column of groups. Of several, component_0.9 has size_0.9.
func (c *column) sizeName() string {
	schema := c.source.Schema
	if !slices.ContainsFunc(schema.Fields, func(other engine.Field) bool { return other != c.Field && isGroup(schema, other) }) {
		return "size"
	}
	if _, variant, found := strings.Cut(c.Name, "_"); found {
		return "size_" + variant
	}
	return c.Name + "_size"
}
