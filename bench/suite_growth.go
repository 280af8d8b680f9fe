package main

import (
	"fmt"

	"github.com/ooc/ooc/bench/internal/measure"
	"github.com/ooc/ooc/bench/internal/workload"
	"github.com/ooc/ooc/internal/human"
)

func (b *bench) growth() error {
	// Eight times the ids, with a quarter more edges each, is ten times the edges.
	sizes := []*workload.Dataset{b.RMAT(b.Scale, workload.RMATDegree, false), b.RMAT(b.Scale+3, workload.RMATDegree*5/4, false)}
	var lines [][]string
	for _, job := range []struct {
		name, title string
		enter       func(*workload.Dataset) measure.Contender
	}{
		{"ingest", "Ingest", b.oocIngest},
		{"pagerank", fmt.Sprintf("PageRank, %d iterations", workload.Iterations), func(d *workload.Dataset) measure.Contender {
			return b.oocRun(b.PageRank(d, workload.Iterations), b.usual())
		}},
	} {
		if !b.wants(job.name) {
			continue
		}
		var contenders []measure.Contender
		for _, d := range sizes {
			b.noteMethod(d.Describe())
			c := job.enter(d)
			c.Who = d.Title
			contenders = append(contenders, c)
		}
		for i, s := range b.race(job.title, contenders...).Samples {
			edges := sizes[i].Rows
			lines = append(lines, []string{job.title + ", " + s.Who, human.Int(edges), b.timeCell(s), perEdge(s, edges), mebibytes(s.RSS)})
		}
	}
	b.printTable("In "+human.Bytes(b.Memory)+".", []string{"", "Edges", "Seconds", "ns an edge", "Peak RSS, MiB"}, lines)
	return nil
}

func perEdge(s measure.Sample, edges int64) string {
	if !s.Finished() {
		return ""
	}
	return figure(s.Seconds * 1e9 / float64(edges))
}
