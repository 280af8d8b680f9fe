package algorithms

import (
	"github.com/ooc/ooc/algo"
)

func init() {
	register(algorithm{name: "lcc", summary: "Measure how closely each vertex's neighbours are linked", flags: noFlags(algo.LCC)})
	register(algorithm{name: "triangles", summary: "Count the triangles through each vertex", flags: noFlags(algo.Triangles)})
	register(algorithm{name: "kcore", summary: "Find the densest core that each vertex lies in", flags: noFlags(algo.KCore)})
	register(algorithm{name: "degree", summary: "Count the edges out of and into each vertex", flags: noFlags(algo.Degree)})
	register(algorithm{name: "color", summary: "Give each vertex the least colour that no neighbour has", flags: noFlags(algo.Color)})
}
