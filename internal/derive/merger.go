package derive

import (
	"math"

	"github.com/ooc/ooc/internal/exact"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/shards"
)

const (
	// mergerBits keeps a merger's cells in the L2 cache.
	mergerBits  = 15
	mergerBytes = 24 << mergerBits
	// noEdge is no key, since no vertex has the greatest position.
	noEdge = math.MaxUint64
)

// A merger combines most of a contraction's repeated edges before they reach the disk. It is a cache:
// an edge has one cell that it may use, and pushes out whatever other edge is there. Nothing is
// rounded here, so which edges meet in it never changes the result.
type merger struct {
	combine    shards.Rule
	undirected bool
	cells      []cell

	deal    func(ends []uint32, weights []float64)
	ends    []uint32
	weights []float64
}

// A cell is an edge, as source<<32|target, whose weight is exactly weight+lost.
type cell struct {
	key          uint64
	weight, lost float64
}

func newMerger(scope *scratch.Scope, combine shards.Rule, undirected bool, deal func([]uint32, []float64)) *merger {
	m := &merger{combine: combine, undirected: undirected, cells: scratch.Make[cell](scope, 1<<mergerBits), deal: deal}
	for i := range m.cells {
		m.cells[i].key = noEdge
	}
	return m
}

func (m *merger) add(ends []uint32, weights []float64) {
	for i, weight := range weights {
		source, target := ends[2*i], ends[2*i+1]
		if m.undirected {
			source, target = max(source, target), min(source, target)
		}
		key := uint64(source)<<32 | uint64(target)
		c := &m.cells[key*0x9e3779b97f4a7c15>>(64-mergerBits)]
		if c.key != key || !c.absorb(weight, m.combine) {
			m.evict(c)
			*c = cell{key: key, weight: weight}
		}
	}
	m.dealEvicted()
}

// absorb reports whether the cell could take one more weight exactly.
func (c *cell) absorb(weight float64, combine shards.Rule) bool {
	switch combine {
	case shards.Least:
		c.weight = min(c.weight, weight)
	case shards.Greatest:
		c.weight = max(c.weight, weight)
	default:
		sum, carry := exact.TwoSum(c.weight, weight)
		lost, rest := exact.TwoSum(c.lost, carry)
		if rest != 0 {
			return false
		}
		c.weight, c.lost = sum, lost
	}
	return true
}

func (m *merger) evict(c *cell) {
	if c.key == noEdge {
		return
	}
	source, target := uint32(c.key>>32), uint32(c.key)
	m.ends = append(m.ends, source, target)
	m.weights = append(m.weights, c.weight)
	if c.lost != 0 {
		m.ends = append(m.ends, source, target)
		m.weights = append(m.weights, c.lost)
	}
}

func (m *merger) dealEvicted() {
	m.deal(m.ends, m.weights)
	m.ends, m.weights = m.ends[:0], m.weights[:0]
}

// flush empties every cell.
func (m *merger) flush() {
	for i := range m.cells {
		m.evict(&m.cells[i])
		m.cells[i].key = noEdge
		if len(m.weights) >= batchEdges {
			m.dealEvicted()
		}
	}
	m.dealEvicted()
}
