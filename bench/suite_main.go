package main

import "github.com/ooc/ooc/internal/budget"

// colorMemory is the budget for colouring, which reads its neighbours' values at random.
const colorMemory = 1024 * budget.MiB

func (b *bench) headline() error {
	rmat, grid := b.rmat(b.scale, rmatDegree, false), b.grid()
	var rows []row
	if b.wants("ingest") {
		rows = append(rows, b.race("Ingest, "+rmat.title, b.ingesters(rmat)...))
	}
	for _, job := range []struct {
		name   string
		task   *task
		memory int64
	}{
		{"pagerank", b.pageRank(rmat, iterations), b.memory},
		{"bfs", bfs(rmat), b.memory},
		{"wcc", wcc(rmat), b.memory},
		{"grid-bfs", bfs(grid), b.memory},
		{"grid-sssp", sssp(grid), b.memory},
		{"color", coloring(rmat.bothWays()), colorMemory},
	} {
		if b.wants(job.name) {
			rows = append(rows, b.raceAll(job.task, job.memory))
		}
	}
	b.printComparison(rows)
	b.printGrid("Bytes on disk for each distinct edge.", rows, func(_ row, s sample) string {
		if s.Disk == 0 {
			return ""
		}
		return figure(float64(s.Disk) / float64(rmat.graph().Out.Len()))
	})
	return b.save(rows)
}

func (b *bench) ingesters(d *dataset) []contender {
	contenders := []contender{b.oocIngest(d)}
	if b.hasPeer(gapDir) {
		contenders = append(contenders, b.gapIngest(d))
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
func (b *bench) raceAll(t *task, memory int64) row {
	b.noteMethod(t.data.describe())
	// The loop goes first, so that its timed result is also the one that the others are checked against.
	contenders := []contender{t.loopContender(), b.oocRun(t, setting{name: oocName, memory: memory})}
	if b.hasPeer(gapDir) {
		contenders = append(contenders, b.gapRun(t)...)
	}
	if b.hasPeer(gridGraphDir) {
		contenders = append(contenders, b.gridGraphRun(t)...)
	}
	switch algorithm := t.algorithm(); {
	case algorithm == "pagerank" && hasDuckDB():
		contenders = append(contenders, b.duckDBPageRank(t))
	case (algorithm == "kcore" || algorithm == "scc") && b.python != "":
		contenders = append(contenders, b.igraphRun(t))
	}
	r := b.race(t.title(), contenders...)
	r.Samples[0], r.Samples[1] = r.Samples[1], r.Samples[0]
	return r
}
