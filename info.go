package ooc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/history"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/input"
	"github.com/ooc/ooc/internal/table"
	"github.com/ooc/ooc/shards"
)

// Info describes a store's graph.
type Info struct {
	// Summary has the counts of vertices, edges and skipped rows, and the kind of graph.
	ingest.Summary
	// Input says how the files were read.
	Input input.Description `json:"input,omitzero"`
	// Bytes is the whole store on disk, and GraphBytes the store without its runs.
	Bytes      int64 `json:"bytes"`
	GraphBytes int64 `json:"graph_bytes"`
}

// Info describes the graph.
func (s *Store) Info() (Info, error) { return s.describe(s.generation) }

func (h home) describe(g *generation) (Info, error) {
	whole, err := h.fs.Size(h.dir)
	graph, graphErr := h.fs.Size(h.graphDir(g))
	return Info{g.Summary, g.Input, whole, graph}, cmp.Or(err, graphErr)
}

// A Bucket is one bar of a histogram.
type Bucket = table.Bucket

// Degrees counts the vertices by their number of edges, in direction engine.In or engine.Out.
func (s *Store) Degrees(ctx context.Context, direction engine.Direction) ([]Bucket, error) {
	if len(sidesOf[direction]) != 1 {
		return nil, fault.Invalid("degrees are counted in or out, not in direction %d", direction)
	}
	var counts table.Doublings
	err := s.lookUp(func(r *shards.Reader) {
		side := sidesOf[direction][0]
		for shard := range s.graph.Layout.Count() {
			fault.Throw(ctx.Err())
			for position, end := s.graph.Layout.Range(shard); position < end; position++ {
				counts.Add(r.Degree(side, position))
			}
		}
	})
	return counts.Buckets(), err
}

// A Status is the state of a run.
type Status string

// The states. A Damaged run is one whose own record cannot be read; only [Store.Runs] lists one.
const (
	Running  Status = "running"
	Stopped  Status = "stopped"
	Finished Status = "finished"
	Damaged  Status = "damaged"
)

// RunInfo describes a run.
type RunInfo struct {
	Name   string `json:"run"`
	Status Status `json:"status"`
	// Identity has the program, its parameters and the engine.
	engine.Identity
	// Recipe is that of [RunOptions].
	Recipe json.RawMessage `json:"recipe,omitempty"`
	// Settings has the last value that any attempt gave to each.
	Settings Settings `json:"settings,omitempty"`
	// Checkpoints lists those that are kept, oldest first. The last of a finished run is its result.
	Checkpoints []Checkpoint `json:"checkpoints"`
	// Bytes is the run on disk.
	Bytes int64 `json:"bytes"`
}

// A Checkpoint is a saved state of a run.
type Checkpoint struct {
	// ID counts from 1.
	ID   int       `json:"id"`
	Time time.Time `json:"time"`
	// Marker says how far the run had come.
	checkpoint.Marker
	// Written is the bytes that had changed since the checkpoint before.
	Written int64 `json:"written"`
}

func describeCheckpoint(c *checkpoint.Checkpoint) Checkpoint {
	return Checkpoint{c.ID, c.Time, c.Marker, c.Written}
}

// RunInfo describes a run, also while another process works on it.
func (s *Store) RunInfo(name string) (RunInfo, error) {
	if err := checkName(name); err != nil {
		return RunInfo{}, err
	}
	// In this order, a run that finishes meanwhile is never called stopped.
	running, err := s.fs.IsLocked(s.runLock(name))
	if err != nil {
		return RunInfo{}, err
	}
	record, err := s.findRun(name)
	if err != nil {
		return RunInfo{}, err
	}
	info := RunInfo{Name: name, Status: Stopped, Identity: record.Identity, Recipe: record.Recipe, Checkpoints: []Checkpoint{}}
	info.Settings = s.readSettings(name)
	if record.status.Finished() {
		info.Status = Finished
	} else if running {
		info.Status = Running
	}
	for i := range record.status.Checkpoints {
		info.Checkpoints = append(info.Checkpoints, describeCheckpoint(&record.status.Checkpoints[i]))
	}
	info.Bytes, err = s.fs.Size(s.runDir(name))
	return info, err
}

// Runs describes every run, in order of name.
func (s *Store) Runs() ([]RunInfo, error) {
	names, err := s.runNames()
	runs := []RunInfo{}
	for _, name := range names {
		switch info, err := s.RunInfo(name); {
		case err == nil:
			runs = append(runs, info)
		case isDamage(err):
			runs = append(runs, RunInfo{Name: name, Status: Damaged})
		case !errors.Is(err, ErrInvalid): // else it was just removed
			return nil, err
		}
	}
	return runs, err
}

func (s *Store) runNames() ([]string, error) {
	names, err := s.fs.List(s.runDir(""))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return slices.DeleteFunc(names, func(name string) bool {
		_, err := checkpoint.ReadStatus(s.fs, s.runDir(name))
		return checkName(name) != nil || errors.Is(err, fs.ErrNotExist)
	}), err
}

// An Event is a moment in the history of a run.
type Event = history.Event

// History returns a run's starts, checkpoints and samples of progress, thinned to about a thousand.
func (s *Store) History(name string) ([]Event, error) {
	if _, err := s.findRun(name); err != nil {
		return nil, err
	}
	return history.Read(s.fs, s.runDir(name)), nil
}
