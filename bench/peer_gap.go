package main

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"
)

const (
	gapName, gapDir = "GAP", "gap"
	gapWholeName    = "GAP, whole command"
	gapWholeMethod  = "GAP, whole command: the same kernel, from the start of the process to its end. It reads its own binary file from the OS cache, and writes no result."
	gapMethod       = "GAP: in memory, with no budget. Ingest is the whole `converter` command, from text to a file that it does not sync, checked by its count of edges. " +
		"The rest is the kernel's own timer, which leaves out loading, on a graph renumbered to have no unused ids. It prints only summaries, so those are checked: " +
		"the five greatest ranks, the vertices reached, the number of components, the number of triangles. " +
		"`pr_spmv` is float32, drops self-loops and loses the rank of dead ends, so its ranks are held to a loop that does the same, within 1%. " +
		"`sssp` has the best of six deltas, and it and `bc` must pass their own verifiers. `tc` gives the total alone, where ooc counts for each vertex."
	// float32Error allows for summing a hub's edges in float32.
	float32Error = 0.01
)

var gapDeltas = []string{"16", "64", "256", "1024", "4096", "16384"}

// gapConvert makes GAP's own file from a graph's text, with weights if the path ends in .wsg.
func (b *bench) gapConvert(d *dataset, text, path string, timeout time.Duration) (s sample, output []byte, err error) {
	args := []string{filepath.Join(b.peers, gapDir, "converter"), "-f", text}
	if d.undirected {
		args = append(args, "-s")
	}
	if filepath.Ext(path) == ".wsg" {
		args = append(args, "-w")
	}
	err = remake(path, func(partial string) (err error) {
		s, output, err = b.measure(command{args: append(args, "-b", partial), reads: text, timeout: timeout})
		return err
	})
	return s, output, err
}

func (b *bench) gapIngest(d *dataset) contender {
	return contender{gapName, gapMethod, func() (sample, error) {
		text, err := d.text()
		if err != nil {
			return sample{}, err
		}
		path := filepath.Join(b.dir, d.name+".sg")
		s, output, err := b.gapConvert(d, text, path, b.timeout)
		if err != nil {
			return s, err
		}
		s.Disk, err = diskSize(path)
		g := d.graph()
		return s, errors.Join(err, checkPrinted(output, `nodes and (\d+)`, d.edges()-len(g.Loops())))
	}}
}

// gapCommand makes one trial of a kernel.
func (b *bench) gapCommand(d *dataset, kernel string, flags ...string) (s sample, output []byte, err error) {
	path := filepath.Join(b.dir, d.name+"-renumbered.sg")
	if kernel == "sssp" {
		path = filepath.Join(b.dir, d.name+"-renumbered.wsg")
	}
	if !exists(path) {
		text, err := b.renumbered(d)
		if err != nil {
			return s, nil, err
		}
		if _, _, err := b.gapConvert(d, text, path, 0); err != nil {
			return s, nil, err
		}
	}
	args := append([]string{filepath.Join(b.peers, gapDir, kernel), "-f", path, "-n", "1"}, flags...)
	return b.measure(command{args: args, reads: path, timeout: b.timeout})
}

// gapKernel is gapCommand by the kernel's own timer, and with a summary of its result.
func (b *bench) gapKernel(d *dataset, kernel string, flags ...string) (s sample, output []byte, err error) {
	s, output, err = b.gapCommand(d, kernel, append(flags, "-a")...)
	if err == nil {
		s.Seconds, err = printed(output, `Trial Time:\s*(\S+)`)
	}
	return s, output, err
}

// A gapJob is a kernel with its flags, and the test of the summary that it prints.
type gapJob struct {
	kernel string
	flags  func() []string
	check  func(output []byte) error
	// verifies says that the kernel's own verifier must pass too.
	verifies bool
}

// gapRun returns the kernel and the whole command, or no contender for a task that GAP has no kernel for.
func (b *bench) gapRun(t *task) []contender {
	job, found := b.gapJob(t)
	if !found {
		return nil
	}
	kernel := func() (sample, error) {
		flags := job.flags()
		if job.verifies {
			flags = append(flags, "-v")
		}
		s, output, err := b.gapKernel(t.data, job.kernel, flags...)
		switch {
		case err != nil:
			return s, err
		case job.verifies && !bytes.Contains(output, []byte("PASS")):
			return s, errors.New("its own verifier refuses its result")
		}
		return s, job.check(output)
	}
	whole := func() (sample, error) {
		s, _, err := b.gapCommand(t.data, job.kernel, job.flags()...)
		return s, err
	}
	return []contender{{gapWholeName, gapWholeMethod, whole}, {gapName, gapMethod, kernel}}
}

func (b *bench) gapJob(t *task) (job gapJob, found bool) {
	fixed := func(flags ...string) func() []string { return func() []string { return slices.Clip(flags) } }
	counts := func(pattern string, want func() int) func([]byte) error {
		return func(output []byte) error { return checkPrinted(output, pattern, want()) }
	}
	switch t.algorithm() {
	case "pagerank":
		job = gapJob{"pr_spmv", fixed("-i", strconv.Itoa(iterations), "-t", "0"), b.gapRankCheck(t.data), false}
	case "bfs":
		job = gapJob{"bfs", fixed("-r", "0"), counts(`Tree has (\d+)`, t.reached), false}
	case "sssp":
		job = gapJob{"sssp", sync.OnceValue(func() []string { return b.gapBestDelta(t.data) }), counts(`reaches (\d+)`, t.reached), true}
	case "wcc":
		job = gapJob{"cc", fixed(), counts(`There are (\d+)`, t.groups), false}
	case "triangles":
		job = gapJob{"tc", fixed(), counts(`(\d+) triangles`, t.triangleCount), false}
	case "betweenness":
		job = gapJob{"bc", fixed("-r", "0", "-i", "1"), func([]byte) error { return nil }, true}
	}
	return job, job.kernel != ""
}

func (t *task) groups() int {
	return countIf(t.expected(), func(v int, least float64) bool { return float64(v) == least })
}

func (t *task) triangleCount() (corners int) {
	for _, count := range t.expected() {
		corners += int(count)
	}
	return corners / 3
}

func (t *task) reached() int {
	return countIf(t.expected(), func(_ int, distance float64) bool { return distance != null })
}

// gapBestDelta returns the flags with which sssp is quickest.
func (b *bench) gapBestDelta(d *dataset) (best []string) {
	least := math.Inf(1)
	for _, delta := range gapDeltas {
		flags := []string{"-r", "0", "-d", delta}
		if s, _, err := b.gapKernel(d, "sssp", flags...); best == nil || err == nil && s.Seconds < least {
			best, least = flags, s.Seconds
		}
	}
	return best
}

func (b *bench) gapRankCheck(d *dataset) func(output []byte) error {
	const shown = 5
	greatest := sync.OnceValue(func() []float64 {
		g := d.graph()
		ranks := g.LeakyPageRank(1/float64(len(g.IDs)), g.Loops(), iterations, b.threads)
		slices.Sort(ranks)
		return slices.Clone(ranks[len(ranks)-shown:])
	})
	return func(output []byte) error {
		ranks := allPrinted(output, `(?m)^\d+:(\S+)`)
		slices.Sort(ranks)
		return compare(ranks, greatest(), float32Error)
	}
}

// allPrinted returns the numbers that a pattern's group matches.
func allPrinted(output []byte, pattern string) (numbers []float64) {
	for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(output, -1) {
		if number, err := strconv.ParseFloat(string(match[1]), 64); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

func printed(output []byte, pattern string) (float64, error) {
	if numbers := allPrinted(output, pattern); len(numbers) == 1 {
		return numbers[0], nil
	}
	return 0, fmt.Errorf("it did not print one number like %#q", pattern)
}

func checkPrinted(output []byte, pattern string, want int) error {
	got, err := printed(output, pattern)
	if err == nil && got != float64(want) {
		err = fmt.Errorf("it printed %.0f for %#q, not %d", got, pattern, want)
	}
	return err
}
