package update

import (
	"cmp"
	"io"
	"maps"
	"math/big"
	"slices"
	"testing"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/shards"
)

// rows is a Source of edges, and then of vertices with their labels.
type rows struct {
	shape    edgeio.Shape
	edges    []edgeio.Edge
	vertices [][2]string
}

func (r rows) Shape() edgeio.Shape { return r.shape }
func (rows) Parts() []edgeio.Part  { return []edgeio.Part{{Name: "rows"}} }

func (r rows) Open(_ int, from edgeio.Place) (edgeio.Reader, error) {
	return &rowReader{r, int(from.Rows)}, nil
}

type rowReader struct {
	rows
	next int
}

func (r *rowReader) Close() error { return nil }

func (r *rowReader) Next(chunk *edgeio.Chunk) error {
	batch, end := chunk.Decoded(), len(r.edges)+len(r.vertices)
	if r.next == end {
		return io.EOF
	}
	for ; r.next < end && !batch.Full(); r.next++ {
		if r.next >= len(r.edges) {
			vertex := r.vertices[r.next-len(r.edges)]
			batch.AddVertex([]byte(vertex[0]))
			if r.shape.Labelled {
				batch.Labels.Append([]byte(vertex[1]))
			}
			continue
		}
		edge := r.edges[r.next]
		batch.AddEdge([]byte(edge.Source), []byte(edge.Target))
		if r.shape.Weighted {
			batch.Weights = append(batch.Weights, edge.Weight)
		}
	}
	chunk.End = edgeio.Place{Seekable: true, Rows: int64(r.next)}
	return nil
}

// A model is a graph as plain maps: each vertex's label, and the weight of each row of each edge.
type model struct {
	shape  edgeio.Shape
	labels map[string]string
	edges  map[[2]string][]float64
}

func (m *model) key(source, target string) [2]string {
	if m.shape.Undirected && source > target {
		return [2]string{target, source}
	}
	return [2]string{source, target}
}

// apply makes a change, and counts what it did.
func (m *model) apply(erase, remove, add, list rows) (counts Counts) {
	before := len(m.edges)
	for id := range maps.Collect(pairs(erase.vertices)) {
		if _, found := m.labels[id]; found {
			counts.RemovedVertices++
		} else {
			counts.MissingVertices++
		}
		delete(m.labels, id)
	}
	maps.DeleteFunc(m.edges, func(key [2]string, _ []float64) bool {
		_, hasSource := m.labels[key[0]]
		_, hasTarget := m.labels[key[1]]
		return !hasSource || !hasTarget
	})
	seen := map[[2]string]bool{}
	for _, edge := range remove.edges {
		key := m.key(edge.Source, edge.Target)
		if m.edges[key] == nil && !seen[key] {
			counts.MissingEdges++
		}
		seen[key] = true
		delete(m.edges, key)
	}
	counts.RemovedEdges = int64(before - len(m.edges))
	vertices := len(m.labels)
	clear(seen)
	for _, edge := range add.edges {
		key := m.key(edge.Source, edge.Target)
		if m.edges[key] == nil {
			counts.AddedEdges++
		} else if !seen[key] {
			counts.RepeatedEdges++
		}
		seen[key] = true
		m.edges[key] = append(m.edges[key], edge.Weight)
		m.labels[edge.Source] += ""
		m.labels[edge.Target] += ""
	}
	for id, label := range pairs(list.vertices) {
		m.labels[id] = cmp.Or(label, m.labels[id])
	}
	counts.AddedVertices = int64(len(m.labels) - vertices)
	return counts
}

func pairs(all [][2]string) func(func(string, string) bool) {
	return func(yield func(string, string) bool) {
		for i := 0; i < len(all) && yield(all[i][0], all[i][1]); {
			i++
		}
	}
}

func (m *model) repeats() (repeats int64) {
	for _, weights := range m.edges {
		repeats += int64(len(weights) - 1)
	}
	return repeats
}

// sortedIDs sorts as numbers if all are integers.
func (m *model) sortedIDs() (ids []string, text bool) {
	ids = slices.Sorted(maps.Keys(m.labels))
	numbers := map[string]int64{}
	for _, id := range ids {
		number, _, ok := edgeio.ParseInteger([]byte(id))
		if !ok {
			return ids, true
		}
		numbers[id] = int64(number)
	}
	slices.SortFunc(ids, func(a, b string) int { return cmp.Compare(numbers[a], numbers[b]) })
	return ids, false
}

func (m *model) valueOf(weights []float64) shards.Value {
	value := shards.Value{Extra: uint64(len(weights) - 1)}
	if !m.shape.Weighted {
		return value
	}
	sum := new(big.Float).SetPrec(300)
	for _, weight := range weights {
		sum.Add(sum, big.NewFloat(weight))
	}
	value.Least, value.Greatest = slices.Min(weights), slices.Max(weights)
	value.Sum, _ = sum.Float64()
	value.Rest, _ = sum.Sub(sum, big.NewFloat(value.Sum)).Float64()
	return value
}

type entry struct {
	master, neighbor uint32
	shards.Value
}

// check compares all that a graph's API gives with the model.
func (m *model) check(t *testing.T, graph *shards.Graph) {
	t.Helper()
	reader, free := newReader(graph)
	defer free()
	positions := m.checkVertices(t, graph, reader)
	var sides [2][]entry
	negative := false
	for key, weights := range m.edges {
		source, target, value := positions[key[0]], positions[key[1]], m.valueOf(weights)
		sides[shards.In] = append(sides[shards.In], entry{target, source, value})
		if graph.Directed {
			sides[shards.Out] = append(sides[shards.Out], entry{source, target, value})
		} else if source != target {
			sides[shards.In] = append(sides[shards.In], entry{source, target, value})
		}
		negative = negative || value.Least < 0
	}
	if graph.Edges != int64(len(m.edges)) || graph.Ends() != int64(len(sides[shards.In])) {
		t.Fatalf("%d edges with %d ends, want %d with %d", graph.Edges, graph.Ends(), len(m.edges), len(sides[shards.In]))
	}
	edge, found := graph.NegativeEdge()
	isNamed := func(e entry) bool {
		return e.master == edge.Master && e.neighbor == edge.Neighbor && e.Least == edge.Weight
	}
	if found != negative || found && !slices.ContainsFunc(sides[shards.In], isNamed) {
		t.Fatalf("the negative edge is %v, and there is one: %t", edge, negative)
	}
	for _, side := range sidesOf(graph) {
		want := sides[side]
		slices.SortFunc(want, func(a, b entry) int {
			return cmp.Or(cmp.Compare(a.master, b.master), cmp.Compare(a.neighbor, b.neighbor))
		})
		checkLists(t, graph, reader, side, want)
		slices.SortStableFunc(want, func(a, b entry) int {
			return cmp.Or(graph.Layout.Of(a.master)-graph.Layout.Of(b.master), cmp.Compare(a.neighbor, b.neighbor))
		})
		checkBlocks(t, graph, reader, side, want)
	}
}

func (m *model) checkVertices(t *testing.T, graph *shards.Graph, reader *shards.Reader) map[string]uint32 {
	t.Helper()
	ids, text := m.sortedIDs()
	if int(graph.Vertices) != len(ids) || graph.TextIDs != text || graph.Layout.Starts[graph.Layout.Count()] != graph.Vertices {
		t.Fatalf("%+v, want %d vertices, text: %t", graph.Info, len(ids), text)
	}
	positions := map[string]uint32{}
	for i, id := range ids {
		rank, label := uint32(i), ""
		if graph.Labelled {
			label = string(reader.AppendLabel(nil, rank))
		}
		positions[id] = reader.Position(rank)
		found, _ := reader.Find(id)
		if got := string(reader.AppendID(nil, rank)); got != id || found != rank || label != m.labels[id] || reader.Rank(positions[id]) != rank {
			t.Fatalf("rank %d is %q (%q), found at %d, with the rank %d at its position; want %q (%q)", rank, got, label, found, reader.Rank(positions[id]), id, m.labels[id])
		}
	}
	return positions
}

func checkLists(t *testing.T, graph *shards.Graph, reader *shards.Reader, side shards.Side, want []entry) {
	t.Helper()
	var got []entry
	list := listCursor{graph: graph, list: reader.NewList()}
	for master := range graph.Vertices {
		totals := shards.Totals{FirstNeighbor: shards.NoNeighbor}
		for list.open(side, master); list.nextRun(noNeighbor); {
			if len(list.piece) > shards.PieceEdges {
				t.Fatalf("a piece has %d edges", len(list.piece))
			}
			if slot := list.list.OwnSlot(0); slot != int64(side)*graph.Ends()+int64(len(got)) {
				t.Fatalf("entry %d of side %d has the slot %d", len(got), side, slot)
			}
			list.each(func(neighbor uint32, value shards.Value) {
				got = append(got, entry{master, neighbor, value})
				totals = shards.Totals{Degree: totals.Degree + 1, FirstNeighbor: min(totals.FirstNeighbor, neighbor), Strength: totals.Strength + value.Sum}
			})
		}
		if stored := reader.Totals(side, master); stored != totals {
			t.Fatalf("the totals of %d on side %d are %+v, and its list has %+v", master, side, stored, totals)
		}
	}
	compare(t, "lists", got, want)
}

func checkBlocks(t *testing.T, graph *shards.Graph, reader *shards.Reader, side shards.Side, all []entry) {
	t.Helper()
	var got, want []entry
	for _, e := range all {
		want = append(want, entry{e.master, e.neighbor, shards.Value{Weight: e.Weight}})
	}
	blocks := oldBlocks{space: make([]byte, 3*shards.SweepBytes(true))}
	for shard := range graph.Layout.Count() {
		before := len(got)
		for blocks.open(reader, graph, task{side: side, oldShard: shard, old: &shards.Half{}}); blocks.more(); blocks.drop(1) {
			e := entry{master: graph.Layout.Starts[shard] + uint32(blocks.masters[0]), neighbor: blocks.neighbors[0]}
			if graph.Weighted {
				e.Weight = shards.Weight{Least: blocks.weights[0][0], Greatest: blocks.weights[1][0], Sum: blocks.weights[2][0]}
			}
			got = append(got, e)
		}
		if count := graph.ShardEdges(side, shard); count != int64(len(got)-before) {
			t.Fatalf("shard %d has %d edges, and says %d", shard, len(got)-before, count)
		}
	}
	compare(t, "blocks", got, want)

	// A sweep without weights keeps what it has merged: all of it, or only the start.
	for i := range want {
		want[i].Value = shards.Value{}
	}
	for _, share := range []int{1, 2} {
		var passes [2][]entry
		for shard := range graph.Layout.Count() {
			kept := shards.NewKept(make([]byte, graph.BlockBytes(side, shard)/share))
			for pass := range passes {
				sweep := reader.Sweep(side, shard, nil, new(blocks.space))
				for sweep.Keep(kept); sweep.More(); {
					masters, neighbors, _ := sweep.Take()
					for i, master := range masters {
						passes[pass] = append(passes[pass], entry{master: graph.Layout.Starts[shard] + uint32(master), neighbor: neighbors[i]})
					}
				}
			}
		}
		compare(t, "blocks that are being kept", passes[0], want)
		compare(t, "kept blocks", passes[1], want)
	}
}

func compare(t *testing.T, what string, got, want []entry) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("entry %d of the %s is %+v, want %+v", i, what, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("the %s have %d entries, want %d", what, len(got), len(want))
	}
}
