package ooc_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// From a file to the top two ranks. If it is killed, the same program carries on.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)
	input := filepath.Join(dir, "links.csv")
	check(os.WriteFile(input, []byte("from,to\nhome,shop\nblog,shop\nshop,home\n"), 0o644))

	ingested, err := ooc.Ingest(ctx, filepath.Join(dir, "links.ooc"), ooc.Files{Paths: []string{input}}, ooc.IngestOptions{})
	check(err)
	store, err := ooc.Open(ingested.Dir, ooc.Limits{Memory: 256 << 20})
	check(err)
	defer store.Close()

	ranks, err := store.Run(ctx, algo.PageRank(algo.PageRankOptions{}), ooc.RunOptions{})
	check(err)
	for row, err := range ranks.Rows(ctx, 2) {
		check(err)
		fmt.Printf("%s %.3f\n", row.ID, row.Value[0].Number)
	}
	// Output:
	// shop 0.486
	// home 0.464
}

// roads returns a store of a few roads, and a function that removes it.
func roads() (*ooc.Store, func()) {
	dir, err := os.MkdirTemp("", "example")
	check(err)
	_, err = ooc.IngestEdges(context.Background(), dir, ooc.Stream{Weighted: true, Edges: edges(
		ooc.Edge{Source: "depot", Target: "mill", Weight: 4}, ooc.Edge{Source: "mill", Target: "farm", Weight: 1.5},
		ooc.Edge{Source: "depot", Target: "farm", Weight: 9}, ooc.Edge{Source: "quay", Target: "depot", Weight: 2},
	)}, ooc.IngestOptions{})
	check(err)
	store, err := ooc.Open(dir, ooc.Limits{})
	check(err)
	return store, func() {
		check(store.Close())
		check(os.RemoveAll(dir))
	}
}

func ExampleIngestEdges() {
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)

	ring := func(yield func(ooc.Edge, error) bool) {
		for i := range 100 {
			if !yield(ooc.Edge{Source: fmt.Sprint(i), Target: fmt.Sprint((i + 1) % 100)}, nil) {
				return
			}
		}
	}
	ingested, err := ooc.IngestEdges(context.Background(), dir, ooc.Stream{Edges: ring, Undirected: true}, ooc.IngestOptions{})
	check(err)
	fmt.Println(ingested.Vertices, ingested.Edges)
	// Output: 100 100
}

func ExampleValues() {
	ctx := context.Background()
	store, remove := roads()
	defer remove()

	distances, err := store.Run(ctx, algo.SSSP(algo.Search{Sources: []string{"depot"}}), ooc.RunOptions{})
	check(err)
	for row, err := range ooc.Values[float64](ctx, distances) {
		check(err)
		fmt.Println(row.ID, row.Value)
	}
	// Output:
	// depot 0
	// farm 5.5
	// mill 4
	// quay +Inf
}

func ExampleValue() {
	store, remove := roads()
	defer remove()

	hops, err := store.Run(context.Background(), algo.BFS(algo.Search{Sources: []string{"quay"}}), ooc.RunOptions{})
	check(err)
	fmt.Println(ooc.Value[uint32](hops, "farm"))
	// Output: 2 <nil>
}

func ExampleResult_ExportTo() {
	ctx := context.Background()
	store, remove := roads()
	defer remove()

	degrees, err := store.Run(ctx, algo.Degree(), ooc.RunOptions{Name: "degrees"})
	check(err)
	check(degrees.ExportTo(ctx, os.Stdout, ".jsonl", ooc.ExportOptions{Top: 1}))
	// Output: {"id":"depot","out":2,"in":1}
}

func ExampleStore_Neighbors() {
	store, remove := roads()
	defer remove()

	for id, err := range store.Neighbors(context.Background(), "farm", engine.In) {
		check(err)
		fmt.Println(id)
	}
	// Output:
	// depot
	// mill
}
