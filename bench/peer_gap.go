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
	gapMethod       = "GAP: in memory, with no budget. Ingest is the whole `converter` command, from text to a file that it does not sync, checked by its count of edges. " +
		"The rest is the kernel's own timer, which leaves out loading, on a graph renumbered to have no unused ids. It prints only summaries, so those are checked: " +
		"the five greatest ranks, the vertices reached, the number of components, the number of triangles. " +
		"`pr_spmv` is float32, drops self-loops and loses the rank of dead ends, so its ranks are held to a loop that does the same, within 1%. " +
		"`sssp` has the best of six deltas, and must also pass its own verifier. `tc` gives the total alone, where ooc counts for each vertex."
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
		return s, errors.Join(err, checkPrinted(output, `nodes and (\d+)`, g.Out.Len()-len(g.Loops())))
	}}
}

// gapKernel makes one trial of a kernel.
func (b *bench) gapKernel(d *dataset, kernel string, flags ...string) (s sample, output []byte, err error) {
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
	args := append([]string{filepath.Join(b.peers, gapDir, kernel), "-f", path, "-n", "1", "-a"}, flags...)
	if s, output, err = b.measure(command{args: args, timeout: b.timeout}); err == nil {
		s.Seconds, err = printed(output, `Trial Time:\s*(\S+)`)
	}
	return s, output, err
}

// gapRun returns no contender for a task that GAP has no kernel for.
func (b *bench) gapRun(t *task) []contender {
	var run func() (sample, error)
	switch t.algorithm() {
	case "pagerank":
		run = b.gapPageRank(t.data)
	case "bfs":
		run = b.gapCounting(t.data, `Tree has (\d+)`, t.reached, "bfs", "-r", "0")
	case "sssp":
		run = b.gapSSSP(t)
	case "wcc":
		run = b.gapCounting(t.data, `There are (\d+)`, func() int {
			return countIf(t.expected(), func(v int, least float64) bool { return float64(v) == least })
		}, "cc")
	case "triangles":
		run = b.gapCounting(t.data, `(\d+) triangles`, func() (corners int) {
			for _, count := range t.expected() {
				corners += int(count)
			}
			return corners / 3
		}, "tc")
	default:
		return nil
	}
	return []contender{{gapName, gapMethod, run}}
}

func (t *task) reached() int {
	return countIf(t.expected(), func(_ int, distance float64) bool { return distance != null })
}

func (b *bench) gapCounting(d *dataset, pattern string, want func() int, kernel string, flags ...string) func() (sample, error) {
	return func() (sample, error) {
		s, output, err := b.gapKernel(d, kernel, flags...)
		if err != nil {
			return s, err
		}
		return s, checkPrinted(output, pattern, want())
	}
}

func (b *bench) gapSSSP(t *task) func() (sample, error) {
	bestDelta := sync.OnceValue(func() string {
		best, least := gapDeltas[0], math.Inf(1)
		for _, delta := range gapDeltas {
			if s, _, err := b.gapKernel(t.data, "sssp", "-r", "0", "-d", delta); err == nil && s.Seconds < least {
				best, least = delta, s.Seconds
			}
		}
		return best
	})
	return func() (sample, error) {
		s, output, err := b.gapKernel(t.data, "sssp", "-r", "0", "-d", bestDelta(), "-v")
		if err != nil {
			return s, err
		}
		if !bytes.Contains(output, []byte("PASS")) {
			return s, errors.New("its own verifier refuses its distances")
		}
		return s, checkPrinted(output, `reaches (\d+)`, t.reached())
	}
}

func (b *bench) gapPageRank(d *dataset) func() (sample, error) {
	const shown = 5
	greatest := sync.OnceValue(func() []float64 {
		g := d.graph()
		ranks := g.LeakyPageRank(1/float64(len(g.IDs)), g.Loops(), iterations, b.threads)
		slices.Sort(ranks)
		return ranks[len(ranks)-shown:]
	})
	return func() (sample, error) {
		s, output, err := b.gapKernel(d, "pr_spmv", "-i", strconv.Itoa(iterations), "-t", "0")
		if err != nil {
			return s, err
		}
		ranks := allPrinted(output, `(?m)^\d+:(\S+)`)
		slices.Sort(ranks)
		return s, compare(ranks, greatest(), float32Error)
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
