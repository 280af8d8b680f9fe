// Package derive makes a sealed graph from another, with no text in between: a selection of it, or a
// contraction. The first graph is the parent, and the new one the child.
//
// vertices.go finds the child's vertices and their degrees, and ingest places them. positions.go
// maps the parent's positions to the child's, edges.go deals the parent's edges through that map, and
// ingest writes the shards. copy.go is a shorter way for a child that keeps the parent's order.
// The parent is read through shards.Reader alone. It may import ingest, subgraph and what lies below them.
package derive

import (
	"context"
	"math"

	"github.com/ooc/ooc/cache"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/subgraph"
	"github.com/ooc/ooc/shards"
)

// A Spec describes a child. With only Graph set it is a copy, laid out as a fresh ingest of the
// parent's rows would be.
type Spec struct {
	// Subgraph is the parent, and what to keep of it.
	subgraph.Subgraph
	// OneWeight gives a repeated edge one row, with the weight that Rule picks. Otherwise it stays repeated.
	OneWeight bool
	// Undirected drops the edges' direction, so that two opposite edges become repeats of one.
	Undirected bool
	// Contraction, if set, merges vertices.
	Contraction *Contraction
	// Quick lets the vertices keep the parent's order, if none are merged and direction stays. That takes
	// half the time, but a sum of floats on the child may differ in its last bits from that on a fresh ingest.
	Quick bool
	// KeepMap stores the map from the parent's positions to the child's with the child, for ReadMap.
	KeepMap bool
	// Held is how much of the budget the caller holds meanwhile, beside the Subgraph.
	Held int64

	// windowPositions, if set, bounds a window, so that tests take several passes.
	windowPositions int64
}

// A Contraction merges the vertices of each group. The edges between two groups become one, and
// those inside a group its self-loop. An edge counts with the weight that Spec.Rule picks, or as 1
// if it has none, and the child is always weighted.
type Contraction struct {
	// Groups fills in the group of the positions from first on, which are those of one shard. It is
	// called once for a shard, in any order, one call at a time, and may throw. NoGroup drops a vertex.
	Groups func(first uint32, groups []int64)
	// ByRank says that a group is the rank of a vertex of the parent, whose id and label it takes.
	// Otherwise the group's number is its id.
	ByRank bool
	// Combine says which a merged edge gets: the Least of the weights, the Greatest, or their exact Sum.
	Combine shards.Rule
	// Simple takes the parent as a simple graph: two neighbours weigh 1, whatever joins them, and its
	// self-loops count for nothing. It needs Spec.Undirected, and no MinWeight.
	Simple bool
	// DropsLoops leaves out the parent's self-loops.
	DropsLoops bool
}

// NoGroup is the group of a vertex that is left out.
const NoGroup = math.MinInt64

// readerBytes is what each worker takes to read the parent, of which cacheBytes is its cache.
const (
	cacheBytes  = budget.MiB
	readerBytes = cacheBytes + shards.ReaderBytes
)

// Build makes the child in config.Dir. If it is stopped, the same call carries on; the caller sees to
// it that spec and the parent are the same. Memory and Threads never change the child.
func Build(ctx context.Context, spec Spec, config ingest.Config) (ingest.Summary, error) {
	parent := spec.Graph
	shape := edgeio.Shape{
		Undirected: spec.Undirected || !parent.Directed,
		Weighted:   parent.Weighted || spec.Contraction != nil,
		Labelled:   parent.Labelled && spec.namesByRank(),
	}
	outline := ingest.Outline{Shape: shape, MostEdges: parent.Ends(), Held: spec.Held + spec.Resident()}
	if spec.Contraction != nil {
		outline.Combine = &spec.Contraction.Combine
	}
	return ingest.Assemble(ctx, outline, config, func(assembly *ingest.Assembly) {
		d := &deriving{Spec: spec, ctx: ctx, config: config, shape: shape, assembly: assembly, notes: assembly.Notes()}
		d.run()
	})
}

func (s *Spec) namesByRank() bool { return s.Contraction == nil || s.Contraction.ByRank }

func (s *Spec) keepsRepeats() bool { return !s.OneWeight && s.Contraction == nil }

// deriving is one attempt at a child. Its methods throw.
type deriving struct {
	Spec
	ctx      context.Context
	config   ingest.Config
	shape    edgeio.Shape
	assembly *ingest.Assembly
	notes    *ingest.Notes
}

func (d *deriving) run() {
	mayCopy := d.Quick && d.Contraction == nil && !d.KeepMap && d.shape.Undirected != d.Graph.Directed
	if mayCopy && d.copyInOrder() {
		return
	}
	if d.notes.Members == 0 && d.notes.Map == 0 {
		d.findVertices()
	}
	positions := d.assembly.Place()
	if d.notes.Map == 0 {
		d.writeMap(positions)
	}
	if d.KeepMap {
		d.keepMap()
	}
	switch {
	case d.notes.Repeats:
		dealAndEncode(d, withTerms)
	case d.Contraction != nil:
		dealAndEncode(d, withMerging)
	case d.shape.Weighted:
		dealAndEncode(d, withOneWeight)
	default:
		dealAndEncode(d, withoutWeights)
	}
}

// A parentReader is one goroutine's way into the parent, with a small cache of its own.
type parentReader struct {
	*shards.Reader
	list  *shards.List
	pages *cache.Cache
}

func (d *deriving) openParent() *parentReader {
	pages, err := d.Graph.NewCache(cacheBytes, 1)
	fault.Throw(err)
	reader := d.Graph.NewReader(pages)
	return &parentReader{reader, reader.NewList(), pages}
}

func (r *parentReader) close() {
	r.Release()
	r.pages.Close()
}
