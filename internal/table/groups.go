package table

import (
	"bufio"
	"context"
	"io"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/ooc/ooc/storage"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
)

const (
	largestGroups = 10
	// countsPerPage is the counts in a page of memory. Most of a graph is often one group, so only
	// the pages that were counted into are read back.
	countsPerPage = 1024
)

// Groups sums up a column that puts each vertex in a group named after a vertex.
type Groups struct {
	Column string `json:"column"`
	Count  int64  `json:"count"`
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

func (r *Reader) groupColumns() []*column {
	return slices.DeleteFunc(slices.Clone(r.columns), func(c *column) bool { return !isGroup(c.source.Schema, c.Field) })
}

// Groups sums up each column of groups.
func (r *Reader) Groups(ctx context.Context) (all []*Groups, err error) {
	defer fault.Catch(&err)
	for _, c := range r.groupColumns() {
		groups := &Groups{Column: c.Name}
		var sizes Doublings
		for rank, size := range r.groupSizes(ctx, c, r.work) {
			sizes.Add(size)
			groups.add(rank, int64(size))
		}
		groups.Sizes = sizes.Buckets()
		for i := range groups.Largest {
			group := &groups.Largest[i]
			group.ID = string(r.lookup.AppendID(nil, group.rank))
			if r.Graph.Labelled {
				group.Label = string(r.lookup.AppendLabel(nil, group.rank))
			}
		}
		all = append(all, groups)
	}
	return all, nil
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

// groupSizes yields the rank that names each group, in order, with the group's size. It makes one
// pass over the column for as many ranks as work bytes can count.
func (r *Reader) groupSizes(ctx context.Context, c *column, work int) iter.Seq2[uint32, uint32] {
	return func(yield func(uint32, uint32) bool) {
		vertices := int(r.Graph.Vertices)
		span := min(work/4, vertices)
		memory := alloc(4 * span)
		defer memory.Free()
		for first := 0; first < vertices; first += span {
			counts := raw.View[uint32](memory.Bytes, min(span, vertices-first))
			used := r.countMembers(ctx, c, uint32(first), counts)
			for page := range used {
				if !used[page].Load() {
					continue
				}
				start := page * countsPerPage
				inPage := counts[start:min(len(counts), start+countsPerPage)]
				for i, size := range inPage {
					if size > 0 && !yield(uint32(first+start+i), size) {
						return
					}
				}
				clear(inPage)
			}
		}
	}
}

// countMembers counts the members of the groups from rank first on, and returns the pages of counts that it used.
func (r *Reader) countMembers(ctx context.Context, c *column, first uint32, counts []uint32) []atomic.Bool {
	used := make([]atomic.Bool, (len(counts)+countsPerPage-1)/countsPerPage)
	add := func(group uint32, members int) {
		if at := group - first; at < uint32(len(counts)) && members > 0 {
			atomic.AddUint32(&counts[at], uint32(members))
			if page := &used[at/countsPerPage]; !page.Load() {
				page.Store(true)
			}
		}
	}
	s := r.newScanner(c)
	r.inParallel(r.scanWorkers(), func(int, *worker) {
		scan(ctx, s, func(_ uint32, chunk []uint32) {
			// One group is counted apart, so that workers do not contend for the count of a giant one.
			common, inCommon := chunk[0], 0
			for len(chunk) > 0 {
				members := leadingEqual(chunk)
				switch {
				case chunk[0] == common:
					inCommon += members
				case members > inCommon:
					add(common, inCommon)
					common, inCommon = chunk[0], members
				default:
					add(chunk[0], members)
				}
				chunk = chunk[members:]
			}
			add(common, inCommon)
		})
	})
	return used
}

// CountSizes makes each column of groups be followed by one of their sizes, from now on.
func (r *Reader) CountSizes(ctx context.Context) (err error) {
	defer fault.Catch(&err)
	for _, c := range r.groupColumns() {
		c.sizes = r.writeByRank(r.groupSizes(ctx, c, r.work))
	}
	return nil
}

// writeByRank returns a scratch file with a uint32 for each rank, and 0 for those that entries
// skips. The ranks must ascend. It throws.
func (r *Reader) writeByRank(entries iter.Seq2[uint32, uint32]) (written storage.File) {
	file, err := r.Scratch()
	fault.Throw(err)
	defer func() {
		if written == nil {
			_ = file.Close()
		}
	}()
	out := bufio.NewWriterSize(io.NewOffsetWriter(file, 0), scanBytes)
	var next uint32
	write := func(value uint32) {
		_, _ = out.Write(little.AppendUint32(out.AvailableBuffer(), value)) // Flush has the error
		next++
	}
	for rank, value := range entries {
		for next < rank {
			write(0)
		}
		write(value)
	}
	for next < r.Graph.Vertices || next%countsPerPage != 0 {
		write(0)
	}
	fault.Throw(out.Flush())
	return file
}

// A sizeCursor reads the sizes of a column's groups, and is quick if their ranks ascend.
type sizeCursor struct {
	file  io.ReaderAt
	first uint32
	page  []uint32
}

func (c *sizeCursor) size(rank uint32) uint32 {
	if rank-c.first >= uint32(len(c.page)) {
		c.first = rank - rank%countsPerPage
		c.page = slices.Grow(c.page[:0], countsPerPage)[:countsPerPage]
		_, err := c.file.ReadAt(raw.Bytes(c.page), 4*int64(c.first))
		fault.Throw(err)
	}
	return c.page[rank-c.first]
}
