package engine

import (
	"slices"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/shards"
)

// needs is what decides which engines can run a program.
type needs struct {
	name                  string
	order                 Order
	unmerged, prioritised bool
}

// chooseEngine checks the engine that was asked for, or picks one and says why.
func chooseEngine(n needs, asked Kind, scheduler Scheduler, isLong func() bool) (kind Kind, reason string, err error) {
	if !slices.Contains([]Scheduler{"", FIFO, Priority, Sweep}, scheduler) {
		return "", "", fault.Invalid("there is no scheduler %q: choose fifo, priority or sweep", scheduler)
	}
	switch kind = asked; {
	case asked == Sync || asked == Async || asked == Serializable:
	case asked != Auto && asked != "":
		return "", "", fault.Invalid("there is no engine %q: choose auto, sync, async or serializable", asked)
	case n.order == Exclusive:
		kind, reason = Serializable, "neighbours must not run together"
	case scheduler != "":
		kind, reason = Async, "a scheduler was named"
	case n.order == Lockstep || n.unmerged:
		kind, reason = Sync, "the program counts on supersteps"
	case n.order == Tolerant:
		kind, reason = Sync, "it gives the same bits every time"
	case n.prioritised && isLong():
		kind, reason = Async, "the graph is many hops across, and a superstep would do little"
	default:
		kind, reason = Sync, "a few wide supersteps cover the graph"
	}
	switch {
	case kind != Serializable && n.order == Exclusive:
		err = fault.Invalid("%s needs the serializable engine: in the %s engine neighbours act at once, each on the other's old value", n.name, kind)
	case kind != Sync && n.order == Lockstep:
		err = fault.Invalid("%s needs the sync engine: with these parameters its answer is defined by supersteps", n.name)
	case kind != Sync && n.unmerged:
		err = fault.Invalid("%s needs the sync engine: the async engines merge messages, and it has no Merge", n.name)
	case kind == Sync && scheduler != "":
		err = fault.Invalid("the sync engine has no scheduler: %s is for async and serializable", scheduler)
	}
	return kind, reason, err
}

// A graph is long if the ball around some vertex is still this small after so many hops. A grid's is
// about 1,200; a random graph of mean degree two has outgrown it long before.
const (
	probes       = 8
	probeHops    = 24
	probeMembers = 4096
)

// isLong reports whether most of a sample of vertices lie in parts of the graph like a road map.
func isLong(graph *shards.Graph, reader *shards.Reader) bool {
	walker, votes := &walker{graph: graph, reader: reader}, 0
	for i := range uint64(probes) {
		votes += probe(walker, uint32(uint64(graph.Vertices)*(2*i+1)/(2*probes)))
	}
	return votes > 0
}

// probe returns 1 if a vertex's ball grows slowly, -1 if it grows fast, and 0 if it ends.
func probe(walker *walker, start uint32) int {
	seen, frontier := map[uint32]bool{start: true}, []uint32{start}
	for range probeHops {
		var next []uint32
		for _, vertex := range frontier {
			walker.each(vertex, All, func(e *Edge) bool {
				if neighbor := uint32(e.Neighbor); !seen[neighbor] {
					seen[neighbor], next = true, append(next, neighbor)
				}
				return len(seen) < probeMembers
			})
			if len(seen) >= probeMembers {
				return -1
			}
		}
		if frontier = next; len(frontier) == 0 {
			return 0
		}
	}
	return 1
}
