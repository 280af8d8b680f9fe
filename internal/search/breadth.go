package search

import (
	"math"
	"slices"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/subgraph"
	"github.com/ooc/ooc/shards"
)

// checkEvery is how many vertices a search expands between two looks at its context.
const checkEvery = 1024

// A breadthFirst search counts hops. It grows a ball around each end, a whole level at a time, and
// always the one whose next level is cheaper, until they meet.
type breadthFirst struct {
	walker
	memory            arena
	forward, backward ball
	// marks is empty between calls.
	marks bitmap.Dense
}

// A ball is the vertices within some hops of its start.
type ball struct {
	sides []shards.Side
	seen  bitmap.Dense
	// queue has the vertices level by level, and starts has where each level begins in it.
	queue, starts []uint32
	// spent is the cost of the levels that are expanded, and next that of the last, or 0 if unknown.
	spent, next int64
}

func newBreadthFirst(w walker) *breadthFirst {
	s := &breadthFirst{walker: w}
	vertices := w.Graph.Vertices
	s.marks = allocate[uint64](&s.memory, bitmap.WordsFor(vertices))
	// Each ball has four bytes for a vertex, and as many for one level in eight.
	room := int(min((w.each-3*subgraph.SetBytes(vertices))/2*2/9, int64(vertices)+1))
	s.forward.sides, s.backward.sides = w.Sides(), w.reverseSides()
	for _, b := range []*ball{&s.forward, &s.backward} {
		b.seen = allocate[uint64](&s.memory, bitmap.WordsFor(vertices))
		b.queue = allocate[uint32](&s.memory, room)[:0]
		b.starts = allocate[uint32](&s.memory, max(room/8, min(room+1, shards.MaxMasters)))[:0]
	}
	return s
}

func (s *breadthFirst) close() {
	s.reader.Release()
	s.memory.free()
}

// restart makes the ball its distinct centres alone, and reports whether they fit.
func (b *ball) restart(centres ...uint32) bool {
	for _, position := range b.queue {
		b.seen.Remove(position)
	}
	*b = ball{sides: b.sides, seen: b.seen, queue: b.queue[:0], starts: append(b.starts[:0], 0)}
	return b.add(centres)
}

// add puts the vertices that are new into the last level, and reports whether they fit.
func (b *ball) add(positions []uint32) bool {
	for _, position := range positions {
		if b.seen.Has(position) {
			continue
		}
		if len(b.queue) == cap(b.queue) {
			return false
		}
		b.seen.Add(position)
		b.queue = append(b.queue, position)
	}
	return true
}

// radius returns the number of the last level.
func (b *ball) radius() int { return len(b.starts) - 1 }

func (b *ball) level(hops int) []uint32 {
	if hops == b.radius() {
		return b.queue[b.starts[hops]:]
	}
	return b.queue[b.starts[hops]:b.starts[hops+1]]
}

func (b *ball) rim() []uint32 { return b.level(b.radius()) }

// costAfter returns what the ball will have cost once it has one more level.
func (s *breadthFirst) costAfter(b *ball) int64 {
	if b.next == 0 {
		for _, position := range b.rim() {
			b.next += s.cost(position, b.sides)
		}
	}
	return b.spent + b.next
}

// expand adds a level, and reports whether it fitted.
func (s *breadthFirst) expand(b *ball) bool {
	if len(b.starts) == cap(b.starts) {
		return false
	}
	frontier := b.rim()
	s.sort(frontier)
	b.spent, b.next = b.spent+b.next, 0
	b.starts = append(b.starts, uint32(len(b.queue)))
	for _, side := range b.sides {
		for i, position := range frontier {
			if i%checkEvery == 0 && s.isThrashing() {
				return false
			}
			for s.list.Open(side, position); s.list.Next(); {
				if !b.add(s.list.Neighbors) {
					return false
				}
			}
		}
	}
	return true
}

// sort puts a level in order, so that each page of lists is read once.
func (s *breadthFirst) sort(level []uint32) {
	if len(level) < len(s.marks)/32 {
		slices.Sort(level)
		return
	}
	s.mark(level)
	s.marks.AppendMembers(level[:0], 0)
	s.unmark(level)
}

func (s *breadthFirst) mark(level []uint32) {
	for _, position := range level {
		s.marks.Add(position)
	}
}

func (s *breadthFirst) unmark(level []uint32) {
	for _, position := range level {
		s.marks.Remove(position)
	}
}

// meet grows the backward ball from target, and the forward one as it stands, until their rims
// overlap. The forward ball serves so many targets, and so may cost that many times more. grown is
// called when it has a new level. The distance is +Inf if there is no path.
func (s *breadthFirst) meet(target uint32, targets int, grown func()) (distance float64, ok bool) {
	forward, backward := &s.forward, &s.backward
	if !backward.restart(target) {
		return 0, false
	}
	for met := forward.seen.Has(target); !met; {
		if len(forward.rim()) == 0 || len(backward.rim()) == 0 {
			return math.Inf(1), true
		}
		growing, other := backward, forward
		if s.costAfter(forward)/int64(targets) <= s.costAfter(backward) {
			growing, other = forward, backward
		}
		if !s.expand(growing) {
			return 0, false
		}
		if growing == forward {
			grown()
		}
		met = slices.ContainsFunc(growing.rim(), other.seen.Has)
	}
	return float64(forward.radius() + backward.radius()), true
}

func (s *breadthFirst) distances(source uint32, targets []uint32, into []float64) bool {
	s.readBefore = s.reader.BytesRead
	if !s.forward.restart(source) {
		return false
	}
	// Targets are taken from the end of pending, and leave it early if the forward ball reaches them.
	pending := make([]int, len(targets))
	for i := range pending {
		pending[i] = i
	}
	settle := func() {
		pending = slices.DeleteFunc(pending, func(i int) bool {
			into[i] = float64(s.forward.radius())
			return s.forward.seen.Has(targets[i])
		})
	}
	for settle(); len(pending) > 0; {
		i := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		distance, ok := s.meet(targets[i], len(targets), settle)
		if !ok {
			return false
		}
		into[i] = distance
	}
	return true
}

func (s *breadthFirst) path(source, target uint32, visit func(uint32)) bool {
	if !s.forward.restart(source) {
		return false
	}
	distance, ok := s.meet(target, 1, func() {})
	if !ok || math.IsInf(distance, 1) {
		return ok
	}
	// Where the balls met must not matter. So each level of the backward ball is cut down to the
	// vertices that are on a shortest path, which makes it a level of the forward one.
	met := s.backward.radius()
	ends := make([]uint32, met+1)
	var before []uint32
	for hops := met; hops >= 0; hops-- {
		isOnPath := s.hasMarkedPredecessor
		if hops == met {
			isOnPath = s.forward.seen.Has
		}
		s.mark(before)
		kept := slices.DeleteFunc(s.backward.level(hops), func(position uint32) bool { return !isOnPath(position) })
		s.unmark(before)
		before = kept
		ends[hops] = uint32(len(kept))
	}

	at := target
	visit(at)
	for hops := 1; hops <= int(distance); hops++ {
		if hops <= met {
			at = s.leastPredecessor(at, s.backward.level(hops)[:ends[hops]])
		} else {
			at = s.leastPredecessor(at, s.forward.level(int(distance)-hops))
		}
		visit(at)
	}
	return true
}

func (s *breadthFirst) hasMarkedPredecessor(position uint32) bool {
	for _, side := range s.backward.sides {
		for s.list.Open(side, position); s.list.Next(); {
			if slices.ContainsFunc(s.list.Neighbors, s.marks.Has) {
				return true
			}
		}
	}
	return false
}

// leastPredecessor returns the vertex of a level, with the least id, that has an edge to position.
func (s *breadthFirst) leastPredecessor(position uint32, level []uint32) uint32 {
	s.mark(level)
	defer s.unmark(level)
	best := nowhere
	for _, side := range s.backward.sides {
		for s.list.Open(side, position); s.list.Next(); {
			for _, neighbor := range s.list.Neighbors {
				if s.marks.Has(neighbor) {
					best = s.leastID(best, neighbor)
				}
			}
		}
	}
	return best
}

// within visits each vertex at most so many hops from a source.
func (s *breadthFirst) within(sources []uint32, hops int, visit func(position uint32, hops int)) bool {
	b := &s.forward
	if !b.restart(sources...) {
		return false
	}
	for b.radius() < hops && len(b.rim()) > 0 {
		if !s.expand(b) {
			return false
		}
	}
	for level := range b.radius() + 1 {
		for _, position := range b.level(level) {
			visit(position, level)
		}
	}
	return true
}
