package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/plan"
	"github.com/ooc/ooc/internal/fault"
)

var everyEngine = []engine.Kind{engine.Sync, engine.Async, engine.Serializable}

func TestMisuseIsAnErrorInEveryEngine(t *testing.T) {
	type (
		program = engine.Program[int64, int64, int64]
		vertex  = engine.Vertex[int64, int64, int64]
		scatter = engine.Scatter[int64, int64, int64]
	)
	graph, scatterOne := grid(4).build(t), func(v *vertex) {
		v.Scatter(1)
		v.Retire()
	}
	for want, job := range map[string]program{
		"for one call in Apply": {Scatter: scatter{Edges: engine.Out}, Apply: func(v *vertex) {
			v.Scatter(2)
			scatterOne(v)
		}},
		"a Scatter.Func changed Value": {Apply: scatterOne, Scatter: scatter{Edges: engine.Out, Func: func(v *vertex, _ *engine.Edge, _ int64) { v.Value++ }}},
		"changed Value, which only": {Apply: func(*vertex) {}, Gather: engine.Gather[int64, int64, int64]{Func: func(v *vertex) int64 {
			v.Value++
			return 0
		}}},
		"has no Reduce":          {Apply: func(v *vertex) { *v.Tally++ }},
		`vertex "5": it is five`: {Apply: func(v *vertex) { v.Value = int64(v.Rank()) }, Check: refuseFive},
	} {
		job.Name, job.Order, job.Merge = "misuse", engine.AnyOrder, engine.Sum[int64]()
		for _, kind := range everyEngine {
			if _, err := newTrial(t, graph, job, kind, "").attempt(t.Context(), roomy(2)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want an error that says %q", kind, err, want)
			}
		}
	}
}

func refuseFive(value int64) error {
	if value == 5 {
		return errors.New("it is five")
	}
	return nil
}

func TestAMisspeltSchedulerIsRefused(t *testing.T) {
	job := plainProgram{Name: "p", Order: engine.AnyOrder, Scheduler: "priorty", Apply: func(*plainVertex) {}}
	if _, err := plan.New(job, grid(2).build(t), plan.Request{}); !errors.Is(err, fault.ErrInvalid) {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestScatterFuncSeesNoMessageInAnyEngine(t *testing.T) {
	graph := sample{vertices: 3, edges: []edge{{0, 1, 1}, {1, 2, 1}}}.build(t)
	job := plainProgram{
		Name: "relay", Order: engine.AnyOrder, Sources: []string{"0"}, Merge: engine.Sum[int64](),
		Apply: func(v *plainVertex) {
			v.Value = v.Message
			v.Scatter(7)
		},
		Scatter: engine.Scatter[int64, int64, engine.None]{Edges: engine.Out, Func: func(v *plainVertex, e *engine.Edge, carried int64) {
			v.Send(e.Neighbor, carried+v.Message)
		}},
	}
	for _, kind := range everyEngine {
		same(t, finish[int64](t, newTrial(t, graph, job, kind, ""), roomy(1)), []int64{0, 7, 7})
	}
}

func TestGlobalNeedsNoReduceAndNoneNeedsNoMerge(t *testing.T) {
	type vertex = engine.Vertex[int64, engine.None, int64]
	job := engine.Program[int64, engine.None, int64]{
		Name: "flood", Order: engine.AnyOrder, Sources: []string{"0"},
		Apply: func(v *vertex) {
			v.Value = *v.Global
			v.Scatter(engine.None{})
			v.Retire()
		},
		Scatter: engine.Scatter[int64, engine.None, int64]{Edges: engine.Out},
		Between: func(step *engine.Step[int64]) { step.Global = 9 },
	}
	for _, kind := range everyEngine {
		same(t, finish[int64](t, newTrial(t, grid(20).build(t), job, kind, ""), roomy(2)), slices.Repeat([]int64{9}, 400))
	}
}

func TestStartingValuesThatEndEarlyAreNeverStored(t *testing.T) {
	passes := 0
	job := plainProgram{Name: "start", Apply: func(*plainVertex) {}, Values: func(yield func(string, int64) bool) {
		passes++
		for id := range 9 {
			if passes == 2 && id == 4 || !yield(strconv.Itoa(id), 1) {
				return
			}
		}
	}}
	r := newTrial(t, grid(3).build(t), job, engine.Sync, "")
	if _, err := r.attempt(t.Context(), roomy(1)); !errors.Is(err, fault.ErrInvalid) || r.hasCheckpoint() {
		t.Fatalf("got %v, want a refusal and no checkpoint", err)
	}
	same(t, finish[int64](t, r, roomy(1)), slices.Repeat([]int64{1}, 9))
}

func TestEdgeDataOnAGraphWithNoEdges(t *testing.T) {
	job := plainProgram{Name: "lone", EdgeData: engine.EdgeData[float64]{}, Apply: func(v *plainVertex) { v.Value = 3 }}
	same(t, finish[int64](t, newTrial(t, sample{vertices: 1}.build(t), job, engine.Sync, ""), roomy(1)), []int64{3})
}

func TestARunWithNothingToDoStillEndsWithItsContext(t *testing.T) {
	job := plainProgram{
		Name: "idle", Order: engine.AnyOrder, Apply: func(v *plainVertex) { v.Retire() },
		Between: func(step *engine.Step[engine.None]) { step.WakeAll() },
	}
	for _, kind := range everyEngine {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		_, err := newTrial(t, grid(2).build(t), job, kind, "").attempt(ctx, roomy(1))
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v", kind, err)
		}
	}
}

func TestSSSPTakesWeightsNearTheGreatestFloat(t *testing.T) {
	roads := sample{vertices: 4, edges: []edge{{0, 1, 1}, {0, 2, 1e308}, {1, 2, 1}, {2, 3, 1e308}}}
	noWayRound := sample{vertices: 3, edges: []edge{{0, 1, 1e308}, {1, 2, 1e308}}}
	job := algo.SSSP(algo.Search{Sources: []string{"0"}})
	for _, kind := range everyEngine {
		same(t, finish[float64](t, newTrial(t, roads.build(t), job, kind, ""), roomy(1)), []float64{0, 1, 2, 1e308})
		if _, err := newTrial(t, noWayRound.build(t), job, kind, "").attempt(t.Context(), roomy(1)); !errors.Is(err, fault.ErrInvalid) {
			t.Errorf("%s: a distance of 2e308 gave %v, want a refusal", kind, err)
		}
	}
}

// finishInFits brings a run to its end through many stops, each in another budget and with other threads.
func finishInFits[V any](t *testing.T, r trial, seed uint64) []V {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 3))
	anyConfig := func() plan.Config { return squeezed(roomy(1+random.IntN(3)), int64(random.IntN(2))) }
	for stops := 0; stops < 30 && !r.stopAtCheckpoint(t, anyConfig(), 1+random.IntN(3)); stops++ {
	}
	return finish[V](t, r, anyConfig())
}

func TestWakeAtRunsAVertexInThatSuperstepOnly(t *testing.T) {
	due := func(id int) int64 { return 3 + int64(mix(uint64(id), 0)%200) }
	job := plainProgram{Name: "sleep", Apply: func(v *plainVertex) {
		v.Value = v.Value*1000 + v.Superstep()
		if v.Superstep() == 1 {
			v.WakeAt(due(int(v.Rank())))
			v.WakeAt(300)
		} else if v.Rank()%2 == 1 {
			v.Retire()
		}
	}}
	want := make([]int64, 100*100)
	for id := range want {
		want[id] = 1000 + due(id)
		if id%2 == 0 {
			want[id] = want[id]*1000 + 300
		}
	}
	same(t, finishInFits[int64](t, newTrial(t, grid(100).build(t), job, engine.Sync, ""), 1), want)
}

func TestApplyPageIsApplyOnAnyFrontier(t *testing.T) {
	type (
		program = engine.Program[uint64, float64, float64]
		vertex  = engine.Vertex[uint64, float64, float64]
	)
	s := skewed(12, 30_000, 90_000, false)
	base := program{
		Name: "pages", Init: func(v *vertex) { v.Emit(float64(v.Rank()) / 7) },
		Gather: engine.Gather[uint64, float64, float64]{Edges: engine.In, Fold: engine.Sum[float64]()},
		Reduce: func(total *float64, part float64) { *total += part },
		Between: func(step *engine.Step[float64]) {
			if 0 < step.Number && step.Number < 6 {
				step.WakeAll()
			}
		},
	}
	for id := range s.vertices {
		if id%7 > 1 {
			base.Sources = append(base.Sources, fmt.Sprint(id))
		}
	}
	update := func(value *uint64, gathered, total float64, degree uint32) float64 {
		*value = mix(*value+uint64(degree), math.Float64bits(gathered+total))
		return float64(*value%1009) / 7
	}
	byVertex, byPage := base, base
	byVertex.Apply = func(v *vertex) {
		emitted := update(&v.Value, v.Gathered, *v.Total, uint32(v.OutDegree()))
		v.Emit(emitted)
		*v.Tally += emitted
	}
	byPage.ApplyPage = func(p *engine.Page[uint64, float64, float64]) {
		emitted := p.Emitted()
		for i, degree := range p.OutDegrees() {
			emitted[i] = update(&p.Values[i], p.Gathered[i], *p.Total, degree)
			*p.Tally += emitted[i]
		}
	}
	graph := s.build(t)
	want := finish[uint64](t, newTrial(t, graph, byVertex, engine.Sync, ""), squeezed(roomy(1), 1))
	same(t, finish[uint64](t, newTrial(t, graph, byPage, engine.Sync, ""), roomy(2)), want)
	same(t, finishInFits[uint64](t, newTrial(t, graph, byPage, engine.Sync, ""), 2), want)
}
