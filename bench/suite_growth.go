package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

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

// billion takes one graph from a pipe to exported ranks. It is too large for the plain loops, and is not kept.
func (b *bench) billion() error {
	dir, edges := filepath.Join(b.stores, "billion"), int64(workload.RMATDegree)<<b.Scale
	store, ranks := filepath.Join(dir, "graph.ooc"), filepath.Join(dir, "ranks.csv")
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o755)); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var graph answer
	var lines [][]string
	defer func() {
		caption := fmt.Sprintf("R-MAT %d in %s: %s edges as generated, %s distinct, %s vertices.",
			b.Scale, human.Bytes(b.Memory), human.Int(edges), human.Int(graph.Edges), human.Int(graph.Vertices))
		b.printTable(caption, []string{"", "Seconds", "ns an edge", "Peak RSS, MiB", "Peak disk", "Disk afterwards"}, lines)
	}()
	plainly := func(args ...string) func() (measure.Sample, error) {
		return func() (measure.Sample, error) {
			s, _, err := b.oocCommand(b.Memory, measure.Command{Args: args})
			return s, err
		}
	}
	for _, step := range []measure.Contender{
		{Who: "Generate and ingest", Run: func() (s measure.Sample, err error) { s, graph, err = b.ingestPiped(store); return s, err }},
		{Who: fmt.Sprintf("PageRank, %d iterations", workload.Iterations), Run: plainly("run", "pagerank", store, "--iterations", strconv.Itoa(workload.Iterations), "--name", runName)},
		{Who: "Export to CSV", Run: plainly("export", store, runName, "--output", ranks)},
	} {
		stopWatching := watchDisk(dir)
		s := b.attempt(b.suite.name, step)
		peak, last := stopWatching()
		lines = append(lines, []string{s.Who, timeOf(s), perEdge(s, edges), mebibytes(s.RSS), human.Bytes(peak), human.Bytes(last)})
		if s.Failed {
			return nil
		}
	}
	b.noteMethod("Whole commands, each run once, with whatever the OS cache has kept. `ooc generate` shares the cores with the ingest that it is piped to, " +
		"and is not in its RSS. Disk is the size of the store, its scratch files and the CSV, sampled twice a second.")
	return b.checkInvariants(ranks, graph.Vertices)
}

func (b *bench) ingestPiped(store string) (s measure.Sample, a answer, err error) {
	generator := exec.Command(b.ooc, "generate", "rmat", "--scale", strconv.Itoa(b.Scale), "--degree", strconv.Itoa(workload.RMATDegree), "--threads", strconv.Itoa(b.Threads))
	generator.Stderr = b.log
	pipe, err := generator.StdoutPipe()
	if err != nil {
		return s, a, err
	}
	if err := generator.Start(); err != nil {
		return s, a, err
	}
	s, a, err = b.oocCommand(b.Memory, measure.Command{Args: []string{"ingest", store, "-"}, Stdin: pipe})
	pipe.Close() // ends the generator if the ingest has failed
	return s, a, errors.Join(err, generator.Wait())
}

// watchDisk samples the size of a directory until stop is called.
func watchDisk(dir string) (stop func() (peak, last int64)) {
	ctx, cancel := context.WithCancel(context.Background())
	peaks := make(chan int64)
	go func() {
		var peak int64
		for ticks := time.Tick(time.Second / 2); ctx.Err() == nil; <-ticks {
			size, _ := measure.DiskSize(dir) // a sample that fails is only too small
			peak = max(peak, size)
		}
		peaks <- peak
	}()
	return func() (int64, int64) {
		cancel()
		last, _ := measure.DiskSize(dir)
		return max(<-peaks, last), last
	}
}

func (b *bench) checkInvariants(ranks string, vertices int64) error {
	file, err := os.Open(ranks)
	if err != nil {
		return err
	}
	defer file.Close()
	rows, last, sum := int64(0), int64(-1), 0.0
	err = workload.EachRow(file, func(id uint32, rank float64) error {
		if int64(id) <= last || !(rank > 0 && rank <= 1) {
			return fmt.Errorf("after the id %d comes %d, with the rank %v", last, id, rank)
		}
		rows, last, sum = rows+1, int64(id), sum+rank
		return nil
	})
	if err == nil && math.Abs(sum-1) > workload.Tolerance {
		err = fmt.Errorf("the ranks sum to %v", sum)
	}
	if err = errors.Join(err, workload.Same("rows", rows, vertices)); err == nil {
		b.noteMethod(fmt.Sprintf("Checked: a row for each vertex, in the order of their ids, with positive ranks that sum to %.9f.", sum))
	}
	return err
}
