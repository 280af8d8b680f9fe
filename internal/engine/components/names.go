package components

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
)

// Deliver gives the shards of a pass the least rank in the component of each of their vertices.
func (f *Finder) Deliver(pass exec.Pass, do func(w *exec.Worker, shard int, least []uint32)) {
	if named := f.named; named != nil {
		pass.BeforePause = sync.OnceFunc(func() {
			f.run.Spread(f.run.Own, func(w *exec.Worker, shard int) {
				paged.WriteValues(f.least, f.run.Layout.Starts[shard], named.leastIn(w, shard))
			})
		})
		f.run.ForShards(pass, func(w *exec.Worker, shard int) { do(w, shard, named.leastIn(w, shard)) })
		f.named = nil
	} else {
		span := f.run.Layout.Span()
		space := raw.All[uint32](f.run.Lend(4 * span * len(f.run.Workers)))
		f.run.ForShards(pass, func(w *exec.Worker, shard int) {
			least := space[w.Number*span:][:f.run.Masters(shard)]
			paged.ReadValues(f.least, f.run.Layout.Starts[shard], least)
			do(w, shard, least)
		})
	}
	f.run.Lend(0)
	fault.Throw(f.least.Discard())
}

// A namedForest is a flat forest of all positions, in which a root's entry is the least rank under it.
type namedForest struct {
	*memory
	finder *Finder
}

func (f *Finder) nameWhole(m *memory, whole block) *namedForest {
	f.load(m, whole)
	f.compress(whole)
	f.run.Spread(whole.shards, func(_ *exec.Worker, shard int) {
		lo, hi := f.run.Layout.Range(shard)
		clear(m.roots.Range(lo, hi))
		for i, parent := range m.entries[lo:hi] {
			if vertex := lo + uint32(i); parent == vertex {
				m.roots.Add(vertex)
				m.entries[vertex] = math.MaxUint32
			}
		}
	})
	n := &namedForest{m, f}
	f.run.Spread(whole.shards, func(w *exec.Worker, shard int) {
		roots := n.rootsIn(w, shard)
		ranks := w.Reader.AppendRanks(f.shardArray(m, w, 1, shard)[:0], f.run.Layout.Starts[shard], len(roots))
		entries := m.entries
		for i, root := range roots {
			lower(&entries[root], ranks[i])
		}
	})
	return n
}

// rootsIn returns the root of each vertex of a shard. Other workers may be changing the roots' entries,
// of which it keeps none.
func (n *namedForest) rootsIn(w *exec.Worker, shard int) []uint32 {
	lo, hi := n.finder.run.Layout.Range(shard)
	roots := n.finder.shardArray(n.memory, w, 0, shard)
	entries := n.entries[lo:hi]
	for i := range roots {
		roots[i] = atomic.LoadUint32(&entries[i])
	}
	for _, member := range n.roots.Range(lo, hi).AppendMembers(n.finder.shardArray(n.memory, w, 2, shard)[:0], 0) {
		roots[member] = lo + member
	}
	return roots
}

func (n *namedForest) leastIn(w *exec.Worker, shard int) []uint32 {
	least, entries := n.rootsIn(w, shard), n.entries
	for i, root := range least {
		least[i] = entries[root]
	}
	return least
}

// name finds the least rank under each root in the next block, and gives it to all under that root.
func (f *Finder) name(m *memory) {
	b := f.blockFrom(m, int(f.saved.Named))
	m.held = exec.Range{}
	f.run.Spread(b.shards, func(_ *exec.Worker, shard int) {
		entries := f.entriesOf(b, shard)
		for i := range entries {
			entries[i] = math.MaxUint32
		}
	})
	members := exec.Range{First: b.shards.First, End: f.run.Layout.Count()}
	f.run.Spread(members, func(w *exec.Worker, shard int) {
		roots := f.shardArray(m, w, 0, shard)
		f.readParents(shard, roots)
		ranks := w.Reader.AppendRanks(f.shardArray(m, w, 1, shard)[:0], f.run.Layout.Starts[shard], len(roots))
		for i, root := range roots {
			if b.has(root) {
				lower(&b.entries[root-b.lo], ranks[i])
			}
		}
	})
	f.run.Spread(members, func(w *exec.Worker, shard int) {
		roots, least := f.shardArray(m, w, 0, shard), f.shardArray(m, w, 1, shard)
		f.readParents(shard, roots)
		paged.ReadValues(f.least, f.run.Layout.Starts[shard], least)
		for i, root := range roots {
			if b.has(root) {
				least[i] = b.entries[root-b.lo]
			}
		}
		paged.WriteValues(f.least, f.run.Layout.Starts[shard], least)
	})
	f.saved.Named = int32(b.shards.End)
}

// lower atomically makes *least no greater than value.
func lower(least *uint32, value uint32) {
	for {
		old := atomic.LoadUint32(least)
		if old <= value || atomic.CompareAndSwapUint32(least, old, value) {
			return
		}
	}
}
