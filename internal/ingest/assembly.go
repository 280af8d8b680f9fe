package ingest

import (
	"context"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/ingest/dictionary"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// An Outline is what is known of a graph before it is assembled.
type Outline struct {
	edgeio.Shape
	// MostEdges is about the most edges that will be dealt.
	MostEdges int64
	// Combine, if set, makes the rows of an edge one row, whose weight is the one that it picks.
	Combine *shards.Rule
	// Held is how much of the budget the caller holds throughout.
	Held int64
}

// An Assembly is an ingest with nothing to read or merge: its caller knows the vertices in id order,
// and gives the edges as positions. The steps are SetVertices, Place, Deal as often as need be, and
// Encode. They throw.
type Assembly struct{ b *builder }

// Notes are the caller's part of the saved state, from which it knows which steps are left. They are
// saved together with what SetVertices and Deal were given.
type Notes struct {
	// Members and Map are scratch files, which are kept for as long as they are named here.
	Members, Map scratch.File  `json:",omitempty"`
	MapState     extsort.State `json:",omitzero"`
	Dealt        []int         `json:",omitempty"`
	Repeats      bool          `json:",omitempty"`
}

// Assemble makes a graph by the steps that fill takes. It carries on as Build does, and calls fill
// again if it has to go back to an earlier state.
func Assemble(ctx context.Context, outline Outline, config Config, fill func(*Assembly)) (Summary, error) {
	summary, err := tuned.attempt(ctx, nil, outline, config, func(b *builder) {
		b.state.Rows = outline.MostEdges
		fill(&Assembly{b})
	})
	summary.Repeats = 0 // no rows were read
	return summary, err
}

// Notes returns the notes, which the caller changes in place.
func (a *Assembly) Notes() *Notes { return &a.b.state.Notes }

// Scratch returns the directory for the caller's files. Any step deletes those that Notes do not name.
func (a *Assembly) Scratch() scratch.Dir { return a.b.scratch }

// Usable returns the memory that the caller may use between steps.
func (a *Assembly) Usable() int64 { return a.b.usable() }

// BeginPhase reports the start of a phase.
func (a *Assembly) BeginPhase(progress Progress) { a.b.beginPhase(progress) }

// Advance reports that more of the phase is done. Any goroutine may call it.
func (a *Assembly) Advance(done int64) { a.b.advance(done) }

// SetVertices gives the graph its vertices, with their degrees.
func (a *Assembly) SetVertices(vertices dictionary.SortedRun) {
	a.b.state.addRuns(vertices)
	a.b.state.Info.TextIDs = vertices.Text
}

// Place lays the vertices out, unless that is done, and returns a file of their positions in id order.
func (a *Assembly) Place() scratch.File {
	a.b.placeVertices()
	return a.b.state.Runs[0].Positions
}

// An EdgeSource is one worker's supply of edges.
type EdgeSource interface {
	// Deal deals all the edges of a task, and then records that in the Notes. It may throw.
	Deal(task int)
	Close()
}

// Deal shares tasks out among workers. open returns a worker's source, which gives edges to deal as
// pairs of positions, source first. The caller holds shared bytes meanwhile, and each source more.
func Deal[W Weight](a *Assembly, tasks []int, shared, each int64, open func(deal func(ends []uint32, weights []W)) EdgeSource) {
	scope := scratch.Scope{Dir: a.b.scratch}
	defer scope.Clear()
	d, workers := newDealing[W](a.b, &scope, tasks, a.b.usable()-shared, each)
	a.b.work(workers, func() worker {
		w := &sourceDealer[W]{buckets: buckets[W]{dealing: d}}
		w.source = open(w.deal)
		return w
	})
}

// A sourceDealer is a worker that deals what an EdgeSource gives it.
type sourceDealer[W Weight] struct {
	buckets[W]
	source EdgeSource
}

func (d *sourceDealer[W]) step() bool {
	task, ok := d.waiting.take()
	if ok {
		d.source.Deal(task)
	}
	return ok
}

func (d *sourceDealer[W]) release() {
	d.source.Close()
	d.buckets.release()
}

// Encode writes the shards, once every edge is dealt.
func Encode[W Weight](a *Assembly) { encodeHalves[W](a.b) }

// SetLayout takes the place of SetVertices and Place, for a caller that lays the vertices out itself.
// Unless that is done, it calls write, which gives the count and the kind of the ids too.
func (a *Assembly) SetLayout(write func(*storage.Writer) (shards.Info, shards.Columns, *shards.Layout)) *shards.Layout {
	b, s := a.b, a.b.state
	if s.Columns != 0 {
		return shards.NewLayout(s.Starts)
	}
	b.beginPhase(Progress{Phase: "placing vertices"})
	tables := b.newTableWriter()
	defer tables.Abort()
	info, columns, layout := write(tables)
	s.Info, s.Starts = info, layout.Starts
	s.Columns, s.Tables = scratch.Put(b.scratch, columns), b.finishTables(tables)
	s.Spills[shards.In].Encoded = make([]bool, layout.Count())
	if !b.shape.Undirected {
		s.Spills[shards.Out].Encoded = make([]bool, layout.Count())
	}
	return layout
}

// A HalfSource is one worker's way to write halves. Its scratch files must not outlast Close.
type HalfSource interface {
	// Write may throw.
	Write(side shards.Side, shard int) shards.Half
	Close()
}

// WriteHalves follows SetLayout, in the place of Deal and Encode. open returns a source that writes to
// tables, and sorts in so much memory. The caller holds shared bytes meanwhile.
func (a *Assembly) WriteHalves(shared int64, open func(tables *storage.Writer, memory int64) HalfSource) {
	b, waiting := a.b, &queue[encodedHalf]{}
	progress := Progress{Phase: "writing shards"}
	for side, spill := range b.state.Spills {
		progress.Total += int64(len(spill.Encoded))
		for _, shard := range indexesOf(spill.Encoded, func(done bool) bool { return !done }) {
			waiting.tasks = append(waiting.tasks, encodedHalf{Side: shards.Side(side), Shard: shard})
		}
	}
	progress.Done = progress.Total - int64(len(waiting.tasks))
	b.beginPhase(progress)
	workers := b.workers(b.usable()-shared, encoderBytes+leastSortBytes, len(waiting.tasks))
	b.work(workers, func() worker {
		tables, memory := b.newTableWriter(), (b.usable()-shared)/int64(workers)-encoderBytes
		return &halfWorker{builder: b, waiting: waiting, tables: tables, open: func() HalfSource { return open(tables, memory) }}
	})
}

// A halfWorker is a worker that has a HalfSource for each round.
type halfWorker struct {
	*builder
	waiting *queue[encodedHalf]
	tables  *storage.Writer
	open    func() HalfSource
	halves  HalfSource
	done    []encodedHalf
}

func (w *halfWorker) step() bool {
	task, ok := w.waiting.take()
	if !ok {
		return false
	}
	if w.halves == nil {
		w.halves = w.open()
	}
	task.Half = w.halves.Write(task.Side, task.Shard)
	w.done = append(w.done, task)
	w.advance(1)
	return true
}

func (w *halfWorker) closeSource() {
	if w.halves != nil {
		w.halves.Close()
		w.halves = nil
	}
}

func (w *halfWorker) settle() {
	w.closeSource()
	w.recordHalves(w.done, w.tables, func(s *state, half encodedHalf) { s.Spills[half.Side].Encoded[half.Shard] = true })
	w.done = nil
}

func (w *halfWorker) release() {
	w.closeSource()
	w.tables.Abort()
}
