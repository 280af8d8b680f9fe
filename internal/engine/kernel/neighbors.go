package kernel

import "github.com/ooc/ooc/shards"

// EachEdge calls visit with both ends of each of a block's edges, and consumes them all.
func EachEdge(block *shards.Block, visit func(master uint16, neighbor uint32)) {
	for !block.IsEmpty() {
		masters, neighbors, _ := block.Take()
		for i, master := range masters {
			visit(master, neighbors[i])
		}
	}
}
