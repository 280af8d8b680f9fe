package ooc_test

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/storage"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err, class error, naming string) {
	t.Helper()
	if !errors.Is(err, class) || !strings.Contains(err.Error(), naming) {
		t.Fatalf("got %v, want %q naming %q", err, class, naming)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func edges(list ...ooc.Edge) iter.Seq2[ooc.Edge, error] {
	return func(yield func(ooc.Edge, error) bool) {
		for _, edge := range list {
			if !yield(edge, nil) {
				return
			}
		}
	}
}

// file writes an input in a directory of its own.
func file(t *testing.T, name, text string) ooc.Files {
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o644))
	return ooc.Files{Paths: []string{path}}
}

// chain returns the text of a path through so many vertices.
func chain(vertices int) string {
	var text strings.Builder
	for i := 1; i < vertices; i++ {
		fmt.Fprintln(&text, i-1, i)
	}
	return text.String()
}

func open(t testing.TB, dir string, limits ooc.Limits) *ooc.Store {
	t.Helper()
	store, err := ooc.Open(dir, limits)
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	return store
}

// inMemory returns a store on a simulated disk, where syncs cost nothing.
func inMemory(t *testing.T, files ooc.Files) *ooc.Store {
	t.Helper()
	limits := ooc.On(storage.Simulated(vfs.NewMem()))
	_, err := ooc.Ingest(t.Context(), "/store", files, ooc.IngestOptions{Limits: limits})
	must(t, err)
	return open(t, "/store", limits)
}

// onDisk returns a store with real locks, and its directory.
func onDisk(t *testing.T, files ooc.Files) (*ooc.Store, string) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "store")
	_, err := ooc.Ingest(t.Context(), dir, files, ooc.IngestOptions{})
	must(t, err)
	return open(t, dir, ooc.Limits{}), dir
}

func run(t *testing.T, store *ooc.Store, job engine.Job, options ooc.RunOptions) *ooc.Result {
	t.Helper()
	result, err := store.Run(t.Context(), job, options)
	must(t, err)
	return result
}

func exported(t *testing.T, result *ooc.Result, top int64) string {
	t.Helper()
	var text strings.Builder
	must(t, result.ExportTo(t.Context(), &text, ".csv", ooc.ExportOptions{Top: top}))
	must(t, result.Close())
	return text.String()
}

// assign is a program that sets each value from the vertex's rank.
func assign[V any](output engine.Output, value func(rank int) V) engine.Job {
	type vertex = engine.Vertex[V, engine.None, engine.None]
	return engine.Program[V, engine.None, engine.None]{Name: "assign", Output: output, Apply: func(v *vertex) { v.Value = value(int(v.Rank())) }}
}

// churn is a program that never forgets a wrong state. It calls between after each superstep.
func churn(between func(step int64)) engine.Job {
	type vertex = engine.Vertex[uint64, engine.None, engine.None]
	return engine.Program[uint64, engine.None, engine.None]{
		Name:  "churn",
		Apply: func(v *vertex) { v.Value = v.Value*31 + uint64(v.Rank()) + 1 },
		Between: func(step *engine.Step[engine.None]) {
			step.WakeAll()
			if between != nil {
				between(step.Number)
			}
			if step.Number == 200 {
				step.Stop(true)
			}
		},
	}
}

// damage flips a byte in the last table that matches a pattern, and returns the table's name.
func damage(t *testing.T, pattern string) string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	path := paths[len(paths)-1]
	data, err := os.ReadFile(path)
	must(t, err)
	data[30] ^= 0x55
	must(t, os.WriteFile(path, data, 0o644))
	return filepath.Base(path)
}
