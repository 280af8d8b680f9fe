package async

import (
	"math/bits"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/kernel"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/shards"
)

// flatBytes returns the size of the flat mirrors, or 0 if there are to be none. They are for programs
// whose mirrors only declared folds read, and make those a plain loop over an array.
func (e *Engine) flatBytes(mailBytes int) int {
	run, spec := e.run, e.run.Spec
	bytes := int(run.Graph.Vertices) * spec.MessageSize()
	needsColumn := spec.AnyPhase(func(p program.Phase) bool {
		return p.Gather.Edges != 0 && (p.Gather.Kind != program.FoldGather || !p.Gather.Fold.Declared)
	})
	fits := run.Shares.ColumnsFit() || bytes+mailBytes+len(e.workers)*exec.SpareEach/4 <= run.SpareRoom()
	if !spec.Emits() || needsColumn || !fits || run.Shared.Partitioned || 8*spec.MessageSize() > bits.UintSize {
		return 0
	}
	return bytes
}

// saveMirrors copies the flat mirrors, if there are any, to their column.
func (e *Engine) saveMirrors() {
	if flat := e.run.Shared.FlatMirrors; flat != nil {
		e.run.Lend(e.loanBytes) // the same memory, with every page unpinned
		paged.WriteValues(e.run.Mirrors, 0, flat)
	}
}

// A locality says whether many of a shard's edges come from within it.
type locality uint8

const (
	unknownLocality locality = iota
	mostlyLocal
	mostlyRemote
)

const (
	// localityProbes is how many lists are sampled.
	localityProbes = 64
	// localShare is the part of the edges, as a divisor, that makes a shard local.
	localShare = 8
)

// sweepShard runs the queued vertices of the running shard from a sweep of its blocks, if that pays,
// and returns how many ran. A sweep is several times as quick as lists, but does not show a vertex what
// those before it in the shard have just emitted. So it is for a shard with few edges within itself.
func (w *worker) sweepShard() int {
	run, state := w.engine.run, &w.engine.shards[w.shard]
	if run.Shared.FlatMirrors == nil || !w.engine.maySweep() || state.queued < run.Masters(w.shard)/4 {
		return 0
	}
	if state.locality == unknownLocality {
		state.locality = w.probeLocality()
	}
	if state.locality == mostlyLocal {
		return 0
	}
	gather := &run.Phase().Gather
	var weights *shards.Rule
	if gather.Fold.Weighted {
		weights = run.Spec.Weights
	}
	if w.blocks == nil {
		w.blocks = make([]byte, shards.SweepBytes(true))
	}
	w.accumulators(w.shard)
	totals := kernel.Values{Bytes: w.gathered, Count: run.Masters(w.shard)}
	window := kernel.UntypedWindow{Values: kernel.Values{Bytes: run.Shared.FlatMirrors, Count: int(run.Graph.Vertices)}}
	gather.Fold.Empty(totals)
	for _, side := range gather.Edges.Sides(run.Graph.Directed) {
		space := w.blocks
		blocks := w.Reader.Sweep(side, w.shard, weights, &space)
		for blocks.More() {
			gather.Fold.Sweep(&blocks.Block, window, totals)
		}
	}
	return w.runGathered()
}

func (w *worker) probeLocality() locality {
	lo, masters := w.port.Lo, w.port.Hi-w.port.Lo
	var within, all int
	for probe := range uint32(localityProbes) {
		for edges := w.Walker.Open(lo+masters*probe/localityProbes, w.engine.run.Phase().Gather.Edges); edges.Next(); {
			all += len(edges.Neighbors)
			for _, neighbor := range edges.Neighbors {
				within += bitmap.Bit(w.port.IsRunning(neighbor))
			}
		}
		w.Walker.Close()
	}
	if within*localShare > all {
		return mostlyLocal
	}
	return mostlyRemote
}
