package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/ooc/ooc/bench/internal/measure"
	"github.com/ooc/ooc/bench/internal/workload"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/human"
)

const (
	oocName   = "ooc"
	oocMethod = "ooc: the whole command, from the start of the process until the store or the result is durable, with its files in the OS cache. " +
		"After each run the result is exported, untimed, and every vertex is checked. An ingest is checked by its counts of vertices and edges. " +
		"A peak RSS over the budget is a failure."
	runName = "bench"
)

const oocPackage = "github.com/ooc/ooc/cmd/ooc"

// setUp builds ooc if need be, and drops the stores of other builds, whose layout may differ.
func (b *bench) setUp() (err error) {
	if b.Dir, err = filepath.Abs(b.Dir); err != nil {
		return err
	}
	if err := os.MkdirAll(b.Dir, 0o755); err != nil {
		return err
	}
	if b.ooc == "" {
		b.ooc = filepath.Join(b.Dir, "ooc.exe") // Windows needs the suffix, and no other system minds it
		if _, err := measure.OutputOf(exec.Command("go", "build", "-buildvcs=false", "-o", b.ooc, oocPackage)); err != nil {
			return fmt.Errorf("building ooc: %w", err)
		}
	}
	binary, err := os.ReadFile(b.ooc)
	if err != nil {
		return err
	}
	if b.ooc, err = filepath.Abs(b.ooc); err != nil {
		return err
	}
	b.stores = filepath.Join(b.Dir, "ooc-stores", fmt.Sprintf("%.6x", sha256.Sum256(binary)))
	if measure.Exists(b.stores) {
		return nil
	}
	return errors.Join(os.RemoveAll(filepath.Dir(b.stores)), os.MkdirAll(b.stores, 0o755))
}

// An answer has the keys of --json that the suites use.
type answer struct {
	Vertices, Edges     int64
	Supersteps, Updates int64
	GraphBytes          int64 `json:"graph_bytes"`
	Stats               engine.Stats
}

// oocCommand measures ooc with the arguments of c, within a budget.
func (b *bench) oocCommand(memory int64, c measure.Command) (s measure.Sample, a answer, err error) {
	c.Args = slices.Concat([]string{b.ooc}, c.Args,
		[]string{"--json", "--quiet", "--threads", strconv.Itoa(b.Threads), "--memory", strconv.FormatInt(memory, 10)})
	s, output, err := b.Measure(c)
	if err != nil {
		return s, a, err
	}
	if s.RSS > memory {
		return s, a, fmt.Errorf("the peak RSS of %s is over the budget of %s", human.Bytes(s.RSS), human.Bytes(memory))
	}
	err = json.Unmarshal(output, &a)
	s.Supersteps, s.Updates, s.Stats = a.Supersteps, a.Updates, a.Stats
	return s, a, err
}

func (b *bench) storePath(d *workload.Dataset) string { return filepath.Join(b.stores, d.Name+".ooc") }

func (b *bench) ingest(d *workload.Dataset) (s measure.Sample, a answer, err error) {
	text, err := d.Text()
	if err != nil {
		return s, a, err
	}
	err = measure.Remake(b.storePath(d), func(store string) (err error) {
		args := []string{"ingest", store, text, "--undirected=" + strconv.FormatBool(d.Undirected)}
		s, a, err = b.oocCommand(b.Memory, measure.Command{Args: args, Reads: text})
		return err
	})
	return s, a, err
}

// store returns the path of a dataset's store, which it makes if need be.
func (b *bench) store(d *workload.Dataset) (path string, err error) {
	if path = b.storePath(d); !measure.Exists(path) {
		_, _, err = b.ingest(d)
	}
	return path, err
}

func (b *bench) oocIngest(d *workload.Dataset) measure.Contender {
	return measure.Contender{Who: oocName, Method: oocMethod, Run: func() (measure.Sample, error) {
		s, a, err := b.ingest(d)
		if err != nil {
			return s, err
		}
		s.Disk, err = measure.DiskSize(b.storePath(d))
		g := d.Graph()
		return s, errors.Join(err, workload.Same("vertices", int(a.Vertices), len(g.IDs)), workload.Same("edges", int(a.Edges), d.Edges()))
	}}
}

// A setting is one way to run ooc. With no timeout it may take any time.
type setting struct {
	name    string
	memory  int64
	flags   []string
	timeout time.Duration
}

func (b *bench) usual() setting { return setting{name: oocName, memory: b.Memory} }

func (b *bench) oocRun(t *workload.Task, with setting) measure.Contender {
	return measure.Contender{Who: with.name, Method: oocMethod, Run: func() (measure.Sample, error) {
		store, err := b.store(t.Data)
		if err != nil {
			return measure.Sample{}, err
		}
		defer b.removeRun(store)
		args := slices.Concat([]string{"run"}, t.Args, with.flags, []string{store, "--name", runName, "--fresh"})
		s, _, err := b.oocCommand(with.memory, measure.Command{Args: args, Reads: store, Timeout: with.timeout})
		if err != nil {
			return s, err
		}
		result, err := measure.OutputOf(exec.Command(b.ooc, "export", store, runName, "--quiet"))
		if err != nil {
			return s, err
		}
		return s, t.CheckCSV(result)
	}}
}

// removeRun spares the next run the time of clearing this one away. There may be none to remove.
func (b *bench) removeRun(store string) { _ = exec.Command(b.ooc, "rm", store, runName).Run() }
