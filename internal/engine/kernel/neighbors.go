package kernel

import "github.com/ooc/ooc/shards"

// EachEdge calls visit with both ends of each of a block's edges, and consumes them all.
func EachEdge(block *shards.Block, visit func(master uint16, neighbor uint32)) {
	neighbor := block.Neighbor
	for i, master := range block.Masters {
		neighbor += uint32(gapAt(block, i))
		visit(master, neighbor)
	}
	block.Consume(len(block.Masters), neighbor)
}
