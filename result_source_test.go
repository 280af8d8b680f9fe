package ooc_test

import (
	"maps"
	"testing"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/engine"
)

// triangle has the edges a → b, b → c and c → a, a loop at c, and b → a.
func triangle(t *testing.T) *ooc.Store {
	dir := t.TempDir()
	_, err := ooc.IngestEdges(t.Context(), dir, ooc.Stream{Weighted: true, Edges: edges(
		ooc.Edge{Source: "a", Target: "b", Weight: 1}, ooc.Edge{Source: "b", Target: "c", Weight: 2}, ooc.Edge{Source: "c", Target: "a", Weight: 3},
		ooc.Edge{Source: "c", Target: "c", Weight: 4}, ooc.Edge{Source: "b", Target: "a", Weight: 5},
	)}, ooc.IngestOptions{})
	must(t, err)
	store, err := ooc.Open(dir, ooc.Limits{})
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	return store
}

func TestAProgramReadsAnotherRunsResult(t *testing.T) {
	type program = engine.Program[int64, engine.None, engine.None]
	type vertex = engine.Vertex[int64, engine.None, engine.None]
	store := triangle(t)
	degrees := func(times int64) *ooc.Result {
		job := program{Name: "degrees", Apply: func(v *vertex) { v.Value = times * int64(v.OutDegree()) }}
		result, err := store.Run(t.Context(), job, ooc.RunOptions{Fresh: true})
		must(t, err)
		return result
	}
	next := func(input engine.Input[int64]) program {
		return program{Name: "next", Inputs: []engine.Input[int64]{input}, Apply: func(v *vertex) { v.Value++ }}
	}
	keep := func(value *int64, in int64) { *value = in }
	for times := range int64(3) { // each is a new input, so no stored result is handed back
		source := degrees(times)
		result, err := store.Run(t.Context(), next(engine.From(source, keep)), ooc.RunOptions{})
		must(t, err)
		got, err := ooc.Value[int64](result, "b")
		must(t, err)
		equal(t, got, 2*times+1)
		must(t, source.Close())
	}

	source := degrees(1)
	_, err := store.Run(t.Context(), next(engine.From(source, func(*int64, float32) {})), ooc.RunOptions{})
	refused(t, err, ooc.ErrInvalid, "int64, not float32")
	_, err = triangle(t).Run(t.Context(), next(engine.From(source, keep)), ooc.RunOptions{})
	refused(t, err, ooc.ErrInvalid, "another graph")
	degrees(2)
	_, err = store.Run(t.Context(), next(engine.From(source, keep)), ooc.RunOptions{})
	refused(t, err, ooc.ErrInvalid, "no longer has this result")
}

func TestEdgeDataStartsAsGivenAndIsReadOut(t *testing.T) {
	type vertex = engine.Vertex[int64, engine.None, engine.None]
	store := triangle(t)
	doubling := func(given map[[2]string]int64) engine.Job {
		data := engine.EdgeData[int64]{FromWeight: func(weight float64) int64 { return int64(weight) }, Values: maps.All(given), Keep: true}
		return engine.Program[int64, engine.None, engine.None]{
			Name: "doubling", Order: engine.AnyOrder, Weights: engine.TotalWeight, EdgeData: data,
			Apply: func(v *vertex) { v.Scatter(engine.None{}) },
			Scatter: engine.Scatter[int64, engine.None, engine.None]{Edges: engine.All, Func: func(_ *vertex, e *engine.Edge, _ engine.None) {
				data.Update(e, func(value *int64) { *value *= 2 })
			}},
		}
	}
	for _, kind := range []engine.Kind{engine.Sync, engine.Async} {
		result, err := store.Run(t.Context(), doubling(map[[2]string]int64{{"b", "a"}: 10, {"b", "c"}: 20}), ooc.RunOptions{Engine: kind})
		must(t, err)
		got := map[string]int64{}
		for row, err := range ooc.EdgeValues[int64](t.Context(), result) {
			must(t, err)
			got[row.Source+row.Target] += row.Value
		}
		if want := map[string]int64{"ab": 4, "bc": 80, "ca": 12, "cc": 16, "ba": 40}; !maps.Equal(got, want) {
			t.Errorf("in the %s engine the edges hold %v, want %v", kind, got, want)
		}
		for _, err := range ooc.EdgeValues[bool](t.Context(), result) {
			refused(t, err, ooc.ErrInvalid, "int64, not bool")
		}
	}
	_, err := store.Run(t.Context(), doubling(map[[2]string]int64{{"a", "c"}: 1}), ooc.RunOptions{})
	refused(t, err, ooc.ErrInvalid, `from "a" to "c", which is not in this graph`)
}
