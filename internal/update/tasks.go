package update

import (
	"cmp"
	"slices"

	"github.com/ooc/ooc/shards"
)

// A task is one half of the new graph that differs from the base's, or must leave its layer.
type task struct {
	bucket int
	side   shards.Side
	lo, hi uint32
	// old is the base's half that starts at lo, in oldShard, or nil if its shards are cut otherwise.
	old      *shards.Half
	oldShard int
	// rewrite says to write the half again, and patch that it would otherwise need a new patch.
	rewrite, patch bool
	// size counts its stored edges and its masters. urgency is above zero if it is due to be written again.
	size    int64
	urgency float64
}

// A layerState says whether what is live in a layer is to be written again, so that the layer can be deleted.
type layerState int

const (
	staying layerState = iota
	// mostlyDead: two thirds of it are dead, so its halves are due.
	mostlyDead
	// surplus: there are too many layers, so it goes in this update.
	surplus
)

func (u *updater) layerStates() []layerState {
	layers, live := u.catalog.Layers, u.catalog.Live()
	states := make([]layerState, len(layers))
	var used []int
	for i, layer := range layers {
		if 3*live[i] < layer.Size {
			states[i] = mostlyDead
		}
		if live[i] > 0 {
			used = append(used, i)
		}
	}
	slices.SortStableFunc(used, func(a, b int) int { return cmp.Compare(live[b], live[a]) })
	for _, i := range used[min(len(used), u.mostLayers):] {
		states[i] = surplus
	}
	return states
}

// tasks lists the halves to write, but for those that are done.
//
// Of the halves that are due, an update writes the most urgent again, in proportion to its own size.
// So its cost follows the change. Halves that grow alike take turns, and their layers die whole.
func (u *updater) tasks() []task {
	layout, layers := shards.NewLayout(u.state.Placed.Starts), u.layerStates()
	var tasks []task
	var allowances [2]int64 // for each side
	for bucket, changes := range u.state.Spill.Buckets {
		t := u.taskFor(bucket, layout, layers)
		tasks = append(tasks, t)
		allowances[t.side] += u.rewriteRate * changes.Count
	}
	slices.SortStableFunc(tasks, func(a, b task) int { return cmp.Compare(b.urgency, a.urgency) })
	for i := range tasks {
		if t := &tasks[i]; !t.rewrite && t.urgency > 0 && allowances[t.side] > 0 {
			t.rewrite = true
			allowances[t.side] -= t.size
		}
	}
	done := u.writtenHalves()
	return slices.DeleteFunc(tasks, func(t task) bool {
		_, isDone := done[t.bucket]
		return isDone || !t.rewrite && !t.patch
	})
}

// taskFor returns the task of a bucket. It is to be written again only if it must be.
func (u *updater) taskFor(bucket int, layout *shards.Layout, layers []layerState) task {
	old, shard := u.base.Layout, bucket%layout.Count()
	t := task{bucket: bucket, side: shards.Side(bucket / layout.Count()), oldShard: shard}
	t.lo, t.hi = layout.Range(shard)
	if layout.Span() != old.Span() || shard >= old.Count() {
		t.rewrite = true
		return t
	}
	t.old = &u.catalog.Halves[t.side][shard]
	t.size = t.old.Lists.Edges + int64(t.hi-t.lo)
	layer := layers[u.catalog.LayerOf(t.old.Lists.Adjacency.Refs[0])]
	t.rewrite = t.hi != old.Starts[shard+1] || layer == surplus

	edits := u.state.Spill.Buckets[bucket].Count
	t.patch = edits > 0
	if patch := t.old.Patch; patch != nil {
		edits += patch.Edits
		t.patch = t.patch || layers[u.catalog.LayerOf(patch.Lists.Refs[0])] != staying
	}
	share := float64(edits) / float64(t.size)
	if layer == mostlyDead {
		t.urgency = 1 + share
	} else if edits > t.size/u.patchShare {
		t.urgency = share
	}
	return t
}
