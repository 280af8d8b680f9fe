package update

import (
	"sort"

	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/shards"
)

// batchEdges is how many edges a rewriter passes to a writer at a time.
const batchEdges = 2048

// A rewriter is the listSink that writes a half again, with no patch. Its lists and its blocks are
// each in order already, so only the changes are sorted.
type rewriter[P payload] struct {
	*halfWriter[P]
	lists   *shards.ListWriter
	blocks  *shards.BlockWriter
	repeats *shards.RepeatWriter
	task    task

	// next is the first master that has not been written, and written counts the edges that have.
	next    uint32
	written int64
	// edges and weights wait for the writer that flush feeds.
	edges   []uint64
	weights []shards.Weight
	flushTo func([]uint64, []shards.Weight)

	old oldBlocks
}

func newRewriter[P payload](w *halfWriter[P]) rewriter[P] {
	return rewriter[P]{
		halfWriter: w, lists: shards.NewListWriter(w.tables, w.base.Weighted),
		blocks: shards.NewBlockWriter(w.tables), repeats: shards.NewRepeatWriter(w.tables),
		old: oldBlocks{space: scratch.Make[byte](&w.owner, 3*shards.SweepBytes(true))},
	}
}

func (r *rewriter[P]) write(t task) (half shards.Half) {
	r.task, r.next, r.written = t, t.lo, 0
	r.lists.Begin(t.lo, t.hi)
	r.flushTo = r.lists.Add
	r.merge(t, r)
	r.beginMaster(t.hi)
	r.flush()
	half.Lists, half.Repeats = must(r.lists.Finish()), must(r.repeats.Finish())

	r.blocks.Begin(t.lo)
	r.flushTo = r.blocks.Add
	r.old.open(r.reader, r.base, t)
	r.eachTurned(t, func(edit shards.Edit) {
		key := uint64(edit.Neighbor)<<32 | uint64(edit.Master)
		r.copyBlocksBelow(key)
		if edit.Op != shards.Insert {
			r.old.drop(1)
		}
		if edit.Op != shards.Delete {
			r.add(key, edit.Weight)
		}
	})
	r.copyBlocksBelow(uint64(noNeighbor) << 32)
	r.flush()
	half.Blocks = must(r.blocks.Finish())
	return half
}

func (r *rewriter[P]) add(key uint64, weight shards.Weight) {
	r.edges = append(r.edges, key)
	if r.base.Weighted {
		r.weights = append(r.weights, weight)
	}
	if len(r.edges) >= batchEdges {
		r.flush()
	}
}

func (r *rewriter[P]) flush() {
	r.flushTo(r.edges, r.weights)
	r.edges, r.weights = r.edges[:0], r.weights[:0]
}

// beginMaster first copies the lists of the masters before it.
func (r *rewriter[P]) beginMaster(master uint32) {
	for ; r.next < master; r.next++ {
		for r.list.open(r.task.side, r.next); r.list.nextRun(noNeighbor); {
			r.keep(r.next)
		}
	}
}

func (r *rewriter[P]) endMaster(master uint32) { r.next = master + 1 }

func (r *rewriter[P]) keep(master uint32) {
	if r.task.old == nil { // there are no blocks to copy from
		r.list.each(func(neighbor uint32, value shards.Value) { r.change(master, neighbor, edge{}, edge{value, true}) })
		return
	}
	for _, repeat := range r.list.repeats() {
		repeat.Edge += r.written - int64(r.list.start)
		r.repeats.Add(repeat)
	}
	neighbors := r.list.neighbors()
	for _, neighbor := range neighbors {
		r.edges = append(r.edges, uint64(master)<<32|uint64(neighbor))
	}
	r.weights = append(r.weights, r.list.weights()...)
	r.written += int64(len(neighbors))
	if len(r.edges) >= batchEdges {
		r.flush()
	}
}

func (r *rewriter[P]) change(master, neighbor uint32, before, after edge) {
	if inBlocks := before.present && r.task.old != nil; inBlocks || after.present {
		r.turn(r.task.lo, editOf(master, neighbor, inBlocks, after))
	}
	if !after.present {
		return
	}
	if after.Extra > 0 {
		r.repeats.Add(shards.Repeat{Edge: r.written, Extra: after.Extra, Rest: after.Rest})
	}
	r.add(uint64(master)<<32|uint64(neighbor), after.Weight)
	r.written++
}

// copyBlocksBelow copies the old edges whose keys are below one, but for those of masters that are gone.
func (r *rewriter[P]) copyBlocksBelow(limit uint64) {
	old, lo := &r.old, r.task.lo
	keyOf := func(i int) uint64 { return uint64(old.neighbors[i])<<32 | uint64(lo+uint32(old.masters[i])) }
	for old.more() {
		count := len(old.masters)
		if keyOf(count-1) >= limit {
			count = sort.Search(count, func(i int) bool { return keyOf(i) >= limit })
		}
		for i, master := range old.masters[:count] {
			if lo+uint32(master) >= r.task.hi {
				continue
			}
			r.edges = append(r.edges, keyOf(i))
			if len(old.sweeps) > 1 {
				r.weights = append(r.weights, shards.Weight{Least: old.weights[0][i], Greatest: old.weights[1][i], Sum: old.weights[2][i]})
			}
		}
		if len(r.edges) >= batchEdges {
			r.flush()
		}
		old.drop(count)
		if len(old.masters) > 0 {
			return
		}
	}
}

// oldBlocks streams a half of the base: once, or if it is weighted once for each rule, in step.
type oldBlocks struct {
	space     []byte
	sweeps    []*shards.Sweep
	masters   []uint16
	neighbors []uint32
	weights   [3][]float64
}

func (o *oldBlocks) open(reader *shards.Reader, base *shards.Graph, t task) {
	o.sweeps, o.masters = nil, nil
	if t.old == nil {
		return
	}
	rules, space := []*shards.Rule{nil}, o.space
	if base.Weighted {
		rules = []*shards.Rule{new(shards.Least), new(shards.Greatest), new(shards.Sum)}
	}
	for _, rule := range rules {
		o.sweeps = append(o.sweeps, new(reader.Sweep(t.side, t.oldShard, rule, &space)))
	}
}

func (o *oldBlocks) more() bool {
	if len(o.masters) > 0 {
		return true
	}
	for i, sweep := range o.sweeps {
		if sweep.More() {
			o.masters, o.neighbors, o.weights[i] = sweep.Take()
		}
	}
	return len(o.masters) > 0
}

func (o *oldBlocks) drop(count int) {
	o.masters, o.neighbors = o.masters[count:], o.neighbors[count:]
	for i, weights := range o.weights {
		if weights != nil {
			o.weights[i] = weights[count:]
		}
	}
}
