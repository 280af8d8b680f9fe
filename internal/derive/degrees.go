package derive

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/subgraph"
	"github.com/ooc/ooc/shards"
)

// A member is a vertex of the parent that is kept, with the number of its edge ends that are.
// The key of its record orders its group as the child's ids are ordered.
type member struct{ position, degree uint32 }

// counterBytes is what a degreeCounter holds.
const counterBytes = readerBytes + 4*shards.MaxMasters + 8*shards.PieceEdges

// A census gathers the members of every shard, from several workers.
type census struct {
	*deriving
	naming naming
	// repeats is set once a repeated edge is found in a weighted graph.
	repeats   atomic.Bool
	nextShard atomic.Int64

	mu      sync.Mutex
	members *extsort.Collector[member]
	groups  []int64
}

// takeCensus adds every member to members, with its group as the key. That is its own rank if there
// is no contraction.
func (d *deriving) takeCensus(members *extsort.Collector[member], ids naming, memory int64) {
	layout := d.Graph.Layout
	d.assembly.BeginPhase(ingest.Progress{Phase: "counting edges", Total: int64(d.Graph.Vertices), Unit: "vertices"})
	c := &census{deriving: d, naming: ids, members: members, groups: make([]int64, layout.Span())}
	workers, ctx := errgroup.WithContext(d.ctx)
	for range budget.Workers(d.config.Threads, memory, counterBytes) {
		workers.Go(func() (err error) {
			defer fault.Catch(&err)
			counter := degreeCounter{census: c, parent: d.openParent()}
			defer counter.parent.close()
			for {
				shard := int(c.nextShard.Add(1)) - 1
				if shard >= layout.Count() || ctx.Err() != nil {
					return ctx.Err()
				}
				counter.countShard(layout.Range(shard))
			}
		})
	}
	fault.Throw(workers.Wait())
	d.notes.Repeats = c.repeats.Load()
}

// A degreeCounter is one worker of a census.
type degreeCounter struct {
	*census
	parent  *parentReader
	degrees []uint32
	least   []float64
	id      []byte
}

func (c *degreeCounter) countShard(lo, hi uint32) {
	c.degrees = slices.Grow(c.degrees[:0], int(hi-lo))[:hi-lo]
	clear(c.degrees)
	for _, side := range subgraph.Sides(c.Graph) {
		for position := lo; position < hi; position++ {
			if c.Has(position) {
				degree := &c.degrees[position-lo]
				*degree = uint32(min(int(*degree)+c.count(side, position), math.MaxUint32))
			}
		}
	}
	c.addMembers(lo)
	c.assembly.Advance(int64(hi - lo))
}

// count returns how many ends of kept edges a list has. As in an ingest, each row of a repeated edge
// counts, and a loop has two ends.
func (c *degreeCounter) count(side shards.Side, master uint32) (ends int) {
	if c.Contraction != nil && c.IsWhole() {
		return int(c.parent.Degree(side, master)) // a group's degree is only a guide to its place
	}
	list := c.parent.list
	for list.Open(side, master); list.Next(); {
		var weights []float64
		if c.MinWeight != nil {
			weights = list.Weights(c.Rule)
		}
		// endsOf counts one row of an edge of the piece.
		endsOf := func(i int) int {
			switch {
			case !c.Has(list.Neighbors[i]) || weights != nil && weights[i] < *c.MinWeight:
				return 0
			case !c.Graph.Directed && list.Neighbors[i] == master:
				return 2
			}
			return 1
		}
		if weights != nil {
			for i := range weights {
				ends += endsOf(i)
			}
		} else {
			ends += c.countNeighbors(list.Neighbors, master)
		}
		if !c.keepsRepeats() {
			continue
		}
		repeats := list.Repeats()
		for _, repeat := range repeats {
			ends += endsOf(int(repeat.Edge)) * int(repeat.Extra)
		}
		if side == shards.Out && c.Graph.Weighted && !c.repeats.Load() && (len(repeats) > 0 || c.weightsDiffer(list)) {
			c.repeats.Store(true)
		}
	}
	return ends
}

func (c *degreeCounter) countNeighbors(neighbors []uint32, master uint32) (ends int) {
	ends = len(neighbors)
	if c.Keep != nil {
		ends = c.Keep.CountIn(neighbors)
	}
	if !c.Graph.Directed {
		if _, hasLoop := slices.BinarySearch(neighbors, master); hasLoop {
			ends++
		}
	}
	return ends
}

// weightsDiffer finds the repeated edges of a graph of format 1, which has no list of them.
func (c *degreeCounter) weightsDiffer(list *shards.List) bool {
	c.least = append(c.least[:0], list.Weights(shards.Least)...)
	return !slices.Equal(c.least, list.Weights(shards.Sum)) || !slices.Equal(c.least, list.Weights(shards.Greatest))
}

func (c *degreeCounter) addMembers(lo uint32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	groups := c.groups[:len(c.degrees)]
	if c.Contraction != nil {
		c.Contraction.Groups(lo, groups)
	} else {
		for i := range groups {
			groups[i] = int64(c.parent.Rank(lo + uint32(i)))
		}
	}
	for i, group := range groups {
		position := lo + uint32(i)
		if group == NoGroup || !c.Has(position) {
			continue
		}
		if c.naming == parentTextsAsIntegers {
			c.id = c.parent.AppendID(c.id[:0], uint32(group))
			group = inNumberOrder(c.id, uint32(group))
		}
		c.members.Add(extsort.Record[member]{Key: keyOf(group), Value: member{position, c.degrees[i]}})
	}
}
