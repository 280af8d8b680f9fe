package main

import (
	"fmt"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/human"
)

func (b *bench) engines() error {
	var rows []row
	for _, data := range []*dataset{b.rmat(b.scale, rmatDegree, true), b.grid()} {
		b.noteMethod(data.describe())
		for _, t := range []*task{sssp(data), bfs(data), wcc(data), b.convergedPageRank(data)} {
			if b.wants(t.algorithm()) {
				rows = append(rows, b.race(t.title(), b.everyEngine(t)...))
			}
		}
	}
	count := func(of func(sample) int64) func(row, sample) string {
		return func(_ row, s sample) string {
			if of(s) == 0 {
				return ""
			}
			return human.Int(of(s))
		}
	}
	b.printGrid("Seconds, in "+human.Bytes(b.memory)+".", rows, func(_ row, s sample) string { return b.timeCell(s) })
	b.printGrid("Updates: the vertex programs that were run.", rows, count(func(s sample) int64 { return s.Updates }))
	b.printGrid("Supersteps.", rows, count(func(s sample) int64 { return s.Supersteps }))
	b.printGrid("Stalls: the times that a vertex waited for a neighbour. Blank is none.", rows, count(func(s sample) int64 { return s.Stats.Stalls }))
	b.noteMethod(fmt.Sprintf("PageRank is right if one more iteration of the plain loop changes it by at most %g in L1. The rest must equal the plain loop.", tolerance))
	return nil
}

func (b *bench) everyEngine(t *task) (contenders []contender) {
	enter := func(name string, flags ...string) {
		contenders = append(contenders, b.oocRun(t, setting{name, b.memory, flags, b.timeout}))
	}
	enter("sync", "--engine", "sync")
	for _, kind := range []engine.Kind{engine.Async, engine.Serializable} {
		for _, scheduler := range []engine.Scheduler{engine.FIFO, engine.Priority, engine.Sweep} {
			enter(fmt.Sprintf("%s, %s", kind, scheduler), "--engine", string(kind), "--scheduler", string(scheduler))
		}
	}
	return contenders
}
