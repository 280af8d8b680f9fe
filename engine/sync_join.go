package engine

import (
	"cmp"
	"encoding/binary"
	"io"
	"math/bits"
	"slices"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/engine/join"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// Triangles is what Gather.Triangles is given: the Count of triangles through the vertex, and the
// Links, or directed edges, among its neighbours. Self-loops are ignored.
type Triangles = join.Triangles

// A credit is triangles that a vertex is owed. Its key is the vertex's position.
type credit = extsort.Record[Triangles]

// joinState is what a checkpoint holds of a triangle join. Shards are taken past one block after
// another. What they find is logged, and added to the counts before the next block is loaded.
type joinState struct {
	counts  *paged.Column
	credits *mailLog[Triangles]
	// joined gives, for each shard, the position below which all last vertices have been joined with it.
	// It names no block, so an attempt with another budget can cut its own.
	joined []uint32
}

func newJoinState(pool *paged.Pool, layout *shards.Layout) joinState {
	return joinState{
		counts: pool.Column("triangles", raw.Size[Triangles]()), credits: newMailLog[Triangles](pool, "credits", layout),
		joined: make([]uint32, layout.Count()),
	}
}

func (j *joinState) writeState(to io.Writer) error {
	return cmp.Or(binary.Write(to, binary.LittleEndian, j.joined), j.credits.writeState(to))
}

func (j *joinState) readState(from io.Reader) error {
	return cmp.Or(binary.Read(from, binary.LittleEndian, j.joined), j.credits.readState(from))
}

// The least and the most credits that a ledger merges in memory.
const (
	leastLedger = 1 << 10
	mostLedger  = 1 << 21
)

// leastJoinRoom is what a worker needs to probe, with a block of one list, and to settle.
func leastJoinRoom(graph *shards.Graph) int {
	probing := join.TableBytes + leastMailRoom[Triangles](graph.Layout) + raw.Room[credit](leastLedger) + 16*int(join.LongestList(graph))
	return max(probing, settlingRoom(graph.Layout))
}

func settlingRoom(layout *shards.Layout) int {
	return raw.Room[Triangles](layout.Span()) + raw.Room[credit](extsort.LeastBuffer[Triangles]())
}

// A ledger merges one worker's credits by vertex, and logs those that it has no room for.
type ledger struct {
	layout *shards.Layout
	recent []credit // a power of two of them, by position
	log    *extsort.Writer[Triangles]
}

func (l *ledger) add(position uint32, found Triangles) {
	entry := &l.recent[int(position)&(len(l.recent)-1)]
	if entry.Key != uint64(position) {
		l.evict(entry)
		entry.Key = uint64(position)
	}
	entry.Value.Add(found)
}

func (l *ledger) evict(entry *credit) {
	if entry.Value.Count > 0 {
		l.log.Add(l.layout.Of(uint32(entry.Key)), *entry)
		entry.Value = Triangles{}
	}
}

func (l *ledger) flush() {
	for i := range l.recent {
		l.evict(&l.recent[i])
	}
	fault.Throw(l.log.Flush())
}

// A joiner is a worker's equipment for one block.
type joiner struct {
	lists  *join.Lists
	prober *join.Prober
	ledger ledger
}

// countTriangles fills in the counts of all vertices.
func (e *syncEngine[V, M, A]) countTriangles() {
	e.place.Shard = 0 // the join keeps its own place
	joiners := make([]joiner, len(e.workers))
	for i, w := range e.workers {
		joiners[i].lists = join.NewLists(w.reader, e.graph.Directed)
	}
	for e.settle(); slices.Min(e.join.joined) < e.graph.Vertices; e.settle() {
		space := e.equipJoiners(joiners)
		e.probe(joiners, e.loadBlock(space, joiners[0].lists))
	}
	clear(e.join.joined)
}

// equipJoiners returns the space that is left for the block.
func (e *syncEngine[V, M, A]) equipJoiners(joiners []joiner) []byte {
	layout, size := e.graph.Layout, raw.Size[credit]()
	room := max(e.spareRoom()*7/8, len(joiners)*leastJoinRoom(e.graph))
	share := (room/len(joiners) - leastJoinRoom(e.graph)) / 8
	writing := max(leastMailRoom[Triangles](layout), min(share, layout.Count()*16*budget.KiB)) / size
	recent := 1 << (bits.Len(uint(max(leastLedger, min(share/size, mostLedger, int(e.graph.Vertices))))) - 1)
	each := join.TableBytes + raw.Room[credit](writing) + raw.Room[credit](recent)
	space := e.lendToJoin(int(min(int64(room), int64(len(joiners)*each)+join.BlockBytes(e.graph)+64)) &^ 63)
	for i := range joiners {
		j := &joiners[i]
		j.ledger = ledger{layout, raw.Carve[credit](&space, recent), e.join.credits.Writer(raw.Carve[credit](&space, writing))}
		clear(j.ledger.recent)
		j.prober = join.NewProber(j.lists, &space, j.ledger.add)
	}
	return space
}

func (e *syncEngine[V, M, A]) lendToJoin(size int) []byte {
	e.equipped = false
	return e.lend(size)
}

func (e *syncEngine[V, M, A]) loadBlock(space []byte, lists *join.Lists) *join.Block {
	block := join.NewBlock(space, slices.Min(e.join.joined))
	for block.Hi < e.graph.Vertices && block.Add(lists) {
		if e.interrupt.Load() {
			e.pause()
		}
	}
	if block.Hi == block.Lo {
		fault.Throw(budget.TooSmall(e.config.Memory, 2*e.config.Memory))
	}
	return block
}

// probe joins a block with every shard that it has not been joined with.
func (e *syncEngine[V, M, A]) probe(joiners []joiner, block *join.Block) {
	layout, joined := e.graph.Layout, e.join.joined
	e.forShards(pass{
		next: func(shard int) int { return shard }, work: int64(e.graph.Vertices),
		flush: func(worker int) { joiners[worker].ledger.flush() },
	}, func(w *worker[V, M, A], shard int) {
		lo, hi := layout.Range(shard)
		if from := joined[shard]; from < block.Hi {
			for vertex := max(lo, block.Least); vertex < min(hi, block.Hi); vertex++ {
				joiners[w.number].prober.Probe(block, from, vertex)
			}
			joined[shard] = block.Hi
		}
	})
}

// settle adds the logged credits to the counts.
func (e *syncEngine[V, M, A]) settle() {
	credits := e.join.credits
	e.withCounts(pass{next: credits.next, work: credits.End / 64}, func(_ *worker[V, M, A], shard int, counts []Triangles, spare []byte) {
		lo, buffer := e.graph.Layout.Starts[shard], raw.View[credit](spare, extsort.LeastBuffer[Triangles]())
		fault.Throw(credits.Scan(credits.Buckets[shard], buffer, func(batch []credit) error {
			for _, owed := range batch {
				counts[uint32(owed.Key)-lo].Add(owed.Value)
			}
			return nil
		}))
		_, err := e.join.counts.WriteAt(raw.Bytes(counts), int64(lo)*int64(raw.Size[Triangles]()))
		fault.Throw(err)
		credits.Buckets[shard] = extsort.Bucket{}
	})
	credits.reset()
}

// withCounts does a pass in which each shard comes with a copy of its counts.
func (e *syncEngine[V, M, A]) withCounts(p pass, do func(w *worker[V, M, A], shard int, counts []Triangles, spare []byte)) {
	layout := e.graph.Layout
	loan := e.lendToJoin(len(e.workers) * settlingRoom(layout))
	e.forShards(p, func(w *worker[V, M, A], shard int) {
		space := loan[w.number*settlingRoom(layout):]
		counts := raw.Carve[Triangles](&space, e.masters(shard))
		_, err := e.join.counts.ReadAt(raw.Bytes(counts), int64(layout.Starts[shard])*int64(raw.Size[Triangles]()))
		fault.Throw(err)
		do(w, shard, counts, space)
	})
}

// gatherTriangles hands the counts to the vertices that run, and then forgets them.
func (e *syncEngine[V, M, A]) gatherTriangles(gather func(Triangles) M) {
	e.withCounts(over(e.current), func(w *worker[V, M, A], shard int, counts []Triangles, _ []byte) {
		h, lo := e.hands[w.number], e.graph.Layout.Starts[shard]
		for _, member := range e.current.Members(shard, h.members) {
			w.vertex.position = lo + member
			*raw.First[M](h.gathered.Write(int(lo + member))) = gather(counts[member])
		}
	})
	fault.Throw(e.join.counts.Discard())
}
