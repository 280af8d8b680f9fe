package ingest

import (
	"math"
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

// A uniter makes one edge of all the records with one key in a sorted stream. The keys are the edges.
type uniter[W Weight] struct {
	// combine is that of the Outline.
	combine *shards.Rule
	yield   func(edges []uint64, weights []shards.Weight)
	// repeats, if set, is told of each edge that had several rows.
	repeats *shards.RepeatWriter

	edges   [unitedEdges]uint64
	weights []shards.Weight
	yielded int64
	// repeated has, for each repeat among some keys, how many distinct edges came before it.
	repeated [unitedEdges]uint16

	// The last edge, which the next batch may repeat.
	key    uint64
	weight shards.Weight
	sum    exact.Sum
	rows   uint64
	// repeat is the last repeated edge of an unweighted graph, if its Extra is above 0.
	repeat shards.Repeat
}

// begin starts on the records of a half.
func (u *uniter[W]) begin(yield func([]uint64, []shards.Weight), repeats *shards.RepeatWriter) {
	u.yield, u.repeats = yield, repeats
	u.key = noEdge
	u.yielded = 0
}

func (u *uniter[W]) add(records []extsort.Record[W]) {
	switch records := any(records).(type) {
	case []extsort.Record[struct{}]:
		u.addPlain(raw.View[uint64](raw.Bytes(records), len(records)))
	case []extsort.Record[float64]:
		u.addRows(records)
	case []extsort.Record[Term]:
		for _, record := range records {
			u.addTerm(record.Key, record.Value)
		}
	}
}

func (u *uniter[W]) addPlain(all []uint64) {
	for keys := range slices.Chunk(all, unitedEdges) {
		count := distinctEdges(&u.edges, &u.repeated, keys, u.key)
		if u.repeats != nil {
			u.countRepeats(u.repeated[:len(keys)-count])
		}
		u.yield(u.edges[:count], nil)
		u.yielded += int64(count)
		u.key = keys[len(keys)-1]
	}
}

// distinctEdges stores each key that differs from the one before, and returns how many. The first follows
// last. For each other key it notes how many were stored by then.
// Inlined, its loop would not keep its variables in registers.
//
//go:noinline
func distinctEdges(edges *[unitedEdges]uint64, repeated *[unitedEdges]uint16, keys []uint64, last uint64) int {
	count := uint(0)
	for i, key := range keys {
		if key == last {
			repeated[(uint(i)-count)%unitedEdges] = uint16(count)
			continue
		}
		edges[count%unitedEdges] = key
		count++
		last = key
	}
	return int(count)
}

func (u *uniter[W]) countRepeats(repeated []uint16) {
	for _, stored := range repeated {
		if edge := u.yielded + int64(stored) - 1; u.repeat.Edge != edge {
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

// addRows passes an edge of one row straight on.
func (u *uniter[W]) addRows(records []extsort.Record[float64]) {
	for i, record := range records {
		if record.Key == u.key || i+1 == len(records) || record.Key == records[i+1].Key {
			u.addTerm(record.Key, Term{record.Value, 1})
			continue
		}
		if u.key != noEdge {
			u.endWeighted()
		}
		u.addWeighted(record.Key, shards.Weight{Least: record.Value, Greatest: record.Value, Sum: record.Value})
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
	u.addWeighted(u.key, u.weight)
	u.key = noEdge
}

func (u *uniter[W]) addWeighted(edge uint64, weight shards.Weight) {
	u.edges[len(u.weights)] = edge
	u.weights = append(u.weights, weight)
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
