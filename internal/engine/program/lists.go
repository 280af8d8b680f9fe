package program

import (
	"reflect"

	"github.com/ooc/ooc/internal/paged"
)

// Fetched is the mirrors as a worker's list gathers read them. The zero value reads them through
// Worker.Mirrors, at random.
type Fetched struct {
	// Near holds the mirrors of the first Window positions, which are the hubs.
	Near   []byte
	Window uint32
	// Far has a Stream for each further window of as many positions. It holds the mirrors in that
	// window that the worker's lists are about to ask for, in that order.
	Far []Stream
}

// A Stream reads or writes a column in order.
type Stream struct {
	Cursor *paged.Cursor
	Next   int
}

// Read fills into with the next values, which have a size.
func (s *Stream) Read(into []byte, size int) {
	for len(into) > 0 {
		copied := copy(into, s.Cursor.Read(s.Next))
		s.Next += copied / size
		into = into[copied:]
	}
}

// Take returns the next value, which is valid until the next call.
func (s *Stream) Take() []byte {
	s.Next++
	return s.Cursor.Read(s.Next - 1)
}

// Append adds one value.
func (s *Stream) Append(value []byte) {
	copy(s.Cursor.Write(s.Next), value)
	s.Next++
}

// A Grouping is an engine.Groups that works on the bytes of many vertices at once. Each method
// handles as many as there are groups, and counts *current up, so that a panic can name the vertex.
type Grouping interface {
	// Total returns the type of a part, and of a total.
	Total() reflect.Type
	// Count returns the number of groups in a graph.
	Count(vertices uint32) uint32
	Give(values []byte, ranks, groups []uint32, parts []byte, current *uint32)
	Ask(values []byte, groups []uint32, current *uint32)
	Take(values []byte, count int, totals, emitted []byte, current *uint32)
	// Add adds the parts whose groups are in a table, and Look copies out their totals, or else zero.
	Add(table Table, groups []uint32, parts []byte)
	Look(table Table, groups []uint32, totals []byte)
}

// A Table holds the totals of Count groups, from First on.
type Table struct {
	Bytes        []byte
	First, Count uint32
}
