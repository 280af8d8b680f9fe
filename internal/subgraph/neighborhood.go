package subgraph

import "github.com/ooc/ooc/shards"

// A Neighborhood reads a vertex's neighbours with direction and self-loops ignored: each once, in
// order of position, a piece at a time, as a shards.List does.
type Neighborhood struct {
	// Neighbors is the piece that Next found.
	Neighbors []uint32

	directed bool
	master   uint32
	in, out  unread
}

// unread is a list, and what is left of its current piece.
type unread struct {
	list *shards.List
	rest []uint32
	open bool
}

func (u *unread) begin(side shards.Side, master uint32) {
	u.list.Open(side, master)
	u.rest = nil
	u.open = true
}

// refill reports whether any of the list is left.
func (u *unread) refill() bool {
	if len(u.rest) == 0 && u.open {
		u.open = u.list.Next()
		if u.open {
			u.rest = u.list.Neighbors
		}
	}
	return len(u.rest) > 0
}

// NewNeighborhood returns a Neighborhood that reads through reader.
func NewNeighborhood(graph *shards.Graph, reader *shards.Reader) *Neighborhood {
	return &Neighborhood{directed: graph.Directed, in: unread{list: reader.NewList()}, out: unread{list: reader.NewList()}}
}

// Open starts on a vertex.
func (n *Neighborhood) Open(master uint32) {
	n.master = master
	n.out.begin(shards.Out, master)
	if n.directed {
		n.in.begin(shards.In, master)
	}
}

// Next moves to the next piece, which may be empty, and reports whether there is one.
func (n *Neighborhood) Next() bool {
	hasIn, hasOut := n.in.refill(), n.out.refill()
	n.Neighbors = n.Neighbors[:0]
	switch {
	case hasIn && hasOut:
		n.merge()
	case hasIn:
		n.takeRest(&n.in)
	case hasOut:
		n.takeRest(&n.out)
	}
	return hasIn || hasOut
}

// merge goes on until one of the two pieces ends.
func (n *Neighborhood) merge() {
	in, out, merged := n.in.rest, n.out.rest, n.Neighbors
	i, j := 0, 0
	for i < len(in) && j < len(out) {
		a, b := in[i], out[j]
		if least := min(a, b); least != n.master {
			merged = append(merged, least)
		}
		if a <= b {
			i++
		}
		if b <= a {
			j++
		}
	}
	n.in.rest, n.out.rest = in[i:], out[j:]
	n.Neighbors = merged
}

func (n *Neighborhood) takeRest(from *unread) {
	for _, neighbor := range from.rest {
		if neighbor != n.master {
			n.Neighbors = append(n.Neighbors, neighbor)
		}
	}
	from.rest = nil
}
