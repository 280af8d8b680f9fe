package engine

import (
	"fmt"
	"reflect"

	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
)

// A Source is the values of a finished run: an *ooc.Result, or an [Outcome].
type Source interface {
	// AsSource hides the Source from the engines. Only ooc itself calls it.
	AsSource() program.Source
}

// An Input brings another run's values into those of a program: see [From].
type Input[V any] struct{ input program.Input }

// From returns the Input that calls set for each vertex, before Init, with its value and the one that
// it has in source. T is laid out as the source's values are, or is a struct of nothing but their columns.
//
// In a [Pipeline] the source may belong to another Graph. If that was contracted from this one, in
// any number of steps, each vertex is given the value of its group. If this one was contracted from
// that, set is called for each member of the vertex, in order of position.
func From[V, T any](source Source, set func(value *V, in T)) Input[V] {
	return Input[V]{program.Input{
		Source: source.AsSource(), Type: reflect.TypeFor[T](),
		Set: func(value, in []byte) { set(raw.First[V](value), *raw.First[T](in)) },
	}}
}

// A Pipeline is a job of several programs, on the store's graph and on contractions of it. It is one
// run, with one result of type V: it carries on from within the step at which it was stopped, and
// removes all that its steps made when it ends. It runs on one machine.
type Pipeline[V any] struct {
	// Name, Version, Params and TrustVersion are as in a [Program]. Params must cover every step.
	Name         string
	Version      int
	Params       string
	TrustVersion bool
	// Output and ColumnNames describe the result, as in a Program.
	Output      Output
	ColumnNames []string
	// Weights, if set, refuses a graph that has none, and NonNegative one that has a negative weight.
	Weights     Weights
	NonNegative bool

	// Steps does the work, and returns an Outcome of g whose values are of type V. That is the result,
	// with its facts. Every attempt calls Steps anew, and steps that are done return at once, so it
	// must take the same steps when it sees the same outcomes. A step that fails does not return.
	Steps func(g Graph) Outcome
}

// Compile implements [Job].
func (p Pipeline[V]) Compile(target program.Target) (*program.Spec, error) {
	spec, err := Program[V, None, None]{
		Name: p.Name, Version: p.Version, Params: p.Params, TrustVersion: p.TrustVersion, Output: p.Output, ColumnNames: p.ColumnNames,
		Weights: p.Weights, NonNegative: p.NonNegative, Apply: func(*Vertex[V, None, None]) {},
	}.Compile(target)
	switch {
	case err != nil:
		return nil, err
	case p.Steps == nil:
		return nil, fault.Invalid("the pipeline %s has no Steps", p.Name)
	case target.Partitioned:
		return nil, fault.Invalid("%s does not run on a cluster: it is made of several runs", p.Name)
	}
	spec.Steps = func(g program.Graph) program.Outcome { return p.Steps(Graph{g}).outcome }
	return spec, nil
}

// A Graph is the store's graph or a contraction of it, during a call of Pipeline.Steps. It is for
// that call's goroutine. A step's stage is what Progress shows while it lasts.
type Graph struct{ graph program.Graph }

// Vertices returns the number of vertices.
func (g Graph) Vertices() int64 { return g.graph.Vertices() }

// Edges returns the number of distinct edges.
func (g Graph) Edges() int64 { return g.graph.Edges() }

// Run runs a job on the graph, in the engine that Auto picks.
func (g Graph) Run(stage string, job Job) Outcome { return Outcome{g.graph.Run(stage, job.Compile)} }

// Contract returns the undirected graph that has a vertex for each group. groups is an Outcome of g,
// whose first column has 32 bits and names each vertex's group. That number is the group's id.
//
// The edges between two groups become one, and those inside a group its self-loop, with the least,
// the greatest or the total of their weights. With the zero Weights, that is the number of pairs of
// neighbours, however they are joined. The self-loops of the store's graph count for nothing.
func (g Graph) Contract(stage string, groups Outcome, weights Weights) Graph {
	if weights > TotalWeight {
		panic(fmt.Sprintf("the Weights of a contraction is %d, which is none of the choices", weights))
	}
	return Graph{g.graph.Contract(stage, groups.outcome, rules[weights])}
}

// Fail ends the run with an error, because the pipeline cannot take its input. It does not return.
func (g Graph) Fail(reason error) { fault.Throw(fault.Invalid("%w", reason)) }

// An Outcome is the result of a step of a [Pipeline]. Later steps read its values with [From].
type Outcome struct{ outcome program.Outcome }

// AsSource implements [Source].
func (o Outcome) AsSource() program.Source { return o.outcome }

// Fact returns a figure of the program's Summary, or NaN if it gave no finite one of that name.
func (o Outcome) Fact(name string) float64 { return o.outcome.Fact(name) }
