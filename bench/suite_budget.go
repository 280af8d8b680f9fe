package main

import (
	"github.com/ooc/ooc/bench/internal/measure"
	"github.com/ooc/ooc/bench/internal/workload"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/human"
)

// budgetsMiB begins with room for everything at the default scale.
var budgetsMiB = []int64{4096, 1024, 512, 256, 128, 64}

func (b *bench) shrinkBudget() error {
	// As many edges as in the main suite over four times the ids, so that the vertices outgrow the small budgets.
	data := b.RMAT(b.Scale+2, workload.RMATDegree/4, false)
	b.noteMethod(data.Describe())
	var rows []row
	for _, t := range []*workload.Task{b.PageRank(data, workload.Iterations), workload.BFS(data), workload.WCC(data)} {
		if !b.wants(t.Algorithm()) {
			continue
		}
		var contenders []measure.Contender
		for _, size := range budgetsMiB {
			contenders = append(contenders, b.oocRun(t, setting{name: human.Bytes(size * budget.MiB), memory: size * budget.MiB}))
		}
		rows = append(rows, b.race(t.Title(), contenders...))
	}
	b.printGrid("Seconds, by `--memory`.", rows, func(_ row, s measure.Sample) string { return b.timeCell(s) })
	b.printRSS(rows)
	return b.save(rows)
}
