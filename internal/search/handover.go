package search

import (
	"context"
	"math"
	"time"

	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/engine/plan"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// A result is the values that the engine found, by position.
type result struct {
	schema engine.Schema
	values *paged.Cursor
	reader *shards.Reader
}

// distance returns +Inf for a vertex that was not reached.
func (r *result) distance(position uint32) float64 {
	field := r.schema.Fields[0]
	value := r.values.Read(int(position))[field.Offset:]
	if field.Kind == engine.FloatField {
		return *raw.First[float64](value)
	}
	if hops := *raw.First[uint32](value); hops != math.MaxUint32 {
		return float64(hops)
	}
	return math.Inf(1)
}

// parent is for a search with paths, whose last column has it as a rank.
func (r *result) parent(position uint32) uint32 {
	field := r.schema.Fields[len(r.schema.Fields)-1]
	return r.reader.Position(*raw.First[uint32](r.values.Read(int(position))[field.Offset:]))
}

const (
	// lookupBytes is the cache for the sources' ids, and for the positions of parents.
	lookupBytes = budget.MiB
	// never is longer than any search. A question is not carried on, so it needs no checkpoint but the last.
	never = 1 << 20 * time.Hour
)

// handOver has the engine search from some sources, in a directory that it removes afterwards.
func (s *Space) handOver(ctx context.Context, search algo.Search, sources []uint32, read func(*result)) {
	pages, err := s.Graph.NewCache(lookupBytes, 1)
	fault.Throw(err)
	defer pages.Close()
	reader := s.Graph.NewReader(pages)
	defer reader.Release()
	for _, position := range sources {
		search.Sources = append(search.Sources, string(reader.AppendID(nil, reader.Rank(position))))
	}
	search.Direction = s.Direction
	job := algo.BFS(search)
	if s.Weighted {
		job = algo.SSSP(search)
	}
	p, err := plan.New(job, s.Graph, plan.Request{})
	fault.Throw(err)

	dir, remove := s.makeRunDir()
	defer remove()
	run, err := checkpoint.Create(s.FS, dir, nil)
	fault.Throw(err)
	defer run.Close()
	work := s.work() - lookupBytes
	_, err = p.Run(ctx, run, plan.Config{Memory: s.Memory, Usable: work, Threads: s.Threads, CheckpointEvery: never})
	fault.Throw(err)

	pool, err := run.NewPool(work/2, run.Status().Latest())
	fault.Throw(err)
	defer pool.Close()
	values := pool.Column(plan.ValuesColumn, p.Schema.Size).Cursor(1)
	defer values.Release()
	read(&result{p.Schema, values, reader})
}

func (s *Space) pathByEngine(ctx context.Context, source, target uint32, visit func(uint32)) {
	s.handOver(ctx, algo.Search{Paths: true}, []uint32{source}, func(r *result) {
		if math.IsInf(r.distance(target), 1) {
			return
		}
		for at := target; at != source; at = r.parent(at) {
			visit(at)
		}
		visit(source)
	})
}

func (s *Space) withinByEngine(ctx context.Context, sources []uint32, hops int, visit func(uint32, int)) {
	limit := float64(hops)
	s.handOver(ctx, algo.Search{Limit: &limit}, sources, func(r *result) {
		for position := range s.Graph.Vertices {
			if distance := r.distance(position); distance <= limit {
				visit(position, int(distance))
			}
		}
	})
}

func (s *Space) distancesByEngine(ctx context.Context, f fan) {
	s.handOver(ctx, algo.Search{}, []uint32{f.source}, func(r *result) {
		for i, target := range f.targets {
			f.distances[i] = r.distance(target)
		}
	})
}
