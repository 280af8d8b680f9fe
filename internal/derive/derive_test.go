package derive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/subgraph"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rows is an edgeio.Source with one chunk of edges and one of vertices.
type rows struct {
	shape edgeio.Shape
	edges []edgeio.Edge
	ids   []string
	given int
}

func (r *rows) Shape() edgeio.Shape                           { return r.shape }
func (r *rows) Parts() []edgeio.Part                          { return []edgeio.Part{{Name: "rows", Once: true}} }
func (r *rows) Open(int, edgeio.Place) (edgeio.Reader, error) { return r, nil }
func (r *rows) Close() error                                  { return nil }

func (r *rows) Next(chunk *edgeio.Chunk) error {
	r.given++
	batch := chunk.Decoded()
	switch r.given {
	case 1:
		for _, edge := range r.edges {
			batch.AddEdge([]byte(edge.Source), []byte(edge.Target))
			if r.shape.Weighted {
				batch.Weights = append(batch.Weights, edge.Weight)
			}
		}
	case 2:
		for _, id := range r.ids {
			batch.AddVertex([]byte(id))
		}
	default:
		return io.EOF
	}
	return nil
}

// randomRows has hubs, loops, repeats, and weights whose sums must be rounded.
func randomRows(shape edgeio.Shape, name func(int) string) *rows {
	const vertices = 600
	random, r := rand.New(rand.NewPCG(1, 2)), &rows{shape: shape}
	for i := range vertices {
		r.ids = append(r.ids, name(i))
	}
	pick := func() string { return r.ids[random.IntN(1+random.IntN(1+random.IntN(vertices)))] }
	for range 5000 {
		r.edges = append(r.edges, edgeio.Edge{Source: pick(), Target: pick(), Weight: float64(random.IntN(1000)) / 100})
	}
	return r
}

func newConfig() ingest.Config {
	return ingest.Config{FS: storage.Simulated(vfs.NewMem()), Dir: "graph", Scratch: "scratch", Memory: budget.Least, Threads: 2}
}

type opened struct {
	*shards.Graph
	*shards.Reader
}

func open(t *testing.T, config ingest.Config) opened {
	graph := must(shards.Open(config.FS, config.Dir))
	pages := must(graph.NewCache(budget.MiB, 1))
	reader := graph.NewReader(pages)
	t.Cleanup(func() {
		reader.Release()
		pages.Close()
		graph.Close()
	})
	return opened{graph, reader}
}

func ingested(t *testing.T, source *rows) opened {
	config := newConfig()
	must(ingest.Build(t.Context(), source, config))
	return open(t, config)
}

func (g opened) id(position uint32) string { return string(g.AppendID(nil, g.Rank(position))) }

// edges has a line for each entry of each list, in the order in which they are stored.
func (g opened) edges() (lines []string) {
	list := g.NewList()
	for _, side := range subgraph.Sides(g.Graph) {
		for master := range g.Vertices {
			for list.Open(side, master); list.Next(); {
				first := len(lines)
				for _, neighbor := range list.Neighbors {
					lines = append(lines, fmt.Sprint(side, " ", g.id(master), " ", g.id(neighbor)))
				}
				for rule := shards.Least; g.Weighted && rule <= shards.Sum; rule++ {
					for i, weight := range list.Weights(rule) {
						lines[first+i] += fmt.Sprint(" ", weight)
					}
				}
				for _, repeat := range list.Repeats() {
					lines[first+int(repeat.Edge)] += fmt.Sprint(" again ", repeat.Extra, repeat.Rest)
				}
			}
		}
	}
	return lines
}

func (g opened) layout() []string {
	lines := []string{fmt.Sprint(g.Info, g.Layout.Starts)}
	for position := range g.Vertices {
		lines = append(lines, fmt.Sprint(g.id(position), " of rank ", g.Rank(position)))
	}
	return append(lines, g.edges()...)
}

func same(t *testing.T, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("line %d is %q, want %q", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d lines, want %d", len(got), len(want))
	}
}

// buildInFits stops the build at ever later reports of progress, and carries on with other settings.
func buildInFits(t *testing.T, spec Spec) (child opened, config ingest.Config) {
	config = newConfig()
	for attempt := 1; ; attempt++ {
		ctx, cancel := context.WithCancel(t.Context())
		left := 8 * attempt
		config.Progress = func(ingest.Progress) {
			left--
			if left == 0 {
				cancel()
			}
		}
		config.Threads = 1 + attempt%2
		spec.windowPositions = []int64{64, 300, 130}[attempt%3]
		summary, err := Build(ctx, spec, config)
		cancel()
		if errors.Is(err, context.Canceled) {
			continue
		}
		if err != nil || !summary.Resumed {
			t.Fatalf("attempt %d gave %+v and %v, want it to carry on and finish", attempt, summary, err)
		}
		return open(t, config), config
	}
}

var namings = map[string]func(int) string{
	"integers": func(i int) string { return strconv.Itoa(i*37%1009 - 300) },
	"text":     func(i int) string { return "v" + strconv.Itoa(i) },
	// The only ids that are text are among those that the tests leave out.
	"text that becomes integers": func(i int) string {
		if i%15 == 1 {
			return "v" + strconv.Itoa(i)
		}
		return strconv.Itoa(i*37%1009 - 300)
	},
}

var shapes = []edgeio.Shape{{}, {Weighted: true}, {Undirected: true}, {Undirected: true, Weighted: true}}

func TestASelectionIsLaidOutAsAnIngestOfItsRows(t *testing.T) {
	for name, naming := range namings {
		for i, shape := range shapes {
			t.Run(fmt.Sprint(name, shape), func(t *testing.T) {
				all := randomRows(shape, naming)
				parent := ingested(t, all)
				spec := Spec{Subgraph: subgraph.Subgraph{Graph: parent.Graph, Keep: subgraph.NewSet(parent.Vertices)}}
				defer spec.Keep.Free()
				spec.Undirected = i == len(name)%2
				kept := &rows{shape: edgeio.Shape{Weighted: shape.Weighted, Undirected: shape.Undirected || spec.Undirected}}
				for i, id := range all.ids {
					if i%5 != 1 {
						rank, _ := parent.Find(id)
						spec.Keep.Add(parent.Position(rank))
						kept.ids = append(kept.ids, id)
					}
				}
				kept.edges = slices.DeleteFunc(all.edges, func(e edgeio.Edge) bool {
					return !slices.Contains(kept.ids, e.Source) || !slices.Contains(kept.ids, e.Target)
				})
				child, _ := buildInFits(t, spec)
				same(t, child.layout(), ingested(t, kept).layout())
			})
		}
	}
}

// contracted works out a contraction from the rows, with groups given by id.
func contracted(all *rows, spec Spec, groupOf func(id string) string) *rows {
	ends := func(source, target string, undirected bool) [2]string {
		if undirected {
			return [2]string{min(source, target), max(source, target)}
		}
		return [2]string{source, target}
	}
	simple := spec.Contraction.Simple
	least := map[[2]string]float64{}
	for _, edge := range all.edges {
		key := ends(edge.Source, edge.Target, all.shape.Undirected || simple)
		if !all.shape.Weighted || simple {
			edge.Weight = 1
		}
		if old, seen := least[key]; !seen || edge.Weight < old {
			least[key] = edge.Weight
		}
	}
	want := &rows{shape: edgeio.Shape{Weighted: true, Undirected: all.shape.Undirected || spec.Undirected}}
	sums := map[[2]string]*big.Float{}
	for edge, weight := range least {
		key := ends(groupOf(edge[0]), groupOf(edge[1]), want.shape.Undirected)
		if key[0] == "" || key[1] == "" || simple && edge[0] == edge[1] {
			continue
		}
		if sums[key] == nil {
			sums[key] = new(big.Float).SetPrec(4096)
		}
		sums[key].Add(sums[key], big.NewFloat(weight))
	}
	for key, sum := range sums {
		weight, _ := sum.Float64()
		want.edges = append(want.edges, edgeio.Edge{Source: key[0], Target: key[1], Weight: weight})
	}
	return want
}

func TestAContractionAddsWeightsExactly(t *testing.T) {
	for i := range 2 * len(shapes) {
		shape, simple := shapes[i/2], i%2 == 1
		t.Run(fmt.Sprint(shape, simple), func(t *testing.T) {
			all := randomRows(shape, strconv.Itoa)
			parent := ingested(t, all)
			groupOf := func(id string) string {
				if number := must(strconv.Atoi(id)); number%11 != 3 {
					return strconv.Itoa(number%70 - 5)
				}
				return ""
			}
			groups := slices.Repeat([]int64{NoGroup}, int(parent.Vertices))
			for position := range parent.Vertices {
				if group := groupOf(parent.id(position)); group != "" {
					groups[position] = must(strconv.ParseInt(group, 10, 64))
				}
			}
			spec := Spec{Subgraph: subgraph.Subgraph{Graph: parent.Graph}, Undirected: simple, KeepMap: true}
			spec.Contraction = &Contraction{
				Groups: func(first uint32, into []int64) { copy(into, groups[first:]) }, Combine: shards.Sum, Simple: simple,
			}
			child, config := buildInFits(t, spec)
			want := ingested(t, contracted(all, spec, groupOf))
			same(t, slices.Sorted(slices.Values(child.edges())), slices.Sorted(slices.Values(want.edges())))

			var mapped []uint32
			must(0, ReadMap(config.FS, config.Dir, func(_ uint32, positions []uint32) { mapped = append(mapped, positions...) }))
			for position := range parent.Vertices {
				got := ""
				if mapped[position] != Dropped {
					got = child.id(mapped[position])
				}
				if want := groupOf(parent.id(position)); got != want {
					t.Fatalf("position %d maps to group %q, want %q", position, got, want)
				}
			}
		})
	}
}

func TestRepeatsCountEveryRow(t *testing.T) {
	edges := []edgeio.Edge{{Source: "1", Target: "2"}, {Source: "2", Target: "1"}, {Source: "1", Target: "2"}, {Source: "2", Target: "2"}}
	same(t, ingested(t, &rows{shape: edgeio.Shape{Undirected: true}, edges: edges}).edges(), []string{"1 1 2 again 2 0", "1 2 1 again 2 0", "1 2 2"})
}
