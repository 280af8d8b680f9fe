package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/ooc/ooc/bench/internal/measure"
	"github.com/ooc/ooc/bench/internal/peer"
	"github.com/ooc/ooc/bench/internal/workload"
)

// shapes names the graphs of the main suite. The web graph is left out unless there is a crawl.
var shapes = []string{"rmat", "web", "uniform", "grid"}

func (b *bench) shape(name string) (*workload.Dataset, error) {
	switch name {
	case "rmat":
		return b.RMAT(b.Scale, workload.RMATDegree, false), nil
	case "web":
		return b.Web()
	case "uniform":
		return b.Uniform(), nil
	}
	return b.Grid(), nil
}

func (b *bench) headline() error {
	var rows []row
	edges := map[string]int{}
	for _, name := range shapes {
		if b.shapes != nil && !slices.Contains(b.shapes, name) || name == "web" && b.Crawl == "" {
			continue
		}
		d, err := b.shape(name)
		if err != nil {
			return err
		}
		if b.wants("ingest") {
			rows = append(rows, b.race("Ingest, "+d.Title, b.ingesters(d)...))
			edges["Ingest, "+d.Title] = d.Edges()
		}
		for _, t := range b.tasks(d) {
			if b.wants(t.Algorithm()) {
				rows = append(rows, b.raceAll(t))
			}
		}
	}
	b.printComparison(rows)
	b.printMeanAgainst(peer.GAPWholeName, rows)
	b.printGrid("Bytes on disk for each distinct edge.", rows, func(r row, s measure.Sample) string {
		if s.Disk == 0 {
			return ""
		}
		return figure(float64(s.Disk) / float64(edges[r.Job]))
	})
	return b.save(rows)
}

// tasks returns every algorithm that has an answer on a graph.
func (b *bench) tasks(d *workload.Dataset) []*workload.Task {
	both := d.BothWays()
	all := []*workload.Task{
		b.PageRank(d, workload.Iterations), workload.BFS(d), workload.WCC(d), workload.SCC(d), workload.KCore(d, both), b.CDLP(d), workload.Coloring(d, both), workload.Degree(d),
		b.Triangles(both), b.Clustering(both), b.HITS(d),
	}
	if d.Weighted {
		all = append(all, workload.SSSP(d))
	}
	// A grid has more shortest paths than a float can count, and keeps every counter changing for thousands of supersteps.
	if !d.Undirected {
		all = append(all, workload.Betweenness(d), workload.Harmonic(d))
	}
	return all
}

// printMeanAgainst prints the geometric mean of ooc's time over a peer's, in the rows that have both.
func (b *bench) printMeanAgainst(peer string, rows []row) {
	var logs, count float64
	for _, r := range rows {
		own, _ := r.of(oocName)
		if other, ok := r.of(peer); ok && own.Finished() && other.Finished() {
			logs += math.Log(own.Seconds / other.Seconds)
			count++
		}
	}
	if count > 0 {
		fmt.Fprintf(b.out, "\nOver %v jobs, ooc takes %s of the time of %s, as a geometric mean.\n", count, figure(math.Exp(logs/count)), peer)
	}
}

func (b *bench) ingesters(d *workload.Dataset) []measure.Contender {
	contenders := []measure.Contender{b.oocIngest(d)}
	if b.HasPeer(peer.GAPDir) {
		contenders = append(contenders, b.GAPIngest(d))
	}
	if d.Undirected { // the others read every edge list as directed
		return contenders
	}
	if b.HasPeer(peer.GridGraphDir) {
		contenders = append(contenders, b.GridGraphIngest(d))
	}
	if peer.HasDuckDB() {
		contenders = append(contenders, b.DuckDBIngest(d))
	}
	return contenders
}

// raceAll races ooc against the plain loop and every peer that is at hand and can do the task.
func (b *bench) raceAll(t *workload.Task) row {
	b.noteMethod(t.Data.Describe())
	// The loop goes first, so that its timed result is also the one that the others are checked against.
	var contenders []measure.Contender
	if t.Loop != nil {
		contenders = append(contenders, t.LoopContender())
	}
	own := len(contenders)
	contenders = append(contenders, b.oocRun(t, b.usual()))
	if b.HasPeer(peer.GAPDir) {
		contenders = append(contenders, b.GAPRun(t)...)
	}
	if b.HasPeer(peer.GridGraphDir) {
		contenders = append(contenders, b.GridGraphRun(t)...)
	}
	switch algorithm := t.Algorithm(); {
	case algorithm == "pagerank" && peer.HasDuckDB() && !t.Data.Undirected:
		contenders = append(contenders, b.DuckDBPageRank(t))
	case (algorithm == "kcore" || algorithm == "scc" && !t.Data.Undirected) && b.Python != "":
		contenders = append(contenders, b.IgraphRun(t))
	}
	r := b.race(t.Title(), contenders...)
	r.Samples[0], r.Samples[own] = r.Samples[own], r.Samples[0]
	return r
}
