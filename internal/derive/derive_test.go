package derive

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/graphtest"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/subgraph"
	"github.com/ooc/ooc/shards"
)

// randomRows has hubs, loops, repeats, and weights whose sums must be rounded.
func randomRows(shape edgeio.Shape, name func(int) string) *graphtest.Rows {
	const vertices = 600
	random, r := rand.New(rand.NewPCG(1, 2)), &graphtest.Rows{Shape: shape}
	for i := range vertices {
		r.IDs = append(r.IDs, name(i))
	}
	pick := func() string { return r.IDs[random.IntN(1+random.IntN(1+random.IntN(vertices)))] }
	for range 5000 {
		r.Edges = append(r.Edges, edgeio.Edge{Source: pick(), Target: pick(), Weight: float64(random.IntN(1000)) / 100})
	}
	return r
}

// edges has a line for each entry of each list, in the order in which they are stored.
func edgesOf(g graphtest.Graph) (lines []string) {
	list := g.NewList()
	for _, side := range subgraph.Sides(g.Graph) {
		for master := range g.Vertices {
			for list.Open(side, master); list.Next(); {
				first := len(lines)
				for _, neighbor := range list.Neighbors {
					lines = append(lines, fmt.Sprint(side, " ", g.IDAt(master), " ", g.IDAt(neighbor)))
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

func layoutOf(g graphtest.Graph) []string {
	lines := []string{fmt.Sprint(g.Info, g.Layout.Starts)}
	for position := range g.Vertices {
		lines = append(lines, fmt.Sprint(g.IDAt(position), " of rank ", g.Rank(position)))
	}
	return append(lines, edgesOf(g)...)
}

// contentsOf is layoutOf without the order of positions.
func contentsOf(g graphtest.Graph) []string {
	lines := []string{fmt.Sprint(g.Info)}
	for rank := range g.Vertices {
		lines = append(lines, g.IDAt(g.Position(rank)))
	}
	return append(lines, slices.Sorted(slices.Values(edgesOf(g)))...)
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
func buildInFits(t *testing.T, spec Spec) (child graphtest.Graph, config ingest.Config) {
	config = graphtest.NewConfig()
	for attempt := 1; ; attempt++ {
		ctx, cancel := context.WithCancel(t.Context())
		left := 4 * attempt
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
		return graphtest.Open(t, config), config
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
				parent := graphtest.Ingest(t, all)
				spec := Spec{Subgraph: subgraph.Subgraph{Graph: parent.Graph, Keep: subgraph.NewSet(parent.Vertices)}}
				defer spec.Keep.Free()
				spec.Undirected = i == len(name)%2
				kept := &graphtest.Rows{Shape: edgeio.Shape{Weighted: shape.Weighted, Undirected: shape.Undirected || spec.Undirected}}
				for i, id := range all.IDs {
					if i%5 != 1 {
						spec.Keep.Add(parent.PositionOf(id))
						kept.IDs = append(kept.IDs, id)
					}
				}
				kept.Edges = slices.DeleteFunc(all.Edges, func(e edgeio.Edge) bool {
					return !slices.Contains(kept.IDs, e.Source) || !slices.Contains(kept.IDs, e.Target)
				})
				child, _ := buildInFits(t, spec)
				want := graphtest.Ingest(t, kept)
				same(t, layoutOf(child), layoutOf(want))

				spec.Quick = true
				child, _ = buildInFits(t, spec)
				same(t, contentsOf(child), contentsOf(want))
			})
		}
	}
}

// contracted works out a contraction from the rows, with groups given by id.
func contracted(all *graphtest.Rows, spec Spec, groupOf func(id string) string) *graphtest.Rows {
	ends := func(source, target string, undirected bool) [2]string {
		if undirected {
			return [2]string{min(source, target), max(source, target)}
		}
		return [2]string{source, target}
	}
	simple := spec.Contraction.Simple
	least := map[[2]string]float64{}
	for _, edge := range all.Edges {
		key := ends(edge.Source, edge.Target, all.Undirected || simple)
		if !all.Weighted || simple {
			edge.Weight = 1
		}
		if old, seen := least[key]; !seen || edge.Weight < old {
			least[key] = edge.Weight
		}
	}
	want := &graphtest.Rows{Shape: edgeio.Shape{Weighted: true, Undirected: all.Undirected || spec.Undirected}}
	sums := map[[2]string]*big.Float{}
	for edge, weight := range least {
		key := ends(groupOf(edge[0]), groupOf(edge[1]), want.Undirected)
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
		want.Edges = append(want.Edges, edgeio.Edge{Source: key[0], Target: key[1], Weight: weight})
	}
	return want
}

func TestAContractionAddsWeightsExactly(t *testing.T) {
	for i := range 2 * len(shapes) {
		shape, simple := shapes[i/2], i%2 == 1
		t.Run(fmt.Sprint(shape, simple), func(t *testing.T) {
			all := randomRows(shape, strconv.Itoa)
			parent := graphtest.Ingest(t, all)
			groupOf := func(id string) string {
				if number := must(strconv.Atoi(id)); number%11 != 3 {
					return strconv.Itoa(number%70 - 5)
				}
				return ""
			}
			groups := slices.Repeat([]int64{NoGroup}, int(parent.Vertices))
			for position := range parent.Vertices {
				if group := groupOf(parent.IDAt(position)); group != "" {
					groups[position] = must(strconv.ParseInt(group, 10, 64))
				}
			}
			spec := Spec{Subgraph: subgraph.Subgraph{Graph: parent.Graph}, Undirected: simple, KeepMap: true}
			spec.Contraction = &Contraction{
				Groups: func(first uint32, into []int64) { copy(into, groups[first:]) }, Combine: shards.Sum, Simple: simple,
			}
			child, config := buildInFits(t, spec)
			want := graphtest.Ingest(t, contracted(all, spec, groupOf))
			same(t, slices.Sorted(slices.Values(edgesOf(child))), slices.Sorted(slices.Values(edgesOf(want))))

			var mapped []uint32
			must(0, ReadMap(config.FS, config.Dir, func(_ uint32, positions []uint32) { mapped = append(mapped, positions...) }))
			for position := range parent.Vertices {
				got := ""
				if mapped[position] != Dropped {
					got = child.IDAt(mapped[position])
				}
				if want := groupOf(parent.IDAt(position)); got != want {
					t.Fatalf("position %d maps to group %q, want %q", position, got, want)
				}
			}
		})
	}
}

func TestRepeatsCountEveryRow(t *testing.T) {
	edges := []edgeio.Edge{{Source: "1", Target: "2"}, {Source: "2", Target: "1"}, {Source: "1", Target: "2"}, {Source: "2", Target: "2"}}
	graph := graphtest.Ingest(t, &graphtest.Rows{Shape: edgeio.Shape{Undirected: true}, Edges: edges})
	same(t, edgesOf(graph), []string{"1 1 2 again 2 0", "1 2 1 again 2 0", "1 2 2"})
}
