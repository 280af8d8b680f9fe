package dictionary

import (
	"math/bits"

	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/internal/raw"
)

// A file of edges is a series of items: a header, the edges' weights if any, and their ends. An edge's
// two ends, which are slots or dense ids, share as few bytes as the greatest in the item allows.
type itemHeader struct{ Edges, EdgeBytes uint16 }

const (
	// ItemEdges is the most edges in an item.
	ItemEdges   = 2048
	headerBytes = 4
)

// WriteEdges appends at most ItemEdges edges, as pairs of ends of which none exceeds greatest.
func WriteEdges[End uint32 | uint64](to *scratch.Writer, ends []End, greatest uint32, weights []float64) {
	edgeBytes := (bits.Len32(greatest|1) + 3) / 4
	weightBytes := 8 * min(1, len(weights))
	for len(ends) > 0 {
		room := to.Room(headerBytes + weightBytes + edgeBytes)
		count := min(len(ends)/2, (len(room)-headerBytes)/(weightBytes+edgeBytes))
		raw.PutAt(room, 0, itemHeader{uint16(count), uint16(edgeBytes)})
		at := headerBytes + copy(room[headerBytes:], raw.Bytes(weights)[:count*weightBytes])
		packEnds(room[at:cap(room)], ends[:2*count], uint(edgeBytes))
		to.Advance(at + count*edgeBytes)
		ends, weights = ends[2*count:], weights[count*weightBytes/8:]
	}
}

func packEnds[End uint32 | uint64](into []byte, ends []End, edgeBytes uint) {
	for i, at := 1, uint(0); i < len(ends); i, at = i+2, at+edgeBytes {
		raw.PutAt(into, at, uint64(ends[i-1])|uint64(ends[i])<<(4*edgeBytes&63))
	}
}

// ReadEdges reads one item, and returns the source and target of each edge, and its weight.
func ReadEdges[W any](from *scratch.Reader, buffer *[2 * ItemEdges]uint32) ([]uint32, []W) {
	header := raw.ValueAt[itemHeader](from.Item(headerBytes), 0)
	count, edgeBytes := int(header.Edges), int(header.EdgeBytes)
	item := from.Item(count * (raw.Size[W]() + edgeBytes))
	unpackEnds(item[count*raw.Size[W]():cap(item)], buffer[:2*count], uint(edgeBytes))
	return buffer[:2*count], raw.View[W](item, count)
}

func unpackEnds(from []byte, ends []uint32, edgeBytes uint) {
	width := 4 * edgeBytes & 63
	mask := uint32(uint64(1)<<width - 1)
	for i, at := 1, uint(0); i < len(ends); i, at = i+2, at+edgeBytes {
		edge := raw.ValueAt[uint64](from, at)
		ends[i-1], ends[i] = uint32(edge)&mask, uint32(edge>>width)&mask
	}
}
