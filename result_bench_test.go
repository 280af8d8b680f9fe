package ooc_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/generate"
)

// BenchmarkResults times what follows a run, on 4 M vertices.
func BenchmarkResults(b *testing.B) {
	dir := b.TempDir()
	edges, err := os.Create(filepath.Join(dir, "edges.txt"))
	must(b, err)
	must(b, generate.Spec{Kind: "uniform", Scale: 22, Degree: 2, Seed: 1}.Write(b.Context(), edges, 0, func(int64) {}))
	must(b, edges.Close())
	files := ooc.Files{Paths: []string{edges.Name()}}
	files.Undirected = true
	_, err = ooc.Ingest(b.Context(), filepath.Join(dir, "store"), files, ooc.IngestOptions{})
	must(b, err)
	store, err := ooc.Open(filepath.Join(dir, "store"), ooc.Limits{})
	must(b, err)
	defer store.Close()

	for name, job := range map[string]engine.Job{"wcc": algo.WCC(algo.WCCOptions{}), "bfs": algo.BFS(algo.Search{Sources: []string{"1", "2"}, SkipMissing: true})} {
		result, err := store.Run(b.Context(), job, ooc.RunOptions{})
		must(b, err)
		b.Run(name+"/summary", func(b *testing.B) {
			for b.Loop() {
				_, err := result.Summarize(b.Context())
				must(b, err)
			}
		})
		b.Run(name+"/parquet", func(b *testing.B) {
			for b.Loop() {
				must(b, result.ExportTo(b.Context(), io.Discard, ".parquet", ooc.ExportOptions{}))
			}
		})
		if !result.HasGroups() {
			b.Run(name+"/top-ten", func(b *testing.B) {
				for b.Loop() {
					must(b, result.ExportTo(b.Context(), io.Discard, ".csv", ooc.ExportOptions{Top: 10}))
				}
			})
		}
	}
}
