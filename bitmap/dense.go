package bitmap

import (
	"cmp"
	"io"
	"math/bits"
	"slices"
)

// A Dense set has one bit for each number. Goroutines may change different words of it at once.
type Dense []uint64

// NewDense returns an empty set of the numbers below count.
func NewDense(count uint32) Dense { return make(Dense, WordsFor(count)) }

// WordsFor returns the length of a Dense set of the numbers below count.
func WordsFor(count uint32) int { return (int(count) + 63) / 64 }

// Has reports whether a number is a member.
func (d Dense) Has(number uint32) bool { return d[number/64]>>(number%64)&1 != 0 }

// Add makes a number a member.
func (d Dense) Add(number uint32) { d[number/64] |= 1 << (number % 64) }

// Remove makes a number no member.
func (d Dense) Remove(number uint32) { d[number/64] &^= 1 << (number % 64) }

// Range returns the words that hold the numbers from lo, a multiple of 64, up to hi.
func (d Dense) Range(lo, hi uint32) Dense { return d[lo/64 : WordsFor(hi)] }

// Count returns the number of members.
func (d Dense) Count() (count int) {
	for _, word := range d {
		count += bits.OnesCount64(word)
	}
	return count
}

// Subtract removes the members of other, which is no longer than d.
func (d Dense) Subtract(other Dense) {
	for i, word := range other {
		d[i] &^= word
	}
}

// Complement makes d the numbers below count that other lacks.
func (d Dense) Complement(other Dense, count uint32) {
	for i := range d {
		d[i] = ^other[i]
	}
	if tail := count % 64; tail != 0 {
		d[len(d)-1] &= 1<<tail - 1
	}
}

// AppendMembers appends each member plus offset, in order.
func (d Dense) AppendMembers(out []uint32, offset uint32) []uint32 {
	for i, word := range d {
		for ; word != 0; word &= word - 1 {
			out = append(out, offset+uint32(64*i+bits.TrailingZeros64(word)))
		}
	}
	return out
}

// AppendAbsent appends those of some numbers that are not members, with no branch on which they are.
func (d Dense) AppendAbsent(out, numbers []uint32) []uint32 {
	count := len(out)
	out = slices.Grow(out, len(numbers))[:count+len(numbers)]
	for _, number := range numbers {
		out[count] = number
		count += int(^d[number/64] >> (number % 64) & 1)
	}
	return out[:count]
}

// WriteShards writes d as a roaring Set for each shard. starts has the first number of each shard,
// and then the end of the last.
func (d Dense) WriteShards(to io.Writer, starts []uint32) (err error) {
	packed := NewSet(len(starts) - 1)
	for shard := range packed.Shards() {
		packed.AddWords(shard, d.Range(starts[shard], starts[shard+1]))
		err = cmp.Or(err, packed.WriteShards(to, shard, shard+1))
		packed.Drop(shard)
	}
	return err
}

// ReadShards reads what WriteShards wrote into an empty set.
func (d Dense) ReadShards(from io.Reader, starts []uint32) error {
	packed := NewSet(len(starts) - 1)
	for shard := range packed.Shards() {
		if err := packed.ReadShards(from); err != nil {
			return err
		}
		packed.Words(shard, d.Range(starts[shard], starts[shard+1]))
		packed.Drop(shard)
	}
	return nil
}

// Bit returns 1 for true and 0 for false. It compiles to no branch, which matters where the
// condition is hard to predict.
func Bit(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
