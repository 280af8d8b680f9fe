package table

import (
	"context"
	"math"
	"slices"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
)

const largestGroups = 10

// Groups sums up a column that puts each vertex in a group named after a vertex.
type Groups struct {
	Count int64 `json:"count"`
	// Largest lists the ten largest, least id first on a tie.
	Largest []Group `json:"largest"`
	// Sizes counts the groups by their size.
	Sizes []Bucket `json:"sizes"`
}

// A Group is a set of vertices that share a value.
type Group struct {
	ID    string `json:"id"`
	Label string `json:"label,omitempty"`
	Size  int64  `json:"size"`

	rank uint32
}

// Reach sums up a column of distances.
type Reach struct {
	Reached  int64   `json:"reached"`
	Farthest float64 `json:"farthest"`
}

// Groups sums up a first column of ranks. It counts as many groups at a time as fit in memory.
func (r *Reader) Groups(ctx context.Context) (_ *Groups, err error) {
	defer fault.Catch(&err)
	groups, vertices := &Groups{}, int(r.Graph.Vertices)
	var sizes Doublings
	for first, span := 0, r.work/4; first < vertices; first += span {
		r.countMembers(ctx, first, min(span, vertices-first), func(rank, size uint32) {
			sizes.Add(size)
			groups.add(rank, int64(size))
		})
	}
	for i := range groups.Largest {
		group := &groups.Largest[i]
		if group.ID = string(r.lookup.AppendID(nil, group.rank)); r.Graph.Labelled {
			group.Label = string(r.lookup.AppendLabel(nil, group.rank))
		}
	}
	groups.Sizes = sizes.Buckets()
	return groups, nil
}

func (g *Groups) add(rank uint32, size int64) {
	g.Count++
	at := len(g.Largest)
	for at > 0 && g.Largest[at-1].Size < size {
		at--
	}
	if at < largestGroups {
		g.Largest = slices.Insert(g.Largest[:min(len(g.Largest), largestGroups-1)], at, Group{Size: size, rank: rank})
	}
}

// countMembers gives found each group among span ranks from first, in order.
func (r *Reader) countMembers(ctx context.Context, first, span int, found func(rank, size uint32)) {
	// Most of a graph is often one group, so only the stretches of counts that were used are read.
	const stretch = 1024
	memory, used := alloc(4*span), make([]bool, span/stretch+1)
	defer memory.Free()
	counts := raw.View[uint32](memory.Bytes, span)
	r.scan(ctx, func(_ uint32, column []uint64) {
		for len(column) > 0 {
			run := runLength(column)
			if at := column[0] - uint64(first); at < uint64(span) {
				counts[at] += uint32(run)
				used[at/stretch] = true
			}
			column = column[run:]
		}
	})
	for i := range used {
		for at := i * stretch; used[i] && at < min(span, (i+1)*stretch); at++ {
			if counts[at] > 0 {
				found(uint32(first+at), counts[at])
			}
		}
	}
}

// Reach sums up a first column of distances.
func (r *Reader) Reach(ctx context.Context) (_ *Reach, err error) {
	defer fault.Catch(&err)
	reach := &Reach{}
	r.scanNumbers(ctx, func(distance float64, count int64) {
		reach.Reached, reach.Farthest = reach.Reached+count, max(reach.Farthest, distance)
	})
	return reach, nil
}

// scanNumbers gives visit the finite values of the first column, with their runs counted.
func (r *Reader) scanNumbers(ctx context.Context, visit func(value float64, count int64)) {
	field := &r.Schema.Fields[0]
	r.scan(ctx, func(_ uint32, column []uint64) {
		for len(column) > 0 {
			run := runLength(column)
			if value := number(field, column[0]); !r.unreached.has(column[0]) && math.Abs(value) <= math.MaxFloat64 {
				visit(value, int64(run))
			}
			column = column[run:]
		}
	})
}

// runLength counts the values at the start of column that are equal.
func runLength(column []uint64) int {
	run := 1
	for run < len(column) && column[run] == column[0] {
		run++
	}
	return run
}
