// First sorts a graph of dependencies into layers.
//
//	go run ./examples/first run layers examples/stdlib-imports.csv
package main

import (
	"github.com/ooc/ooc/cli"
	"github.com/ooc/ooc/engine"
)

// A place is a vertex's layer, and how many of its dependencies have none yet.
type place struct{ Layer, Waiting int32 }

// A report says that so many dependencies are placed, the highest of them in this layer.
type report struct{ placed, layer int32 }

type vertex = engine.Vertex[place, report, engine.None]

// layers puts each vertex one layer above the highest that it has an edge to.
// A vertex that depends on a cycle is left waiting.
var layers = engine.Program[place, report, engine.None]{
	Name: "layers",
	Init: func(v *vertex) { v.Value.Waiting = int32(v.OutDegree()) },
	Apply: func(v *vertex) {
		if v.Signalled {
			v.Value.Layer = max(v.Value.Layer, v.Message.layer+1)
			v.Value.Waiting -= v.Message.placed
		}
		if v.Value.Waiting == 0 {
			v.Scatter(report{placed: 1, layer: v.Value.Layer})
		}
	},
	Scatter: engine.Scatter[place, report, engine.None]{Edges: engine.In},
	Merge: engine.Combine(func(a, b report) report {
		return report{a.placed + b.placed, max(a.layer, b.layer)}
	}),
}

func main() {
	cli.Main(cli.Algorithm{Name: "layers", Summary: "Sort dependencies into layers", Job: layers})
}
