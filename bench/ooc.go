package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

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

// An answer has the keys of --json that the suites use.
type answer struct {
	Vertices, Edges     int64
	Supersteps, Updates int64
	Stats               engine.Stats
}

// oocCommand measures ooc with the arguments of c, within a budget.
func (b *bench) oocCommand(memory int64, c command) (s sample, a answer, err error) {
	c.args = slices.Concat([]string{b.ooc}, c.args,
		[]string{"--json", "--quiet", "--threads", strconv.Itoa(b.threads), "--memory", strconv.FormatInt(memory, 10)})
	s, output, err := b.measure(c)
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

func (b *bench) storePath(d *dataset) string { return filepath.Join(b.stores, d.name+".ooc") }

func (b *bench) ingest(d *dataset) (s sample, a answer, err error) {
	text, err := d.text()
	if err != nil {
		return s, a, err
	}
	err = remake(b.storePath(d), func(store string) (err error) {
		args := []string{"ingest", store, text, "--undirected=" + strconv.FormatBool(d.undirected)}
		s, a, err = b.oocCommand(b.memory, command{args: args, reads: text})
		return err
	})
	return s, a, err
}

// store returns the path of a dataset's store, which it makes if need be.
func (b *bench) store(d *dataset) (path string, err error) {
	if path = b.storePath(d); !exists(path) {
		_, _, err = b.ingest(d)
	}
	return path, err
}

func (b *bench) oocIngest(d *dataset) contender {
	return contender{oocName, oocMethod, func() (sample, error) {
		s, a, err := b.ingest(d)
		if err != nil {
			return s, err
		}
		s.Disk, err = diskSize(b.storePath(d))
		g := d.graph()
		return s, errors.Join(err, same("vertices", int(a.Vertices), len(g.IDs)), same("edges", int(a.Edges), d.edges()))
	}}
}

// A setting is one way to run ooc. With no timeout it may take any time.
type setting struct {
	name    string
	memory  int64
	flags   []string
	timeout time.Duration
}

func (b *bench) usual() setting { return setting{name: oocName, memory: b.memory} }

func (b *bench) oocRun(t *task, with setting) contender {
	return contender{with.name, oocMethod, func() (sample, error) {
		store, err := b.store(t.data)
		if err != nil {
			return sample{}, err
		}
		defer b.removeRun(store)
		args := slices.Concat([]string{"run"}, t.args, with.flags, []string{store, "--name", runName, "--fresh"})
		s, _, err := b.oocCommand(with.memory, command{args: args, reads: store, timeout: with.timeout})
		if err != nil {
			return s, err
		}
		result, err := outputOf(exec.Command(b.ooc, "export", store, runName, "--quiet"))
		if err != nil {
			return s, err
		}
		return s, t.checkCSV(result)
	}}
}

// removeRun spares the next run the time of clearing this one away. There may be none to remove.
func (b *bench) removeRun(store string) { _ = exec.Command(b.ooc, "rm", store, runName).Run() }
