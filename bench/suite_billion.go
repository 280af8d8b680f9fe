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
	"github.com/ooc/ooc/internal/generate"
	"github.com/ooc/ooc/internal/human"
)

// billion takes one graph from a pipe to exported ranks. It is too large for the plain loops, and is not kept.
func (b *bench) billion() error {
	spec := generate.Spec{Kind: generate.Kind(b.kind), Scale: b.Scale, Degree: b.degree, Seed: 1}
	if err := spec.Check(); err != nil {
		return err
	}
	dir, edges := filepath.Join(b.stores, "billion"), spec.Count()
	store, ranks, components := filepath.Join(dir, "graph.ooc"), filepath.Join(dir, "ranks.csv"), filepath.Join(dir, "components.csv")
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o755)); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var graph answer
	var lines [][]string
	defer func() {
		caption := fmt.Sprintf("The %s graph of scale %d in %s: %s edges as generated, %s distinct, %s vertices.",
			b.kind, b.Scale, human.Bytes(b.Memory), human.Int(edges), human.Int(graph.Edges), human.Int(graph.Vertices))
		b.printTable(caption, []string{"", "Seconds", "ns an edge", "Peak RSS, MiB", "Peak disk", "Disk afterwards"}, lines)
	}()
	plainly := func(args ...string) func() (measure.Sample, error) {
		return func() (measure.Sample, error) {
			s, _, err := b.oocCommand(b.Memory, measure.Command{Args: args})
			return s, err
		}
	}
	for _, step := range []measure.Contender{
		{Who: "Generate and ingest", Run: func() (s measure.Sample, err error) { s, graph, err = b.ingestPiped(spec, store); return s, err }},
		{Who: fmt.Sprintf("PageRank, %d iterations", workload.Iterations), Run: plainly("run", "pagerank", store, "--iterations", strconv.Itoa(workload.Iterations), "--name", runName)},
		{Who: "Export to CSV", Run: plainly("export", store, runName, "--output", ranks)},
		{Who: "Components", Run: plainly("run", "wcc", store, "--name", "components")},
		{Who: "Export those", Run: plainly("export", store, "components", "--output", components)},
	} {
		stopWatching := watchDisk(dir)
		s := b.attempt(b.suite.name, step)
		peak, last := stopWatching()
		lines = append(lines, []string{s.Who, timeOf(s), perEdge(s, edges), mebibytes(s.RSS), human.Bytes(peak), human.Bytes(last)})
		if s.Failed {
			return nil
		}
	}
	b.noteMethod("Whole commands, each run once, with whatever the OS cache has kept. " +
		"Disk is the size of the store, its scratch files and the CSV, sampled ten times a second.")
	return errors.Join(b.checkRanks(ranks, graph.Vertices), b.checkComponents(components, spec, graph.Vertices))
}

func (b *bench) ingestPiped(spec generate.Spec, store string) (s measure.Sample, a answer, err error) {
	generator := exec.Command(b.ooc, "generate", string(spec.Kind), "--scale", strconv.Itoa(spec.Scale), "--degree", strconv.Itoa(spec.Degree),
		"--seed", strconv.FormatUint(spec.Seed, 10), "--threads", strconv.Itoa(b.Threads))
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
	err = errors.Join(err, generator.Wait())
	if ended := generator.ProcessState; err == nil {
		used := (ended.UserTime() + ended.SystemTime()).Seconds()
		b.noteMethod(fmt.Sprintf("`ooc generate` shares the cores with the ingest that it is piped to, and is not in its RSS. "+
			"It took %s s of processor time, or %s ns an edge.", figure(used), figure(used*1e9/float64(spec.Count()))))
	}
	return s, a, err
}

// watchDisk samples the size of a directory until stop is called.
func watchDisk(dir string) (stop func() (peak, last int64)) {
	ctx, cancel := context.WithCancel(context.Background())
	peaks := make(chan int64)
	go func() {
		var peak int64
		for ticks := time.Tick(time.Second / 10); ctx.Err() == nil; <-ticks {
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

// eachVertex reads an export, which must have a row for each vertex in the order of their ids.
func eachVertex(path string, vertices int64, use func(id uint32, value float64) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	rows, last := int64(0), int64(-1)
	err = workload.EachRow(file, func(id uint32, value float64) error {
		if int64(id) <= last {
			return fmt.Errorf("after the id %d comes %d", last, id)
		}
		rows++
		last = int64(id)
		return use(id, value)
	})
	if err != nil {
		return err
	}
	return workload.Same("rows", rows, vertices)
}

func (b *bench) checkRanks(path string, vertices int64) error {
	sum := 0.0
	err := eachVertex(path, vertices, func(id uint32, rank float64) error {
		if !(rank > 0 && rank <= 1) {
			return fmt.Errorf("the id %d has the rank %v", id, rank)
		}
		sum += rank
		return nil
	})
	if err == nil && math.Abs(sum-1) > workload.Tolerance {
		err = fmt.Errorf("the ranks sum to %v", sum)
	}
	if err == nil {
		b.noteMethod(fmt.Sprintf("Checked: a row for each vertex, in the order of their ids, with positive ranks that sum to %.9f.", sum))
	}
	return err
}

// checkedEdges is how many of the last edges are generated again.
const checkedEdges = 1 << 22

func (b *bench) checkComponents(path string, spec generate.Spec, vertices int64) error {
	// names has each vertex's component plus one, and 0 for an id that is no vertex.
	names, components := make([]uint32, 1<<spec.Scale), int64(0)
	err := eachVertex(path, vertices, func(id uint32, name float64) error {
		names[id] = uint32(name) + 1
		if !(name >= 0 && name <= float64(id)) || names[uint32(name)] != names[id] {
			return fmt.Errorf("the id %d is in the component %v, which is not the least id of one", id, name)
		}
		if name == float64(id) {
			components++
		}
		return nil
	})
	if err != nil {
		return err
	}
	count := min(checkedEdges, spec.Count())
	for edge := range spec.Later(-count, count) {
		if names[edge.Source] == 0 || names[edge.Source] != names[edge.Target] {
			return fmt.Errorf("the ends of the edge from %d to %d are not in one component", edge.Source, edge.Target)
		}
	}
	b.noteMethod(fmt.Sprintf("Checked: each of the %s components is named by its least id, and none of the last %s edges joins two.",
		human.Int(components), human.Int(count)))
	return nil
}
