package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/ooc/ooc/bench/internal/measure"
	"github.com/ooc/ooc/bench/internal/workload"
	"github.com/ooc/ooc/internal/generate"
	"github.com/ooc/ooc/internal/human"
)

// updates shows that an update costs what it changes: the same changes go to two graphs, one ten
// times the other. Each then gets a scattered 1% a day: the smaller for a hundred days, the larger for ten.
func (b *bench) updates() error {
	var lines [][]string
	var graphs []*updated
	for i, spec := range []generate.Spec{{Scale: b.Scale, Degree: workload.RMATDegree}, {Scale: b.Scale + 3, Degree: workload.RMATDegree * 5 / 4}} {
		spec.Kind, spec.Seed = generate.RMAT, 1
		d := b.RMAT(spec.Scale, spec.Degree, false)
		u := &updated{bench: b, spec: spec, store: b.storePath(d)}
		defer os.RemoveAll(u.store) // no other suite could use it
		ingest, _, err := b.ingest(d)
		if err != nil {
			return err
		}
		lines = append(lines, []string{d.Title + ": ingest", human.Int(spec.Count()), timeOf(ingest), "1", human.Bytes(u.size()), mebibytes(ingest.RSS)})
		for _, count := range []int64{100, int64(workload.RMATDegree) << b.Scale / 100, spec.Count() / 100}[:2+i] {
			s := b.race("update", measure.Contender{Who: oocName, Method: updateMethod, Run: func() (measure.Sample, error) { return u.tryAdding(count) }}).Samples[0]
			lines = append(lines, []string{d.Title + ": update", human.Int(count), timeOf(s), figure(s.Seconds / ingest.Seconds), human.Bytes(s.Disk), mebibytes(s.RSS)})
		}
		graphs = append(graphs, u)
	}
	b.printTable("In "+human.Bytes(b.Memory)+".", []string{"", "Edges", "Seconds", "Of the ingest", "Disk added", "Peak RSS, MiB"}, lines)
	if err := graphs[0].days("smaller", 100); err != nil {
		return err
	}
	return graphs[1].days("larger", 10)
}

const updateMethod = "ooc: the whole command, with the store in the OS cache. An update adds edges that the graph's generator would have drawn next, " +
	"and is rolled back before it is timed again. PageRank on the updated graph is checked by its invariants."

// updated is a store that edges are added to.
type updated struct {
	*bench
	spec  generate.Spec
	store string
	// added counts the edges that have been drawn for it.
	added int64
}

func (u *updated) size() int64 {
	bytes, _ := measure.DiskSize(u.store) // a store that cannot be read fails the next command
	return bytes
}

func (u *updated) call(args ...string) (measure.Sample, answer, error) {
	return u.oocCommand(u.Memory, measure.Command{Args: args, Reads: u.store})
}

func (u *updated) add(count int64) (measure.Sample, error) {
	path := filepath.Join(u.stores, "update.txt")
	defer os.Remove(path)
	err := workload.WriteEdges(path, u.spec.Later(u.added, count), func(to []byte, e generate.Edge) []byte {
		return fmt.Appendf(to, "%d %d\n", e.Source, e.Target)
	})
	if err != nil {
		return measure.Sample{}, err
	}
	u.added += count
	before := u.size()
	s, _, err := u.call("update", u.store, "--add", path)
	s.Disk = u.size() - before
	return s, err
}

func (u *updated) tryAdding(count int64) (measure.Sample, error) {
	s, err := u.add(count)
	_, _, undoErr := u.call("rollback", u.store)
	return s, errors.Join(err, undoErr)
}

// days times daily updates, and then PageRank: as the graph lies, from the ranks of the day before, and compacted.
// Each line of its table is a tenth of the days.
func (u *updated) days(which string, days int) error {
	var lines [][]string
	var seconds []float64
	var largest int64
	for day := 1; day <= days; day++ {
		if day == days {
			if _, _, err := u.call("run", "pagerank", u.store, "--engine", "sync", "--name", "yesterday"); err != nil {
				return err
			}
		}
		s, err := u.add(u.spec.Count() / 100)
		if err != nil {
			return err
		}
		seconds = append(seconds, s.Seconds)
		largest = max(largest, u.size())
		if len(seconds) == days/10 {
			slices.Sort(seconds)
			lines = append(lines, []string{fmt.Sprint("To day ", day), figure(seconds[len(seconds)/2]), figure(slices.Max(seconds)), human.Bytes(largest)})
			seconds, largest = nil, 0
		}
	}
	few, err := u.tryAdding(100)
	if err != nil {
		return err
	}
	lines = append(lines, []string{"Then 100 edges", timeOf(few), "", ""})
	compaction, graph, err := u.call("compact", u.store)
	if err != nil {
		return err
	}
	lines = append(lines, []string{"Compaction", timeOf(compaction), "", human.Bytes(graph.GraphBytes)})
	u.printTable("The "+which+" graph, with a scattered 1% each day. A compaction's store is the new version alone.", []string{"", "Median seconds", "Most", "Store, at most"}, lines)

	ranking := func(who string, version int, flags ...string) measure.Contender {
		return measure.Contender{Who: who, Method: updateMethod, Run: func() (measure.Sample, error) {
			defer u.removeRun(u.store)
			s, _, err := u.call(append([]string{"run", "pagerank", u.store, "--engine", "sync", "--name", runName, "--at", strconv.Itoa(version)}, flags...)...)
			ranks := filepath.Join(u.stores, "ranks.csv")
			defer os.Remove(ranks)
			if err == nil {
				_, _, err = u.call("export", u.store, runName, "--output", ranks)
			}
			if err != nil {
				return s, err
			}
			return s, u.checkRanks(ranks, graph.Vertices)
		}}
	}
	lines = nil
	fixed := []string{"--iterations", strconv.Itoa(workload.Iterations)}
	for _, s := range u.race("PageRank",
		ranking("Updated", 1+days, fixed...), ranking("Compacted", 2+days, fixed...),
		ranking("Updated, to the tolerance", 1+days), ranking("The same, from the ranks of the day before", 1+days, "--start-from", "yesterday"),
	).Samples {
		lines = append(lines, []string{s.Who, human.Int(s.Supersteps), u.timeCell(s)})
	}
	u.printTable("PageRank after those days.", []string{"", "Iterations", "Seconds"}, lines)
	return nil
}
