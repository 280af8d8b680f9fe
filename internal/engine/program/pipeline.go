package program

import (
	"reflect"

	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/shards"
)

// An Input is an engine.Input. Set takes the bytes of a vertex's value, and of one of Type.
type Input struct {
	Source Source
	Type   reflect.Type
	Set    func(value, in []byte)
}

// A Source is an engine.Source.
type Source interface {
	// Identify returns a text that changes if the values do. It refuses a graph that they are not
	// for, and a type that they cannot be read as.
	Identify(graph *shards.Graph, as reflect.Type) (string, error)
	Feed(to *Feeding) error
}

// A Feeding is what a Source gives its values to.
type Feeding struct {
	Graph *shards.Graph
	As    reflect.Type
	// Set takes a value for a position, and throws. A position may get none, or several. They may
	// come in any order within Window positions from a multiple of Window on, and else should ascend.
	Set    func(position uint32, value []byte)
	Window uint32
	// Pool is for temporary columns, of which the Source may pin Pins pages, a power of two.
	Pool *paged.Pool
	Pins int
}

// A Graph is an engine.Graph. Its methods throw.
type Graph interface {
	Vertices() int64
	Edges() int64
	Run(stage string, compile func(Target) (*Spec, error)) Outcome
	// Contract counts pairs of neighbours if weights is nil.
	Contract(stage string, groups Outcome, weights *shards.Rule) Graph
}

// An Outcome is an engine.Outcome.
type Outcome interface {
	Source
	Fact(name string) float64
}
