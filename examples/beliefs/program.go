package main

import (
	"fmt"
	"maps"
	"math"

	"github.com/ooc/ooc/engine"
)

// A spin is a vertex that is either up or down.
type spin struct {
	// Up is the chance that it is up.
	Up float64
	// evidence is the log-odds of that, before its neighbours are heard.
	evidence float64
}

// Each edge holds a message for each of its ends: the log-odds that the other end adds to it.
var messages engine.EdgeData[[2]float64]

type vertex = engine.Vertex[spin, float64, engine.None]

// ends says which of an edge's messages is for the vertex, and which for its neighbour.
func ends(v *vertex, e *engine.Edge) (own, other int) {
	if v.Position() < e.Neighbor {
		return 0, 1
	}
	return 1, 0
}

// tolerance is the least change in a message that is worth passing on.
const tolerance = 1e-10

// propagation is loopy belief propagation on an Ising model. An edge's weight is how strongly its
// ends agree: agreeing is exp(2 × weight) times as likely as not. On a tree the result is exact.
//
// A signal is how far a vertex's messages have moved, and the priority scheduler runs the vertex
// that has the most to learn first.
func propagation(spins map[string]spin) engine.Program[spin, float64, engine.None] {
	return engine.Program[spin, float64, engine.None]{
		Name: "beliefs", Version: 1, Params: fmt.Sprint("tolerance=", tolerance),
		Values: maps.All(spins), Weights: engine.TotalWeight, EdgeData: messages,
		Gather: engine.Gather[spin, float64, engine.None]{Func: listen},
		Apply: func(v *vertex) {
			belief := v.Value.evidence + v.Gathered
			v.Value.Up = 1 / (1 + math.Exp(-belief))
			v.Scatter(belief)
		},
		Scatter: engine.Scatter[spin, float64, engine.None]{Edges: engine.Neighbors, Func: tell},
		Merge:   engine.Sum[float64](),

		Order:    engine.Tolerant,
		Priority: func(moved float64) float64 { return -moved },
	}
}

func listen(v *vertex) (heard float64) {
	for e := range v.Edges(engine.Neighbors) {
		own, _ := ends(v, e)
		heard += messages.Get(e)[own]
	}
	return heard
}

// tell passes on the vertex's belief, less what the neighbour put into it. If the neighbour has
// changed that since listen, it has also signalled, so the vertex runs again and puts it right.
func tell(v *vertex, e *engine.Edge, belief float64) {
	own, other := ends(v, e)
	before := messages.Get(e)
	message := 2 * math.Atanh(math.Tanh(e.Weight())*math.Tanh((belief-before[own])/2))
	if moved := math.Abs(message - before[other]); moved > tolerance {
		messages.Update(e, func(both *[2]float64) { both[other] = message })
		v.Send(e.Neighbor, moved)
	}
}
