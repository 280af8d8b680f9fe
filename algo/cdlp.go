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
	return engine.OnCluster(labelPropagation(iterations, true), labelPropagation(iterations, false))
}

// labelPropagation may skip votes. Labels that never settle mostly swing between two, and a vertex whose
// neighbours have their labels of two iterations ago takes its own of then. So between iterations it
// emits its label, and its value is the one before.
func labelPropagation(iterations int, maySkip bool) engine.Job {
	const voting, measuring, squaring = 0, 1, 2
	type gather = engine.Gather[engine.Rank, engine.Rank, poll]
	return engine.Program[engine.Rank, engine.Rank, poll]{
		Name: "cdlp", Version: 2, SameResultsSince: 1, TrustVersion: true, Params: fmt.Sprintf("iterations=%d", iterations),
		Output: engine.Output{Name: "community"},
		Init: func(v *voter) {
			v.Value = v.Rank()
			v.Emit(v.Value)
		},
		Gather: gather{Edges: engine.All, List: takeCommonestLabel}, ApplyPage: swapLabels,
		Scatter: engine.Scatter[engine.Rank, engine.Rank, poll]{Edges: engine.All}, Merge: engine.Max[engine.Rank](),
		Phases: []engine.Phase[engine.Rank, engine.Rank, poll]{
			{Gather: gather{Edges: engine.Neighbors, List: countInside}, Apply: sendDegree},
			{Apply: squareVolume},
		},
		Reduce: (*poll).add,
		Between: func(step *engine.Step[poll]) {
			global := &step.Global
			if step.Phase != voting {
				global.add(step.Total)
				step.Phase = squaring
				if step.Quiet {
					step.Stop(global.changes == 0)
				}
				return
			}
			step.WakeAll()
			step.Change, step.Done = float64(step.Total.changes), float64(step.Number)/float64(iterations)
			global.skips = global.signals
			global.signals = maySkip && step.Number > 0 && step.Number+1 < int64(iterations) && step.Total.news*2 < step.Vertices
			if step.Number > 0 && step.Total.changes == 0 || step.Number == int64(iterations) {
				global.changes = step.Total.changes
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

// A poll counts the labels that changed, and as news those that differ from two iterations ago. At the end
// it counts the ends of edges, and those inside a community, and adds up the square of each community's ends.
type poll struct {
	changes, news, ends, inside int64
	squares                     float64
	// signals says that a vertex with news is to signal its neighbours, and skips that it did so last time.
	signals, skips bool
}

func (p *poll) add(part poll) {
	p.changes += part.changes
	p.news += part.news
	p.ends += part.ends
	p.inside += part.inside
	p.squares += part.squares
}

func takeCommonestLabel(v *voter, list *engine.List[engine.Rank]) {
	if v.Global.skips && !v.Signalled {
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
		v.Tally.news++
		if v.Global.signals {
			v.Scatter(0)
		}
	}
}

func swapLabels(page *engine.Page[engine.Rank, engine.Rank, poll]) {
	emitted, changes := page.Emitted(), 0
	for i, label := range page.Values {
		changes += bitmap.Bit(label != emitted[i])
		page.Values[i], emitted[i] = emitted[i], label
	}
	page.Tally.changes += int64(changes)
}

func countInside(v *voter, list *engine.List[engine.Rank]) {
	own, degree, same := v.Emitted(), 0, 0
	for list.Next() {
		for _, label := range list.Values {
			same += bitmap.Bit(label == own)
		}
		degree += len(list.Values)
	}
	v.Value = own
	v.Tally.inside += int64(same)
	v.Tally.ends += int64(degree)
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
