package main

import (
	"archive/zip"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/engine"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A tree gives each vertex but 0 a lesser one as its parent.
type tree struct {
	parents             []int
	evidence, couplings []float64
}

func randomTree() (t tree) {
	const vertices = 500
	random := rand.New(rand.NewPCG(7, 0))
	for v := range vertices {
		t.parents = append(t.parents, random.IntN(max(v, 1)))
		t.evidence, t.couplings = append(t.evidence, random.NormFloat64()), append(t.couplings, random.NormFloat64())
	}
	return t
}

func (t tree) model() model {
	m := model{spins: map[string]spin{}}
	for v, parent := range t.parents {
		m.spins[strconv.Itoa(v)] = spin{evidence: t.evidence[v]}
		if v > 0 {
			m.edges = append(m.edges, ooc.Edge{Source: strconv.Itoa(v), Target: strconv.Itoa(parent), Weight: t.couplings[v]})
		}
	}
	return m
}

// exact sums the likelihood of every state, leaves first, with one vertex held down and then up.
func (t tree) exact(held int) float64 {
	var totals [2]float64
	for state := range totals {
		below := make([][2]float64, len(t.parents))
		for v := range below {
			below[v] = [2]float64{1, math.Exp(t.evidence[v])}
		}
		below[held][1-state] = 0
		for v := len(below) - 1; v > 0; v-- {
			agree, parent := math.Exp(2*t.couplings[v]), &below[t.parents[v]]
			scale := (1 + agree) * (1 + math.Exp(t.evidence[v])) / 2 // the same in both states; it keeps floats in range
			parent[0] *= (agree*below[v][0] + below[v][1]) / scale
			parent[1] *= (below[v][0] + agree*below[v][1]) / scale
		}
		totals[state] = below[0][0] + below[0][1]
	}
	return totals[1] / (totals[0] + totals[1])
}

func (t tree) check(test *testing.T, result *ooc.Result) {
	test.Helper()
	for v := range t.parents {
		got, err := ooc.Value[spin](result, strconv.Itoa(v))
		must(test, err)
		if !(math.Abs(got.Up-t.exact(v)) < 1e-8) {
			test.Fatalf("%s: vertex %d is up with chance %v, want %v", result.Run, v, got.Up, t.exact(v))
		}
	}
}

func TestExactOnATree(t *testing.T) {
	tree := randomTree()
	store, err := tree.model().open(t.Context(), t.TempDir())
	must(t, err)
	defer store.Close()
	for _, options := range append(settings, ooc.RunOptions{Engine: engine.Serializable}) {
		result, err := store.Run(t.Context(), propagation(tree.model().spins), options)
		must(t, err)
		tree.check(t, result)
	}
}

// dieInMidRun slows the program down, and kills its own process once a checkpoint holds some work.
func dieInMidRun(t *testing.T, dir string, options ooc.RunOptions) {
	store, err := ooc.Open(dir, ooc.Limits{})
	must(t, err)
	program := propagation(randomTree().model().spins)
	apply := program.Apply
	program.Apply = func(v *vertex) {
		time.Sleep(time.Millisecond)
		apply(v)
	}
	begun := false
	options.CheckpointEvery = time.Millisecond
	options.Progress = func(progress engine.Progress) {
		if progress.Checkpoint > 0 && begun {
			self, _ := os.FindProcess(os.Getpid())
			_ = self.Kill()
			select {}
		}
		begun = begun || progress.Checkpoint > 0 && progress.Updates > 0
	}
	_, err = store.Run(t.Context(), program, options)
	t.Fatal("the run ended:", err)
}

func TestKilledAndResumed(t *testing.T) {
	for _, options := range settings {
		t.Run(options.Name, func(t *testing.T) {
			if dir := os.Getenv("BELIEFS_STORE"); dir != "" {
				dieInMidRun(t, dir, options)
			}
			tree, dir := randomTree(), t.TempDir()
			store, err := tree.model().open(t.Context(), dir)
			must(t, err)
			defer store.Close()
			child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
			child.Env = append(os.Environ(), "BELIEFS_STORE="+dir)
			output, _ := child.CombinedOutput()

			result, err := store.Run(t.Context(), propagation(tree.model().spins), options)
			must(t, err)
			if result.Attempt.Stored || result.Attempt.From.Updates == 0 {
				t.Fatalf("it did not carry on from mid-run: %+v\n%s", result.Attempt, output)
			}
			tree.check(t, result)
		})
	}
}

// The archive has a store for each setting, with a run that the first release was killed in.
func TestEdgeDataOfFormat1CarriesOn(t *testing.T) {
	archive, err := zip.OpenReader("testdata/format-1.zip")
	must(t, err)
	defer archive.Close()
	tree, dir := randomTree(), t.TempDir()
	must(t, os.CopyFS(dir, archive))
	for _, options := range settings {
		store, err := ooc.Open(filepath.Join(dir, options.Name), ooc.Limits{})
		must(t, err)
		result, err := store.Run(t.Context(), propagation(tree.model().spins), options)
		must(t, err)
		if result.Attempt.From.Updates == 0 {
			t.Errorf("%s started again", options.Name)
		}
		tree.check(t, result)
		must(t, store.Close())
	}
}

func TestBothOrdersCleanThePicture(t *testing.T) {
	const side = 48
	var out strings.Builder
	must(t, compare(t.Context(), t.TempDir(), side, &out))
	t.Log("\n", out.String())
	var updates, wrong [2]int
	_, rows, _ := strings.Cut(out.String(), "\n")
	_, err := fmt.Sscanf(rows, "supersteps %d %d\npriority %d %d", &updates[0], &wrong[0], &updates[1], &wrong[1])
	// The noise alone gets one pixel in six wrong.
	must(t, err)
	if min(updates[0], updates[1]) < side*side || max(wrong[0], wrong[1]) > side*side/30 {
		t.Errorf("got\n%s", &out)
	}
}
