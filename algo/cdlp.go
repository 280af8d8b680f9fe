package algo

import (
	"fmt"

	"github.com/ooc/ooc/engine"
)

// CDLP finds communities by label propagation, and gives each vertex its label as an [engine.Rank].
//
// A label starts as the vertex's own id. In each iteration every vertex takes the commonest label
// among its in- and out-neighbours, where a mutual one counts twice, and the least id on a tie.
// The run has converged if an iteration changed no label. Some graphs never settle.
func CDLP(iterations int) engine.Job {
	if iterations < 1 {
		return engine.Refuse(fmt.Errorf("cdlp cannot make %d iterations", iterations))
	}
	return engine.Program[engine.Rank, vote, int64]{
		Name: "cdlp", Version: 1, TrustVersion: true, Params: fmt.Sprintf("iterations=%d", iterations),
		Output: engine.Output{Name: "community"},
		Init:   func(v *voter) { v.Value = v.Rank() },
		Apply: func(v *voter) {
			if winner := commonestLabel(v); winner != v.Value {
				v.Value = winner
				*v.Tally++
			}
			if v.Superstep() <= int64(iterations) {
				v.Scatter(vote{v.Value, v.Position()})
			}
		},
		Scatter: engine.Scatter[engine.Rank, vote, int64]{Edges: engine.All},
		SortKey: func(cast vote) uint32 { return uint32(cast.label) },
		Reduce:  func(changes *int64, part int64) { *changes += part },
		Between: func(step *engine.Step[int64]) {
			if done := step.Number - 1; done > 0 { // the first superstep only sends
				step.Change, step.Done = float64(step.Total), float64(done)/float64(iterations)
				if step.Total == 0 || done == int64(iterations) {
					step.Stop(step.Total == 0)
				}
			}
		},
		Summary: func(step *engine.Step[int64]) []engine.Fact {
			return []engine.Fact{{Name: "unsettled", Value: float64(step.Total)}}
		},
	}
}

// A vote says who cast it, so that one that came over a self-loop can be left out.
type vote struct {
	label engine.Rank
	from  engine.Position
}

type voter = engine.Vertex[engine.Rank, vote, int64]

// commonestLabel needs no table, however many votes there are, because they arrive sorted.
func commonestLabel(v *voter) engine.Rank {
	winner, most := v.Value, 0
	previous, streak := winner, 0
	for cast := range v.Messages() {
		label := cast.label
		if cast.from == v.Position() {
			continue
		}
		if label != previous {
			previous, streak = label, 0
		}
		if streak++; streak > most {
			winner, most = label, streak
		}
	}
	return winner
}
