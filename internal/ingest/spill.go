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
type Weight interface{ struct{} | float64 | Term }

// A Term is a part of an edge whose rows are no longer known one by one. Its Weight is added to the
// edge's sum once, and its Rows to the edge's rows. Unless Rows is 0, Weight also counts towards the
// least and the greatest. An edge that has several Terms must have several rows.
type Term struct {
	Weight float64
	Rows   uint64
}

const mostSpillFiles = 32

// A keying makes the keys of one shard's records: the neighbour, above the master less lo in so many bits.
type keying struct{ lo, masterBits uint32 }

func keyingOf(layout *shards.Layout, shard int) keying {
	lo, hi := layout.Range(shard)
	return keying{lo, uint32(bits.Len32(hi - lo - 1))}
}

func (k keying) key(master, neighbor uint32) uint64 {
	return uint64(neighbor)<<(k.masterBits&31) | uint64(master-k.lo)
}

// split returns the master less lo, and the neighbour.
func (k keying) split(key uint64) (master, neighbor uint32) {
	return uint32(key) & (1<<(k.masterBits&31) - 1), uint32(key >> (k.masterBits & 31))
}

// keyBytes returns how much of each key the spill stores for a shard.
func keyBytes(layout *shards.Layout, shard int) int {
	keyBits := bits.Len32(layout.Starts[layout.Count()]-1) + int(keyingOf(layout, shard).masterBits)
	return max(extsort.LeastKeyBytes, (keyBits+7)/8)
}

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

// openSpillFile returns one file of a spill, with so many empty buckets.
func openSpillFile[W Weight](device extsort.Device, buckets int) *extsort.Spill[W] {
	opened := extsort.NewSpill[W](device, buckets)
	opened.Aligned = true
	return opened
}

// Each worker buffers between these many bytes for each bucket, memory allowing.
const (
	leastBucketBytes = 4 * budget.KiB
	mostBucketBytes  = extsort.MostBufferBytes
)

// An openSpill is what the workers that fill a spill share.
type openSpill[W Weight] struct {
	layout  *shards.Layout
	keyings []keying
	files   []*extsort.Spill[W]
}

// fillSpill opens the spill of a side, or makes it. What is written then shows in the state.
func fillSpill[W Weight](b *builder, scope *scratch.Scope, side shards.Side) *openSpill[W] {
	layout, spill := shards.NewLayout(b.state.Starts), &b.state.Spills[side]
	if spill.Files == nil {
		*spill = newSpill(layout.Count())
	}
	s := &openSpill[W]{layout: layout}
	for shard := range layout.Count() {
		s.keyings = append(s.keyings, keyingOf(layout, shard))
	}
	for i, file := range spill.Files {
		opened := openSpillFile[W](scope.Device(file.Name), 0)
		opened.State = *file.State
		spill.Files[i].State = &opened.State
		s.files = append(s.files, opened)
	}
	return s
}

// A spillWriter is one worker's way into a spill.
type spillWriter[W Weight] struct {
	*openSpill[W]
	writer *extsort.Writer[W]
	// Records are made a few at a time, and then added.
	made [madeRecords]extsort.Addressed[W]
}

const madeRecords = 512

// newWriter returns a spillWriter that takes about so many bytes of the scope's, for at most so many records.
func (s *openSpill[W]) newWriter(scope *scratch.Scope, bytes, records int64) *spillWriter[W] {
	size := int64(raw.Size[extsort.Record[W]]())
	each := int(max(3, min(bytes/int64(s.layout.Count())/size, mostBucketBytes/size, records+3)))
	writer := extsort.NewWriter(scratch.Make[extsort.Record[W]](scope, each*s.layout.Count()), s.files...)
	for shard := range s.layout.Count() {
		writer.SetKeyBytes(shard, keyBytes(s.layout, shard))
	}
	return &spillWriter[W]{openSpill: s, writer: writer}
}

// add gives edges, as pairs of positions, to the shards of their targets.
func (w *spillWriter[W]) add(ends []uint32, weights []W) {
	for len(weights) > 0 {
		count := min(len(weights), madeRecords)
		w.byTarget(raw.View[uint64](raw.Bytes(ends), count), weights, w.made[:])
		w.writer.AddEach(w.made[:count])
		ends, weights = ends[2*count:], weights[count:]
	}
	fault.Throw(w.writer.Err())
}

// byTarget makes the records of edges, each target<<32|source.
//
//go:noinline
func (s *openSpill[W]) byTarget(edges []uint64, weights []W, made []extsort.Addressed[W]) {
	layout, keyings := s.layout, s.keyings
	weights, made = weights[:len(edges)], made[:len(edges)]
	for i, edge := range edges {
		shard := layout.Of(uint32(edge >> 32))
		made[i].Value = weights[i]
		made[i].Key = keyings[shard].key(uint32(edge>>32), uint32(edge))
		made[i].Bucket = uint32(shard)
	}
}

// addTurned gives edges, as pairs of positions, to the shards of their sources. It leaves out loops.
func (w *spillWriter[W]) addTurned(ends []uint32, weights []W) {
	for i, weight := range weights {
		if source, target := ends[2*i], ends[2*i+1]; source != target {
			shard := w.layout.Of(source)
			w.writer.Add(shard, extsort.Record[W]{Value: weight, Key: w.keyings[shard].key(source, target)})
		}
	}
	fault.Throw(w.writer.Err())
}

// addReversed gives edges, whose keys are master<<32|neighbour, to their neighbours' shards.
func (w *spillWriter[W]) addReversed(edges []extsort.Record[W]) {
	for len(edges) > 0 {
		some := edges[:min(len(edges), madeRecords)]
		w.byNeighbor(some, w.made[:])
		w.writer.AddEach(w.made[:len(some)])
		edges = edges[len(some):]
	}
	fault.Throw(w.writer.Err())
}

// byNeighbor makes the records of addReversed.
//
//go:noinline
func (s *openSpill[W]) byNeighbor(edges []extsort.Record[W], made []extsort.Addressed[W]) {
	layout, keyings := s.layout, s.keyings
	made = made[:len(edges)]
	for i, edge := range edges {
		shard := layout.Of(uint32(edge.Key))
		made[i].Value = edge.Value
		made[i].Key = keyings[shard].key(uint32(edge.Key), uint32(edge.Key>>32))
		made[i].Bucket = uint32(shard)
	}
}

// flush does nothing on a nil spillWriter.
func (w *spillWriter[W]) flush() {
	if w != nil {
		fault.Throw(w.writer.Flush())
	}
}
