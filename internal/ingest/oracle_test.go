package ingest

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"math/bits"
	"slices"
	"strings"
	"testing"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/shards"
)

// A picture is all that can be read from a graph.
type picture struct {
	info     shards.Info
	starts   []uint32
	vertices []vertex  // by rank
	edges    [2][]edge // by side, in order of master and then neighbour
}

type vertex struct {
	id, label string
	position  uint32
}

type edge struct {
	master, neighbor uint32
	weights          [3]float64 // by rule
}

func compareEdges(a, b edge) int {
	return cmp.Or(cmp.Compare(a.master, b.master), cmp.Compare(a.neighbor, b.neighbor))
}

// expect works out the graph in the plainest way.
func expect(source *memorySource) *picture {
	degrees, labels := map[string]uint64{}, map[string]string{}
	rows := slices.DeleteFunc(slices.Concat(source.parts...), func(r row) bool { return r.source == "" })
	for _, r := range rows {
		degrees[r.source] += 0
		if r.target != "" {
			degrees[r.source]++
			degrees[r.target]++
		} else if source.shape.Labelled && r.label != "" {
			labels[r.source] = min(r.label, cmp.Or(labels[r.source], r.label))
		}
	}
	if source.shape.OnlyListed {
		listed := listedIDs(rows)
		maps.DeleteFunc(degrees, func(id string, _ uint64) bool { return !listed[id] })
		rows = slices.DeleteFunc(rows, func(r row) bool { return !listed[r.source] || !listed[r.target] })
	}
	p := &picture{info: shards.Info{
		Vertices: uint32(len(degrees)), Directed: !source.shape.Undirected, Weighted: source.shape.Weighted, Labelled: source.shape.Labelled,
	}}
	ids := p.sortIDs(slices.Sorted(maps.Keys(degrees)))
	byPosition := slices.Clone(ids)
	slices.SortStableFunc(byPosition, func(a, b string) int { return bits.Len64(degrees[b]|15) - bits.Len64(degrees[a]|15) })
	positions, cutter := map[string]uint32{}, shards.NewCutter(p.info.Vertices)
	for position, id := range byPosition {
		positions[id] = uint32(position)
		cutter.Add(degrees[id])
	}
	p.starts = cutter.Layout().Starts
	for _, id := range ids {
		p.vertices = append(p.vertices, vertex{id, labels[id], positions[id]})
	}
	p.addEdges(rows, positions)
	return p
}

func (p *picture) sortIDs(ids []string) []string {
	numbers, negatives := map[string]*big.Int{}, uint32(0)
	for _, id := range ids {
		number, ok := new(big.Int).SetString(id[:min(len(id), 30)], 10)
		if !ok || number.String() != id || !number.IsInt64() && !number.IsUint64() {
			p.info.TextIDs = true
			return ids
		}
		numbers[id] = number
		if strings.HasPrefix(id, "-") {
			negatives++
		}
	}
	p.info.NegativeIDs = negatives
	slices.SortFunc(ids, func(a, b string) int { return numbers[a].Cmp(numbers[b]) })
	return ids
}

func (p *picture) addEdges(rows []row, positions map[string]uint32) {
	given := map[[2]uint32][]float64{}
	for _, r := range rows {
		if ends := [2]uint32{positions[r.source], positions[r.target]}; r.target != "" {
			if !p.info.Directed {
				slices.Sort(ends[:])
			}
			given[ends] = append(given[ends], r.weight)
		}
	}
	p.info.Edges = int64(len(given))
	for ends, terms := range given {
		var weights [3]float64
		if p.info.Weighted {
			weights = [3]float64{slices.Min(terms), slices.Max(terms), trueSum(terms)}
		}
		in, out := edge{ends[1], ends[0], weights}, edge{ends[0], ends[1], weights}
		p.edges[shards.In], p.edges[shards.Out] = append(p.edges[shards.In], in), append(p.edges[shards.Out], out)
		if !p.info.Directed && in != out {
			p.edges[shards.In], p.edges[shards.Out] = append(p.edges[shards.In], out), append(p.edges[shards.Out], in)
		}
	}
	for _, edges := range p.edges {
		slices.SortFunc(edges, compareEdges)
	}
}

func trueSum(terms []float64) float64 {
	sum := new(big.Float).SetPrec(4096)
	for _, term := range terms {
		sum.Add(sum, big.NewFloat(term))
	}
	rounded, _ := sum.Float64()
	return rounded
}

// check reads back the whole of the graph that config built, and compares it with p.
func (p *picture) check(t *testing.T, config Config) {
	t.Helper()
	graph := must(shards.Open(config.FS, config.Dir))
	defer graph.Close()
	pages := must(graph.NewCache(2*budget.MiB, 1))
	defer pages.Close()
	reader := graph.NewReader(pages)
	defer reader.Release()
	if graph.Info != p.info {
		t.Fatalf("the graph is %+v, want %+v", graph.Info, p.info)
	}
	same(t, "shard starts", graph.Layout.Starts, p.starts)
	same(t, "vertices", readVertices(t, graph, reader), p.vertices)
	for side, want := range p.edges {
		same(t, fmt.Sprint("lists of side ", side), readLists(graph, reader, shards.Side(side)), want)
		same(t, fmt.Sprint("blocks of side ", side), readBlocks(graph, reader, shards.Side(side)), want)
	}
	if _, err := config.FS.Stat(config.Scratch); err == nil {
		t.Fatal("scratch is left behind")
	}
}

func same[T comparable](t *testing.T, what string, got, want []T) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("%s: number %d is %+v, want %+v", what, i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%s: there are %d, want %d", what, len(got), len(want))
	}
}

func readVertices(t *testing.T, graph *shards.Graph, reader *shards.Reader) (vertices []vertex) {
	for rank := range graph.Vertices {
		v := vertex{id: string(reader.AppendID(nil, rank)), position: reader.Position(rank)}
		if graph.Labelled {
			v.label = string(reader.AppendLabel(nil, rank))
		}
		if got := reader.Rank(v.position); got != rank {
			t.Fatalf("position %d has rank %d, want %d", v.position, got, rank)
		}
		vertices = append(vertices, v)
	}
	return vertices
}

func readLists(graph *shards.Graph, reader *shards.Reader, side shards.Side) (edges []edge) {
	list := reader.NewList()
	for master := range graph.Vertices {
		for list.Open(side, master); list.Next(); {
			first := len(edges)
			for _, neighbor := range list.Neighbors {
				edges = append(edges, edge{master: master, neighbor: neighbor})
			}
			for rule := shards.Least; graph.Weighted && rule <= shards.Sum; rule++ {
				for i, weight := range list.Weights(rule) {
					edges[first+i].weights[rule] = weight
				}
			}
		}
	}
	return edges
}

func readBlocks(graph *shards.Graph, reader *shards.Reader, side shards.Side) (edges []edge) {
	memory := make([]byte, shards.SweepBytes(true))
	for shard := range graph.Layout.Count() {
		first := len(edges)
		edges = append(edges, make([]edge, graph.ShardEdges(side, shard))...)
		for rule := range shards.Sum + 1 {
			space, weights := memory, &rule
			if !graph.Weighted {
				weights = nil
			}
			sweep := reader.Sweep(side, shard, weights, &space)
			for next := edges[first:]; sweep.More(); next = next[1:] {
				sweep.Unpack()
				next[0].master, next[0].neighbor = graph.Layout.Starts[shard]+uint32(sweep.Masters[0]), sweep.Neighbors[0]
				if graph.Weighted {
					next[0].weights[rule] = sweep.Weights[0]
				}
				sweep.Consume(1)
			}
		}
	}
	// Only a stable sort by master is needed if the blocks are in order of neighbour.
	slices.SortStableFunc(edges, func(a, b edge) int { return cmp.Compare(a.master, b.master) })
	return edges
}
