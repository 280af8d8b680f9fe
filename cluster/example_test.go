package cluster_test

import (
	"context"
	"encoding/json"
	"log"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/cluster"
	"github.com/ooc/ooc/engine"
)

// build makes the job from its parameters, in workers and in whoever starts the run.
func build(recipe json.RawMessage) (engine.Job, error) {
	var options algo.PageRankOptions
	err := json.Unmarshal(recipe, &options)
	return algo.PageRank(options), err
}

var config = cluster.Config{Temporal: "temporal:7233", Bucket: "s3://graphs", Queue: "ranks"}

func ExampleCluster_Work() {
	ctx := context.Background()
	c, err := cluster.Connect(ctx, config)
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(c.Work(ctx, cluster.WorkerOptions{Dir: "/var/tmp/ranks", Limits: ooc.Limits{Memory: 4 << 30}, Job: build}))
}

func ExampleCluster_Options() {
	ctx, recipe := context.Background(), json.RawMessage(`{"Iterations": 20}`)
	c, err := cluster.Connect(ctx, config)
	if err != nil {
		log.Fatal(err)
	}
	store, err := ooc.Open("graph.ooc", ooc.Limits{})
	if err != nil {
		log.Fatal(err)
	}
	job, _ := build(recipe)
	result, err := store.Run(ctx, job, c.Options(ooc.RunOptions{Recipe: recipe}, 0))
	if err != nil {
		log.Fatal(err)
	}
	log.Print(result.Export(ctx, "ranks.csv", ooc.ExportOptions{}), store.Close(), c.Close())
}
