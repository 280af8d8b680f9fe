package partition

import (
	"cmp"
	"slices"

	"github.com/ooc/ooc/bitmap"
)

// In the serializable engine no lock can cross machines within a round, so locks are held by partition
// (Han and Daudjee, EDBT 2016). In each round, of any two partitions, one holds the turn against the
// other. A vertex runs only if its partition holds the turn against every partition that it has a
// neighbour in, and the engine's own lock table keeps it from those in its own. Parcels bring the mirrors
// up to date before a turn can pass, so each vertex sees its neighbours' latest values.
//
// Every partition works out the turns from the same headers, so none needs to be told.

// takeTurns withholds the vertices that may not run in this round.
func (s *signals) takeTurns() {
	order, leaders := turnOrder(s.headers, s.busy)
	if leaders>>s.number&1 != 0 {
		s.own.LastTurn = s.own.Round
	}
	var before uint64
	for _, partition := range order {
		if partition == s.number {
			break
		}
		before |= 1 << partition
	}
	withheld := s.mirroredByAny(before)
	for shard := s.run.Own.First; shard < s.run.Own.End; shard++ {
		withheld.Words(shard, s.withheld.Range(s.run.Layout.Range(shard)))
	}
	s.Withheld = s.withheld
}

// turnOrder orders the busy partitions, so that each holds the turn against those after it. The others
// run nothing. First come the leaders, no two of which are adjacent, so each of them holds every turn.
// The partition that has waited longest is always one, so none is starved.
func turnOrder(headers []signalHeader, busy uint64) (order []int, leaders uint64) {
	var waiting, followers []int
	for partition := range headers {
		if busy>>partition&1 != 0 {
			waiting = append(waiting, partition)
		}
	}
	slices.SortStableFunc(waiting, func(a, b int) int { return cmp.Compare(headers[a].LastTurn, headers[b].LastTurn) })
	for _, partition := range waiting {
		if headers[partition].Adjacent&leaders == 0 {
			order = append(order, partition)
			leaders |= 1 << partition
		} else {
			followers = append(followers, partition)
		}
	}
	return append(order, followers...), leaders
}

// findAdjacent returns a bit for each other partition that this one has mirrors of. It is for the first round.
func (s *signals) findAdjacent() (adjacent uint64) {
	for partition, theirs := range s.ranges {
		for shard := theirs.First; shard < theirs.End && partition != s.number; shard++ {
			adjacent |= uint64(bitmap.Bit(s.unneeded.CountIn(shard) < s.run.Masters(shard))) << partition
		}
	}
	return adjacent
}
