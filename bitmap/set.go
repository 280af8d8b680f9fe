// Package bitmap holds sets of vertices on roaring. It imports nothing else of ooc.
package bitmap

import (
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"
)

// A Set is a set of vertices, as one roaring bitmap for each shard. A member is numbered from the
// start of its shard. Goroutines may work on different shards at once.
type Set struct {
	shards   []*roaring.Bitmap
	occupied []atomic.Uint64 // a bit for each shard with a member, so that a thin set is quick to walk
	count    atomic.Int64
}

// NewSet returns an empty Set.
func NewSet(shards int) *Set {
	return &Set{shards: make([]*roaring.Bitmap, shards), occupied: make([]atomic.Uint64, (shards+63)/64)}
}

// Shards returns the number of shards.
func (s *Set) Shards() int { return len(s.shards) }

// Count returns the number of members.
func (s *Set) Count() int64 { return s.count.Load() }

// CountIn returns the number of members in a shard.
func (s *Set) CountIn(shard int) int {
	if s.shards[shard] == nil {
		return 0
	}
	return int(s.shards[shard].GetCardinality())
}

// Next returns the first shard from this one on that has a member, or the number of shards.
func (s *Set) Next(shard int) int {
	for ; shard < len(s.shards); shard = shard&^63 + 64 {
		if word := s.occupied[shard/64].Load() >> (shard % 64); word != 0 {
			return shard + bits.TrailingZeros64(word)
		}
	}
	return len(s.shards)
}

// change applies edit to a shard's bitmap, and keeps the counts true.
func (s *Set) change(shard int, edit func(*roaring.Bitmap)) {
	if s.shards[shard] == nil {
		s.shards[shard] = roaring.New()
	}
	before := s.CountIn(shard)
	edit(s.shards[shard])
	after := s.CountIn(shard)
	s.count.Add(int64(after - before))
	if bit := uint64(1) << (shard % 64); after == 0 {
		s.occupied[shard/64].And(^bit)
	} else if before == 0 {
		s.occupied[shard/64].Or(bit)
	}
}

// Add adds members of a shard, and is fastest when they are in order.
func (s *Set) Add(shard int, members ...uint32) {
	s.change(shard, func(b *roaring.Bitmap) { b.AddMany(members) })
}

// Fill adds all the masters of a shard.
func (s *Set) Fill(shard, masters int) {
	s.change(shard, func(b *roaring.Bitmap) {
		b.Clear()
		b.AddRange(0, uint64(masters))
	})
}

// Union adds what other has in a shard.
func (s *Set) Union(shard int, other *Set) {
	if other.CountIn(shard) > 0 {
		s.change(shard, func(b *roaring.Bitmap) { b.Or(other.shards[shard]) })
	}
}

// Subtract removes what other has in a shard.
func (s *Set) Subtract(shard int, other *Set) {
	if s.CountIn(shard) > 0 && other.CountIn(shard) > 0 {
		s.change(shard, func(b *roaring.Bitmap) { b.AndNot(other.shards[shard]) })
	}
}

// Intersect keeps only what other has too in a shard.
func (s *Set) Intersect(shard int, other *Set) {
	if other.CountIn(shard) == 0 {
		s.Drop(shard)
	} else if s.CountIn(shard) > 0 {
		s.change(shard, func(b *roaring.Bitmap) { b.And(other.shards[shard]) })
	}
}

// Drop removes every member of a shard.
func (s *Set) Drop(shard int) {
	if s.CountIn(shard) > 0 {
		s.change(shard, (*roaring.Bitmap).Clear)
	}
}

// Clear removes every member.
func (s *Set) Clear() {
	for shard := s.Next(0); shard < len(s.shards); shard = s.Next(shard + 1) {
		s.Drop(shard)
	}
}

// Contains reports whether a vertex of a shard is a member.
func (s *Set) Contains(shard int, member uint32) bool {
	return s.shards[shard] != nil && s.shards[shard].Contains(member)
}

// Members returns the members of a shard in order, in buffer, which has room for a whole shard.
func (s *Set) Members(shard int, buffer []uint32) []uint32 {
	if s.CountIn(shard) == 0 {
		return nil
	}
	buffer = buffer[:s.CountIn(shard)]
	return *s.shards[shard].ToExistingArray(&buffer)
}

// Words writes a shard's members as a plain bitmap, which must be long enough for them.
func (s *Set) Words(shard int, into []uint64) {
	clear(into)
	if s.CountIn(shard) > 0 {
		s.shards[shard].WriteDenseTo(into)
	}
}

// AddWords adds the members of a plain bitmap.
func (s *Set) AddWords(shard int, words []uint64) {
	s.change(shard, func(b *roaring.Bitmap) {
		added := roaring.FromDense(words, true)
		if count := added.GetCardinality(); count > 0 && count == uint64(added.Maximum())+1 {
			b.AddRange(0, count) // a run takes next to no room
		} else if b.IsEmpty() {
			*b = *added
		} else {
			b.Or(added)
		}
	})
}

// WriteShards writes the members of the shards from lo up to hi.
func (s *Set) WriteShards(to io.Writer, lo, hi int) error {
	for shard := s.Next(lo); shard < hi; shard = s.Next(shard + 1) {
		if err := binary.Write(to, binary.LittleEndian, int32(shard)); err != nil {
			return err
		}
		if _, err := s.shards[shard].WriteTo(to); err != nil {
			return err
		}
	}
	return binary.Write(to, binary.LittleEndian, int32(-1))
}

// ReadShards reads what WriteShards wrote, in place of the members of the shards that it names.
func (s *Set) ReadShards(from io.Reader) error {
	for {
		var shard int32
		if err := binary.Read(from, binary.LittleEndian, &shard); err != nil || shard < 0 {
			return err
		}
		if int(shard) >= len(s.shards) {
			return errors.New("bitmap: the set is of another graph")
		}
		read := roaring.New()
		if _, err := read.ReadFrom(from); err != nil {
			return err
		}
		s.change(int(shard), func(b *roaring.Bitmap) { *b = *read })
	}
}
