package ingest

import (
	"math/bits"
	"slices"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// A Weight is what a row carries through the spill: nothing, its weight, or a Term.
// The key of its record is its neighbour, above its master less the first position of the shard.
type Weight interface{ struct{} | float64 | Term }

// A Term is a part of an edge whose rows are no longer known one by one. Its Weight is added to the
// edge's sum once, and its Rows to the edge's rows. Unless Rows is 0, Weight also counts towards the
// least and the greatest. An edge that has several Terms must have several rows.
type Term struct {
	Weight float64
	Rows   uint64
}

const mostSpillFiles = 32

// masterBits is the part of a key below the neighbour.
const masterBits = 16

// A spill has a bucket for each shard. It is spread over several files, so that the space of each
// goes back as soon as its halves are written.
type spill struct {
	// Each file but the last has 1<<Bits buckets.
	Bits    uint
	Files   []spillFile
	Encoded []bool
}

type spillFile struct {
	Name scratch.File
	*extsort.State
}

func newSpill(buckets int) spill {
	s := spill{Bits: uint(bits.Len(uint(buckets-1) / mostSpillFiles)), Encoded: make([]bool, buckets)}
	for some := range slices.Chunk(s.Encoded, 1<<s.Bits) {
		s.Files = append(s.Files, spillFile{scratch.NewFile(), &extsort.State{Buckets: make([]extsort.Bucket, len(some))}})
	}
	return s
}

func (s *spill) fileOf(bucket int) *spillFile { return &s.Files[bucket>>s.Bits] }

func (s *spill) bucket(index int) extsort.Bucket {
	return s.fileOf(index).Buckets[index%(1<<s.Bits)]
}

func (s *spill) isEncoded() bool { return !slices.Contains(s.Encoded, false) }

// markEncoded lets go of a bucket's file if no other bucket needs it.
func (s *spill) markEncoded(bucket int) {
	s.Encoded[bucket] = true
	if file := s.fileOf(bucket); !slices.Contains(s.Encoded[bucket>>s.Bits<<s.Bits:][:len(file.Buckets)], false) {
		file.Name = 0
	}
}

// openSpillFile returns one file of a spill, with no buckets.
func openSpillFile[W Weight](b *builder, device extsort.Device) *extsort.Spill[W] {
	opened := extsort.NewSpill[W](device, 0)
	opened.KeyBytes = (bits.Len32(b.state.Info.Vertices) + masterBits + 7) / 8
	return opened
}

// Each worker buffers between these many bytes for each bucket, memory allowing.
const (
	leastBucketBytes = 4 * budget.KiB
	mostBucketBytes  = 64 * budget.KiB
)

// An openSpill is what the workers that fill a spill share.
type openSpill[W Weight] struct {
	layout *shards.Layout
	bits   uint
	files  []*extsort.Spill[W]
}

// fillSpill opens the spill of a side, or makes it. What is written then shows in the state.
func fillSpill[W Weight](b *builder, scope *scratch.Scope, side shards.Side) *openSpill[W] {
	layout, spill := shards.NewLayout(b.state.Starts), &b.state.Spills[side]
	if spill.Files == nil {
		*spill = newSpill(layout.Count())
	}
	s := &openSpill[W]{layout: layout, bits: spill.Bits}
	for i, file := range spill.Files {
		opened := openSpillFile[W](b, scope.Device(file.Name))
		opened.State = *file.State
		spill.Files[i].State = &opened.State
		s.files = append(s.files, opened)
	}
	return s
}

// A spillWriter is one worker's way into a spill.
type spillWriter[W Weight] struct {
	*openSpill[W]
	writers []*extsort.Writer[W]
}

// newWriter returns a spillWriter that takes about so many bytes of the scope's, for at most so many records.
func (s *openSpill[W]) newWriter(scope *scratch.Scope, bytes, records int64) *spillWriter[W] {
	size := int64(raw.Size[extsort.Record[W]]())
	each := int(max(3, min(bytes/int64(s.layout.Count())/size, mostBucketBytes/size, records+3)))
	w, buffer := &spillWriter[W]{openSpill: s}, scratch.Make[extsort.Record[W]](scope, each*s.layout.Count())
	for _, file := range s.files {
		share := each * len(file.Buckets)
		w.writers = append(w.writers, file.Writer(buffer[:share]))
		buffer = buffer[share:]
	}
	return w
}

// add gives edges, as pairs of positions, to the shards of their first (0) or second (1) ends.
func (w *spillWriter[W]) add(ends []uint32, weights []W, end int, skipLoops bool) {
	layout, writers, bits := w.layout, w.writers, w.bits&31
	for i, weight := range weights {
		if master, neighbor := ends[2*i+end], ends[2*i+1-end]; master != neighbor || !skipLoops {
			shard := layout.Of(master)
			key := uint64(neighbor)<<masterBits | uint64(master-layout.Starts[shard])
			writers[shard>>bits].Add(shard&(1<<bits-1), extsort.Record[W]{Value: weight, Key: key})
		}
	}
}

// addReversed takes records of the shard that starts at lo, and gives them to their neighbours' shards.
func (w *spillWriter[W]) addReversed(records []extsort.Record[W], lo uint32) {
	layout, writers, bits := w.layout, w.writers, w.bits&31
	for _, record := range records {
		master, neighbor := uint32(record.Key>>masterBits), lo+uint32(uint16(record.Key))
		shard := layout.Of(master)
		record.Key = uint64(neighbor)<<masterBits | uint64(master-layout.Starts[shard])
		writers[shard>>bits].Add(shard&(1<<bits-1), record)
	}
}

// check throws the first failure.
func (w *spillWriter[W]) check() {
	for _, writer := range w.writers {
		fault.Throw(writer.Err())
	}
}

// flush does nothing on a nil spillWriter.
func (w *spillWriter[W]) flush() {
	if w == nil {
		return
	}
	for _, writer := range w.writers {
		fault.Throw(writer.Flush())
	}
}
