package algo

import (
	"fmt"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/engine"
)

// CDLP finds communities by label propagation, and gives each vertex its label as an [engine.Rank].
//
// A label starts as the vertex's own id. In each iteration every vertex takes the commonest label
// among its in- and out-neighbours, where a mutual one counts twice, and the least id on a tie.
// The run has converged if an iteration changed no label. Some graphs never settle.
// The fact modularity is that of the result, with direction, weights and self-loops ignored.
func CDLP(iterations int) engine.Job {
	if iterations < 1 {
		return engine.Refuse(fmt.Errorf("cdlp cannot make %d iterations", iterations))
	}
	const voting, measuring, squaring = 0, 1, 2
	type gather = engine.Gather[engine.Rank, engine.Rank, poll]
	return engine.Program[engine.Rank, engine.Rank, poll]{
		Name: "cdlp", Version: 2, SameResultsSince: 1, TrustVersion: true, Params: fmt.Sprintf("iterations=%d", iterations),
		Output: engine.Output{Name: "community"},
		Init: func(v *voter) {
			v.Value = v.Rank()
			v.Emit(v.Value)
		},
		Gather:    gather{Edges: engine.All, List: takeCommonestLabel},
		ApplyPage: func(p *engine.Page[engine.Rank, engine.Rank, poll]) { copy(p.Emitted(), p.Values) },
		Phases: []engine.Phase[engine.Rank, engine.Rank, poll]{
			{Gather: gather{Edges: engine.Neighbors, List: countInside}, Apply: sendDegree},
			{Apply: squareVolume},
		},
		Reduce: (*poll).add,
		Between: func(step *engine.Step[poll]) {
			if step.Phase != voting {
				step.Global.add(step.Total)
				step.Phase = squaring
				if step.Quiet {
					step.Stop(step.Global.changes == 0)
				}
				return
			}
			step.WakeAll()
			step.Change, step.Done = float64(step.Total.changes), float64(step.Number)/float64(iterations)
			if step.Number > 0 && step.Total.changes == 0 || step.Number == int64(iterations) {
				step.Global = step.Total
				step.Phase = measuring
			}
		},
		Summary: func(step *engine.Step[poll]) []engine.Fact {
			ends := float64(max(step.Global.ends, 1))
			modularity := float64(step.Global.inside)/ends - step.Global.squares/ends/ends
			return []engine.Fact{{Name: "unsettled", Value: float64(step.Global.changes)}, {Name: "modularity", Value: modularity}}
		},
	}
}

type voter = engine.Vertex[engine.Rank, engine.Rank, poll]

// A poll counts the labels that changed. At the end it counts the ends of edges, and those inside a
// community, and adds up the square of each community's ends.
type poll struct {
	changes, ends, inside int64
	squares               float64
}

func (p *poll) add(part poll) {
	p.changes += part.changes
	p.ends += part.ends
	p.inside += part.inside
	p.squares += part.squares
}

func takeCommonestLabel(v *voter, list *engine.List[engine.Rank]) {
	if hasMajority(v, list) {
		return
	}
	winner, most := v.Value, 0.0
	for list.NextSums() {
		for _, votes := range list.Sums {
			if votes.Weight > most || votes.Weight == most && votes.Value < winner {
				winner, most = votes.Value, votes.Weight
			}
		}
	}
	if winner != v.Value {
		v.Value = winner
		v.Tally.changes++
	}
}

// hasMajority reports whether a vertex's label has most of the votes, even if two are from a self-loop.
// That is far quicker to tell than which label has the most.
func hasMajority(v *voter, list *engine.List[engine.Rank]) bool {
	same, all := countLabel(list, v.Value)
	return 2*same > all+2
}

func countLabel(list *engine.List[engine.Rank], wanted engine.Rank) (same, all int64) {
	for list.Next() {
		for _, label := range list.Values {
			same += int64(bitmap.Bit(label == wanted))
		}
		all += int64(len(list.Values))
	}
	return same, all
}

func countInside(v *voter, list *engine.List[engine.Rank]) {
	same, all := countLabel(list, v.Value)
	v.Tally.inside += same
	v.Tally.ends += all
}

// sendDegree has one vertex for each label add up the degrees in its community.
func sendDegree(v *voter) {
	if degree := v.Degree(engine.Neighbors); degree > 0 {
		v.Send(engine.Position(v.Value), engine.Rank(degree))
	}
}

func squareVolume(v *voter) {
	var volume float64
	for degree := range v.Messages() {
		volume += float64(degree)
	}
	v.Tally.squares += volume * volume
}
