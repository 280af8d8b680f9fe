// Package windows does a superstep's lookups by position when what is looked up may not fit in
// memory: neighbours' values for a list gather, and the totals of groups.
//
// The positions are cut into windows that do fit. What is wanted from each is copied, in the order in
// which it will be wanted, to a stream of its own, so nothing is sorted or read at random. The first
// window stays in memory and needs no stream. It holds the hubs, which most edges lead to.
//
// It may import exec and lists, and what lies below them, and no engine.
package windows

import (
	"fmt"
	"math"

	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
)

// AddDemand adds what a program's list gathers and groups ask of memory.
func AddDemand(d *exec.Demand, job *exec.Job) {
	need := func(count uint32, size, streamsEach int) {
		bytes := int64(count) * int64(size)
		d.Scratch = max(d.Scratch, bytes+exec.SpareEach)
		// A window and a page for each stream take least when they take as much as each other.
		d.Loan = max(d.Loan, int64(2*math.Sqrt(float64(bytes)*float64(streamsEach)*paged.PageBytes)))
	}
	var buffers int64
	for _, phase := range job.Spec.Phases {
		if phase.Gather.ReadsLists() {
			need(job.Graph.Vertices, job.Spec.MessageSize(), 1)
		}
		if groups := phase.Gather.Groups; groups != nil {
			need(groups.Count(job.Graph.Vertices), int(groups.Total().Size()), groupStreams)
			buffers = 2 * turnBatches * paged.PageBytes
		}
	}
	d.Heap += buffers
}

// windowLength returns how many of some values of a size a window holds, if each window pins so many pages.
func windowLength(run *exec.Run, values uint32, size, pinsEach int) uint32 {
	room := run.SpareRoom() - len(run.Workers)*exec.SpareEach/4
	total := int(values)
	length := total
	for count := 1; length > 1 && length*size+(count-1)*pinsEach*paged.PageBytes > room; {
		count++
		length = (total + count - 1) / count
	}
	if far := (total - 1) / length; far > 0 { // the first window takes all the room that there is
		length = max(length, (room-far*pinsEach*paged.PageBytes)/size)
	}
	return uint32(length)
}

// Fits reports whether all the mirrors fit in one window.
func Fits(run *exec.Run) bool {
	return windowLength(run, run.Graph.Vertices, run.Spec.MessageSize(), 0) == run.Graph.Vertices
}

// A Gather is one pass that reads the lists of a frontier.
type Gather struct {
	Run       *exec.Run
	Direction walk.Direction
	// Members returns the frontier in a shard, and Edges estimates its edges there.
	Members func(w *exec.Worker, shard int) []uint32
	Edges   func(shard int) int64
	// Use reads the list of each of those, in order, through the worker's Fetched.
	Use func(w *exec.Worker, shard int)

	size   int
	length uint32
	space  []byte
	// streams has a column for each worker to write to, and places says where each shard of the
	// round has its stream for each far window.
	streams []*paged.Column
	places  [][]place
}

type place struct {
	column *paged.Column
	start  int
}

// roundEdges is how many edges a round covers for each vertex of the graph. Each round reads all the
// mirrors, so it must not be small, and its streams take up the disk, so it must not be large.
const roundEdges = 8

// Do does what is left of the pass.
func (g *Gather) Do(pass exec.Pass) {
	run := g.Run
	g.size = run.Spec.MessageSize()
	g.length = windowLength(run, run.Graph.Vertices, g.size, len(run.Workers))
	g.space = run.Lend(raw.Room[byte](int(g.length) * g.size))
	own := run.Own
	defer func() { run.Own = own }()
	for first := max(own.First, int(run.Place.Shard)); pass.Next(first) < own.End; first = run.Own.End {
		run.Own = g.round(exec.Range{First: first, End: own.End})
		g.prefetch()
		g.load(0)
		round := run.Own
		pass.Progress = func(done float64) float64 {
			return (float64(round.First-own.First) + done*float64(round.Count())) / float64(own.Count())
		}
		run.ForShards(pass, g.use)
		for _, column := range g.streams {
			fault.Throw(column.Discard())
		}
	}
	run.Place.Shard = 0
}

// round returns the first of some shards, as many as are prefetched together.
func (g *Gather) round(left exec.Range) exec.Range {
	if g.length == g.Run.Graph.Vertices {
		return left
	}
	end := left.First
	for edges := int64(0); end < left.End && edges < roundEdges*int64(g.Run.Graph.Vertices); end++ {
		edges += g.Edges(end)
	}
	return exec.Range{First: left.First, End: end}
}

// load reads the window that starts at a position.
func (g *Gather) load(first uint32) {
	const parts = 8
	count := int(min(g.length, g.Run.Graph.Vertices-first))
	g.Run.Spread(exec.Range{End: parts}, func(_ *exec.Worker, part int) {
		lo, hi := count*part/parts*g.size, count*(part+1)/parts*g.size
		_, err := g.Run.Mirrors.ReadAt(g.space[lo:hi], int64(first)*int64(g.size)+int64(lo))
		fault.Throw(err)
	})
}

// prefetch writes the far streams of the round. It reads the lists once for each window.
func (g *Gather) prefetch() {
	run := g.Run
	far := int((run.Graph.Vertices - 1) / g.length)
	g.places = make([][]place, far)
	if far == 0 {
		return
	}
	g.streams = g.streams[:0]
	writers := make([]struct {
		program.Stream
		_ [48]byte // a cache line each
	}, len(run.Workers))
	for number := range writers {
		g.streams = append(g.streams, run.Pool.Column(fmt.Sprint("fetched", number), g.size))
		writers[number].Cursor = g.streams[number].Cursor(1)
		defer writers[number].Cursor.Release()
	}
	for window := range g.places {
		first := uint32(window+1) * g.length
		g.load(first)
		g.places[window] = make([]place, run.Own.Count())
		run.Spread(run.Own, func(w *exec.Worker, shard int) {
			stream := &writers[w.Number].Stream
			g.places[window][shard-run.Own.First] = place{g.streams[w.Number], stream.Next}
			g.copyWanted(w, shard, first, stream)
		})
	}
}

// copyWanted appends the values in the loaded window that a shard's frontier will ask for.
func (g *Gather) copyWanted(w *exec.Worker, shard int, first uint32, to *program.Stream) {
	w.Walker.Targets(g.Run.Layout.Starts[shard], g.Members(w, shard), g.Direction, nil, func(neighbors []uint32) {
		for _, neighbor := range neighbors {
			if neighbor-first < g.length {
				to.Append(g.space[int(neighbor-first)*g.size:][:g.size])
			}
		}
	})
}

func (g *Gather) use(w *exec.Worker, shard int) {
	w.Fetched = program.Fetched{Near: g.space, Window: g.length}
	for _, places := range g.places {
		at := places[shard-g.Run.Own.First]
		cursor := at.column.Cursor(1)
		defer cursor.Release()
		w.Fetched.Far = append(w.Fetched.Far, program.Stream{Cursor: cursor, Next: at.start})
	}
	g.Use(w, shard)
	w.Fetched = program.Fetched{}
}
