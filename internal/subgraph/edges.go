package subgraph

import (
	"context"
	"iter"

	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/shards"
)

// An Edge joins two ranks. Its Weight is the one that the Rule picks, or 0 if the graph has none.
type Edge struct {
	Source, Target uint32
	Weight         float64
}

// Work is what a listing may use: a reader of the graph, memory, and files for a hub that overflows it.
type Work struct {
	Reader *shards.Reader
	Bytes  int64
	Create func() (extsort.File, error)
}

// firstBatchEdges is small, so that the first edges come at once. Later batches double.
const firstBatchEdges = 1 << 12

// Vertices yields the rank and the position of each vertex, in id order.
func (s *Subgraph) Vertices(ctx context.Context, work Work) iter.Seq2[uint32, uint32] {
	return func(yield func(rank, position uint32) bool) {
		// Sorting a few ranks reads less than a pass over all positions does.
		if s.Keep != nil && s.Keep.Count() < int(s.Graph.Vertices/64) {
			byRank := extsort.NewCollector[struct{}](min(work.Bytes, 16*int64(s.Keep.Count()+1)), work.Create)
			defer byRank.Close()
			for position := range s.Keep.All() {
				byRank.Add(extsort.Record[struct{}]{Key: uint64(work.Reader.Rank(position))<<32 | uint64(position)})
			}
			for record := range byRank.All() {
				if !yield(uint32(record.Key>>32), uint32(record.Key)) {
					return
				}
			}
			return
		}
		for rank := range s.Graph.Vertices {
			if rank%shards.MaxMasters == 0 {
				fault.Throw(ctx.Err())
			}
			if position := work.Reader.Position(rank); s.Has(position) && !yield(rank, position) {
				return
			}
		}
	}
}

// Edges yields the edges in order of source and then of target. An undirected edge comes once, with
// the lesser id as its source.
//
// It takes a batch of sources at a time. Their edges are sorted by the position of the target, so
// that ranks are read in order however few of them fit in memory, and then by the two ranks.
func (s *Subgraph) Edges(ctx context.Context, work Work) iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		l := &lister{Subgraph: s, reader: work.Reader, list: work.Reader.NewList()}
		l.byTarget = extsort.NewCollector[float64](work.Bytes*2/5, work.Create)
		defer l.byTarget.Close()
		l.byRanks = extsort.NewCollector[float64](work.Bytes*2/5, work.Create)
		defer l.byRanks.Close()
		work.Bytes /= 5

		most := l.byTarget.Room()
		limit := min(firstBatchEdges, most)
		for rank, position := range s.Vertices(ctx, work) {
			if l.added > 0 && l.added+int(l.reader.Degree(shards.Out, position)) > limit {
				fault.Throw(ctx.Err())
				if !l.flush(yield) {
					return
				}
				limit = min(2*limit, most)
			}
			l.add(rank, position)
		}
		l.flush(yield)
	}
}

type lister struct {
	*Subgraph
	reader            *shards.Reader
	list              *shards.List
	byTarget, byRanks *extsort.Collector[float64]
	added             int
}

func (l *lister) add(rank, position uint32) {
	for l.list.Open(shards.Out, position); l.list.Next(); {
		var weights []float64
		if l.Graph.Weighted {
			weights = l.list.Weights(l.Rule)
		}
		for i, target := range l.list.Neighbors {
			record := extsort.Record[float64]{Key: uint64(target)<<32 | uint64(rank)}
			if weights != nil {
				record.Value = weights[i]
			}
			if l.Has(target) && (l.MinWeight == nil || record.Value >= *l.MinWeight) {
				l.byTarget.Add(record)
				l.added++
			}
		}
	}
}

func (l *lister) flush(yield func(Edge) bool) bool {
	l.added = 0
	for record := range l.byTarget.All() {
		source, target := uint32(record.Key), l.reader.Rank(uint32(record.Key>>32))
		if l.Graph.Directed || source <= target {
			l.byRanks.Add(extsort.Record[float64]{Key: uint64(source)<<32 | uint64(target), Value: record.Value})
		}
	}
	for record := range l.byRanks.All() {
		if !yield(Edge{uint32(record.Key >> 32), uint32(record.Key), record.Value}) {
			return false
		}
	}
	return true
}
