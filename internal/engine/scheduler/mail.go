package scheduler

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/ooc/ooc/internal/raw"
)

// Mail holds the signals that wait for each shard, in chains of chunks. Each shard has its own lock,
// which is taken once for a group of signals. The lock on the free chunks is taken once for a chunk.
type Mail struct {
	boxes       []box
	chunks      []byte
	signalBytes int
	// following links the chunks of a chain, and the free ones.
	following []int32

	freeMu sync.Mutex
	free   int32
}

// A box is one shard's mail, oldest first.
type box struct {
	mu          sync.Mutex
	first, last int32
	count       atomic.Int64
	// best is the least priority among the signals, if there are any.
	best float64
	_    [32]byte // a cache line each
}

const (
	chunkSignals = 64
	noChunk      = -1
)

// LeastMail returns the fewest bytes that the Mail of so many shards needs.
func LeastMail(shards, signalBytes int) int {
	return raw.Room[byte](signalBytes * chunkSignals * (shards + 64))
}

// NewMail returns an empty Mail that keeps its signals in space.
func NewMail(shards, signalBytes int, space []byte) *Mail {
	m := &Mail{boxes: make([]box, shards), chunks: space, signalBytes: signalBytes, following: make([]int32, len(space)/signalBytes/chunkSignals)}
	for i := range m.following {
		m.following[i] = int32(i + 1)
	}
	m.following[len(m.following)-1] = noChunk
	return m
}

// Count returns the number of signals that wait for a shard.
func (m *Mail) Count(shard int) int { return int(m.boxes[shard].count.Load()) }

// best returns the least priority in a shard's mail, or +Inf.
func (m *Mail) best(shard int) float64 {
	b := &m.boxes[shard]
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.count.Load() == 0 {
		return math.Inf(1)
	}
	return b.best
}

// Post adds signals for a shard, of which best is the least priority, and returns those that there
// was no room for. If isNews, the caller must tell the Board before it gives back its own shard.
func (m *Mail) Post(shard int, signals []byte, best float64) (rest []byte, isNews bool) {
	b := &m.boxes[shard]
	b.mu.Lock()
	defer b.mu.Unlock()
	count := int(b.count.Load())
	isNews = count == 0 || best < b.best
	if isNews {
		b.best = best
	}
	for len(signals) > 0 && (count%chunkSignals != 0 || m.extend(b, count == 0)) {
		copied := copy(m.chunk(b.last)[count%chunkSignals*m.signalBytes:], signals)
		signals = signals[copied:]
		count += copied / m.signalBytes
	}
	b.count.Store(int64(count))
	return signals, isNews
}

func (m *Mail) chunk(number int32) []byte {
	return m.chunks[int(number)*chunkSignals*m.signalBytes:][:chunkSignals*m.signalBytes]
}

// extend adds a chunk to a box, and reports whether one was free.
func (m *Mail) extend(b *box, isEmpty bool) bool {
	m.freeMu.Lock()
	defer m.freeMu.Unlock()
	chunk := m.free
	if chunk == noChunk {
		return false
	}
	m.free = m.following[chunk]
	if isEmpty {
		b.first = chunk
	} else {
		m.following[b.last] = chunk
	}
	b.last = chunk
	return true
}

// Collect passes the mail of a shard that the caller has taken to receive, and frees it.
func (m *Mail) Collect(shard int, receive func(signals []byte)) {
	b := &m.boxes[shard]
	if b.count.Load() == 0 {
		return
	}
	b.mu.Lock()
	first, last := b.first, b.last
	left := int(b.count.Swap(0))
	b.mu.Unlock()
	for chunk := first; left > 0; chunk = m.following[chunk] {
		receive(m.chunk(chunk)[:min(left, chunkSignals)*m.signalBytes])
		left -= chunkSignals
	}
	m.freeMu.Lock()
	defer m.freeMu.Unlock()
	m.following[last] = m.free
	m.free = first
}
