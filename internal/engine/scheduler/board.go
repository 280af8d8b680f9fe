package scheduler

import (
	"math"
	"slices"
	"sync"

	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// A Board knows which partitions have work and which are taken, and holds their mail.
// A partition is a shard. Work is queued vertices or mail, so the run is over exactly when no
// partition has any and none is taken: a worker posts its signals before it gives one back.
type Board struct {
	policy Policy
	layout *shards.Layout

	mu         sync.Mutex
	changed    sync.Cond
	partitions []partition
	ready      []int // the partitions that have work and are not taken, oldest first
	taken      int
	lastTaken  int
	halted     bool

	// Mail is kept in chains of chunks. following links them, and the free ones.
	chunks      []byte
	signalBytes int
	following   []int32
	free        int32
}

type partition struct {
	taken, ready bool
	// priority is the best among its queued vertices and its mail.
	priority float64
	mail     chain
}

// A chain is some chunks of signals, oldest first.
type chain struct {
	first, last int32
	count       int
}

const (
	chunkSignals = 64
	noChunk      = -1
)

// LeastMail returns the fewest bytes that a Board needs for mail.
func LeastMail(layout *shards.Layout, signalBytes int) int {
	return raw.Room[byte](signalBytes * chunkSignals * (layout.Count() + 64))
}

// NewBoard returns a Board that keeps mail in space, and on which no partition has work.
func NewBoard(policy Policy, layout *shards.Layout, signalBytes int, space []byte) *Board {
	chunks := len(space) / signalBytes / chunkSignals
	b := &Board{
		policy: policy, layout: layout, partitions: make([]partition, layout.Count()), lastTaken: -1,
		chunks: space, signalBytes: signalBytes, following: make([]int32, chunks),
	}
	b.changed.L = &b.mu
	for i := range b.following {
		b.following[i] = int32(i + 1)
	}
	b.following[chunks-1] = noChunk
	for i := range b.partitions {
		b.partitions[i].priority = math.Inf(1)
	}
	return b
}

// Announce says that a partition that is not taken has queued vertices, of unknown priority.
func (b *Board) Announce(number int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.partitions[number].priority = math.Inf(-1)
	b.offer(number)
}

func (b *Board) offer(number int) {
	if p := &b.partitions[number]; !p.taken && !p.ready {
		p.ready, b.ready = true, append(b.ready, number)
		b.changed.Signal()
	}
}

// Take waits for the best partition that has work. It fails when the run is over, or on Halt.
func (b *Board) Take() (number int, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.ready) == 0 && b.taken > 0 && !b.halted {
		b.changed.Wait()
	}
	if len(b.ready) == 0 || b.halted {
		b.changed.Broadcast()
		return 0, false
	}
	b.lastTaken = b.ready[b.best()]
	b.take(b.lastTaken)
	return b.lastTaken, true
}

// best returns an index in ready.
func (b *Board) best() (best int) {
	if b.policy == FIFO {
		return 0
	}
	cost := func(number int) float64 {
		if b.policy == Priority {
			return b.partitions[number].priority
		}
		return float64((number - b.lastTaken - 1 + len(b.partitions)) % len(b.partitions))
	}
	for i, number := range b.ready {
		if cost(number) < cost(b.ready[best]) {
			best = i
		}
	}
	return best
}

func (b *Board) take(number int) {
	p := &b.partitions[number]
	if p.ready {
		at := slices.Index(b.ready, number)
		b.ready = slices.Delete(b.ready, at, at+1)
	}
	p.taken, p.ready, p.priority = true, false, math.Inf(1)
	b.taken++
}

// TakeThis takes a given partition, which must not be taken.
func (b *Board) TakeThis(number int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.take(number)
}

// TakeFullest takes the free partition with the most mail, so that it can be merged to make room.
// It returns the priority to give it back with.
func (b *Board) TakeFullest() (number int, priority float64, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	most := 0
	for _, candidate := range b.ready {
		if count := b.partitions[candidate].mail.count; count > most {
			number, most = candidate, count
		}
	}
	if most == 0 {
		return 0, 0, false
	}
	priority = b.partitions[number].priority
	b.take(number)
	return number, priority, true
}

// GiveBack frees a partition, and says whether it has queued vertices, and their best priority.
func (b *Board) GiveBack(number int, queued bool, priority float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := &b.partitions[number]
	if p.taken = false; queued {
		p.priority = min(p.priority, priority)
	}
	if b.taken--; queued || p.mail.count > 0 {
		b.offer(number)
	}
}

// Outranks reports whether a free partition deserves a worker more than one with this priority.
func (b *Board) Outranks(priority float64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.ready) > 0 && (b.policy != Priority || b.partitions[b.ready[b.best()]].priority < priority)
}

// Halt makes Take fail, or work again.
func (b *Board) Halt(halted bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.halted = halted
	b.changed.Broadcast()
}

// IsIdle reports whether no partition has work or is taken.
func (b *Board) IsIdle() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.ready) == 0 && b.taken == 0
}

// Post puts signals in their partitions' mail, and returns how many there was room for.
// priorities has one for each under Priority, and is otherwise empty.
func (b *Board) Post(signals []byte, priorities []float64) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	count := len(signals) / b.signalBytes
	for i := range count {
		signal := signals[i*b.signalBytes:][:b.signalBytes]
		number := b.layout.Of(*raw.First[uint32](signal))
		p := &b.partitions[number]
		at := uint(p.mail.count) % chunkSignals
		if at == 0 && !b.extend(number) {
			return i
		}
		copy(b.chunks[(int(p.mail.last)*chunkSignals+int(at))*b.signalBytes:], signal)
		if p.mail.count++; len(priorities) > 0 && priorities[i] < p.priority {
			p.priority = priorities[i]
		}
	}
	return count
}

func (b *Board) extend(number int) bool {
	mail, chunk := &b.partitions[number].mail, b.free
	if chunk == noChunk {
		return false
	}
	if b.free = b.following[chunk]; mail.count == 0 {
		mail.first = chunk
		b.offer(number)
	} else {
		b.following[mail.last] = chunk
	}
	mail.last = chunk
	return true
}

// Collect passes a taken partition's mail to receive, and frees it.
func (b *Board) Collect(number int, receive func(signals []byte)) {
	b.mu.Lock()
	p := &b.partitions[number]
	mail := p.mail
	p.mail, p.priority = chain{}, math.Inf(1)
	b.mu.Unlock()
	if mail.count == 0 {
		return
	}
	for chunk, left := mail.first, mail.count; left > 0; chunk, left = b.following[chunk], left-chunkSignals {
		receive(b.chunks[int(chunk)*chunkSignals*b.signalBytes:][:min(left, chunkSignals)*b.signalBytes])
	}
	b.mu.Lock()
	b.following[mail.last], b.free = b.free, mail.first
	b.mu.Unlock()
}
