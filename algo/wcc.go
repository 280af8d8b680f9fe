package algo

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ooc/ooc/algo/internal/distributed"
	"github.com/ooc/ooc/engine"
)

// WCCOptions are the parameters of WCC.
type WCCOptions struct {
	// MinWeight, if set, leaves out the edges that weigh less. MinWeights gives more thresholds.
	MinWeight  *float64
	MinWeights []float64
	// Repeats picks the weight of a repeated edge. 0 is engine.GreatestWeight.
	Repeats engine.Weights
}

// Membership is the value of WCC.
type Membership struct {
	// Component is the vertex with the least id in the component.
	Component engine.Rank
}

// MaxThresholds is the most thresholds that one run of WCC takes.
const MaxThresholds = 16

// WCC gives each vertex the least id in its weakly connected component, as a [Membership].
// With several thresholds there is a column for each, such as component_0.9, from the least on.
func WCC(options WCCOptions) engine.Job {
	thresholds := slices.Clone(options.MinWeights)
	if options.MinWeight != nil {
		thresholds = append(thresholds, *options.MinWeight)
	}
	slices.Sort(thresholds)
	w := wcc{slices.Compact(thresholds), cmp.Or(options.Repeats, engine.GreatestWeight)}
	switch count := len(w.thresholds); {
	case slices.ContainsFunc(w.thresholds, math.IsNaN):
		return engine.Refuse(errors.New("the least weight is not a number"))
	case count > MaxThresholds:
		return engine.Refuse(fmt.Errorf("wcc takes at most %d thresholds in one run, not %d", MaxThresholds, count))
	case count > 4:
		return atThresholds[[MaxThresholds]engine.Rank](w)
	case count > 1:
		return atThresholds[[4]engine.Rank](w)
	}
	messages := distributed.WCC{Params: w.params(), Weights: w.weights(), MinWeight: w.minWeight(0)}
	return engine.Either(engine.OnCluster(w.single(), messages.Jumping()), messages.Unordered())
}

type wcc struct {
	thresholds []float64
	repeats    engine.Weights
}

func (w wcc) single() engine.Job {
	return engine.Program[Membership, engine.Rank, engine.None]{
		Name: "wcc", Version: 2, SameResultsSince: 1, TrustVersion: true, Params: w.params(), Weights: w.weights(),
		Gather: engine.Gather[Membership, engine.Rank, engine.None]{Components: w.components(0)},
		ApplyPage: func(page *engine.Page[Membership, engine.Rank, engine.None]) {
			for i, least := range page.Gathered {
				page.Values[i].Component = least
			}
		},
	}
}

// atThresholds has a superstep for each threshold.
func atThresholds[V [4]engine.Rank | [MaxThresholds]engine.Rank](w wcc) engine.Job {
	var phases []engine.Phase[V, engine.Rank, engine.None]
	var columns []string
	for column, name := range w.names() {
		columns = append(columns, "component_"+name)
		phases = append(phases, engine.Phase[V, engine.Rank, engine.None]{
			Gather: engine.Gather[V, engine.Rank, engine.None]{Components: w.components(column)},
			ApplyPage: func(page *engine.Page[V, engine.Rank, engine.None]) {
				for i, least := range page.Gathered {
					page.Values[i][column] = least
				}
			},
		})
	}
	return engine.Program[V, engine.Rank, engine.None]{
		Name: "wcc", Version: 2, SameResultsSince: 1, TrustVersion: true, Params: w.params(), Weights: w.weights(),
		ColumnNames: columns,
		Gather:      phases[0].Gather, ApplyPage: phases[0].ApplyPage, Phases: phases[1:],
		Between: func(step *engine.Step[engine.None]) {
			step.Done = float64(step.Number) / float64(len(phases))
			if int(step.Number) < len(phases) {
				step.Phase = int(step.Number)
				step.WakeAll()
			}
		},
	}
}

func (w wcc) components(threshold int) engine.Components[engine.Rank] {
	return engine.Components[engine.Rank]{Func: sameRank, MinWeight: w.minWeight(threshold)}
}

func sameRank(least engine.Rank) engine.Rank { return least }

func (w wcc) minWeight(threshold int) *float64 {
	if len(w.thresholds) == 0 {
		return nil
	}
	return &w.thresholds[threshold]
}

func (w wcc) weights() engine.Weights {
	if len(w.thresholds) == 0 {
		return 0
	}
	return w.repeats
}

func (w wcc) names() (names []string) {
	for _, threshold := range w.thresholds {
		names = append(names, strconv.FormatFloat(threshold, 'g', -1, 64))
	}
	return names
}

func (w wcc) params() string {
	if len(w.thresholds) == 0 {
		return ""
	}
	repeats := map[engine.Weights]string{engine.LeastWeight: " repeats=least", engine.TotalWeight: " repeats=sum"}
	return "min-weight=" + strings.Join(w.names(), ",") + repeats[w.repeats]
}
