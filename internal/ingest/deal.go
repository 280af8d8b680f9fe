package ingest

import (
	"cmp"
	"slices"

	"github.com/ooc/ooc/internal/ingest/dictionary"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/shards"
)

// dealEdges moves the edges of all segments into the spill of side In.
func dealEdges[W Weight](b *builder) {
	s := b.state
	tabled, dense := s.segmentsLeft(false), s.segmentsLeft(true)
	if len(tabled)+len(dense) > 0 || s.Spills[shards.In].Files == nil {
		b.beginPhase(Progress{Phase: "dealing edges", Done: s.Rows - s.edgesLeft(tabled) - s.edgesLeft(dense), Total: s.Rows, Unit: "edges"})
		b.freeDiskEvery(s.Rows / 6)
		// A graph with no edges needs a spill too.
		if len(tabled) > 0 || len(dense) == 0 {
			dealSegments[W](b, tabled, false)
		}
		if len(dense) > 0 {
			dealSegments[W](b, dense, true)
		}
	}
	s.dropRuns(s.Dense.Runs)
	s.Dense = denseIDs{}
}

// dealSegments deals segments of one kind.
func dealSegments[W Weight](b *builder, segments []int, dense bool) {
	s, scope := b.state, scratch.Scope{Dir: b.scratch}
	defer scope.Clear()
	var densePositions *dictionary.DenseMap
	memory := b.usable()
	if dense {
		densePositions = dictionary.NewDenseMap(&scope, s.Runs[s.Dense.Runs[0]].SortedRun, s.Dense.Bound)
		memory -= dictionary.DenseMapBytes(s.Dense.Bound)
	}
	slots := 0
	for _, index := range segments {
		slots = max(slots, s.Segments[index].Slots)
	}
	slices.SortFunc(segments, func(x, y int) int { return cmp.Compare(s.Segments[y].left(), s.Segments[x].left()) })
	d, workers := newDealing[W](b, &scope, segments, memory, int64(4*slots+4*scratch.BufferBytes))
	b.work(workers, func() worker {
		return &dealer[W]{buckets: buckets[W]{dealing: d}, slots: slots, densePositions: densePositions, files: scratch.Scope{Dir: b.scratch}}
	})
}

// dealing is what the workers that deal edges share.
type dealing[W Weight] struct {
	*builder
	waiting queue[int]
	spill   *openSpill[W]
	// bufferBytes is what each has for its buckets.
	bufferBytes int64
}

// newDealing opens the spill, and divides memory among workers that each hold fixed bytes beside
// their buckets.
func newDealing[W Weight](b *builder, scope *scratch.Scope, tasks []int, memory, fixed int64) (d *dealing[W], workers int) {
	d = &dealing[W]{builder: b, waiting: queue[int]{tasks: tasks}, spill: fillSpill[W](b, scope, shards.In)}
	workers = b.workers(memory, fixed+int64(d.spill.layout.Count())*leastBucketBytes, len(tasks))
	d.bufferBytes = memory/int64(max(workers, 1)) - fixed
	return d, workers
}

// A dealer is a worker that gives the edges of segments to the shards of their ends.
type dealer[W Weight] struct {
	buckets[W]
	// slots is the most that a segment has.
	slots      int
	positionOf []uint32
	// densePositions, which all dealers share, is set if the segments are dense.
	densePositions *dictionary.DenseMap
	ends           [2 * sliceRows]uint32

	// The segment that is being dealt, if any, and its first file.
	segment *segment
	files   scratch.Scope
	file    *scratch.Reader
}

func (d *dealer[W]) step() bool {
	if d.segment == nil {
		index, ok := d.waiting.take()
		if !ok {
			return false
		}
		d.open(&d.state.Segments[index])
	}
	ends, weights := dictionary.ReadEdges[W](d.file, &d.ends)
	if d.densePositions != nil {
		d.densePositions.Translate(ends)
	} else {
		translate(ends, d.positionOf)
	}
	if d.shape.OnlyListed {
		d.deal(d.dropUnlisted(ends, weights))
	} else {
		d.deal(ends, weights)
	}
	d.advance(int64(len(weights)))
	d.segment.Dealt += int64(len(weights))
	if d.segment.Dealt == d.segment.Files[0].Edges {
		d.nextFile()
	}
	return true
}

func (d *dealer[W]) open(s *segment) {
	if d.positionOf == nil {
		d.positionOf = scratch.Make[uint32](&d.memory, d.slots)
	}
	for _, index := range s.Runs {
		d.state.Runs[index].MapSlots(d.scratch, d.positionOf)
	}
	d.segment = s
	d.file = d.files.Open(s.Files[0].Name)
	for skipped := int64(0); skipped < s.Dealt; {
		_, weights := dictionary.ReadEdges[W](d.file, &d.ends)
		skipped += int64(len(weights))
	}
}

func (d *dealer[W]) nextFile() {
	s := d.segment
	d.files.Clear()
	s.Files = s.Files[1:]
	s.Dealt = 0
	if len(s.Files) > 0 {
		d.file = d.files.Open(s.Files[0].Name)
		return
	}
	d.state.dropRuns(s.Runs)
	*s = segment{}
	d.segment = nil
}

// dropUnlisted removes, in place, the edges that have an end with no position.
func (d *dealer[W]) dropUnlisted(ends []uint32, weights []W) ([]uint32, []W) {
	kept := 0
	for i, weight := range weights {
		if source, target := ends[2*i], ends[2*i+1]; source != noPosition && target != noPosition {
			ends[2*kept], ends[2*kept+1] = source, target
			weights[kept] = weight
			kept++
		}
	}
	d.update(func(s *state) { s.Left.UnlistedRows += int64(len(weights) - kept) })
	return ends[:2*kept], weights[:kept]
}

// translate is a loop of its own, so that its cache misses overlap.
//
//go:noinline
func translate(slots, positionOf []uint32) {
	for i, slot := range slots {
		slots[i] = positionOf[slot]
	}
}

func (d *dealer[W]) release() {
	d.files.Clear()
	d.buckets.release()
}

// buckets is one worker's way into the spill of side In.
type buckets[W Weight] struct {
	*dealing[W]
	memory scratch.Scope
	writer *spillWriter[W]
}

// deal gives edges, as pairs of positions, to the shards of their targets, and in an undirected
// graph to those of their sources too.
func (d *buckets[W]) deal(ends []uint32, weights []W) {
	if d.writer == nil {
		d.writer = d.spill.newWriter(&d.memory, d.bufferBytes, d.state.Rows)
	}
	d.writer.add(ends, weights)
	if d.shape.Undirected {
		d.writer.addTurned(ends, weights) // a loop is in its bucket already
	}
}

func (d *buckets[W]) settle()  { d.writer.flush() }
func (d *buckets[W]) release() { d.memory.Clear() }
