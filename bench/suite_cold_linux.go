package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/bench/internal/measure"
	"github.com/ooc/ooc/bench/internal/workload"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/human"
)

const coldMethod = "A pass is the median superstep of a PageRank run through the library, in this process; every rank is checked. " +
	"Before each cold pass, untimed, the store's files are dropped with `posix_fadvise`. The bare read takes as many bytes as a pass asks for " +
	"from the same files, in order, 1 MiB at a time. A cache below this system, such as a hypervisor's, is not dropped."

// cold puts the bytes that came from the disk into each sample's Disk.
func (b *bench) cold() error {
	t := b.PageRank(b.RMAT(b.Scale, workload.RMATDegree, false), workload.Iterations)
	store, err := b.store(t.Data)
	if err != nil {
		return err
	}
	defer b.removeRun(store)
	var passBytes int64
	pass := func(before func(string) error) func() (measure.Sample, error) {
		return func() (measure.Sample, error) {
			s, err := b.medianPass(t, store, before)
			passBytes = s.Stats.BytesRead / workload.Iterations
			return s, err
		}
	}
	r := b.race(t.Data.Title,
		measure.Contender{Who: "Warm pass", Method: coldMethod, Run: pass(func(string) error { return nil })},
		measure.Contender{Who: "Cold pass", Method: coldMethod, Run: pass(dropFromCache)},
		measure.Contender{Who: "Bare cold read", Method: coldMethod, Run: func() (measure.Sample, error) { return readCold(store, passBytes) }})
	var lines [][]string
	for _, s := range r.Samples {
		lines = append(lines, []string{s.Who, b.timeCell(s), human.Bytes(s.Disk)})
	}
	caption := fmt.Sprintf("PageRank on %s in %s. A pass asks for %s.", t.Data.Title, human.Bytes(b.Memory), human.Bytes(passBytes))
	b.printTable(caption, []string{"", "Seconds", "Read from the disk"}, lines)
	if len(b.faults) == 0 {
		fmt.Fprintf(b.out, "\nA cold pass takes %.2f times the longer of the other two.\n", r.Samples[1].Seconds/max(r.Samples[0].Seconds, r.Samples[2].Seconds))
	}
	return nil
}

// medianPass calls before between supersteps, which the engine waits for.
func (b *bench) medianPass(t *workload.Task, dir string, before func(store string) error) (measure.Sample, error) {
	if err := measure.Warm(dir); err != nil {
		return measure.Sample{}, err
	}
	store, err := ooc.Open(dir, ooc.Limits{Memory: b.Memory, Threads: b.Threads})
	if err != nil {
		return measure.Sample{}, err
	}
	defer store.Close()
	var passes []measure.Sample
	var superstep int64
	var stop func() measure.Sample
	var beforeErr error
	between := func(p engine.Progress) {
		if p.Superstep == superstep {
			return
		}
		if stop != nil {
			passes = append(passes, stop())
		}
		superstep, beforeErr = p.Superstep, errors.Join(beforeErr, before(dir))
		stop = startMeter()
	}
	ctx := context.Background()
	result, err := store.Run(ctx, algo.PageRank(algo.PageRankOptions{Iterations: workload.Iterations}), ooc.RunOptions{Name: runName, Fresh: true, Progress: between})
	if err = errors.Join(err, beforeErr); err != nil {
		return measure.Sample{}, err
	}
	var ranks bytes.Buffer
	if err := result.ExportTo(ctx, &ranks, ".csv", ooc.ExportOptions{}); err != nil {
		return measure.Sample{}, err
	}
	slices.SortFunc(passes, func(a, b measure.Sample) int { return cmp.Compare(a.Seconds, b.Seconds) })
	median := passes[len(passes)/2]
	median.Stats = result.Attempt.Stats
	return median, t.CheckCSV(ranks.Bytes())
}

// startMeter measures the time, and what this process reads from the disk, until stop is called.
func startMeter() (stop func() measure.Sample) {
	diskBytes := func() int64 {
		var usage unix.Rusage
		_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // it fails only on a wrong argument
		return 512 * int64(usage.Inblock)            //nolint:unconvert // it has 32 bits on some systems
	}
	read, began := diskBytes(), time.Now()
	return func() measure.Sample {
		return measure.Sample{Seconds: time.Since(began).Seconds(), Disk: diskBytes() - read}
	}
}

func dropFromCache(dir string) error {
	return measure.EachFile(dir, func(file *os.File) error {
		// Pages that are not yet written cannot be dropped.
		return errors.Join(file.Sync(), unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED))
	})
}

func readCold(dir string, size int64) (measure.Sample, error) {
	if err := dropFromCache(dir); err != nil {
		return measure.Sample{}, err
	}
	buffer, left := make([]byte, budget.MiB), size
	stop := startMeter()
	err := measure.EachFile(dir, func(file *os.File) (err error) {
		for read := 0; left > 0 && err == nil; left -= int64(read) {
			read, err = file.Read(buffer[:min(left, budget.MiB)])
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
	s := stop()
	if err == nil && s.Disk < size/2 {
		err = fmt.Errorf("only %s of %s came from the disk: --dir may be on a file system in memory", human.Bytes(s.Disk), human.Bytes(size))
	}
	return s, err
}
