package engine_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/engine/plan"
)

// chaos is a program that uses every way to pass a value, with folds that depend on their order,
// and hashes all that it sees into its state. Its frontier is wide in some supersteps and thin in others.
func chaos(supersteps int64) engine.Program[uint64, float64, float64] {
	type (
		vertex  = engine.Vertex[uint64, float64, float64]
		gather  = engine.Gather[uint64, float64, float64]
		scatter = engine.Scatter[uint64, float64, float64]
	)
	var tolls engine.EdgeData[uint64]
	toFloat := func(x uint64) float64 { return float64(x%100_003) / 7 }
	apply := func(v *vertex) {
		for _, seen := range []float64{v.Message, v.Gathered, *v.Total} {
			v.Value = mix(v.Value, math.Float64bits(seen))
		}
		if v.Superstep()%4 == 0 { // after the phase with no Merge
			for message := range v.Messages() {
				v.Value = mix(v.Value, math.Float64bits(message))
			}
		}
		*v.Tally += toFloat(v.Value)
		v.Emit(toFloat(v.Value >> 3))
		if rarity := []uint64{1, 2, 300}[v.Superstep()%3]; v.Value>>20%rarity == 0 {
			v.Scatter(toFloat(v.Value >> 5))
		}
		switch v.Value % 64 {
		case 0:
			v.Retire()
		case 1:
			v.Wake()
		case 2, 3:
			to := engine.Position(v.Value >> 8 % uint64(v.Vertices()) / (1 + v.Value%2*1000))
			v.Send(to, toFloat(v.Value>>9))
			v.Send(to, toFloat(v.Value>>10))
		}
	}
	lopsided := engine.Combine(func(a, b float64) float64 { return a/3 + b })
	return engine.Program[uint64, float64, float64]{
		Name: "chaos", Weights: engine.TotalWeight, EdgeData: tolls,
		Init:   func(v *vertex) { v.Value = mix(uint64(v.Rank()), uint64(v.InDegree())) },
		Gather: gather{Edges: engine.In, Fold: engine.Sum[float64]().TimesWeight()},
		Apply:  apply, Scatter: scatter{Edges: engine.All}, Merge: engine.Sum[float64](),
		Phases: []engine.Phase[uint64, float64, float64]{
			{Gather: gather{Edges: engine.All, Fold: lopsided}, Apply: apply, Scatter: scatter{Edges: engine.In}, Merge: lopsided},
			{Apply: apply, Scatter: scatter{Edges: engine.Out}},
			{
				Gather: gather{Func: func(v *vertex) float64 {
					sum := v.Value
					for e := range v.Edges(engine.Neighbors) {
						sum = mix(sum, v.ValueOf(e)+tolls.Get(e))
					}
					return toFloat(sum)
				}},
				Apply: apply, Merge: engine.Min[float64](),
				Scatter: scatter{Edges: engine.All, Func: func(v *vertex, e *engine.Edge, carried float64) {
					tolls.Update(e, func(toll *uint64) { *toll = mix(*toll, v.Value+v.ValueOf(e)) })
					v.Send(e.Neighbor, carried+e.Weight()+toFloat(tolls.Get(e)))
				}},
			},
		},
		Reduce: func(total *float64, part float64) { *total += part },
		Between: func(step *engine.Step[float64]) {
			step.Phase = int(step.Number % 4)
			if step.Number%5 == 4 {
				step.Revive()
				step.WakeAll()
			}
			if step.Number == supersteps {
				step.Stop(false)
			}
		},
	}
}

func TestThreadsBudgetAndStopsDoNotChangeABit(t *testing.T) {
	for seed, vertices := range []int{300, 60_000} {
		graph := skewed(uint64(seed), vertices, 2*vertices, seed%2 == 0).build(t)
		fresh := func() trial { return newTrial(t, graph, chaos(12), engine.Sync, "") }
		whole := fresh()
		want := finish[uint64](t, whole, roomy(1))

		random := rand.New(rand.NewPCG(uint64(seed), 1))
		anyConfig := func() plan.Config {
			return squeezed(roomy(1+random.IntN(8)), []int64{0, 1, 8 * budget.MiB}[random.IntN(3)])
		}
		same(t, finish[uint64](t, fresh(), roomy(7)), want)
		same(t, finish[uint64](t, fresh(), squeezed(roomy(1), 1)), want)
		stopped, stops := fresh(), 0
		for ; stops < 40 && !stopped.stopAtCheckpoint(t, anyConfig(), 1+random.IntN(6)); stops++ {
		}
		same(t, finish[uint64](t, stopped, anyConfig()), want)
		if got, want := stopped.latest(t).Updates, whole.latest(t).Updates; got != want || stops == 0 {
			t.Errorf("%d updates after %d stops, want %d", got, stops, want)
		}
	}
}

// A folding is a Fold, with what it means spelled out.
type folding struct {
	name  string
	fold  engine.Fold[int64]
	empty int64
	along func(value int64, weight float64) (int64, bool)
	two   func(a, b int64) int64
}

// saturated returns what a weight makes of a value, where the extremes are infinite and the rest small.
func saturated(value, weighed int64) int64 {
	if value == math.MaxInt64 || value == math.MinInt64 {
		return value
	}
	return weighed
}

func foldings() []folding {
	plain := func(value int64, _ float64) (int64, bool) { return value, true }
	plus := func(value int64, weight float64) (int64, bool) { return saturated(value, value+int64(weight)), true }
	times := func(value int64, weight float64) (int64, bool) { return saturated(value, value*int64(weight)), true }
	heavy := func(value int64, weight float64) (int64, bool) { return -value, weight > 7 }
	add, xor := func(a, b int64) int64 { return a + b }, func(a, b int64) int64 { return a ^ b }
	least, most := func(a, b int64) int64 { return min(a, b) }, func(a, b int64) int64 { return max(a, b) }
	return []folding{
		{"sum", engine.Sum[int64](), 0, plain, add},
		{"sum plus", engine.Sum[int64]().PlusWeight(), 0, plus, add},
		{"sum times", engine.Sum[int64]().TimesWeight(), 0, times, add},
		{"min", engine.Min[int64](), math.MaxInt64, plain, least},
		{"min plus", engine.Min[int64]().PlusWeight(), math.MaxInt64, plus, least},
		{"max", engine.Max[int64](), math.MinInt64, plain, most},
		{"max times", engine.Max[int64]().TimesWeight(), math.MinInt64, times, most},
		{"max along", engine.Max[int64]().Along(heavy), math.MinInt64, heavy, most},
		{"min plus along", engine.Min[int64]().PlusWeight().Along(heavy), math.MaxInt64, func(value int64, weight float64) (int64, bool) {
			return heavy(saturated(value, value+int64(weight)), weight)
		}, least},
		{"xor", engine.Combine(xor), 0, plain, xor},
	}
}

// offer is what a vertex passes on. It includes each fold's own identity, which is a signal like any other.
func offer(id int) int64 { return []int64{0, 5, -3, math.MaxInt64, math.MinInt64, int64(id)}[id%6] }

func (f folding) over(edges []edge, counts func(id int) bool) (total int64, reached bool) {
	total = f.empty
	for _, e := range edges {
		if value, crosses := f.along(offer(e.to), e.weight); crosses && counts(e.to) {
			if reached {
				value = f.two(total, value)
			}
			total, reached = value, true
		}
	}
	return total, reached
}

type outcome struct {
	Gathered, Message int64
	Signalled         int64
}

func TestEveryFoldInEveryDirectionWideAndThin(t *testing.T) {
	s := skewed(3, 3000, 20_000, false)
	graph := s.build(t)
	for _, f := range foldings() {
		for direction, back := range map[engine.Direction]engine.Direction{engine.In: engine.Out, engine.Out: engine.In, engine.All: engine.All} {
			for _, every := range []int{1, 2, 149} {
				t.Run(fmt.Sprint(f.name, " ", direction, " ", every), func(t *testing.T) {
					takesPart := func(id int) bool { return id%every == 0 }
					var sources []string
					want, own, others := make([]outcome, s.vertices), s.neighbors(direction), s.neighbors(back)
					for id := range want {
						if takesPart(id) {
							sources = append(sources, fmt.Sprint(id))
							want[id].Gathered, _ = f.over(own[id], func(int) bool { return true })
						}
						if message, reached := f.over(others[id], takesPart); reached {
							want[id].Message, want[id].Signalled = message, 1
						}
					}
					same(t, finish[outcome](t, newTrial(t, graph, exchangeOnce(f.fold, direction, sources), engine.Sync, ""), roomy(2)), want)
				})
			}
		}
	}
}

// exchangeOnce has the sources gather and scatter, and records what arrives.
func exchangeOnce(fold engine.Fold[int64], direction engine.Direction, sources []string) engine.Job {
	type vertex = engine.Vertex[outcome, int64, engine.None]
	return engine.Program[outcome, int64, engine.None]{
		Name: "once", Weights: engine.LeastWeight, Sources: sources,
		Init:   func(v *vertex) { v.Emit(offer(int(v.Rank()))) },
		Gather: engine.Gather[outcome, int64, engine.None]{Edges: direction, Fold: fold},
		Apply: func(v *vertex) {
			v.Value.Gathered = v.Gathered
			v.Scatter(offer(int(v.Rank())))
		},
		Scatter: engine.Scatter[outcome, int64, engine.None]{Edges: direction}, Merge: fold,
		Phases: []engine.Phase[outcome, int64, engine.None]{{
			Apply: func(v *vertex) { v.Value.Message, v.Value.Signalled = v.Message, v.Value.Signalled+1 },
		}},
		Between: func(step *engine.Step[engine.None]) { step.Phase = min(int(step.Number), 1) },
	}
}

func TestAHubReadsMoreMessagesThanFitInOrder(t *testing.T) {
	const leaves = 100_000
	star := sample{vertices: leaves + 1}
	for leaf := range leaves {
		star.edges = append(star.edges, edge{leaf + 1, 0, 1})
	}
	type vertex = engine.Vertex[uint64, uint32, engine.None]
	keyOf := func(id int) uint32 { return uint32(mix(uint64(id), 0) % 50_000) }
	job := engine.Program[uint64, uint32, engine.None]{
		Name: "keys",
		Apply: func(v *vertex) {
			if v.Superstep() == 1 {
				v.Scatter(keyOf(int(v.Rank())))
			}
			for message := range v.Messages() {
				v.Value = mix(v.Value, uint64(message))
			}
		},
		Scatter: engine.Scatter[uint64, uint32, engine.None]{Edges: engine.Neighbors},
		SortKey: func(message uint32) uint32 { return message },
	}
	want, keys := slices.Repeat([]uint64{mix(0, uint64(keyOf(0)))}, leaves+1), make([]uint32, leaves)
	for leaf := range keys {
		keys[leaf] = keyOf(leaf + 1)
	}
	slices.Sort(keys)
	want[0] = 0
	for _, message := range keys {
		want[0] = mix(want[0], uint64(message))
	}
	same(t, finish[uint64](t, newTrial(t, star.build(t), job, engine.Sync, ""), squeezed(roomy(1), 1)), want)
}

// stamping has each end add its id's hash to every edge, and then sums the hashes of its edges.
func stamping(direction engine.Direction) engine.Job {
	type value = [3]uint64 // too wide to move atomically
	type vertex = engine.Vertex[value, uint64, engine.None]
	var stamps engine.EdgeData[value]
	return engine.Program[value, uint64, engine.None]{
		Name: "stamps", EdgeData: stamps, Order: engine.AnyOrder, Merge: engine.Sum[uint64](),
		Init:  func(v *vertex) { v.Value[1] = uint64(v.Rank()) },
		Apply: func(v *vertex) { v.Scatter(0) },
		Scatter: engine.Scatter[value, uint64, engine.None]{Edges: direction, Func: func(v *vertex, e *engine.Edge, _ uint64) {
			stamps.Update(e, func(stamp *value) { stamp[2] += mix(v.ValueOf(e)[1], 0) })
		}},
		Phases: []engine.Phase[value, uint64, engine.None]{{Apply: func(v *vertex) {
			v.Value = value{}
			for e := range v.Edges(direction) {
				v.Value[0] += mix(stamps.Get(e)[2], 0)
			}
		}}},
		Between: func(step *engine.Step[engine.None]) {
			if step.Quiet && step.Phase == 0 {
				step.Phase = 1
				step.WakeAll()
			}
		},
	}
}

func TestBothEndsSeeOneEdgeValue(t *testing.T) {
	for _, undirected := range []bool{false, true} {
		s := skewed(4, 500, 6000, undirected)
		graph := s.build(t)
		for _, direction := range []engine.Direction{engine.All, engine.Neighbors} {
			want := make([][3]uint64, s.vertices)
			for id, edges := range s.neighbors(engine.All) {
				seen := map[int]bool{id: true}
				for _, e := range edges {
					stamp := mix(uint64(id), 0) + mix(uint64(e.to), 0)
					if undirected && e.to == id {
						stamp = mix(uint64(id), 0)
					}
					if direction == engine.All || !seen[e.to] {
						want[id][0] += mix(stamp, 0)
					}
					seen[e.to] = true
				}
			}
			for _, kind := range []engine.Kind{engine.Sync, engine.Async, engine.Serializable} {
				same(t, finish[[3]uint64](t, newTrial(t, graph, stamping(direction), kind, ""), roomy(4)), want)
			}
		}
	}
}

func TestAHubThatKeepsImprovingDoesNotMakeSSSPQuadratic(t *testing.T) {
	const chain, hub = 4000, 4000
	s := sample{vertices: 2*chain + 1}
	for i := range chain {
		s.edges = append(s.edges, edge{i, hub, float64(3*chain - 2*i)}, edge{hub, hub + 1 + i, 1})
		if i > 0 {
			s.edges = append(s.edges, edge{i - 1, i, 1})
		}
	}
	r := newTrial(t, s.build(t), algo.SSSP(algo.Search{Sources: []string{"0"}}), engine.Sync, "")
	if leaf := finish[float64](t, r, roomy(1))[hub+1]; leaf != 2*chain+2 || r.latest(t).Updates > 150*chain {
		t.Errorf("a leaf is at %v after %d updates", leaf, r.latest(t).Updates)
	}
}
