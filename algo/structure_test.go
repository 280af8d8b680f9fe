package algo_test

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
)

// pairs returns what each two neighbours weigh, the lesser first, with merge applied to repeats.
func (s *sample) pairs(merge func(a, b float64) float64) map[[2]int]float64 {
	weights := map[[2]int]float64{}
	for _, e := range s.edges {
		pair := [2]int{min(e.from, e.to), max(e.from, e.to)}
		if before, repeated := weights[pair]; repeated {
			weights[pair] = merge(before, e.weight)
		} else if e.from != e.to {
			weights[pair] = e.weight
		}
	}
	return weights
}

// modularityOf also returns the most that merging two communities would add.
func (s *sample) modularityOf(community []float64, weighted bool, resolution float64) (modularity, bestMerge float64) {
	var ends float64
	volume, between := map[float64]float64{}, map[[2]float64]float64{}
	for pair, weight := range s.pairs(func(a, b float64) float64 { return a + b }) {
		if !weighted {
			weight = 1
		}
		a, b := community[pair[0]], community[pair[1]]
		ends += 2 * weight
		volume[a] += weight
		volume[b] += weight
		between[[2]float64{min(a, b), max(a, b)}] += 2 * weight
	}
	for name, each := range volume {
		modularity += between[[2]float64{name, name}]/ends - resolution*each*each/ends/ends
	}
	for pair, weight := range between {
		if pair[0] != pair[1] {
			bestMerge = max(bestMerge, weight/ends-2*resolution*volume[pair[0]]*volume[pair[1]]/ends/ends)
		}
	}
	return modularity, bestMerge
}

// leastJoined is a union-find whose roots are the least vertices.
type leastJoined map[int]int

func (parent leastJoined) find(v int) int {
	if above, has := parent[v]; has {
		return parent.find(above)
	}
	return v
}

func (parent leastJoined) join(a, b int) bool {
	a, b = parent.find(a), parent.find(b)
	if a != b {
		parent[max(a, b)] = min(a, b)
	}
	return a != b
}

func factOf(result *ooc.Result, name string) float64 {
	return result.Facts[slices.IndexFunc(result.Facts, func(f engine.Fact) bool { return f.Name == name })].Value
}

func (s *sample) checkCommunities(t *testing.T, result *ooc.Result, options algo.LeidenOptions) []float64 {
	t.Helper()
	community, joined := s.read(t, result)[0], leastJoined{}
	for _, e := range s.edges {
		if community[e.from] == community[e.to] {
			joined.join(e.from, e.to)
		}
	}
	for v, name := range community {
		if float64(joined.find(v)) != name {
			t.Fatalf("vertex %d is in community %v, and the least that it is connected to there is %d", v, name, joined.find(v))
		}
	}
	want, bestMerge := s.modularityOf(community, options.Weighted, cmp.Or(options.Resolution, 1))
	if got := factOf(result, "modularity"); math.Abs(got-want) > 1e-12 || bestMerge > 1e-4 {
		t.Fatalf("modularity is said to be %v and is %v; a merge would add %v", got, want, bestMerge)
	}
	return community
}

func TestLeidenFindsConnectedCommunities(t *testing.T) {
	all := samples()
	for s, options := range map[*sample]algo.LeidenOptions{all[1]: {Weighted: true}, all[2]: {Resolution: 2.5, Seed: 7}, all[5]: {Weighted: true}} {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			result, err := s.open(t).Run(t.Context(), algo.Leiden(options), ooc.RunOptions{})
			must(t, err)
			s.checkCommunities(t, result, options)
		})
	}
}

func TestLeidenFindsARingOfCliques(t *testing.T) {
	t.Parallel()
	const cliques, size = 12, 6
	s := &sample{vertices: cliques * size}
	for v := range s.vertices {
		for other := v + 1; other%size > 0 || other == v+1; other++ {
			s.edges = append(s.edges, edge{v, other % s.vertices, 1})
			if other%size == 0 {
				break
			}
		}
	}
	result, err := s.open(t).Run(t.Context(), algo.Leiden(algo.LeidenOptions{}), ooc.RunOptions{})
	must(t, err)
	for v, name := range s.read(t, result)[0] {
		if name != float64(v/size*size) {
			t.Fatalf("vertex %d is in community %v", v, name)
		}
	}
}

func TestLeidenCarriesOnInEveryStage(t *testing.T) {
	t.Parallel()
	s, job := samples()[4], algo.Leiden(algo.LeidenOptions{})
	whole, err := s.open(t).Run(t.Context(), job, ooc.RunOptions{})
	must(t, err)
	want := s.checkCommunities(t, whole, algo.LeidenOptions{})

	store := s.open(t)
	// stopIn returns where the run was when it had reported a stage so many times, or had gone past it.
	stopIn := func(stage string, reports int) (last engine.Progress) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		seen := 0
		_, err := store.Run(ctx, job, ooc.RunOptions{Name: "stopped", Progress: func(p engine.Progress) {
			isIn := strings.Contains(p.Stage, stage)
			if isIn {
				seen++
			}
			if ctx.Err() == nil && (seen == reports || seen > 0 && !isIn) {
				last = p
				cancel()
			}
		}})
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("stopped in %s, it gave %v", stage, err)
		}
		return last
	}
	// Refinement has more supersteps than this, so one of these stops is in it.
	const level1, reports = "iteration 1, level 1: moving", 6
	stops := 1
	for strings.Contains(stopIn(level1, reports).Stage, level1) && stops < 1000 {
		stops++
	}
	if stops < 3 {
		t.Errorf("the first level was stopped only %d times", stops)
	}
	for _, stage := range []string{"level 2: moving", "level 2: contracting", "naming", "iteration 2"} {
		stopIn(stage, 1)
	}
	if _, err := store.Result("stopped"); !errors.Is(err, ooc.ErrInvalid) || !strings.Contains(err.Error(), "no checkpoint to read") {
		t.Errorf("the result of a stopped pipeline gives %v", err)
	}
	result, err := store.Run(t.Context(), job, ooc.RunOptions{Name: "stopped", Memory: 1 << 30})
	must(t, err)
	if !slices.Equal(s.read(t, result)[0], want) || result.Updates != whole.Updates || result.Attempt.Stats.ResumedSteps == 0 {
		t.Errorf("after stops it made %d updates, not %d, or found other communities", result.Updates, whole.Updates)
	}
	// The stores are in the test's directories.
	must(t, filepath.WalkDir(filepath.Dir(t.TempDir()), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "steps" {
			t.Errorf("%s is left", path)
		}
		return err
	}))
}

func TestCDLPReportsItsModularity(t *testing.T) {
	s := samples()[4]
	result, err := s.open(t).Run(t.Context(), algo.CDLP(5), ooc.RunOptions{})
	must(t, err)
	if want, _ := s.modularityOf(s.read(t, result)[0], false, 1); math.Abs(factOf(result, "modularity")-want) > 1e-12 {
		t.Errorf("the facts are %v, want modularity %v", result.Facts, want)
	}
}

// kruskal returns the forest's edges in order of their ends.
func (s *sample) kruskal(sign float64) (forest []edge) {
	var edges []edge
	for pair, weight := range s.pairs(func(a, b float64) float64 { return sign * min(sign*a, sign*b) }) {
		edges = append(edges, edge{pair[0], pair[1], weight})
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Or(cmp.Compare(sign*a.weight, sign*b.weight), byEnds(a, b)) })
	joined := leastJoined{}
	for _, e := range edges {
		if joined.join(e.from, e.to) {
			forest = append(forest, e)
		}
	}
	slices.SortFunc(forest, byEnds)
	return forest
}

func byEnds(a, b edge) int { return cmp.Or(a.from-b.from, a.to-b.to) }

func TestForestIsKruskals(t *testing.T) {
	for i, s := range samples() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			for j := range s.edges {
				s.edges[j].weight -= 0.5
			}
			maximum := i%2 == 1
			result, err := s.open(t).Run(t.Context(), algo.Forest(maximum), ooc.RunOptions{})
			must(t, err)
			var got []edge
			for row, err := range ooc.Values[algo.ForestEdge](t.Context(), result) {
				must(t, err)
				if e := row.Value; e.Source != e.Target {
					got = append(got, edge{int(e.Source), int(e.Target), e.Weight})
				}
			}
			slices.SortFunc(got, byEnds)
			want := s.kruskal(map[bool]float64{false: 1, true: -1}[maximum])
			if !slices.Equal(got, want) || factOf(result, "trees") != float64(s.vertices-len(want)) {
				t.Errorf("got %d edges and %v, want %d edges", len(got), result.Facts, len(want))
			}
		})
	}
}

func TestLeidenAndForestOnOddGraphs(t *testing.T) {
	t.Parallel()
	store := (&sample{vertices: 3, edges: []edge{{1, 1, 2}}}).open(t)
	result, err := store.Run(t.Context(), algo.Leiden(algo.LeidenOptions{Weighted: true}), ooc.RunOptions{})
	must(t, err)
	if factOf(result, "communities") != 3 || factOf(result, "modularity") != 0 {
		t.Errorf("with only a self-loop, leiden gives %v", result.Facts)
	}
	if _, err := store.Run(t.Context(), algo.Leiden(algo.LeidenOptions{Resolution: math.MaxFloat64}), ooc.RunOptions{}); !errors.Is(err, ooc.ErrInvalid) {
		t.Errorf("the greatest resolution gives %v", err)
	}
	result, err = store.Run(t.Context(), algo.Forest(false), ooc.RunOptions{})
	must(t, err)
	if factOf(result, "trees") != 3 {
		t.Errorf("with only a self-loop, forest gives %v", result.Facts)
	}
	for reason, weight := range map[string]float64{"no negative weight": -1, "more than a float": math.MaxFloat64} {
		store := (&sample{vertices: 2, edges: []edge{{0, 1, weight}}}).open(t)
		_, err := store.Run(t.Context(), algo.Leiden(algo.LeidenOptions{Weighted: true}), ooc.RunOptions{})
		if !errors.Is(err, ooc.ErrInvalid) || !strings.Contains(err.Error(), reason) {
			t.Errorf("a weight of %v gives %v", weight, err)
		}
	}
}
