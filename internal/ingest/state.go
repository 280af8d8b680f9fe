package ingest

import (
	"slices"
	"time"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/ingest/dictionary"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// stateVersion changes with the layout of the state or of any scratch file.
const stateVersion = 4

// state is all that has been done. A scratch file lives for as long as the state names it.
type state struct {
	Version int
	Worked  time.Duration

	// What reading found.
	Parts     []partState
	Rows      int64
	Skipped   int64
	Left      LeftOut
	Bad       []partRow[edgeio.BadRow]
	FirstText partRow[edgeio.TextID]
	Segments  []segment
	Dense     denseIDs

	// Runs is the tree of merges. Its leaves belong to segments, or to the dense ids.
	Runs []sortedRun

	// Info is filled in by one phase after another.
	Info    shards.Info
	Starts  []uint32
	Columns scratch.File

	Notes Notes

	// Spills has the records of each side. Those of side Out are dealt as side In is written.
	Spills [2]spill
	// Halves are lists of encodedHalf.
	Halves []scratch.File
	Tables []storage.Table
}

// denseIDs describes the ids of the dense segments, for as long as there are any.
type denseIDs struct {
	// Bound is above them all.
	Bound int `json:",omitempty"`
	// Runs has their run, once they are counted.
	Runs []int `json:",omitempty"`
}

type partState struct {
	Place edgeio.Place `json:",omitzero"`
	Bytes int64        `json:",omitempty"`
	Done  bool         `json:",omitempty"`
}

// A partRow is something found in a row of the input.
type partRow[T any] struct {
	Part int
	Line int64
	Row  T
}

type sortedRun struct {
	dictionary.SortedRun
	Children []int `json:",omitempty"`
	// Spent says that another run has its ids.
	Spent bool `json:",omitempty"`
}

// addRuns returns the indexes that the new runs get.
func (s *state) addRuns(runs ...dictionary.SortedRun) (indexes []int) {
	for _, added := range runs {
		indexes = append(indexes, len(s.Runs))
		s.Runs = append(s.Runs, sortedRun{SortedRun: added})
	}
	return indexes
}

// roots returns the indexes of the runs that still wait to be merged.
func (s *state) roots() []int { return indexesOf(s.Runs, func(r sortedRun) bool { return !r.Spent }) }

// segmentsLeft returns the indexes of the segments of one kind that have edges.
func (s *state) segmentsLeft(dense bool) []int {
	return indexesOf(s.Segments, func(s segment) bool { return s.Dense == dense && len(s.Files) > 0 })
}

// edgesLeft counts the edges in some segments.
func (s *state) edgesLeft(segments []int) (edges int64) {
	for _, index := range segments {
		edges += s.Segments[index].left()
	}
	return edges
}

// dropRuns lets go of the files of some runs.
func (s *state) dropRuns(indexes []int) {
	for _, index := range indexes {
		s.Runs[index] = sortedRun{Spent: true}
	}
}

func indexesOf[T any](items []T, wanted func(T) bool) (indexes []int) {
	for i, item := range items {
		if wanted(item) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (s *state) spillFiles() (files []scratch.File) {
	for _, file := range slices.Concat(s.Spills[shards.In].Files, s.Spills[shards.Out].Files) {
		files = append(files, file.Name)
	}
	return files
}

type fileSet map[scratch.File]bool

func (s *state) files() fileSet {
	files := fileSet{s.Columns: true, s.Notes.Members: true, s.Notes.Map: true}
	for _, file := range s.spillFiles() {
		files[file] = true
	}
	for _, segment := range s.Segments {
		for _, file := range segment.Files {
			files[file.Name] = true
		}
	}
	for _, run := range s.Runs {
		for _, file := range run.Files() {
			files[file] = true
		}
	}
	for _, file := range s.Halves {
		files[file] = true
	}
	delete(files, 0)
	return files
}
