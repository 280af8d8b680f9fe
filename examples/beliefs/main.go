// Beliefs cleans a noisy picture by loopy belief propagation, with its messages as edge data. It
// does so in supersteps and under the priority scheduler, and prints the work that each took.
//
//	go run ./examples/beliefs
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"strconv"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/engine"
)

// A model is an Ising model: evidence on the vertices, and couplings as the weights of edges.
type model struct {
	spins map[string]spin
	edges []ooc.Edge
}

func inDisc(pixel, side int) bool {
	return math.Hypot(float64(pixel%side-side/2), float64(pixel/side-side/2)) < float64(side)/3
}

// noisyDisc is a square picture of a disc, seen through Gaussian noise.
func noisyDisc(side int) model {
	m, random := model{spins: map[string]spin{}}, rand.New(rand.NewPCG(1, 2))
	for pixel := range side * side {
		id, seen := strconv.Itoa(pixel), random.NormFloat64()-1
		if inDisc(pixel, side) {
			seen += 2
		}
		m.spins[id] = spin{evidence: 2 * seen}
		if pixel%side > 0 {
			m.edges = append(m.edges, ooc.Edge{Source: id, Target: strconv.Itoa(pixel - 1), Weight: 0.7})
		}
		if pixel >= side {
			m.edges = append(m.edges, ooc.Edge{Source: id, Target: strconv.Itoa(pixel - side), Weight: 0.7})
		}
	}
	return m
}

func (m model) open(ctx context.Context, dir string) (*ooc.Store, error) {
	edges := func(yield func(ooc.Edge, error) bool) {
		for i := 0; i < len(m.edges) && yield(m.edges[i], nil); i++ {
		}
	}
	if _, err := ooc.IngestEdges(ctx, dir, ooc.Stream{Edges: edges, Undirected: true, Weighted: true}, ooc.IngestOptions{}); err != nil {
		return nil, err
	}
	return ooc.Open(dir, ooc.Limits{})
}

var settings = []ooc.RunOptions{
	{Name: "supersteps", Engine: engine.Sync},
	{Name: "priority", Engine: engine.Async, Scheduler: engine.Priority},
}

// compare prints a line for each setting.
func compare(ctx context.Context, dir string, side int, out io.Writer) error {
	picture := noisyDisc(side)
	store, err := picture.open(ctx, dir)
	if err != nil {
		return err
	}
	defer store.Close()
	fmt.Fprintf(out, "%-10s %10s %13s\n", "order", "updates", "wrong pixels")
	for _, options := range settings {
		result, err := store.Run(ctx, propagation(picture.spins), options)
		if err != nil {
			return err
		}
		pixel, wrong := 0, 0
		for row, err := range ooc.Values[spin](ctx, result) {
			if err != nil {
				return err
			}
			if row.Value.Up > 0.5 != inDisc(pixel, side) {
				wrong++
			}
			pixel++ // rows come in id order
		}
		fmt.Fprintf(out, "%-10s %10d %13d\n", options.Name, result.Updates, wrong)
	}
	return nil
}

func main() {
	dir, err := os.MkdirTemp("", "beliefs")
	if err == nil {
		err = errors.Join(compare(context.Background(), dir, 256, os.Stdout), os.RemoveAll(dir))
	}
	if err != nil {
		log.Fatal(err)
	}
}
