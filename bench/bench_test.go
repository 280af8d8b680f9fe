package main

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	serveLaunch()
	os.Exit(m.Run())
}

func TestDefaultSuite(t *testing.T) {
	t.Setenv("GORACE", "atexit_sleep_ms=0") // or each launcher would linger for a second
	var report strings.Builder
	if err := run([]string{"--dir", t.TempDir(), "--scale", "10", "--runs", "1"}, &report, io.Discard); err != nil {
		t.Fatal(err)
	}
	for _, job := range []string{"Ingest", "PageRank", "BFS", "Components", "SSSP", "Colouring"} {
		if !strings.Contains(report.String(), "\n| "+job) {
			t.Errorf("no row for %s in:\n%s", job, &report)
		}
	}
}

func TestChecksCatchOneWrongValue(t *testing.T) {
	b := &bench{scale: 8, threads: 2}
	rmat := b.rmat(b.scale, rmatDegree, false)
	for _, task := range []*task{b.pageRank(rmat, iterations), bfs(rmat), sssp(b.grid()), wcc(rmat), coloring(rmat.bothWays())} {
		values := floats(task.expected())
		if err := task.check(values); err != nil {
			t.Errorf("%s: %v", task.name, err)
		}
		if values[len(values)/2]++; task.check(values) == nil {
			t.Errorf("%s: a wrong value passes", task.name)
		}
	}
}

func TestGoodRunHidesNoFailure(t *testing.T) {
	b, errs := &bench{runs: 3, onceOver: 1, log: io.Discard}, []error{nil, errors.New("wrong"), nil}
	r := b.race("job", contender{who: "flaky", run: func() (s sample, err error) {
		err, errs = errs[0], errs[1:]
		return s, err
	}})
	if !r.Samples[0].Failed || len(b.faults) != 1 {
		t.Errorf("got %+v, with the faults %v", r.Samples[0], b.faults)
	}
}
