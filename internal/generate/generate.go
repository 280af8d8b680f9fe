// Package generate makes graphs from a seed, the same on every machine. It may import budget and fault.
package generate

import (
	"context"
	"io"
	"iter"
	"math/bits"
	"strconv"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/fault"
)

// A Kind is a family of graphs.
type Kind string

// The kinds.
const (
	// RMAT has Graph500's skewed degrees. Its greatest hub is 0, and other ids are shuffled.
	RMAT Kind = "rmat"
	// Uniform draws both ends of every edge evenly.
	Uniform Kind = "uniform"
	// Grid joins each cell of a rectangle to the next on its right and the next below.
	Grid Kind = "grid"
	// Path is one chain through all the ids, which starts at 0 and goes on in shuffled order.
	Path Kind = "path"
)

const (
	mostScale  = 32
	mostDegree = 1 << 20
	mostWeight = 255
)

// A Spec describes a graph.
type Spec struct {
	Kind Kind
	// Scale is the log2 of the range of ids.
	Scale int
	// Degree is the number of edges drawn for each id, in RMAT and Uniform. Some may be repeats.
	Degree int
	// Weights gives each edge a whole weight from 1 to 255.
	Weights bool
	Seed    uint64
}

// An Edge has a Weight of 0 if its graph has none.
type Edge struct{ Source, Target, Weight uint32 }

// Check refuses a Spec that describes no graph.
func (s Spec) Check() error {
	switch drawn := s.Kind == RMAT || s.Kind == Uniform; {
	case !drawn && s.Kind != Grid && s.Kind != Path:
		return fault.Invalid("%q is not a kind of graph: there are rmat, uniform, grid and path", s.Kind)
	case s.Scale < 1 || s.Scale > mostScale:
		return fault.Invalid("--scale is %d: it must be from 1 to %d", s.Scale, mostScale)
	case drawn && (s.Degree < 1 || s.Degree > mostDegree):
		return fault.Invalid("--degree is %d: it must be from 1 to %d", s.Degree, mostDegree)
	}
	return nil
}

// Count returns the number of edges, repeats included.
func (s Spec) Count() int64 {
	switch ids := int64(1) << s.Scale; s.Kind {
	case Grid:
		return 2*ids - s.width() - ids/s.width()
	case Path:
		return ids - 1
	default:
		return ids * int64(s.Degree)
	}
}

func (s Spec) width() int64 { return 1 << ((s.Scale + 1) / 2) }

// Edges yields the edges of a Spec that passes Check.
func (s Spec) Edges() iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		m := newMaker(s)
		for number := range s.Count() {
			if !yield(m.edge(uint64(number))) {
				return
			}
		}
	}
}

const (
	// A run of edges is spelled by one worker, and fits the buffer of a pipe a few times over.
	runEdges    = 1 << 14
	lineBytes   = 26
	mostWorkers = 8
)

// Write writes an edge list. The number of threads, where 0 is every core, does not change it.
func (s Spec) Write(ctx context.Context, to io.Writer, threads int, progress func(edges int64)) error {
	m := newMaker(s)
	count := s.Count()
	runs := make([]chan []byte, budget.Workers(threads, mostWorkers, 1)+1)
	start := func(run int64, text []byte) {
		if first := run * runEdges; first < count {
			go func() { runs[run%int64(len(runs))] <- m.spell(text[:0], first, min(first+runEdges, count)) }()
		}
	}
	for i := range runs {
		runs[i] = make(chan []byte, 1)
		start(int64(i), make([]byte, 0, runEdges*lineBytes))
	}
	for run := int64(0); run*runEdges < count && ctx.Err() == nil; run++ {
		text := <-runs[run%int64(len(runs))]
		if _, err := to.Write(text); err != nil {
			return err
		}
		progress(min((run+1)*runEdges, count))
		start(run+int64(len(runs)), text)
	}
	return ctx.Err()
}

func (m *maker) spell(text []byte, first, end int64) []byte {
	for number := first; number < end; number++ {
		edge := m.edge(uint64(number))
		text = strconv.AppendUint(append(strconv.AppendUint(text, uint64(edge.Source), 10), ' '), uint64(edge.Target), 10)
		if m.Weights {
			text = strconv.AppendUint(append(text, ' '), uint64(edge.Weight), 10)
		}
		text = append(text, '\n')
	}
	return text
}

// A maker computes any edge from its number alone, so that workers can share a graph out.
type maker struct {
	Spec
	key, mask uint64
}

func newMaker(s Spec) *maker { return &maker{s, mix(s.Seed + golden), 1<<s.Scale - 1} }

func (m *maker) edge(number uint64) Edge {
	random := stream(mix(m.key + number*golden))
	var source, target uint64
	switch m.Kind {
	case RMAT:
		source, target = skewedPair(&random)
		source, target = m.shuffle(source&m.mask), m.shuffle(target&m.mask)
	case Uniform:
		word := random.next()
		source, target = word&m.mask, word>>32&m.mask
	case Grid:
		width := uint64(m.width())
		if down := m.mask + 1 - width; number < down {
			source, target = number, number+width
		} else {
			source = number - down + (number-down)/(width-1)
			target = source + 1
		}
	case Path:
		source, target = m.shuffle(number), m.shuffle(number+1)
	}
	edge := Edge{Source: uint32(source), Target: uint32(target)}
	if m.Weights {
		weight, _ := bits.Mul64(random.next(), mostWeight)
		edge.Weight = uint32(weight) + 1
	}
	return edge
}

// shuffle permutes the ids and keeps 0 in place. Each of its steps can be undone.
func (m *maker) shuffle(id uint64) uint64 {
	half := uint(m.Scale+1) / 2
	id = id * (m.key | 1) & m.mask
	id = (id ^ id>>half) * (m.key>>32 | 1) & m.mask
	id = (id ^ id>>half) * golden & m.mask
	return id ^ id>>half
}
