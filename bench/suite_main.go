package main

import (
	"fmt"
	"math"
	"slices"
)

// shapes names the graphs of the main suite. The web graph is left out unless there is a crawl.
var shapes = []string{"rmat", "web", "uniform", "grid"}

func (b *bench) shape(name string) (*dataset, error) {
	switch name {
	case "rmat":
		return b.rmat(b.scale, rmatDegree, false), nil
	case "web":
		return b.web()
	case "uniform":
		return b.uniform(), nil
	}
	return b.grid(), nil
}

func (b *bench) headline() error {
	var rows []row
	edges := map[string]int{}
	for _, name := range shapes {
		if b.shapes != nil && !slices.Contains(b.shapes, name) || name == "web" && b.crawl == "" {
			continue
		}
		d, err := b.shape(name)
		if err != nil {
			return err
		}
		if b.wants("ingest") {
			rows = append(rows, b.race("Ingest, "+d.title, b.ingesters(d)...))
			edges["Ingest, "+d.title] = d.edges()
		}
		for _, t := range b.tasks(d) {
			if b.wants(t.algorithm()) {
				rows = append(rows, b.raceAll(t))
			}
		}
	}
	b.printComparison(rows)
	b.printMeanAgainst(gapWholeName, rows)
	b.printGrid("Bytes on disk for each distinct edge.", rows, func(r row, s sample) string {
		if s.Disk == 0 {
			return ""
		}
		return figure(float64(s.Disk) / float64(edges[r.Job]))
	})
	return b.save(rows)
}

// tasks returns every algorithm that has an answer on a graph.
func (b *bench) tasks(d *dataset) []*task {
	both := d.bothWays()
	all := []*task{
		b.pageRank(d, iterations), bfs(d), wcc(d), scc(d), kcore(d, both), b.cdlp(d), coloring(d, both), degree(d),
		b.triangles(both), b.clustering(both), b.hits(d),
	}
	if d.weighted {
		all = append(all, sssp(d))
	}
	// A grid has more shortest paths than a float can count, and keeps every counter changing for thousands of supersteps.
	if !d.undirected {
		all = append(all, betweenness(d), harmonic(d))
	}
	return all
}

// printMeanAgainst prints the geometric mean of ooc's time over a peer's, in the rows that have both.
func (b *bench) printMeanAgainst(peer string, rows []row) {
	var logs, count float64
	for _, r := range rows {
		own, _ := r.of(oocName)
		if other, ok := r.of(peer); ok && own.finished() && other.finished() {
			logs += math.Log(own.Seconds / other.Seconds)
			count++
		}
	}
	if count > 0 {
		fmt.Fprintf(b.out, "\nOver %v jobs, ooc takes %s of the time of %s, as a geometric mean.\n", count, figure(math.Exp(logs/count)), peer)
	}
}

func (b *bench) ingesters(d *dataset) []contender {
	contenders := []contender{b.oocIngest(d)}
	if b.hasPeer(gapDir) {
		contenders = append(contenders, b.gapIngest(d))
	}
	if d.undirected { // the others read every edge list as directed
		return contenders
	}
	if b.hasPeer(gridGraphDir) {
		contenders = append(contenders, b.gridGraphIngest(d))
	}
	if hasDuckDB() {
		contenders = append(contenders, b.duckDBIngest(d))
	}
	return contenders
}

// raceAll races ooc against the plain loop and every peer that is at hand and can do the task.
func (b *bench) raceAll(t *task) row {
	b.noteMethod(t.data.describe())
	// The loop goes first, so that its timed result is also the one that the others are checked against.
	var contenders []contender
	if t.loop != nil {
		contenders = append(contenders, t.loopContender())
	}
	own := len(contenders)
	contenders = append(contenders, b.oocRun(t, b.usual()))
	if b.hasPeer(gapDir) {
		contenders = append(contenders, b.gapRun(t)...)
	}
	if b.hasPeer(gridGraphDir) {
		contenders = append(contenders, b.gridGraphRun(t)...)
	}
	switch algorithm := t.algorithm(); {
	case algorithm == "pagerank" && hasDuckDB() && !t.data.undirected:
		contenders = append(contenders, b.duckDBPageRank(t))
	case (algorithm == "kcore" || algorithm == "scc" && !t.data.undirected) && b.python != "":
		contenders = append(contenders, b.igraphRun(t))
	}
	r := b.race(t.title(), contenders...)
	r.Samples[0], r.Samples[own] = r.Samples[own], r.Samples[0]
	return r
}
