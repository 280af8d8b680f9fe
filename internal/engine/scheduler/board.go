package scheduler

import (
	"cmp"
	"container/heap"
	"math"
	"slices"
	"sync"
	"sync/atomic"
)

// A Board knows which shards have work and which are taken. Work is queued vertices or mail, so the
// run is over exactly when no shard has any and none is taken: a worker posts its signals, and tells
// the Board of them, before it gives its shard back.
type Board struct {
	policy Policy
	mail   *Mail
	// bestReady holds the bits of the first ready shard's priority, or of NaN if none is ready.
	bestReady atomic.Uint64

	mu      sync.Mutex
	changed sync.Cond
	ready   readyShards
	// taken counts the shards that workers have, and Take waits while there are mostTaken.
	taken, mostTaken int
	halted           bool
	// issued is the last ticket that was given out, and served the greatest that was taken.
	issued, served int64
}

// A standing is a shard's place in line: by priority, and then by ticket.
type standing struct {
	// priority is the best among its queued vertices and its mail. It is 0 unless the policy is Priority.
	priority float64
	ticket   int64
	// index is its place in the heap, or notReady.
	index int
	taken bool
}

const notReady = -1

// readyShards is a heap of the shards that have work and are not taken.
type readyShards struct {
	shards    []int
	standings []standing
}

func (r *readyShards) compare(a, b int) int {
	x, y := &r.standings[a], &r.standings[b]
	return cmp.Or(cmp.Compare(x.priority, y.priority), cmp.Compare(x.ticket, y.ticket))
}

func (r *readyShards) Len() int           { return len(r.shards) }
func (r *readyShards) Less(i, j int) bool { return r.compare(r.shards[i], r.shards[j]) < 0 }

func (r *readyShards) Swap(i, j int) {
	r.shards[i], r.shards[j] = r.shards[j], r.shards[i]
	r.standings[r.shards[i]].index = i
	r.standings[r.shards[j]].index = j
}

// Push is not called: see Board.offer.
func (r *readyShards) Push(any) {}

func (r *readyShards) Pop() any {
	last := len(r.shards) - 1
	r.standings[r.shards[last]].index = notReady
	r.shards = r.shards[:last]
	return nil
}

// NewBoard returns a Board on which no shard has work.
func NewBoard(policy Policy, mail *Mail) *Board {
	b := &Board{policy: policy, mail: mail, mostTaken: math.MaxInt, served: -1}
	b.ready.standings = slices.Repeat([]standing{{index: notReady}}, len(mail.boxes))
	b.changed.L = &b.mu
	b.publish()
	return b
}

// unlock ends every change.
func (b *Board) unlock() {
	b.publish()
	if b.ready.Len() > 0 && b.taken < b.mostTaken {
		b.changed.Signal()
	}
	b.mu.Unlock()
}

func (b *Board) publish() {
	best := math.NaN()
	if b.ready.Len() > 0 {
		best = b.ready.standings[b.ready.shards[0]].priority
	}
	b.bestReady.Store(math.Float64bits(best))
}

// offer makes a free shard ready, or moves it forward.
func (b *Board) offer(shard int, priority float64, keepsTicket bool) {
	s := &b.ready.standings[shard]
	if b.policy != Priority {
		priority = 0
	} else if math.IsNaN(priority) {
		priority = math.Inf(1)
	}
	if s.index == notReady {
		s.index = b.ready.Len()
		s.priority = priority
		b.ready.shards = append(b.ready.shards, shard)
		if !keepsTicket {
			s.ticket = b.nextTicket(shard)
		}
	}
	s.priority = min(s.priority, priority)
	heap.Fix(&b.ready, s.index)
}

// nextTicket counts on round the shards under Sweep, and otherwise counts arrivals.
func (b *Board) nextTicket(shard int) int64 {
	if b.policy != Sweep {
		b.issued++
		return b.issued
	}
	count, next := int64(len(b.ready.standings)), b.served+1
	return next + (int64(shard)-next%count+count)%count
}

// Announce says that a shard that is not taken has queued vertices, and their best priority.
func (b *Board) Announce(shard int, priority float64) {
	b.mu.Lock()
	defer b.unlock()
	b.offer(shard, priority, false)
}

// Notify says that some shards have new mail.
func (b *Board) Notify(shards []int) {
	b.mu.Lock()
	defer b.unlock()
	for _, shard := range shards {
		if !b.ready.standings[shard].taken && b.mail.Count(shard) > 0 {
			b.offer(shard, b.mail.best(shard), false)
		}
	}
}

// Take waits for the best shard that has work. It fails when the run is over, or on Halt.
func (b *Board) Take() (shard int, ok bool) {
	b.mu.Lock()
	defer b.unlock()
	for b.taken > 0 && (b.ready.Len() == 0 || b.taken >= b.mostTaken) && !b.halted {
		b.changed.Wait()
	}
	if b.ready.Len() == 0 || b.halted {
		b.changed.Broadcast()
		return 0, false
	}
	shard = b.ready.shards[0]
	b.served = max(b.served, b.ready.standings[shard].ticket)
	b.take(shard)
	return shard, true
}

func (b *Board) take(shard int) {
	s := &b.ready.standings[shard]
	if s.index != notReady {
		heap.Remove(&b.ready, s.index)
	}
	s.taken = true
	b.taken++
}

// TakeThis takes a given shard, which must not be taken. It returns the shard's priority.
func (b *Board) TakeThis(shard int) float64 {
	b.mu.Lock()
	defer b.unlock()
	b.take(shard)
	return b.ready.standings[shard].priority
}

// TakeFullest takes the free shard with the most mail, so that it can be merged to make room.
// It returns the priority to give it back with.
func (b *Board) TakeFullest() (shard int, priority float64, ok bool) {
	b.mu.Lock()
	defer b.unlock()
	most := 0
	for _, candidate := range b.ready.shards {
		if count := b.mail.Count(candidate); count > most {
			shard, most = candidate, count
		}
	}
	if most == 0 {
		return 0, 0, false
	}
	b.take(shard)
	return shard, b.ready.standings[shard].priority, true
}

// GiveBack frees a shard, and says whether it has queued vertices, and their best priority.
// It goes to the back of the line unless it keepsPlace, as one does that has not had its whole visit.
func (b *Board) GiveBack(shard int, queued bool, priority float64, keepsPlace bool) {
	b.mu.Lock()
	defer b.mu.Unlock() // the caller takes a shard next, so nobody need wake
	b.ready.standings[shard].taken = false
	b.taken--
	if queued {
		b.offer(shard, priority, keepsPlace)
	}
	if b.mail.Count(shard) > 0 {
		b.offer(shard, b.mail.best(shard), keepsPlace)
	}
	b.publish()
}

// Best returns the priority of the first shard that is ready, if any is. It takes no lock.
func (b *Board) Best() (priority float64, ok bool) {
	priority = math.Float64frombits(b.bestReady.Load())
	return priority, !math.IsNaN(priority)
}

// Outranks reports whether a free shard deserves a worker more than one with this priority.
func (b *Board) Outranks(priority float64) bool {
	best, ok := b.Best()
	return ok && (b.policy != Priority || best < priority)
}

// Limit makes Take wait while so many shards are taken.
func (b *Board) Limit(mostTaken int) {
	b.mu.Lock()
	defer b.unlock()
	b.mostTaken = mostTaken
}

// Halt makes Take fail, or work again.
func (b *Board) Halt(halted bool) {
	b.mu.Lock()
	defer b.unlock()
	b.halted = halted
	b.changed.Broadcast()
}

// IsIdle reports whether no shard has work or is taken.
func (b *Board) IsIdle() bool {
	b.mu.Lock()
	defer b.unlock()
	return b.ready.Len() == 0 && b.taken == 0
}

// A Waiting is a shard in line, as a checkpoint holds it.
type Waiting struct {
	Shard    int32
	Priority float64
}

// Line returns the ready shards, in the order that they would be taken.
func (b *Board) Line() (line []Waiting) {
	b.mu.Lock()
	defer b.unlock()
	for _, shard := range slices.SortedFunc(slices.Values(b.ready.shards), b.ready.compare) {
		line = append(line, Waiting{int32(shard), b.ready.standings[shard].priority})
	}
	return line
}

// SetLine makes the ready shards those that Line returned. None may be taken.
func (b *Board) SetLine(line []Waiting) {
	b.mu.Lock()
	defer b.unlock()
	for b.ready.Len() > 0 {
		b.ready.Pop()
	}
	if len(line) > 0 {
		b.served = int64(line[0].Shard) - 1
	}
	for _, waiting := range line {
		b.offer(int(waiting.Shard), waiting.Priority, false)
	}
}
