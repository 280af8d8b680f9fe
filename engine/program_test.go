package engine_test

import (
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/plan"
	"github.com/ooc/ooc/internal/fault"
)

type (
	plainProgram = engine.Program[int64, int64, engine.None]
	plainVertex  = engine.Vertex[int64, int64, engine.None]
)

func TestAPanicNamesItsVertexAndSparesTheCheckpoint(t *testing.T) {
	graph := skewed(11, 20_000, 20_000, false).build(t)
	for _, kind := range []engine.Kind{engine.Sync, engine.Async, engine.Serializable} {
		broken := true
		r := newTrial(t, graph, plainProgram{Name: "count", Order: engine.AnyOrder, Apply: func(v *plainVertex) {
			if v.Value++; v.Value < 20 {
				v.Wake()
			} else if broken && v.ID() == "1234" {
				panic("out of luck")
			}
		}}, kind, "")
		var panicked *engine.PanicError
		if _, err := r.attempt(t.Context(), eager(roomy(4))); !errors.As(err, &panicked) || !strings.Contains(err.Error(), `vertex "1234": out of luck`) {
			t.Fatalf("%s: got %v", kind, err)
		}
		broken = false
		for id, count := range finish[int64](t, r, roomy(2)) {
			if count != 20 {
				t.Fatalf("%s: vertex %d counted to %d", kind, id, count)
			}
		}
	}
}

func TestWrongProgramsAreRefused(t *testing.T) {
	type pointed struct {
		Count int
		Names [2]string
	}
	graph, idle := grid(4).build(t), func(*plainVertex) {}
	lists := engine.Gather[int64, int64, engine.None]{Edges: engine.In, List: func(*plainVertex, *engine.List[int64]) {}}
	for want, job := range map[string]engine.Job{
		"unless the Order is Lockstep": plainProgram{Name: "p", Gather: lists, Order: engine.AnyOrder},
		"pointed.Names[i] is a string": engine.Program[pointed, int, engine.None]{Name: "p", Apply: func(*engine.Vertex[pointed, int, engine.None]) {}},
		"has no Apply":                 plainProgram{Name: "p"},
		`source "16" is not a vertex`:  plainProgram{Name: "p", Apply: idle, Sources: []string{"16"}},
		`source "03" is not a vertex`:  plainProgram{Name: "p", Apply: idle, Sources: []string{"03"}},
		"Weights is not set":           plainProgram{Name: "p", Apply: idle, Merge: engine.Min[int64]().PlusWeight()},
		"needs the sync engine":        plainProgram{Name: "p", Apply: idle},
		"needs the serializable":       plainProgram{Name: "p", Apply: idle, Order: engine.Exclusive},
	} {
		if _, err := plan.New(job, graph, plan.Request{Engine: engine.Async}); !errors.Is(err, fault.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal that says %q", err, want)
		}
	}
}

func TestStartingValuesAreUsedAndIdentifyTheRun(t *testing.T) {
	graph := grid(2).build(t)
	starting := func(values map[string]int64) trial {
		return newTrial(t, graph, plainProgram{Name: "double", Values: maps.All(values), Apply: func(v *plainVertex) { v.Value *= 2 }}, engine.Auto, "")
	}
	r := starting(map[string]int64{"1": 10, "3": 30})
	same(t, finish[int64](t, r, roomy(1)), []int64{0, 20, 0, 60})
	if r.plan.Identity != starting(map[string]int64{"3": 30, "1": 10}).plan.Identity || r.plan.Identity == starting(map[string]int64{"1": 30, "3": 10}).plan.Identity {
		t.Error("the identity must depend on the values, and not on their order")
	}
}
