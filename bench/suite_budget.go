package main

import (
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/human"
)

// budgetsMiB begins with room for everything at the default scale.
var budgetsMiB = []int64{4096, 1024, 512, 256, 128, 64}

func (b *bench) shrinkBudget() error {
	// As many edges as in the main suite over four times the ids, so that the vertices outgrow the small budgets.
	data := b.rmat(b.scale+2, rmatDegree/4, false)
	b.noteMethod(data.describe())
	var rows []row
	for _, t := range []*task{b.pageRank(data, iterations), bfs(data), wcc(data)} {
		if !b.wants(t.algorithm()) {
			continue
		}
		var contenders []contender
		for _, size := range budgetsMiB {
			contenders = append(contenders, b.oocRun(t, setting{name: human.Bytes(size * budget.MiB), memory: size * budget.MiB}))
		}
		rows = append(rows, b.race(t.title(), contenders...))
	}
	b.printGrid("Seconds, by `--memory`.", rows, func(_ row, s sample) string { return b.timeCell(s) })
	b.printRSS(rows)
	return b.save(rows)
}
