package table

import (
	"context"
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/fault"
)

const (
	mostBuckets = 40
	// Values are skewed if the greatest is this many times their mean.
	skew = 30
)

// A Bucket counts the values from Low to High. Where they are not whole numbers, it leaves High
// itself to the next bucket.
type Bucket struct {
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	Count int64   `json:"count"`
}

// Doublings counts whole numbers in the buckets 0, 1, 2-3, 4-7 and so on.
type Doublings [33]int64

// Add counts a number.
func (d *Doublings) Add(value uint32) { d[bits.Len32(value)]++ }

// Buckets returns those from the first that has a count to the last.
func (d *Doublings) Buckets() (buckets []Bucket) {
	for i, count := range d {
		if count > 0 || len(buckets) > 0 && slices.Max(d[i:]) > 0 {
			buckets = append(buckets, Bucket{float64(uint64(1) << i / 2), float64(uint64(1)<<i - 1), count})
		}
	}
	return buckets
}

// Histogram counts the finite values of the main column, in buckets that widen if they are skewed.
func (r *Reader) Histogram(ctx context.Context) (buckets []Bucket, err error) {
	defer fault.Catch(&err)
	least, leastPositive, greatest := math.Inf(1), math.Inf(1), math.Inf(-1)
	var sum, total float64
	r.scanNumbers(ctx, func(value float64, count int64) {
		least, greatest = min(least, value), max(greatest, value)
		sum += value * float64(count)
		total += float64(count)
		if value > 0 {
			leastPositive = min(leastPositive, value)
		}
	})
	if total == 0 {
		return nil, nil
	}
	edge := func(part float64) float64 { return least*(1-part) + greatest*part }
	if least >= 0 && greatest > skew*sum/total {
		edge = func(part float64) float64 { return math.Pow(leastPositive, 1-part) * math.Pow(greatest, part) }
	}
	buckets = divide(least, greatest, edge, r.main().Kind != engine.FloatField)
	r.scanNumbers(ctx, func(value float64, count int64) {
		buckets[sort.Search(len(buckets), func(i int) bool { return buckets[i].Low > value })-1].Count += count
	})
	return buckets, nil
}

// divide makes empty buckets, which start at the values that edge gives for parts of the whole.
func divide(least, greatest float64, edge func(part float64) float64, whole bool) []Bucket {
	buckets := []Bucket{{Low: least, High: greatest}}
	for i := range mostBuckets {
		low, gap := edge(float64(i)/mostBuckets), 0.0
		if whole {
			low, gap = math.Ceil(low), 1
		}
		if last := &buckets[len(buckets)-1]; low > last.Low && low <= greatest {
			last.High = low - gap
			buckets = append(buckets, Bucket{Low: low, High: greatest})
		}
	}
	return buckets
}

// scanNumbers visits the finite values of the main column, with equal neighbours counted together.
func (r *Reader) scanNumbers(ctx context.Context, visit func(value float64, count int64)) {
	c := r.main()
	if r.hasEdges() {
		for _, value := range r.edges(ctx) {
			if number := c.number(c.in(value)); isFinite(number) {
				visit(number, 1)
			}
		}
		return
	}
	scan(ctx, r.newScanner(c), func(_ uint32, chunk []uint64) {
		for len(chunk) > 0 {
			count := leadingEqual(chunk)
			if value := c.number(chunk[0]); isFinite(value) {
				visit(value, int64(count))
			}
			chunk = chunk[count:]
		}
	})
}
