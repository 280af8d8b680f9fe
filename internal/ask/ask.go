// Package ask turns a question about a graph into ranks, in the order of its answer's rows, and takes
// ids to positions on the way in. It knows nothing of stores, and its functions throw: see fault.Catch.
// It may import search, subgraph and table, and what lies below them.
package ask

import (
	"cmp"
	"context"
	"iter"
	"os"
	"slices"

	"github.com/ooc/ooc/cache"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/search"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// Config says what to ask, and with what.
type Config struct {
	Graph *shards.Graph
	// Memory is the whole budget.
	Memory  int64
	Threads int
	FS      storage.FS
	// TempDir holds what does not fit in memory. If it is empty, the system's does.
	TempDir string
	// Scratch makes a file in a directory. Closing it deletes it.
	Scratch func(dir string) (storage.File, error)
}

// A Question holds what one call needs until it is closed. It is for one goroutine.
type Question struct {
	Config
	ctx    context.Context
	pages  *cache.Cache
	reader *shards.Reader
	// held is the memory that the Question holds, and closers give it back.
	held    int64
	closers []func()
}

const (
	// cacheBytes holds the few dozen streams of pages that a walk in id order reads.
	cacheBytes = 3 * budget.MiB
	// ReaderBytes is what a Question holds from the start.
	ReaderBytes = cacheBytes + shards.ReaderBytes
)

// Open begins a Question.
func Open(ctx context.Context, config Config) *Question {
	if config.TempDir == "" {
		config.TempDir = os.TempDir()
	} else if info, err := config.FS.Stat(config.TempDir); err != nil || !info.IsDir() {
		fault.Throw(fault.Invalid("%s %s is not a directory", fault.Option("TempDir", "--temp-dir"), config.TempDir))
	}
	pages, err := config.Graph.NewCache(cacheBytes, 1)
	fault.Throw(err)
	return &Question{Config: config, ctx: ctx, pages: pages, reader: config.Graph.NewReader(pages), held: ReaderBytes}
}

// Close frees all that the Question holds.
func (q *Question) Close() {
	for _, closer := range q.closers {
		closer()
	}
	q.reader.Release()
	q.pages.Close()
}

// Held returns the memory that the Question holds, or will while its answer is read.
func (q *Question) Held() int64 { return q.held }

// Hold counts memory that the caller uses meanwhile.
func (q *Question) Hold(bytes int64) { q.held += bytes }

// take sets aside a part of the memory that is left, and no more than is of any use.
func (q *Question) take(parts int64) int64 {
	const most = 128 * budget.MiB
	bytes := min(most, max(budget.MiB, (budget.Usable(q.Memory)-q.held-q.Graph.Resident())/parts))
	q.held += bytes
	return bytes
}

func (q *Question) create() (extsort.File, error) { return q.Scratch(q.TempDir) }

// newCollector returns a Collector that lasts until q is closed, in a part of the memory that is left.
func newCollector[V any](q *Question, parts int64) *extsort.Collector[V] {
	c := extsort.NewCollector[V](q.take(parts), q.create)
	q.closers = append(q.closers, c.Close)
	return c
}

// searchDirection takes the zero direction as engine.Out, and engine.Neighbors as engine.All.
func searchDirection(direction engine.Direction) engine.Direction {
	switch direction {
	case 0:
		return engine.Out
	case engine.In, engine.Out:
		return direction
	case engine.All, engine.Neighbors:
	default:
		fault.Throw(fault.Invalid("%d is not a direction", direction))
	}
	return engine.All
}

func (q *Question) space(direction engine.Direction, weighted bool) *search.Space {
	if weighted {
		q.needWeights(fault.Option("Weighted", "--weighted"))
		q.refuseNegativeWeights()
	}
	return &search.Space{
		Graph: q.Graph, Direction: searchDirection(direction), Weighted: weighted,
		Memory: q.Memory, Held: q.held, Threads: q.Threads, FS: q.FS, TempDir: q.TempDir,
	}
}

func (q *Question) needWeights(option fault.Term) {
	if !q.Graph.Weighted {
		fault.Throw(fault.Invalid("%s needs weights, and the graph has none: ingest it with %s",
			option, fault.Option("Files.WeightColumn", "--weight-column")))
	}
}

func (q *Question) refuseNegativeWeights() {
	if edge, found := q.Graph.NegativeEdge(); found {
		fault.Throw(fault.Invalid("the edge from %q to %q weighs %g, and shortest paths need weights of 0 or more",
			q.id(edge.Neighbor), q.id(edge.Master), edge.Weight))
	}
}

func (q *Question) id(position uint32) []byte { return q.reader.AppendID(nil, q.reader.Rank(position)) }

// RuleOf returns the rule for a choice of weight, whose zero value is the total.
func RuleOf(weights engine.Weights) shards.Rule {
	switch weights {
	case engine.LeastWeight:
		return shards.Least
	case engine.GreatestWeight:
		return shards.Greatest
	}
	if weights > engine.TotalWeight {
		fault.Throw(fault.Invalid("%d is not a choice of weight", weights))
	}
	return shards.Sum
}

// Rank returns the rank of an id, which must be a vertex.
func (q *Question) Rank(id string) uint32 {
	rank, found := q.reader.Find(id)
	if !found {
		fault.Throw(unknown(id))
	}
	return rank
}

func (q *Question) position(id string) uint32 { return q.reader.Position(q.Rank(id)) }

func unknown(id string) error { return fault.Invalid("the graph has no vertex %q", id) }

// missing is the position of an id that is not a vertex.
const missing = ^uint32(0)

// positions looks ids up in the order in which they are stored, so that each page is read once.
func (q *Question) positions(ids []string) []uint32 {
	order := make([]int32, len(ids))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int {
		if !q.Graph.TextIDs && len(ids[a]) != len(ids[b]) {
			return len(ids[a]) - len(ids[b])
		}
		return cmp.Compare(ids[a], ids[b])
	})
	positions := make([]uint32, len(ids))
	for _, i := range order {
		positions[i] = missing
		if rank, found := q.reader.Find(ids[i]); found {
			positions[i] = q.reader.Position(rank)
		}
	}
	return positions
}

const (
	// batchBytes bounds a batch of ids, each of which takes idOverhead beside its text.
	batchBytes = 2 * budget.MiB
	idOverhead = 48
)

// batches gathers a stream into slices that hold about batchBytes. The slice is used again.
func batches[T any](q *Question, items iter.Seq2[T, error], size func(T) int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		var batch []T
		bytes := 0
		for item, err := range items {
			fault.Throw(err)
			batch = append(batch, item)
			bytes += size(item)
			if bytes < batchBytes {
				continue
			}
			fault.Throw(q.ctx.Err())
			if !yield(batch) {
				return
			}
			batch, bytes = batch[:0], 0
		}
		yield(batch)
	}
}
