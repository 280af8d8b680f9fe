package engine_test

import (
	"fmt"
	"testing"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/engine/plan"
)

// bulky is large enough that a few thousand take several windows, and a list several pieces.
type bulky struct {
	Key  uint32
	Word uint64
	_    [126]uint64
}

// inEveryBudget runs a job with room, squeezed, and stopped again and again under both.
func inEveryBudget[V comparable](t *testing.T, s sample, job engine.Job, want []V) {
	t.Helper()
	graph := s.build(t)
	configs := []plan.Config{roomy(2), squeezed(roomy(1), 1), squeezed(roomy(3), 9*budget.MiB)}
	for _, config := range configs {
		same(t, finish[V](t, newTrial(t, graph, job, engine.Sync, ""), config), want)
	}
	stopped := newTrial(t, graph, job, engine.Sync, "")
	for i := 0; !stopped.stopAtCheckpoint(t, configs[i%len(configs)], 3); i++ {
		if i > 1000 {
			t.Fatal("the run makes no headway")
		}
	}
	same(t, valuesOf[V](t, stopped), want)
}

func TestAListHoldsWhatTheEdgesLeadTo(t *testing.T) {
	type vertex = engine.Vertex[uint64, bulky, engine.None]
	s := skewed(1, 4000, 12000, false)
	for _, direction := range []engine.Direction{engine.In, engine.All, engine.Neighbors} {
		job := engine.Program[uint64, bulky, engine.None]{
			Name: "hash", Weights: engine.TotalWeight,
			Init: func(v *vertex) { v.Value = uint64(v.Rank()) },
			Apply: func(v *vertex) {
				v.Value = mix(v.Value, v.Gathered.Word)
				if v.Superstep() == 1 && v.Value%3 > 0 {
					v.Wake()
				}
			},
		}
		// Some vertices leave their lists unread, and the others read them again.
		job.Gather.Func = func(v *vertex) (sum bulky) {
			for e := range v.Edges(direction) {
				sum.Word = mix(sum.Word+uint64(e.Neighbor), v.ValueOf(e)+uint64(7*e.Weight()))
			}
			sum.Word *= v.Value % 4
			return sum
		}
		want := finish[uint64](t, newTrial(t, s.build(t), job, engine.Sync, ""), roomy(1))

		job.Gather = engine.Gather[uint64, bulky, engine.None]{Edges: direction, List: func(v *vertex, list *engine.List[bulky]) {
			var total uint64
			for range v.Value % 4 {
				list.Next()
				list.Rewind()
				var sum uint64
				for list.Next() {
					for i := range list.Values {
						sum = mix(sum+uint64(list.Neighbors[i]), list.Values[i].Word+uint64(7*list.Weights[i]))
					}
				}
				total += sum
			}
			v.Value = mix(v.Value, total)
		}}
		job.Init = func(v *vertex) {
			v.Value = uint64(v.Rank())
			v.Emit(bulky{Word: v.Value})
		}
		job.Apply = func(v *vertex) {
			v.Emit(bulky{Word: v.Value})
			if v.Superstep() == 1 && v.Value%3 > 0 {
				v.Wake()
			}
		}
		t.Run(fmt.Sprint(direction), func(t *testing.T) { inEveryBudget(t, s, job, want) })
	}
}

func TestListsStreamInTheAsyncEngine(t *testing.T) {
	type vertex = engine.Vertex[uint64, bulky, engine.None]
	s := skewed(3, 6000, 30000, false)
	want := make([]uint64, s.vertices)
	for _, e := range s.edges {
		want[e.to] += uint64(e.from)
	}
	job := engine.Program[uint64, bulky, engine.None]{
		Name: "sum", Order: engine.AnyOrder,
		Init: func(v *vertex) { v.Emit(bulky{Word: uint64(v.Rank())}) },
		Gather: engine.Gather[uint64, bulky, engine.None]{Edges: engine.In, List: func(v *vertex, list *engine.List[bulky]) {
			for list.Next() {
				for i := range list.Values {
					v.Value += list.Values[i].Word
				}
			}
		}},
		Apply: func(*vertex) {},
	}
	graph := s.build(t)
	trial := newTrial(t, graph, job, engine.Async, "")
	stats, err := trial.attempt(t.Context(), squeezed(roomy(2), 1))
	must(t, err)
	same(t, valuesOf[uint64](t, trial), want)
	if each := stats.BytesRead / int64(len(s.edges)); each > 4096 {
		t.Errorf("read %d bytes for each value of 1024", each)
	}
	stopped := newTrial(t, graph, job, engine.Async, "")
	for range 4 {
		stopped.stopAtCheckpoint(t, squeezed(roomy(2), 1), 2)
	}
	same(t, finish[uint64](t, stopped, roomy(1)), want)
}

func TestNextSumsTakesMoreKeysThanItsTableHolds(t *testing.T) {
	type vertex = engine.Vertex[uint64, bulky, engine.None]
	s := sample{vertices: 3000, undirected: true}
	for v := range s.vertices {
		s.edges = append(s.edges, edge{0, v, float64(v)})
	}
	want, sums := make([]uint64, s.vertices), map[uint64]uint64{}
	for v := uint64(1); v < uint64(s.vertices); v++ {
		want[v] = mix(0, v)
		sums[v/3] += v
	}
	for key, sum := range sums {
		want[0] += mix(key, sum)
	}
	inEveryBudget(t, s, engine.Program[uint64, bulky, engine.None]{
		Name: "keys", Weights: engine.TotalWeight,
		Init: func(v *vertex) { v.Emit(bulky{Key: uint32(v.Rank()) / 3, Word: uint64(v.Rank()) / 3}) },
		Gather: engine.Gather[uint64, bulky, engine.None]{Edges: engine.All, List: func(v *vertex, list *engine.List[bulky]) {
			for list.NextSums() {
				for _, sum := range list.Sums {
					v.Value += mix(sum.Value.Word, uint64(sum.Weight))
				}
			}
		}},
		Apply: func(*vertex) {},
	}, want)
}

func TestAFoldOverNeighborsStreams(t *testing.T) {
	type vertex = engine.Vertex[uint64, bulky, engine.None]
	s := skewed(2, 6000, 30000, false)
	job := engine.Program[uint64, bulky, engine.None]{
		Name: "near",
		Init: func(v *vertex) { v.Emit(bulky{Word: uint64(v.Rank())}) },
		Gather: engine.Gather[uint64, bulky, engine.None]{
			Edges: engine.Neighbors, Fold: engine.Combine(func(a, b bulky) bulky { return bulky{Word: a.Word + b.Word} }),
		},
		Apply: func(v *vertex) { v.Value = v.Gathered.Word },
	}
	want := make([]uint64, s.vertices)
	for v, edges := range s.neighbors(engine.All) {
		seen := map[int]bool{v: true}
		for _, e := range edges {
			if !seen[e.to] {
				want[v] += uint64(e.to)
			}
			seen[e.to] = true
		}
	}
	trial := newTrial(t, s.build(t), job, engine.Sync, "")
	stats, err := trial.attempt(t.Context(), squeezed(roomy(1), 1))
	must(t, err)
	same(t, valuesOf[uint64](t, trial), want)
	if each := stats.BytesRead / int64(2*len(s.edges)); each > 3000 {
		t.Errorf("read %d bytes for each value of 1024", each)
	}
}

func TestGroupsAddUpInOrderOfPosition(t *testing.T) {
	type member struct{ Rank, Total uint64 }
	type vertex = engine.Vertex[member, uint64, engine.None]
	s := sample{vertices: 9000} // with no edges, positions are in id order
	give := func(m *member) (uint32, bulky) {
		if m.Rank%10 == 0 {
			return engine.NoGroup, bulky{}
		}
		return uint32(mix(m.Rank, m.Total) % 9000), bulky{Word: m.Rank}
	}
	ask := func(m *member) uint32 {
		if m.Rank%7 == 0 {
			return engine.NoGroup
		}
		return uint32(mix(m.Total, m.Rank) % 9000)
	}
	want := make([]member, s.vertices)
	for v := range want {
		want[v].Rank = uint64(v)
	}
	for range 2 {
		totals := map[uint32]uint64{}
		for v := range want {
			if group, part := give(&want[v]); group != engine.NoGroup {
				totals[group] = mix(totals[group], part.Word)
			}
		}
		for v := range want {
			want[v].Total += totals[ask(&want[v])]
		}
	}
	inEveryBudget(t, s, engine.Program[member, uint64, engine.None]{
		Name: "groups", Sources: []string{"5"},
		Init: func(v *vertex) { v.Value.Rank = uint64(v.Rank()) },
		Gather: engine.Gather[member, uint64, engine.None]{Groups: engine.Groups[member, uint64, bulky]{
			Give: func(rank engine.Rank, m *member) (uint32, bulky) { return give(&member{uint64(rank), m.Total}) },
			Ask:  ask,
			Add:  func(total *bulky, part bulky) { total.Word = mix(total.Word, part.Word) },
			Take: func(m *member, total bulky) uint64 {
				m.Total += total.Word
				return 0
			},
		}},
		Apply: func(v *vertex) {
			if v.Superstep() == 1 {
				v.Wake()
			}
		},
	}, want)
}
