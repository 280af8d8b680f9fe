package join

import (
	"cmp"
	"encoding/binary"
	"io"
	"math/bits"
	"slices"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/msglog"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// A Counter counts the triangles through every vertex. Shards are taken past one block after
// another. What they find is logged, and added to the counts before the next block is loaded.
type Counter struct {
	run     *exec.Run
	counts  *paged.Column
	credits *msglog.Log
	// joined gives, for each shard, the position below which all last vertices have been joined with it.
	// It names no block, so an attempt with another budget can cut its own.
	joined []uint32
}

// NewCounter returns a Counter, which takes no memory until it is used.
func NewCounter(run *exec.Run) *Counter {
	shards := run.Layout.Count()
	return &Counter{
		run: run, counts: run.VertexColumn("triangles", raw.Size[program.Triangles]()),
		credits: msglog.New[program.Triangles](run.Pool, "credits", shards), joined: make([]uint32, shards),
	}
}

// AddDemand adds what a Counter asks of memory.
func AddDemand(d *exec.Demand, graph *shards.Graph) {
	d.Scratch += d.Column(int64(graph.Vertices), raw.Size[program.Triangles]())
	d.Heap += heapBytes(graph)
	d.Loan = max(d.Loan, int64(leastRoom(graph)))
	d.Messages += 2 * blockBytes(graph)
}

// Columns returns those that a checkpoint needs.
func (c *Counter) Columns() []*paged.Column { return append(c.credits.Columns(), c.counts) }

// WriteState writes what a checkpoint needs beside the columns.
func (c *Counter) WriteState(to io.Writer) error {
	return cmp.Or(binary.Write(to, binary.LittleEndian, c.joined), c.credits.WriteState(to))
}

// ReadState reads what WriteState wrote.
func (c *Counter) ReadState(from io.Reader) error {
	return cmp.Or(binary.Read(from, binary.LittleEndian, c.joined), c.credits.ReadState(from))
}

// leastRoom is what a worker needs to probe, with a block of one list, and to add up credits.
func leastRoom(graph *shards.Graph) int {
	probing := tableBytes + leastLogBytes(graph.Layout) + raw.Room[credit](leastMerged) + 16*int(longestList(graph))
	return max(probing, addingRoom(graph.Layout))
}

func leastLogBytes(layout *shards.Layout) int {
	return msglog.FormatOf[program.Triangles]().LeastWriteBytes(layout.Count())
}

func addingRoom(layout *shards.Layout) int {
	return raw.Room[program.Triangles](layout.Span()) + raw.Room[credit](extsort.LeastBuffer[program.Triangles]())
}

// A joiner holds one worker's buffers for one block.
type joiner struct {
	lists  *lowerLists
	prober *prober
	merger creditMerger
}

// Count fills in the counts of all vertices, or carries on with that. It throws.
func (c *Counter) Count() {
	c.run.Place.Shard = 0 // joined says which shards are done
	joiners := make([]joiner, len(c.run.Workers))
	for i, w := range c.run.Workers {
		joiners[i].lists = newLists(w.Reader, c.run.Graph.Directed)
	}
	c.addCredits()
	for slices.Min(c.joined) < c.run.Graph.Vertices {
		space := c.borrow(joiners)
		c.probe(joiners, c.loadBlock(space, joiners[0].lists))
		c.addCredits()
	}
	clear(c.joined)
}

// borrow gives the joiners their buffers, and returns the space that is left for the block.
func (c *Counter) borrow(joiners []joiner) []byte {
	graph, layout, size := c.run.Graph, c.run.Layout, raw.Size[credit]()
	room := max(c.run.SpareRoom()*7/8, len(joiners)*leastRoom(graph))
	share := (room/len(joiners) - leastRoom(graph)) / 8
	writing := max(leastLogBytes(layout), min(share, layout.Count()*16*budget.KiB)) / size
	merged := 1 << (bits.Len(uint(max(leastMerged, min(share/size, mostMerged, int(graph.Vertices))))) - 1)
	each := tableBytes + raw.Room[credit](writing) + raw.Room[credit](merged)
	space := c.run.Lend(int(min(int64(room), int64(len(joiners)*each)+blockBytes(graph)+64)) &^ 63)
	for i := range joiners {
		j := &joiners[i]
		j.merger = creditMerger{layout, raw.Carve[credit](&space, merged), msglog.Typed[program.Triangles](c.credits).Writer(raw.Carve[credit](&space, writing))}
		clear(j.merger.recent)
		j.prober = newProber(j.lists, &space, j.merger.add)
	}
	return space
}

func (c *Counter) loadBlock(space []byte, lists *lowerLists) *block {
	loaded := newBlock(space, slices.Min(c.joined))
	for loaded.Hi < c.run.Graph.Vertices && loaded.Add(lists) {
		if c.run.Interrupted() {
			c.run.Pause()
		}
	}
	if loaded.Hi == loaded.Lo {
		fault.Throw(budget.TooSmall(c.run.Config.Memory, 2*c.run.Config.Memory))
	}
	return loaded
}

// probe joins a block with every shard that it has not been joined with.
func (c *Counter) probe(joiners []joiner, loaded *block) {
	pass := c.run.EveryShard()
	pass.Flush = func(w *exec.Worker) { joiners[w.Number].merger.flush() }
	pass.Progress = func(done float64) float64 {
		return (float64(loaded.Lo) + done*float64(loaded.Hi-loaded.Lo)) / float64(c.run.Graph.Vertices)
	}
	c.run.ForShards(pass, func(w *exec.Worker, shard int) {
		lo, hi := c.run.Layout.Range(shard)
		if from := c.joined[shard]; from < loaded.Hi {
			for vertex := max(lo, loaded.Least); vertex < min(hi, loaded.Hi); vertex++ {
				joiners[w.Number].prober.Probe(loaded, from, vertex)
			}
			c.joined[shard] = loaded.Hi
		}
	})
}

// addCredits adds the logged credits to the counts.
func (c *Counter) addCredits() {
	progress := float64(slices.Min(c.joined)) / float64(c.run.Graph.Vertices)
	pass := exec.Pass{Next: c.credits.Next, Work: c.credits.End / 64, Progress: func(float64) float64 { return progress }}
	c.withCounts(pass, func(_ *exec.Worker, shard int, counts []program.Triangles, spare []byte) {
		lo, buffer := c.run.Layout.Starts[shard], raw.View[credit](spare, extsort.LeastBuffer[program.Triangles]())
		fault.Throw(msglog.Typed[program.Triangles](c.credits).Scan(c.credits.Buckets[shard], buffer, func(batch []credit) error {
			for _, owed := range batch {
				counts[uint32(owed.Key)-lo].Add(owed.Value)
			}
			return nil
		}))
		paged.WriteValues(c.counts, lo, counts)
		c.credits.Buckets[shard] = extsort.Bucket{}
	})
	c.credits.Reset()
}

// withCounts does a pass in which each shard comes with a copy of its counts.
func (c *Counter) withCounts(pass exec.Pass, do func(w *exec.Worker, shard int, counts []program.Triangles, spare []byte)) {
	each := addingRoom(c.run.Layout)
	loan := c.run.Lend(len(c.run.Workers) * each)
	c.run.ForShards(pass, func(w *exec.Worker, shard int) {
		space := loan[w.Number*each:]
		counts := raw.Carve[program.Triangles](&space, c.run.Masters(shard))
		paged.ReadValues(c.counts, c.run.Layout.Starts[shard], counts)
		do(w, shard, counts, space)
	})
}

// Deliver gives the shards of a pass their counts, and then forgets all counts.
func (c *Counter) Deliver(pass exec.Pass, do func(w *exec.Worker, shard int, counts []program.Triangles)) {
	c.withCounts(pass, func(w *exec.Worker, shard int, counts []program.Triangles, _ []byte) { do(w, shard, counts) })
	fault.Throw(c.counts.Discard())
}
