package table

import (
	"sync/atomic"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/extsort"
)

const (
	// notFetched is the entry of a text that found no room in its batch. Its row reads it when asked.
	notFetched = ^uint64(0)
	// shareRows is how many rows a worker takes at a time.
	shareRows = 4096
	// arenaShare is how much of the arena a worker takes at a time.
	arenaShare = 64 * budget.KiB
	// mostTextBytes bounds an id or a label.
	mostTextBytes = 2 * edgeio.MaxIDBytes
)

// A fetcher is one worker's part in filling a batch.
type fetcher struct {
	*worker
	batch *batch
	// taken is how much of the arena all fetchers have taken.
	taken *atomic.Int64
	// texts is the arena up to where this fetcher's next text goes. Its capacity ends with its share.
	texts      []byte
	used       int
	overflowed bool
	_          [64]byte // keeps two fetchers off one cache line
}

// fetch fills in the rows of b.ranks. It throws.
func (b *batch) fetch() {
	r := b.reader
	fetchers := make([]fetcher, min(len(r.workers), 1+len(b.ranks)/shareRows))
	var taken atomic.Int64
	for i := range fetchers {
		fetchers[i] = fetcher{worker: r.workers[i], batch: b, taken: &taken}
	}
	b.inOrder(fetchers, func(row int) uint32 { return b.ranks[row] }, (*fetcher).fetchRows)
	for i, c := range r.columns {
		if c.isVertex {
			b.inOrder(fetchers,
				func(row int) uint32 { return r.rankOf(r.workers[0], c, b.bits(c, row)) },
				func(f *fetcher, rows []rankedRow) { f.fetchVertices(i, rows) })
		}
	}
	b.used, b.overflowed = 0, false
	for i := range fetchers {
		b.used += fetchers[i].used
		b.overflowed = b.overflowed || fetchers[i].overflowed
	}
}

// inOrder sorts the rows by a rank that belongs to each, and shares them out among the fetchers.
func (b *batch) inOrder(fetchers []fetcher, rankOf func(row int) uint32, fetch func(*fetcher, []rankedRow)) {
	order := b.order[:len(b.ranks)]
	isSorted := true
	for row := range order {
		order[row].Key = uint64(rankOf(row))<<32 | uint64(row)
		isSorted = isSorted && (row == 0 || order[row-1].Key < order[row].Key)
	}
	if !isSorted {
		order, _ = extsort.Radix(order, b.spare[:len(order)], 0xffffffff<<32)
	}
	var next atomic.Int64
	b.reader.inParallel(len(fetchers), func(number int, _ *worker) {
		for {
			first := int(next.Add(shareRows)) - shareRows
			if first >= len(order) {
				return
			}
			fetch(&fetchers[number], order[first:min(len(order), first+shareRows)])
		}
	})
}

func split(entry rankedRow) (rank uint32, row int) {
	return uint32(entry.Key >> 32), int(uint32(entry.Key))
}

// fetchRows fetches the values, the id and the label of each row.
func (f *fetcher) fetchRows(rows []rankedRow) {
	b, r := f.batch, f.batch.reader
	for _, entry := range rows {
		rank, row := split(entry)
		if len(r.sources) > 0 {
			value, position := b.value(row), int(f.lookup.Position(rank))
			for i, s := range r.sources {
				copy(value[s.offset:][:s.Schema.Size], f.values[i].Read(position))
			}
		}
		b.ids[row] = f.fetchID(rank)
		if r.Graph.Labelled {
			b.labels[row] = f.keep(f.lookup.AppendLabel, rank)
		}
	}
}

// fetchVertices fetches the ids of the vertices that a column names, and the sizes of their groups.
func (f *fetcher) fetchVertices(column int, rows []rankedRow) {
	b := f.batch
	ids, sizes := b.vertices[column], b.sizes[column]
	cursor := sizeCursor{file: b.reader.columns[column].sizes}
	last := uint32(noVertex)
	var id uint64
	for _, entry := range rows {
		rank, row := split(entry)
		if rank == noVertex {
			return // as are the rest
		}
		if rank != last {
			last = rank
			// In a batch of consecutive ranks, this is where the vertex's own row is.
			if own := rank - b.ranks[0]; own < uint32(len(b.ranks)) && b.ranks[own] == rank {
				id = b.ids[own]
			} else {
				id = f.fetchID(rank)
			}
		}
		ids[row] = id
		if sizes != nil {
			sizes[row] = cursor.size(rank)
		}
	}
}

func (f *fetcher) fetchID(rank uint32) uint64 {
	if f.batch.reader.Graph.TextIDs {
		return f.keep(f.lookup.AppendID, rank)
	}
	return f.lookup.Number(rank)
}

// keep puts a text in the arena, and returns its entry.
func (f *fetcher) keep(appendText func([]byte, uint32) []byte, rank uint32) uint64 {
	if cap(f.texts)-len(f.texts) < mostTextBytes && !f.takeShare() {
		return notFetched
	}
	start := len(f.texts)
	f.texts = appendText(f.texts, rank)
	f.used += len(f.texts) - start
	return uint64(start)<<32 | uint64(len(f.texts))
}

func (f *fetcher) takeShare() bool {
	if f.overflowed {
		return false
	}
	arena := f.batch.arena
	start := int(f.taken.Add(arenaShare)) - arenaShare
	f.overflowed = start+mostTextBytes > len(arena)
	if !f.overflowed {
		f.texts = arena[:start:min(len(arena), start+arenaShare)]
	}
	return !f.overflowed
}

// text returns the text of an entry, which appendText reads if it is not in the arena.
func (b *batch) text(entry uint64, appendText func([]byte, uint32) []byte, rank uint32) []byte {
	if entry == notFetched {
		return appendText(nil, rank)
	}
	return b.arena[entry>>32 : uint32(entry)]
}
