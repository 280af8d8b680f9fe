package ingest

import (
	"time"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/ingest/dictionary"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// stateVersion changes with the layout of the state or of any scratch file.
const stateVersion = 2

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
	Stretches []stretch

	// Runs is the tree of merges. Its leaves belong to stretches.
	Runs []run

	// Info is filled in by one phase after another.
	Info    shards.Info
	Starts  []uint32
	Columns scratch.File

	Notes Notes

	Spill spill
	// Halves are lists of encodedHalf.
	Halves []scratch.File
	Tables []storage.Table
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

// A stretch is the edges that one worker read while it filled one table of ids.
type stretch struct {
	// Ends holds the two slots of each edge, and Weights its weight.
	Ends, Weights scratch.File `json:",omitempty"`
	Slots         int
	Runs          []int
	// Dealt of its Edges are in the spill.
	Edges, Dealt int64
}

type run struct {
	dictionary.Run
	Children []int `json:",omitempty"`
	// Spent says that another run has its ids.
	Spent bool `json:",omitempty"`
}

// addRuns returns the indexes that the new runs get.
func (s *state) addRuns(runs ...dictionary.Run) (indexes []int) {
	for _, added := range runs {
		indexes, s.Runs = append(indexes, len(s.Runs)), append(s.Runs, run{Run: added})
	}
	return indexes
}

// roots returns the indexes of the runs that still wait to be merged.
func (s *state) roots() []int { return indexesOf(s.Runs, func(r run) bool { return !r.Spent }) }

func indexesOf[T any](items []T, wanted func(T) bool) (indexes []int) {
	for i, item := range items {
		if wanted(item) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

type fileSet map[scratch.File]bool

func (s *state) files() fileSet {
	files := fileSet{s.Columns: true, s.Notes.Members: true, s.Notes.Map: true}
	for _, file := range s.Spill.Files {
		files[file.Name] = true
	}
	for _, stretch := range s.Stretches {
		files[stretch.Ends], files[stretch.Weights] = true, true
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
