package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ooc/ooc/bench/internal/measure"
	"github.com/ooc/ooc/bench/internal/workload"
)

func TestMain(m *testing.M) {
	measure.ServeLaunch()
	os.Exit(m.Run())
}

func TestDefaultSuite(t *testing.T) {
	t.Setenv("GORACE", "atexit_sleep_ms=0") // or each launcher would linger for a second
	var report strings.Builder
	dir := t.TempDir()
	crawl := filepath.Join(dir, "crawl.txt")
	if err := os.WriteFile(crawl, []byte("# links\n0 1\n1 2\n2 0\n2 3\n3 1\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := run([]string{"--dir", dir, "--scale", "8", "--runs", "1", "--crawl", crawl, "--crawl-source", "2"}, &report, io.Discard); err != nil {
		t.Fatal(err)
	}
	for _, job := range []string{"Ingest", "PageRank", "BFS", "Components", "SSSP", "Colouring", "Betweenness, one source, 64 × crawl", "HITS"} {
		if !strings.Contains(report.String(), "\n| "+job) {
			t.Errorf("no row for %s in:\n%s", job, &report)
		}
	}
}

func TestChecksCatchOneWrongValue(t *testing.T) {
	b := &workload.Maker{Meter: measure.Meter{Threads: 2}, Scale: 8}
	rmat := b.RMAT(b.Scale, workload.RMATDegree, false)
	for _, task := range []*workload.Task{b.PageRank(rmat, workload.Iterations), workload.BFS(rmat), workload.SSSP(b.Grid()), workload.WCC(rmat), workload.Coloring(rmat, rmat.BothWays())} {
		values := workload.Floats(task.Expected())
		if err := task.Check(values); err != nil {
			t.Errorf("%s: %v", task.Name, err)
		}
		values[len(values)/2]++
		if task.Check(values) == nil {
			t.Errorf("%s: a wrong value passes", task.Name)
		}
	}
}

func TestGoodRunHidesNoFailure(t *testing.T) {
	b, errs := &bench{runs: 3, onceOver: 1, log: io.Discard}, []error{nil, errors.New("wrong"), nil}
	r := b.race("job", measure.Contender{Who: "flaky", Run: func() (s measure.Sample, err error) {
		err, errs = errs[0], errs[1:]
		return s, err
	}})
	if !r.Samples[0].Failed || len(b.faults) != 1 {
		t.Errorf("got %+v, with the faults %v", r.Samples[0], b.faults)
	}
}
