package search

import (
	"math"

	"github.com/ooc/ooc/shards"
)

const (
	// A search starts with firstSlots at each end. When one fills, it starts again with more.
	firstSlots = 1 << 15
	growth     = 4
	// fewTargets are each sought from both ends. More share one search from the source.
	fewTargets = 4
	// slack is more than rounding can put between two sums of the same weights.
	slack = 1 + 1e-6
)

// A dijkstra search adds up weights. Its distances are always summed from the source on, as
// algo.SSSP's are, so they agree to the bit. The search from the target only bounds that from the source.
type dijkstra struct {
	walker
	forward, backward end
	// best is the length of the shortest path that has been seen to join the ends.
	best float64
	// bounded says that the backward end has stopped, and that a label is wanted only if its vertex
	// can be on a path of about the best length.
	bounded bool
	// gaveUp says that more memory would not help.
	gaveUp  bool
	settled int
}

type end struct {
	labels
	sides []shards.Side
	spent int64
}

func (s *dijkstra) close() {
	s.reader.Release()
	s.forward.memory.free()
	s.backward.memory.free()
}

func (s *dijkstra) failed() bool { return s.gaveUp || s.forward.isFull || s.backward.isFull }

// attempt calls search with more and more memory, until it does not fail or there is no more.
func (s *dijkstra) attempt(search func()) bool {
	if s.forward.slots == 0 {
		s.forward.sides, s.backward.sides = s.Sides(), s.reverseSides()
		slots := int(min(firstSlots, s.each/2/growth/slotBytes))
		s.forward.resize(slots, s.Graph.Vertices)
		s.backward.resize(slots, s.Graph.Vertices)
	}
	for {
		s.readBefore = s.reader.BytesRead
		search()
		if !s.failed() {
			return true
		}
		full, other := &s.forward, &s.backward
		if !full.isFull {
			full, other = other, full
		}
		slots := min(s.grown(full.slots), int(s.each/slotBytes)-other.slots)
		if s.gaveUp || slots <= full.slots*5/4 {
			return false
		}
		full.resize(slots, s.Graph.Vertices)
	}
}

// grown returns the slots to try next. A search that has touched a good part of the graph gets one for
// every vertex, if both ends could have that, which needs no hashing and seldom another start.
func (s *dijkstra) grown(slots int) int {
	const goodPart = 32
	vertices := int(s.Graph.Vertices)
	if slots >= vertices/goodPart && 2*int64(vertices)*slotBytes <= s.each {
		return max(vertices, growth*slots)
	}
	return growth * slots
}

func (s *dijkstra) restart(source uint32) {
	for _, e := range []*end{&s.forward, &s.backward} {
		e.reset()
		e.spent = 0
	}
	s.forward.offer(newLabel(0, 0, source))
	s.best = math.Inf(1)
	s.bounded, s.gaveUp = false, false
}

// step settles the nearest vertex of one end.
func (s *dijkstra) step(e, other *end) {
	from, current := e.pop()
	if !current {
		return
	}
	s.settled++
	if s.settled%checkEvery == 0 && s.isThrashing() {
		s.gaveUp = true
	}
	twoEnded := len(other.used) > 0
	for _, side := range e.sides {
		for s.list.Open(side, from.position()); s.list.Next(); {
			for i, weight := range s.list.Weights(shards.Least) {
				next := newLabel(from.length()+weight, from.hops()+1, s.list.Neighbors[i])
				if next.length() > math.MaxFloat64/4 {
					s.gaveUp = true // the engine refuses it, and says why
				}
				if !twoEnded || s.admit(next, other) {
					e.offer(next)
				}
			}
		}
	}
}

// admit reports whether a label is wanted, and notes any path that it completes.
func (s *dijkstra) admit(next label, other *end) bool {
	if s.bounded {
		return s.mayBeOnPath(next)
	}
	if rest := other.of(next.position()); rest.isSet() {
		s.best = min(s.best, next.length()+rest.length())
	}
	return true
}

func (s *dijkstra) mayBeOnPath(l label) bool {
	left := s.backward.radius()
	if rest := s.backward.of(l.position()); rest.isSet() {
		left = min(left, rest.length())
	}
	return l.length()+left <= s.best*slack
}

// costAfter returns what an end will have cost after its next step.
func (s *dijkstra) costAfter(e *end) int64 { return e.spent + s.cost(e.heap[0].position(), e.sides) }

// between searches from both ends until the distance is known but for rounding, and then carries
// the forward search on to the target, along the shortest paths alone.
func (s *dijkstra) between(source, target uint32) float64 {
	forward, backward := &s.forward, &s.backward
	s.restart(source)
	backward.offer(newLabel(0, 0, target))
	if source == target {
		return 0
	}
	for forward.radius()+backward.radius() < s.best && !s.failed() {
		if ahead, behind := s.costAfter(forward), s.costAfter(backward); ahead <= behind {
			forward.spent = ahead
			s.step(forward, backward)
		} else {
			backward.spent = behind
			s.step(backward, forward)
		}
	}
	if math.IsInf(s.best, 1) {
		return s.best
	}
	s.bounded = true
	forward.retain(s.mayBeOnPath)
	return s.reach(target)
}

// reach carries the forward search on until the target is settled, and returns its distance.
func (s *dijkstra) reach(target uint32) float64 {
	for forward := &s.forward; ; s.step(forward, &s.backward) {
		found := forward.of(target)
		exhausted := len(forward.heap) == 0 || s.failed()
		if found.isSet() && (exhausted || forward.heap[0].below(found) == 0) {
			return found.length()
		}
		if exhausted {
			return math.Inf(1)
		}
	}
}

func (s *dijkstra) distances(source uint32, targets []uint32, into []float64) bool {
	return s.attempt(func() {
		s.restart(source)
		for i := 0; i < len(targets) && !s.failed(); i++ {
			if len(targets) > fewTargets {
				into[i] = s.reach(targets[i])
			} else {
				into[i] = s.between(source, targets[i])
			}
		}
	})
}

func (s *dijkstra) path(source, target uint32, visit func(uint32)) bool {
	var distance [1]float64
	ok := s.distances(source, []uint32{target}, distance[:])
	if !ok || math.IsInf(distance[0], 1) {
		return ok
	}
	for at := target; at != nowhere; at = s.parent(s.forward.of(at)) {
		visit(at)
	}
	return true
}

// parent returns the vertex with the least id whose label leads to this one, or nowhere.
func (s *dijkstra) parent(child label) uint32 {
	best := nowhere
	for _, side := range s.backward.sides {
		for s.list.Open(side, child.position()); s.list.Next(); {
			for i, weight := range s.list.Weights(shards.Least) {
				from := s.forward.of(s.list.Neighbors[i])
				if from.isSet() && from.hops()+1 == child.hops() && from.length()+weight == child.length() {
					best = s.leastID(best, from.position())
				}
			}
		}
	}
	return best
}
