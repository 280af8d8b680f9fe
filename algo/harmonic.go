package algo

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"

	"github.com/ooc/ooc/engine"
)

// HarmonicScore is the value of Harmonic.
type HarmonicScore struct {
	Harmonic float64
}

// Harmonic gives each vertex the sum of 1/hops from every other vertex to it, as a [HarmonicScore].
//
// It is Boldi and Vigna's HyperBall ("In-core computation of geometric centralities with HyperBall",
// 2013). Each vertex has a HyperLogLog counter of the vertices within so many hops of it, and takes
// in those of its in-neighbours that changed. registers is a power of two from 16 to 1,024, or 0 for
// 64. Each is a byte, and a count is off by about 1.04/√registers.
func Harmonic(registers int) engine.Job {
	registers = cmp.Or(registers, 64)
	switch {
	case registers < 16 || registers > 1024 || registers&(registers-1) != 0:
		return engine.Refuse(fmt.Errorf("harmonic takes 16, 32, 64, 128, 256, 512 or 1024 registers, not %d", registers))
	case registers == 16:
		return hyperBall[[2]uint64](registers)
	case registers <= 64:
		return hyperBall[[8]uint64](registers)
	case registers <= 256:
		return hyperBall[[32]uint64](registers)
	}
	return hyperBall[[128]uint64](registers)
}

// A counter has eight registers in a word. Those past the number in use stay 0.
type counter interface {
	[2]uint64 | [8]uint64 | [32]uint64 | [128]uint64
}

type ball[C counter] struct {
	Harmonic float64
	// size is the estimate of members.
	size    float64
	members C
}

func hyperBall[C counter](registers int) engine.Job {
	type vertex = engine.Vertex[ball[C], C, distances]
	return engine.Program[ball[C], C, distances]{
		Name: "harmonic", Version: 1, TrustVersion: true, Params: fmt.Sprint("registers=", registers),
		Apply: func(v *vertex) {
			hops, before := v.Superstep()-1, v.Value.members
			if hops == 0 {
				v.Message = counterOf[C](v.Rank(), registers)
			}
			v.Value.members = union(before, v.Message)
			if v.Value.members == before {
				return
			}
			gained := max(0, estimate(&v.Value.members, registers)-v.Value.size)
			v.Value.size += gained
			if hops > 0 {
				v.Value.Harmonic += gained / float64(hops)
				v.Tally.latest += gained
			}
			v.Tally.changed++
			v.Scatter(v.Value.members)
		},
		Scatter: engine.Scatter[ball[C], C, distances]{Edges: engine.Out},
		Merge:   engine.Combine(union[C]).InAnyOrder(),
		Reduce: func(total *distances, part distances) {
			total.latest += part.latest
			total.changed += part.changed
		},
		Between: func(step *engine.Step[distances]) {
			step.Change = float64(step.Total.changed)
			if step.Number > 1 {
				step.Global.add(step.Number-1, step.Total.latest)
				step.Done = 1 - step.Change/float64(step.Vertices)
			}
		},
		Summary: func(step *engine.Step[distances]) []engine.Fact {
			return []engine.Fact{
				{Name: "expected_error", Value: 1.04 / math.Sqrt(float64(registers))},
				{Name: "effective_diameter", Value: step.Global.percentile(0.9)},
			}
		},
	}
}

// mix is the hash that ends SplitMix64.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func counterOf[C counter](member engine.Rank, registers int) (c C) {
	hash := mix(uint64(member))
	register := int(hash) & (registers - 1)
	c[register/8] = uint64(1+bits.LeadingZeros64(hash|1<<10)) << (register % 8 * 8)
	return c
}

// union takes the greater of each pair of registers, eight at a time. A register's top bit is free.
func union[C counter](a, b C) C {
	const tops = 0x8080808080808080
	for i := range len(a) {
		keepsA := ((a[i] | tops) - b[i]) & tops >> 7 * 0xff
		a[i] = a[i]&keepsA | b[i]&^keepsA
	}
	return a
}

// estimate is that of Flajolet, Fusy, Gandouet and Meunier (2007), with linear counting for small sets.
func estimate[C counter](c *C, registers int) float64 {
	var sum, zeros float64
	for i := range registers {
		register := uint8((*c)[i/8] >> (i % 8 * 8))
		sum += math.Float64frombits(uint64(1023-int(register)) << 52) // 2 to the minus register
		if register == 0 {
			zeros++
		}
	}
	m := float64(registers)
	if raw := 0.7213 / (1 + 1.079/m) * m * m / sum; raw > 2.5*m || zeros == 0 {
		return raw
	}
	return m * math.Log(m/zeros)
}

// distances is a histogram of the pairs of vertices by their hops.
type distances struct {
	// In a tally, latest is the pairs that this superstep found, and changed counts the counters.
	latest  float64
	changed int64
	// A bucket covers 1<<widthBits distances, from 1 on. The width doubles when they run out.
	buckets   [64]float64
	widthBits int64
}

func (d *distances) add(hops int64, pairs float64) {
	if (hops-1)>>d.widthBits == int64(len(d.buckets)) {
		var wider [len(d.buckets)]float64
		for i, count := range d.buckets {
			wider[i/2] += count
		}
		d.buckets = wider
		d.widthBits++
	}
	d.buckets[(hops-1)>>d.widthBits] += pairs
}

// percentile interpolates the hops within which a fraction of the connected pairs lie.
func (d *distances) percentile(fraction float64) float64 {
	var wanted float64
	for _, pairs := range d.buckets {
		wanted += float64(fraction * pairs)
	}
	for i, pairs := range d.buckets {
		if pairs > 0 && pairs >= wanted {
			return (float64(i) + wanted/pairs) * float64(int64(1)<<d.widthBits)
		}
		wanted -= pairs
	}
	return 0
}
