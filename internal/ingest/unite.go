package ingest

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ooc/ooc/internal/exact"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

const (
	// unitedEdges is how many edges a uniter passes on at a time.
	unitedEdges = 2048
	// noEdge is the key of no record.
	noEdge = math.MaxUint64
)

// A uniter makes one edge of all the records with one key in a sorted stream.
type uniter[W Weight] struct {
	// combine is that of the Outline.
	combine *shards.Rule
	yield   func(edges []uint64, weights []shards.Weight)
	// repeats, if set, is told of each edge that had several rows.
	repeats *shards.RepeatWriter

	lo       uint32
	rotation int

	edges   [unitedEdges]uint64
	weights []shards.Weight
	yielded int64

	// The last edge, which the next batch may repeat.
	key    uint64
	weight shards.Weight
	sum    exact.Sum
	rows   uint64
	// repeat is the last repeated edge of an unweighted graph, if its Extra is above 0.
	repeat shards.Repeat
}

// How far a uniter rotates neighbour<<32|master, to make the edge that it yields.
const neighborFirst, masterFirst = 0, 32

// begin starts on the records of the shard whose first position is lo.
func (u *uniter[W]) begin(lo uint32, rotation int, yield func([]uint64, []shards.Weight), repeats *shards.RepeatWriter) {
	u.lo = lo
	u.rotation = rotation
	u.yield, u.repeats = yield, repeats
	u.key = noEdge
	u.yielded = 0
}

func edgeOf(key uint64, lo uint32, rotation int) uint64 {
	return bits.RotateLeft64(key>>masterBits<<32|uint64(lo+uint32(uint16(key))), rotation)
}

func (u *uniter[W]) add(records []extsort.Record[W]) {
	switch records := any(records).(type) {
	case []extsort.Record[struct{}]:
		u.addPlain(raw.View[uint64](raw.Bytes(records), len(records)))
	case []extsort.Record[float64]:
		for _, record := range records {
			u.addTerm(record.Key, Term{record.Value, 1})
		}
	case []extsort.Record[Term]:
		for _, record := range records {
			u.addTerm(record.Key, record.Value)
		}
	}
}

func (u *uniter[W]) addPlain(all []uint64) {
	for keys := range slices.Chunk(all, unitedEdges) {
		count := distinctEdges(&u.edges, keys, u.key, u.lo, u.rotation)
		if count < len(keys) && u.repeats != nil {
			u.countRepeats(keys, u.key)
		}
		u.yield(u.edges[:count], nil)
		u.yielded += int64(count)
		u.key = keys[len(keys)-1]
	}
}

// distinctEdges stores the edge of each key that differs from the one before, and returns how many.
// The first follows last. Inlined, its loop would not keep its variables in registers.
//
//go:noinline
func distinctEdges(edges *[unitedEdges]uint64, keys []uint64, last uint64, lo uint32, rotation int) int {
	count := uint(0)
	for _, key := range keys {
		edges[count%unitedEdges] = edgeOf(key, lo, rotation)
		count += uint((key ^ last | -(key ^ last)) >> 63)
		last = key
	}
	return int(count)
}

// countRepeats notes the keys that equal the one before. The first follows last.
func (u *uniter[W]) countRepeats(keys []uint64, last uint64) {
	edge := u.yielded - 1
	for _, key := range keys {
		if key != last {
			edge++
			last = key
			continue
		}
		if u.repeat.Edge != edge {
			u.endRepeat()
			u.repeat.Edge = edge
		}
		u.repeat.Extra++
	}
}

func (u *uniter[W]) endRepeat() {
	if u.repeat.Extra > 0 {
		u.repeats.Add(u.repeat)
		u.repeat.Extra = 0
	}
}

func (u *uniter[W]) addTerm(key uint64, term Term) {
	if key == u.key {
		u.sum.Add(term.Weight)
	} else {
		u.endWeighted()
		u.key = key
		u.sum = exact.SumOf(term.Weight)
	}
	switch {
	case term.Rows == 0:
	case u.rows == 0:
		u.weight.Least, u.weight.Greatest = term.Weight, term.Weight
	default:
		u.weight.Least, u.weight.Greatest = min(u.weight.Least, term.Weight), max(u.weight.Greatest, term.Weight)
	}
	u.rows += term.Rows
}

func (u *uniter[W]) endWeighted() {
	if u.key == noEdge {
		return
	}
	u.weight.Sum = u.weight.Least
	if u.rows > 1 {
		u.endRepeated()
	}
	u.rows = 0
	u.edges[len(u.weights)] = edgeOf(u.key, u.lo, u.rotation)
	u.weights = append(u.weights, u.weight)
	if len(u.weights) == unitedEdges {
		u.yieldWeighted()
	}
}

// endRepeated settles the weights of an edge that had several rows.
func (u *uniter[W]) endRepeated() {
	weight := u.weight
	sum, rest := u.sum.Round()
	u.weight.Sum = sum
	if u.combine != nil {
		picked := [...]float64{shards.Least: weight.Least, shards.Greatest: weight.Greatest, shards.Sum: sum}[*u.combine]
		u.weight = shards.Weight{Least: picked, Greatest: picked, Sum: picked}
	} else if u.repeats != nil {
		u.repeats.Add(shards.Repeat{Edge: u.yielded + int64(len(u.weights)), Extra: u.rows - 1, Rest: rest})
	}
	if math.IsInf(u.weight.Sum, 0) {
		fault.Throw(fault.Invalid("the weights of a repeated edge, from %g to %g, add up to more than a 64-bit float holds",
			weight.Least, weight.Greatest))
	}
}

func (u *uniter[W]) yieldWeighted() {
	u.yield(u.edges[:len(u.weights)], u.weights)
	u.yielded += int64(len(u.weights))
	u.weights = u.weights[:0]
}

func (u *uniter[W]) finish() {
	if raw.Size[W]() == 0 {
		u.endRepeat()
		return
	}
	u.endWeighted()
	u.yieldWeighted()
}
