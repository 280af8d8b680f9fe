package main

import (
	"fmt"

	"github.com/ooc/ooc/bench/internal/measure"
	"github.com/ooc/ooc/bench/internal/workload"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/human"
)

func (b *bench) engines() error {
	var rows []row
	for _, data := range []*workload.Dataset{b.RMAT(b.Scale, workload.RMATDegree, true), b.Grid()} {
		b.noteMethod(data.Describe())
		for _, t := range []*workload.Task{workload.SSSP(data), workload.BFS(data), workload.WCC(data), b.ConvergedPageRank(data)} {
			if b.wants(t.Algorithm()) {
				rows = append(rows, b.race(t.Title(), b.everyEngine(t)...))
			}
		}
	}
	count := func(of func(measure.Sample) int64) func(row, measure.Sample) string {
		return func(_ row, s measure.Sample) string {
			if of(s) == 0 {
				return ""
			}
			return human.Int(of(s))
		}
	}
	b.printGrid("Seconds, in "+human.Bytes(b.Memory)+".", rows, func(_ row, s measure.Sample) string { return b.timeCell(s) })
	b.printGrid("Updates: the vertex programs that were run.", rows, count(func(s measure.Sample) int64 { return s.Updates }))
	b.printGrid("Supersteps.", rows, count(func(s measure.Sample) int64 { return s.Supersteps }))
	b.printGrid("Stalls: the times that a vertex waited for a neighbour. Blank is none.", rows, count(func(s measure.Sample) int64 { return s.Stats.Stalls }))
	b.noteMethod(fmt.Sprintf("PageRank is right if one more iteration of the plain loop changes it by at most %g in L1. The rest must equal the plain loop.", workload.Tolerance))
	return nil
}

func (b *bench) everyEngine(t *workload.Task) (contenders []measure.Contender) {
	enter := func(name string, flags ...string) {
		contenders = append(contenders, b.oocRun(t, setting{name, b.Memory, flags, b.Timeout}))
	}
	enter("sync", "--engine", "sync")
	for _, kind := range []engine.Kind{engine.Async, engine.Serializable} {
		for _, scheduler := range []engine.Scheduler{engine.FIFO, engine.Priority, engine.Sweep} {
			enter(fmt.Sprintf("%s, %s", kind, scheduler), "--engine", string(kind), "--scheduler", string(scheduler))
		}
	}
	return contenders
}
