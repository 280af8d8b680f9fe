package superstep

import (
	"fmt"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/engine/components"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/join"
	"github.com/ooc/ooc/internal/engine/msglog"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/sweep"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/engine/windows"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// Demand returns what a job asks of memory in supersteps.
func Demand(job *exec.Job) exec.Demand {
	spec, graph := job.Spec, job.Graph
	vertices, size := int64(graph.Vertices), spec.MessageSize()
	d := exec.NewDemand(job)
	d.CacheShare, d.PinShare, d.Cursors = 8, 4, 5
	d.Heap += alarmBytes
	d.Loan = int64(leastBuffers(spec, graph.Layout.Count()))
	d.Fixed += vertices / 8 * 2 // the frontier, and the retired
	if spec.Sends() {
		d.Fixed += vertices / 8 * 2 // those that scatter, and those that are signalled
		d.Columns += d.Column(vertices, spec.SentSize())
	}
	// A fused gather has a window in place of the column of what is gathered.
	if spec.AnyPhase(func(p program.Phase) bool { return p.Gather.HasResult() }) {
		d.Scratch = d.Column(vertices, size) + vertices/8
	}
	if spec.AnyPhase(func(p program.Phase) bool { return canPull(&p) }) {
		addSweepDemand(&d, graph, spec.SentSize())
	}
	if spec.Gathers(program.FoldGather) {
		addSweepDemand(&d, graph, size)
	}
	if spec.AnyPhase(func(p program.Phase) bool { return pushesDirectly(&p) }) {
		d.ScratchEach = int64(pushedBytes(graph.Vertices, spec.SentSize()))
		d.Scratch = max(0, d.Scratch-d.ScratchEach)
	}
	d.Messages = 8 * budget.MiB
	if spec.AnyPhase(func(p program.Phase) bool { return logsMessages(&p) }) {
		d.Messages = 2 * (2*graph.Ends() + vertices) * int64(spec.Log.RecordBytes)
	}
	windows.AddDemand(&d, job)
	if spec.Edge != nil {
		addEdgeDemand(&d, spec, graph)
	}
	if keepsBlocks(spec) {
		d.Scratch += keptBytes(job)
		d.Cached = vertices * 6 << bitmap.Bit(spec.Weights != nil) // degrees or sums of weights, and room for pins
	}
	if spec.Gathers(program.TrianglesGather) {
		join.AddDemand(&d, graph)
	}
	if spec.Gathers(program.ComponentsGather) {
		components.AddDemand(&d, graph)
	}
	return d
}

func addSweepDemand(d *exec.Demand, graph *shards.Graph, size int) {
	d.Loan = max(d.Loan, int64(sweep.LeastBytes(graph.Layout, size)))
	d.Scratch = max(d.Scratch, int64(sweep.WindowBytes(int(graph.Vertices), size)))
}

// keepsBlocks reports whether a program's spare memory is best spent on blocks: it only gathers folds,
// so it has little use for lists or logs.
func keepsBlocks(spec *program.Spec) bool {
	return !spec.Sends() && !spec.AnyPhase(func(p program.Phase) bool {
		return p.Gather.Kind != program.NoGather && (p.Gather.Kind != program.FoldGather || p.Gather.Edges == walk.Neighbors)
	})
}

// keptEdgeBytes is about the most that an edge takes in a block, and its weight again.
const keptEdgeBytes = 4

// keptBytes estimates the room for all the blocks that a job gathers over.
func keptBytes(job *exec.Job) int64 {
	var sides [2]int64
	for _, phase := range job.Spec.Phases {
		if phase.Gather.Kind != program.FoldGather {
			continue
		}
		for _, side := range phase.Gather.Edges.Sides(job.Graph.Directed) {
			sides[side] = max(sides[side], job.Graph.Ends()*keptEdgeBytes<<bitmap.Bit(phase.Gather.Fold.Weighted))
		}
	}
	return sides[0] + sides[1]
}

// keepingRoom returns the bytes that a fused gather may keep blocks in, beside those of its sweep.
func (e *Engine) keepingRoom(sweeping int) int {
	if !keepsBlocks(e.run.Spec) {
		return 0
	}
	return int(min(keptBytes(e.run.Job), int64(max(0, e.room()-sweeping-len(e.workers)*exec.SpareEach))))
}

// canPull reports whether the receivers can fetch what a phase scatters.
func canPull(p *program.Phase) bool {
	return p.ScattersValue() && p.Merge != nil && p.ScatterEdges != walk.Neighbors
}

// pushesDirectly reports whether what a phase scatters can be merged as it is sent, with no log.
func pushesDirectly(p *program.Phase) bool {
	return p.ScattersValue() && p.Merge != nil && p.Merge.Pushes
}

// logsMessages reports whether a phase is likely to put many messages in the log.
func logsMessages(p *program.Phase) bool {
	return (p.ScatterEdges != 0 || p.Merge != nil) && !pushesDirectly(p)
}

func leastBuffers(spec *program.Spec, shards int) int {
	return spec.Log.LeastWriteBytes(shards) + spec.Log.LeastReadBytes
}

// A loan is the engine's scratch memory: each worker's buffers for the logs, and some for another use.
// It is kept from stage to stage, since a thin superstep is over sooner than a loan is set up.
type loan struct {
	// number is exec.Run.Loan when it was made. It is 0 before the first.
	number int
	use    loanUse
	extra  []byte
}

type loanUse uint8

const (
	onlyBuffers loanUse = iota
	pushingMarks
	pushingValues
	fusing
	markingSenders
	changingEdges
)

// room returns the most extra bytes that borrow can give, with every pinned page left in memory.
func (e *Engine) room() int {
	return e.run.SpareRoom() - len(e.workers)*(leastBuffers(e.run.Spec, e.layout.Count())+exec.SpareEach/4)
}

func (e *Engine) hasRoomFor(extra int) bool { return extra <= e.room() }

// borrow gives each worker its buffers, and returns extra more bytes. Those are as the same use left
// them, unless they are fresh. Every stage leaves the buffers empty.
func (e *Engine) borrow(use loanUse, extra int) (space []byte, fresh bool) {
	if e.loan.number == e.run.Loan() && e.loan.number > 0 && (use == onlyBuffers || use == e.loan.use && extra == len(e.loan.extra)) {
		return e.loan.extra, false
	}
	format, shards := e.run.Spec.Log, e.layout.Count()
	share := (e.run.SpareRoom() - extra) / 2 / len(e.workers)
	writing := max(format.LeastWriteBytes(shards), raw.Room[byte](min(share/3, shards*16*budget.KiB)))
	reading := max(format.LeastReadBytes, raw.Room[byte](min(share*2/3, 16*budget.MiB)))
	space = e.run.Lend(len(e.workers)*(writing+reading) + raw.Room[byte](extra))
	for _, w := range e.workers {
		scratch := e.run.Pool.Column(fmt.Sprint("scratch", w.Number), 1)
		w.messages.SetBuffers(raw.Carve[byte](&space, writing), raw.Carve[byte](&space, reading), scratch)
	}
	e.loan = loan{e.run.Loan(), use, space[:extra]}
	return e.loan.extra, true
}

// Messages returns a worker's access to the logs, with its buffers.
func (e *Engine) Messages(w *exec.Worker) msglog.Client {
	e.borrow(onlyBuffers, 0)
	return e.workers[w.Number].messages
}

// WritingTo makes a pass one whose messages go to a log, by the rules of a phase.
func (e *Engine) WritingTo(log *msglog.Log, phase int, lane msglog.Lane, pass exec.Pass) exec.Pass {
	e.borrow(onlyBuffers, 0)
	for _, w := range e.workers {
		w.messages.WriteTo(log, phase, lane)
	}
	pass.Flush = func(w *exec.Worker) {
		e.workers[w.Number].messages.Flush()
		fault.Throw(e.alarms.flush(w.Number))
	}
	return pass
}
