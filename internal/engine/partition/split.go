package partition

import (
	"bytes"
	"io"
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/kernel"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/shards"
)

// A splitGather is PowerGraph's gather over mirrors. Positions start with the hubs, so the first
// partitions have few vertices, with edges from nearly all others. Each later partition folds its own
// edges into those hubs, and sends a partial result for each hub in place of a value for each neighbour.
// A hub's master starts from the partial results, in order of partition, and folds in the other edges.
//
// Partial results cost the same however little has changed, so a round sends them only if the one before
// it changed many values.
type splitGather struct {
	*mirrors
	// gather is nil if the program has none to split. hubs is how many partitions get partial results.
	gather *program.Gather
	hubs   int
	// partials has what is sent before the own positions, and at them what is received.
	partials *paged.Column
	// stale holds the own vertices whose mirrors in those partitions are out of date.
	stale *bitmap.Set

	// sending says that this round sends partial results, and emitted how many values it changed.
	sending bool
	emitted int64
	// behind holds the vertices whose values go to the hubs' partitions in this round.
	behind *bitmap.Set
	// buffers has the room of each worker.
	buffers []splitBuffers
}

type splitBuffers struct{ values, blocks []byte }

func addSplitDemand(d *exec.Demand, job *exec.Job) {
	if gatherToSplit(job.Spec) != nil {
		d.Column(int64(job.Graph.Vertices), job.Spec.MessageSize())
		d.Heap += int64(job.Graph.Layout.Span()*job.Spec.MessageSize() + shards.SweepBytes(true))
	}
}

func newSplitGather(m *mirrors) *splitGather {
	run := m.run
	g := &splitGather{mirrors: m, gather: gatherToSplit(run.Spec), stale: newSet(run), sending: true}
	if g.gather == nil {
		return g
	}
	g.hubs = hubPartitions(run.Layout, m.ranges)
	g.partials = run.VertexColumn("partials", run.Spec.MessageSize())
	for range run.Workers {
		g.buffers = append(g.buffers, splitBuffers{make([]byte, run.Layout.Span()*run.Spec.MessageSize()), make([]byte, shards.SweepBytes(true))})
	}
	return g
}

// hubPartitions counts the leading partitions that have far fewer vertices than those after them have on average.
func hubPartitions(layout *shards.Layout, ranges []exec.Range) (count int) {
	for ; count < len(ranges)-1; count++ {
		lo, hi := int64(layout.Starts[ranges[count].First]), int64(layout.Starts[ranges[count].End])
		later := (int64(layout.Starts[layout.Count()]) - hi) / int64(len(ranges)-1-count)
		if 3*(hi-lo) > 2*later {
			break
		}
	}
	return count
}

// decide takes how many values all partitions changed in the round before.
func (g *splitGather) decide(emitted int64) { g.sending = emitted >= int64(g.run.Graph.Vertices)/4 }

// servesHubsOf reports whether a partition gets its partial results from this one, when there are any.
func (g *splitGather) servesHubsOf(partition int) bool { return partition < min(g.hubs, g.number) }

func (g *splitGather) endRound() {
	if g.gather == nil {
		return
	}
	changed := g.columns[0].changed
	g.emitted = changed.Count()
	if !g.servesHubsOf(0) {
		return
	}
	for shard := range changed.Occupied() {
		g.stale.Union(shard, changed)
	}
	g.behind = newSet(g.run)
	if g.sending {
		g.foldIntoHubs(g.ranges[min(g.hubs, g.number)-1].End)
	} else {
		g.behind, g.stale = g.stale, g.behind
	}
}

// toMirror returns the vertices whose entries of a column go to a partition in this round.
func (g *splitGather) toMirror(column *mirroredColumn, partition int) *bitmap.Set {
	if column.live == g.run.Mirrors && g.servesHubsOf(partition) {
		return g.behind
	}
	return column.changed
}

// empty sets the partial results of some shards to the fold of no values, which it returns.
func (g *splitGather) empty(of exec.Range) []byte {
	size, empties := g.run.Spec.MessageSize(), g.buffers[0].values
	g.gather.Fold.Empty(kernel.Values{Bytes: empties, Count: g.run.Layout.Span()})
	for shard := of.First; shard < of.End; shard++ {
		_, err := g.partials.WriteAt(empties[:g.run.Masters(shard)*size], int64(g.run.Layout.Starts[shard])*int64(size))
		fault.Throw(err)
	}
	return empties[:size]
}

// foldIntoHubs makes the partial results for the shards before end. Workers take the own shards, and
// each keeps behind the one before, so that every hub's edges are folded in order of position.
func (g *splitGather) foldIntoHubs(end int) {
	run := g.run
	g.empty(exec.Range{End: end})
	for _, side := range g.gather.Edges.Sides(run.Graph.Directed) {
		// passed[i] is a position before which the first i own shards have folded all their edges.
		passed := make([]atomic.Uint32, run.Own.Count()+1)
		passed[0].Store(math.MaxUint32)
		run.Spread(run.Own, func(w *exec.Worker, shard int) {
			i := shard - run.Own.First
			g.foldShard(w, side.Opposite(), shard, run.Layout.Starts[end], &passed[i], &passed[i+1])
			g.await(&passed[i], math.MaxUint32)
			passed[i+1].Store(math.MaxUint32)
		})
	}
}

const mostSpins = 64

// await waits until a position is passed. It gives up if a worker has failed, which then ends the round.
func (g *splitGather) await(passed *atomic.Uint32, position uint32) bool {
	for spins := 0; passed.Load() < position && !g.run.Failed(); spins++ {
		if spins < mostSpins {
			runtime.Gosched()
		} else {
			time.Sleep(time.Microsecond) // the worker ahead is reading, or has no core
		}
	}
	return !g.run.Failed()
}

// foldShard folds a shard's edges to the positions before end, which come first in its blocks.
func (g *splitGather) foldShard(w *exec.Worker, side shards.Side, shard int, end uint32, ahead, passed *atomic.Uint32) {
	run, size, buffers := g.run, g.run.Spec.MessageSize(), g.buffers[w.Number]
	values := kernel.Values{Bytes: buffers.values, Count: run.Masters(shard)}
	_, err := run.Mirrors.ReadAt(values.Bytes[:values.Count*size], int64(run.Layout.Starts[shard])*int64(size))
	fault.Throw(err)
	var rule *shards.Rule
	if g.gather.Fold.Weighted {
		rule = run.Spec.Weights
	}
	partials := g.partials.Cursor(1)
	defer partials.Release()
	for blocks := w.Reader.Sweep(side, shard, rule, &buffers.blocks); blocks.More(); {
		masters, hubs, weights := blocks.Take()
		count, _ := slices.BinarySearch(hubs, end)
		if count > 0 && g.await(ahead, hubs[count-1]+1) {
			g.gather.Fold.FoldOutwards(masters[:count], hubs, weights, values, partials)
			passed.Store(hubs[count-1])
		}
		if count < len(hubs) || run.Failed() {
			return
		}
	}
}

// writePartials writes the partial results for a partition's vertices, as entries. Often there are none.
func (g *splitGather) writePartials(to io.Writer, partition int) {
	if g.gather == nil {
		return
	}
	reached, theirs, size := newSet(g.run), g.ranges[partition], g.run.Spec.MessageSize()
	if g.sending && g.servesHubsOf(partition) {
		empty, partials := g.empty(exec.Range{}), g.partials.Cursor(1)
		defer partials.Release()
		for shard := theirs.First; shard < theirs.End; shard++ {
			lo, hi := g.run.Layout.Range(shard)
			for position := lo; position < hi; position++ {
				if !bytes.Equal(partials.Read(int(position))[:size], empty) {
					g.marks.Mark(position - lo)
				}
			}
			g.marks.MoveTo(reached, shard)
		}
	}
	g.writeEntries(to, reached, g.partials, size)
}

// beginReceiving returns the column that this round's gather starts from, or nil if it is not split here.
func (g *splitGather) beginReceiving(split bool) *paged.Column {
	if !split || g.number >= g.hubs {
		return nil
	}
	g.empty(g.run.Own)
	return g.partials
}

func (g *splitGather) readPartials(from io.Reader) {
	if g.gather == nil {
		return
	}
	reached, size, partials := newSet(g.run), g.run.Spec.MessageSize(), g.partials.Cursor(1)
	defer partials.Release()
	fault.Throw(reached.ReadShards(from))
	g.eachRange(reached, size, func(position, length int) {
		arrived := kernel.Values{Bytes: g.buffers[0].values[:length*size], Count: length}
		readBytes(from, arrived.Bytes)
		g.gather.Fold.CombineEach(partials.Write(position), arrived)
	})
}
