package ingest

import (
	"math/bits"
	"slices"

	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/ingest/scratch"
)

// A Weight is what a row carries through the spill: nothing, its weight, or a Term.
// The key of its record is neighbour<<32|master.
type Weight interface{ struct{} | float64 | Term }

// A Term is a part of an edge whose rows are no longer known one by one. Its Weight is added to the
// edge's sum once, and its Rows to the edge's rows. Unless Rows is 0, Weight also counts towards the
// least and the greatest. An edge that has several Terms must have several rows.
type Term struct {
	Weight float64
	Rows   uint64
}

const mostSpillFiles = 16

// A spill has a bucket for each half: those of side In, then those of side Out. It is spread over
// several files, so that the space of each goes back as soon as its halves are written.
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

// markEncoded lets go of a bucket's file if no other bucket needs it.
func (s *spill) markEncoded(bucket int) {
	s.Encoded[bucket] = true
	if file := s.fileOf(bucket); !slices.Contains(s.Encoded[bucket>>s.Bits<<s.Bits:][:len(file.Buckets)], false) {
		file.Name = 0
	}
}
