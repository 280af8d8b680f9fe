package ooc

import (
	"context"
	"time"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/catalog"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/input"
	"github.com/ooc/ooc/internal/table"
	"github.com/ooc/ooc/shards"
)

// Info describes one version of a store's graph.
type Info struct {
	Vertices uint32 `json:"vertices"`
	// Edges counts distinct edges, and an undirected edge once.
	Edges    int64 `json:"edges"`
	Directed bool  `json:"directed"`
	Weighted bool  `json:"weighted"`
	// Labelled says that vertices have names beside their ids.
	Labelled bool `json:"labelled"`
	// TextIDs says that ids sort as bytes. Otherwise they are integers, NegativeIDs of them below zero.
	TextIDs     bool   `json:"text_ids"`
	NegativeIDs uint32 `json:"negative_ids"`
	// FirstText is the first id of the ingest that is not a plain integer. Later versions keep none.
	FirstText TextID `json:"first_text_id,omitzero"`

	// Repeats counts the rows that gave an edge again.
	Repeats int64 `json:"repeats"`
	// PossibleRepeats is how many more may have. It is 0 unless edges have been removed from a store of
	// format 1, which did not record which edges were repeated.
	PossibleRepeats int64 `json:"possible_repeats,omitempty"`
	// Skipped counts the bad rows of the ingest or update that made the version, and Bad has the first few.
	Skipped int64    `json:"skipped"`
	Bad     []BadRow `json:"bad_rows,omitempty"`
	LeftOut
	// Resumed says that the version was made in several attempts.
	Resumed bool `json:"resumed"`
	// Input says how the files of the ingest were read.
	Input Description `json:"input,omitzero"`
	// WhereForgotten says that the ingest's Where named an erased id, so that each update must give its own.
	WhereForgotten bool `json:"where_forgotten,omitempty"`

	// Version is the one described, and Versions lists all that are kept, oldest first.
	Version  int           `json:"version"`
	Versions []VersionInfo `json:"versions"`
	// Replaced lists the graphs that ingests from a pipe have replaced and kept, oldest first, each at
	// its newest version. [Rollback] returns to the last.
	Replaced []VersionInfo `json:"replaced,omitempty"`
	// Unfinished is zero unless work on a later graph has begun.
	Unfinished Unfinished `json:"unfinished,omitzero"`
	// Bytes is the whole store on disk, and GraphBytes the files that this version's graph is read from.
	Bytes      int64 `json:"bytes"`
	GraphBytes int64 `json:"graph_bytes"`
}

// VersionInfo describes a version that is kept.
type VersionInfo struct {
	Version  int    `json:"version"`
	Vertices uint32 `json:"vertices"`
	Edges    int64  `json:"edges"`
	// Time is when it was made, unless that was by a release that did not record it.
	Time time.Time `json:"time,omitzero"`
}

func describeVersion(version catalog.Version) VersionInfo {
	return VersionInfo{version.Number, version.Summary.Vertices, version.Summary.Edges, version.Time}
}

// Unfinished is work on a store's graph that has not changed it yet.
type Unfinished struct {
	// Kind is "ingest", which would replace the graph, "update" or "compaction".
	Kind string `json:"kind"`
	// Running says that a process is at work. Otherwise it was stopped.
	Running bool `json:"running"`
	// Resumable says that the same call carries it on. One that read a stream starts again.
	Resumable bool `json:"resumable"`
}

// A TextID is an ID that is not a plain integer, with its File and Line. Line is 0 if there is none.
type TextID = edgeio.TextID

// A BadRow is a row that was skipped: its File, its Line (in Parquet, its number) and the Cause.
type BadRow = edgeio.BadRow

// LeftOut counts the rows that Passed Files.Where and those that it Filtered out; the Unlisted ids, which
// Files.Vertices lack; and the UnlistedRows that Files.OnlyListed dropped.
type LeftOut = ingest.LeftOut

// A Description says how files are read: their Format, how many Files there are, whether they have
// a Header, their Separator, and their SourceColumn, TargetColumn, WeightColumn, IDColumn and
// LabelColumn. Its String method puts that in one line.
type Description = input.Description

// Info describes the graph.
func (s *Store) Info() (Info, error) {
	generation, err := s.snapshot.Current()
	if err != nil {
		return Info{}, err
	}
	return describe(s.snapshot.Dir, generation, s.snapshot.Version)
}

func describe(dir catalog.Dir, generation *catalog.Generation, version catalog.Version) (info Info, err error) {
	s := version.Summary
	info = Info{
		Vertices: s.Vertices, Edges: s.Edges, Directed: s.Directed, Weighted: s.Weighted, Labelled: s.Labelled,
		TextIDs: s.TextIDs, NegativeIDs: s.NegativeIDs, FirstText: s.FirstText,
		Repeats: s.Repeats, Skipped: s.Skipped, Bad: s.Bad, LeftOut: s.LeftOut, Resumed: s.Resumed, Input: version.Input, Version: version.Number,
		PossibleRepeats: version.PossibleRepeats, WhereForgotten: generation.HasForgottenWhere(),
	}
	for _, kept := range generation.Versions {
		info.Versions = append(info.Versions, describeVersion(kept))
	}
	replaced, unfinished, err := dir.Beside()
	if err != nil {
		return Info{}, err
	}
	info.Unfinished = Unfinished(unfinished)
	for _, kept := range replaced {
		info.Replaced = append(info.Replaced, describeVersion(kept.Newest()))
	}
	info.Bytes, info.GraphBytes, err = dir.Sizes(generation, version)
	return info, err
}

// A Bucket is one bar of a histogram.
type Bucket = table.Bucket

// Degrees counts the vertices by their number of edges, in direction engine.In or engine.Out.
func (s *Store) Degrees(ctx context.Context, direction engine.Direction) ([]Bucket, error) {
	side := shards.In
	if direction == engine.Out {
		side = shards.Out
	} else if direction != engine.In {
		return nil, fault.Invalid("degrees are counted in or out, not in direction %d", direction)
	}
	var counts table.Doublings
	err := s.lookUp(func(r *shards.Reader) {
		for shard := range s.graph.Layout.Count() {
			fault.Throw(ctx.Err())
			for position, end := s.graph.Layout.Range(shard); position < end; position++ {
				counts.Add(r.Degree(side, position))
			}
		}
	})
	return counts.Buckets(), err
}

// A Verdict is what [Store.Verify] found.
type Verdict struct {
	// Damage has an error of the class ErrDamaged for each damaged file.
	Damage []error
	// Runs names the runs that were read, and Busy those that were not, as they are running.
	Runs, Busy []string
}

// Verify reads every version of the graph, and every checkpoint. If anything is damaged, it returns
// the Verdict and also an error of the class ErrDamaged. progress may be nil.
func (s *Store) Verify(ctx context.Context, progress func(Progress)) (Verdict, error) {
	if s.isClosed() {
		return Verdict{}, errClosed
	}
	if progress == nil {
		progress = func(Progress) {}
	}
	verdict, err := s.snapshot.Verify(ctx, progress)
	if err == nil && len(verdict.Damage) > 0 {
		err = verdict.Damage[0]
	}
	return Verdict(verdict), err
}
