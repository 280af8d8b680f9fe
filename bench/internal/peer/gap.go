package peer

import (
	"bytes"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/ooc/ooc/bench/internal/measure"
	"github.com/ooc/ooc/bench/internal/workload"
)

const (
	gapName = "GAP"
	// GAPDir is the folder of its binaries.
	GAPDir = "gap"
	// GAPWholeName names the contender that includes loading.
	GAPWholeName   = "GAP, whole command"
	gapWholeMethod = "GAP, whole command: the same kernel, from the start of the process to its end. It reads its own binary file from the OS cache, and writes no result."
	gapMethod      = "GAP: in memory, with no budget. Ingest is the whole `converter` command, from text to a file that it does not sync, checked by its count of edges. " +
		"The rest is the kernel's own timer, which leaves out loading, on a graph renumbered to have no unused ids. It prints only summaries, so those are checked: " +
		"the five greatest ranks, the vertices reached, the number of components, the number of triangles. " +
		"`pr_spmv` is float32, drops self-loops and loses the rank of dead ends, so its ranks are held to a loop that does the same, within 1%. " +
		"`sssp` has the best of six deltas, and it and `bc` must pass their own verifiers. `tc` gives the total alone, where ooc counts for each vertex."
	// float32Error allows for summing a hub's edges in float32.
	float32Error = 0.01
)

var gapDeltas = []string{"16", "64", "256", "1024", "4096", "16384"}

// gapConvert makes GAP's own file from a graph's text, with weights if the path ends in .wsg.
func (p *Set) gapConvert(d *workload.Dataset, text, path string, timeout time.Duration) (s measure.Sample, output []byte, err error) {
	args := []string{filepath.Join(p.Binaries, GAPDir, "converter"), "-f", text}
	if d.Undirected {
		args = append(args, "-s")
	}
	if filepath.Ext(path) == ".wsg" {
		args = append(args, "-w")
	}
	err = measure.Remake(path, func(partial string) (err error) {
		s, output, err = p.Measure(measure.Command{Args: append(args, "-b", partial), Reads: text, Timeout: timeout})
		return err
	})
	return s, output, err
}

// GAPIngest converts the text to GAP's binary file.
func (p *Set) GAPIngest(d *workload.Dataset) measure.Contender {
	return measure.Contender{Who: gapName, Method: gapMethod, Run: func() (measure.Sample, error) {
		text, err := d.Text()
		if err != nil {
			return measure.Sample{}, err
		}
		path := filepath.Join(p.Dir, d.Name+".sg")
		s, output, err := p.gapConvert(d, text, path, p.Timeout)
		if err != nil {
			return s, err
		}
		s.Disk, err = measure.DiskSize(path)
		g := d.Graph()
		return s, errors.Join(err, checkPrinted(output, `nodes and (\d+)`, d.Edges()-len(g.Loops())))
	}}
}

// gapCommand makes one trial of a kernel.
func (p *Set) gapCommand(d *workload.Dataset, kernel string, flags ...string) (s measure.Sample, output []byte, err error) {
	path := filepath.Join(p.Dir, d.Name+"-renumbered.sg")
	if kernel == "sssp" {
		path = filepath.Join(p.Dir, d.Name+"-renumbered.wsg")
	}
	if !measure.Exists(path) {
		text, err := p.Renumbered(d)
		if err != nil {
			return s, nil, err
		}
		if _, _, err := p.gapConvert(d, text, path, 0); err != nil {
			return s, nil, err
		}
	}
	args := append([]string{filepath.Join(p.Binaries, GAPDir, kernel), "-f", path, "-n", "1"}, flags...)
	return p.Measure(measure.Command{Args: args, Reads: path, Timeout: p.Timeout})
}

// gapKernel is gapCommand by the kernel's own timer, and with a summary of its result.
func (p *Set) gapKernel(d *workload.Dataset, kernel string, flags ...string) (s measure.Sample, output []byte, err error) {
	s, output, err = p.gapCommand(d, kernel, append(flags, "-a")...)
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

// GAPRun returns the kernel and the whole command, or no contender for a task that GAP has no kernel for.
func (p *Set) GAPRun(t *workload.Task) []measure.Contender {
	job, found := p.gapJob(t)
	if !found {
		return nil
	}
	kernel := func() (measure.Sample, error) {
		flags := job.flags()
		if job.verifies {
			flags = append(flags, "-v")
		}
		s, output, err := p.gapKernel(t.Data, job.kernel, flags...)
		switch {
		case err != nil:
			return s, err
		case job.verifies && !bytes.Contains(output, []byte("PASS")):
			return s, errors.New("its own verifier refuses its result")
		}
		return s, job.check(output)
	}
	whole := func() (measure.Sample, error) {
		s, _, err := p.gapCommand(t.Data, job.kernel, job.flags()...)
		return s, err
	}
	return []measure.Contender{{Who: GAPWholeName, Method: gapWholeMethod, Run: whole}, {Who: gapName, Method: gapMethod, Run: kernel}}
}

func (p *Set) gapJob(t *workload.Task) (job gapJob, found bool) {
	fixed := func(flags ...string) func() []string { return func() []string { return slices.Clip(flags) } }
	counts := func(pattern string, want func() int) func([]byte) error {
		return func(output []byte) error { return checkPrinted(output, pattern, want()) }
	}
	switch t.Algorithm() {
	case "pagerank":
		job = gapJob{"pr_spmv", fixed("-i", strconv.Itoa(workload.Iterations), "-t", "0"), p.gapRankCheck(t.Data), false}
	case "bfs":
		job = gapJob{"bfs", fixed("-r", "0"), counts(`Tree has (\d+)`, t.Reached), false}
	case "sssp":
		job = gapJob{"sssp", sync.OnceValue(func() []string { return p.gapBestDelta(t.Data) }), counts(`reaches (\d+)`, t.Reached), true}
	case "wcc":
		job = gapJob{"cc", fixed(), counts(`There are (\d+)`, t.Groups), false}
	case "triangles":
		job = gapJob{"tc", fixed(), counts(`(\d+) triangles`, t.TriangleCount), false}
	case "betweenness":
		job = gapJob{"bc", fixed("-r", "0", "-i", "1"), func([]byte) error { return nil }, true}
	}
	return job, job.kernel != ""
}

// gapBestDelta returns the flags with which sssp is quickest.
func (p *Set) gapBestDelta(d *workload.Dataset) (best []string) {
	least := math.Inf(1)
	for _, delta := range gapDeltas {
		flags := []string{"-r", "0", "-d", delta}
		if s, _, err := p.gapKernel(d, "sssp", flags...); best == nil || err == nil && s.Seconds < least {
			best, least = flags, s.Seconds
		}
	}
	return best
}

func (p *Set) gapRankCheck(d *workload.Dataset) func(output []byte) error {
	const shown = 5
	greatest := sync.OnceValue(func() []float64 {
		g := d.Graph()
		ranks := g.LeakyPageRank(1/float64(len(g.IDs)), g.Loops(), workload.Iterations, p.Threads)
		slices.Sort(ranks)
		return slices.Clone(ranks[len(ranks)-shown:])
	})
	return func(output []byte) error {
		ranks := AllPrinted(output, `(?m)^\d+:(\S+)`)
		slices.Sort(ranks)
		return workload.Compare(ranks, greatest(), float32Error)
	}
}
