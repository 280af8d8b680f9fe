package ingest

import (
	"math"
	"math/bits"

	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

const (
	// unitedEdges is how many edges a uniter passes on at a time.
	unitedEdges = 2048
	// noEdge is no key, since no vertex has the greatest position.
	noEdge = math.MaxUint64
)

// A uniter makes one edge of each row of equal keys in a sorted stream.
type uniter[W weight] struct {
	yield   func(edges []uint64, weights []shards.Weight)
	edges   [unitedEdges]uint64
	weights []shards.Weight

	// The last edge, which the next batch may repeat.
	key    uint64
	weight shards.Weight
	sum    exactSum
}

func (u *uniter[W]) begin(yield func([]uint64, []shards.Weight)) { u.yield, u.key = yield, noEdge }

// How far add rotates each key.
const asItIs, swapped = 0, 32

func (u *uniter[W]) add(records []extsort.Record[W], rotation int) {
	switch records := any(records).(type) {
	case []extsort.Record[struct{}]:
		u.addPlain(raw.View[uint64](raw.Bytes(records), len(records)), rotation)
	case []extsort.Record[float64]:
		u.addWeighted(records, rotation)
	}
}

func (u *uniter[W]) addPlain(keys []uint64, rotation int) {
	for len(keys) > 0 {
		take, count, last := min(len(keys), unitedEdges), 0, u.key
		for _, key := range keys[:take] {
			key = bits.RotateLeft64(key, rotation)
			if u.edges[count%unitedEdges] = key; key != last {
				count++
			}
			last = key
		}
		u.yield(u.edges[:count], nil)
		u.key, keys = last, keys[take:]
	}
}

func (u *uniter[W]) addWeighted(records []extsort.Record[float64], rotation int) {
	for _, record := range records {
		if record.Key = bits.RotateLeft64(record.Key, rotation); record.Key == u.key {
			u.weight.Least, u.weight.Greatest = min(u.weight.Least, record.Value), max(u.weight.Greatest, record.Value)
			u.sum.add(record.Value)
			continue
		}
		u.endWeighted()
		u.key, u.weight.Least, u.weight.Greatest, u.sum = record.Key, record.Value, record.Value, exactSum{high: record.Value}
	}
}

func (u *uniter[W]) endWeighted() {
	if u.key == noEdge {
		return
	}
	var finite bool
	if u.weight.Sum, finite = u.sum.round(); !finite {
		fault.Throw(fault.Invalid("the weights of a repeated edge, from %g to %g, add up to more than a 64-bit float holds",
			u.weight.Least, u.weight.Greatest))
	}
	u.edges[len(u.weights)], u.weights = u.key, append(u.weights, u.weight)
	if len(u.weights) == unitedEdges {
		u.yieldWeighted()
	}
}

func (u *uniter[W]) yieldWeighted() {
	u.yield(u.edges[:len(u.weights)], u.weights)
	u.weights = u.weights[:0]
}

func (u *uniter[W]) finish() {
	if raw.Size[W]() > 0 {
		u.endWeighted()
		u.yieldWeighted()
	}
}
