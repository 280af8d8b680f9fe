package engine

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// A bound is a Program that has been checked against a graph.
type bound[V, M, A any] struct {
	Program[V, M, A]
	graph     *shards.Graph
	phases    []Phase[V, M, A]
	sources   []uint32 // positions, in order
	kind      Kind
	scheduler Scheduler
}

// Plan implements [Job].
func (p Program[V, M, A]) Plan(graph *shards.Graph, kind Kind, scheduler Scheduler) (plan *Plan, err error) {
	defer fault.Catch(&err)
	b := &bound[V, M, A]{Program: p, graph: graph}
	b.phases = append([]Phase[V, M, A]{{p.Gather, p.Apply, p.Scatter, p.Merge, p.SortKey}}, p.Phases...)
	plan = &Plan{program: b, TrustVersion: p.TrustVersion}
	plan.Schema, err = schemaOf[V](p.Output)
	fault.Throw(err)
	fault.Throw(b.checkPhases())

	pages, err := graph.NewCache(0, 1)
	fault.Throw(err)
	defer pages.Close()
	reader := graph.NewReader(pages)
	fault.Throw(b.checkWeights(reader))
	for _, id := range p.Sources {
		b.sources = append(b.sources, find(reader, id, "source"))
	}
	slices.Sort(b.sources)
	b.sources = slices.Compact(b.sources)

	b.kind, plan.Reason, err = chooseEngine(b.needs(), kind, scheduler, func() bool { return isLong(graph, reader) })
	fault.Throw(err)
	if b.kind != Sync {
		b.scheduler = cmp.Or(scheduler, p.Scheduler, FIFO)
	}
	plan.Identity = Identity{p.Name, p.Version, p.Params, b.digest(), b.kind, b.scheduler}
	return plan, nil
}

// find returns the position of an id, or throws. role says what the id was given as.
func find(reader *shards.Reader, id, role string) uint32 {
	rank, found := reader.Find(id)
	if !found {
		fault.Throw(fault.Invalid("the %s %q is not a vertex of this graph", role, id))
	}
	return reader.Position(rank)
}

func (b *bound[V, M, A]) checkPhases() error {
	if b.Name == "" {
		return fault.Invalid("the program has no Name")
	}
	for i, phase := range b.phases {
		gather, problem := phase.Gather, ""
		switch {
		case phase.Apply == nil:
			problem = "has no Apply"
		case (gather.Edges != 0) != gather.Fold.isSet():
			problem = "must set Gather.Edges and Gather.Fold together"
		case gather.Edges != 0 && gather.Func != nil:
			problem = "sets both Gather.Edges and Gather.Func"
		case gather.Triangles != nil && (gather.Edges != 0 || gather.Func != nil):
			problem = "sets Gather.Triangles beside another Gather"
		case gather.Triangles != nil && b.Order != Lockstep:
			problem = "gathers triangles, which needs the Order Lockstep"
		case phase.Scatter.Func != nil && phase.Scatter.Edges == 0:
			problem = "has a Scatter.Func but no Scatter.Edges"
		case phase.SortKey != nil && phase.Merge.isSet():
			problem = "sets both Merge and SortKey"
		case b.Weights == 0 && (gather.Fold.fold.Along != nil || phase.Merge.fold.Along != nil):
			problem = "folds weights, but Program.Weights is not set"
		default:
			continue
		}
		return fault.Invalid("phase %d of %s %s", i, b.Name, problem)
	}
	if raw.Size[A]() > 0 && b.Reduce == nil {
		return fault.Invalid("%s has an aggregate, but no Reduce", b.Name)
	}
	return nil
}

func (b *bound[V, M, A]) checkWeights(reader *shards.Reader) error {
	if b.Weights != 0 && !b.graph.Weighted {
		return fault.Invalid("%s needs weights here, and this graph has none", b.Name)
	}
	if edge, found := b.graph.NegativeEdge(); found && b.NonNegative {
		from, to := reader.AppendID(nil, reader.Rank(edge.Neighbor)), reader.AppendID(nil, reader.Rank(edge.Master))
		return fault.Invalid("%s takes no negative weight, and the edge from %q to %q weighs %v", b.Name, from, to, edge.Weight)
	}
	return nil
}

func (b *bound[V, M, A]) emits() bool {
	return slices.ContainsFunc(b.phases, func(p Phase[V, M, A]) bool { return p.Gather.Edges != 0 })
}

func (b *bound[V, M, A]) joins() bool {
	return slices.ContainsFunc(b.phases, func(p Phase[V, M, A]) bool { return p.Gather.Triangles != nil })
}

func (b *bound[V, M, A]) needs() needs {
	unmerged := slices.ContainsFunc(b.phases, func(p Phase[V, M, A]) bool {
		return !p.Merge.isSet() && p.Scatter.Edges != 0 && p.Scatter.Func == nil
	})
	return needs{name: b.Name, order: b.Order, unmerged: unmerged, prioritised: b.Priority != nil}
}

// digest also refuses types that hold pointers. It throws.
func (b *bound[V, M, A]) digest() string {
	hash := xxh3.New()
	types := []reflect.Type{reflect.TypeFor[V](), reflect.TypeFor[M](), reflect.TypeFor[A]()}
	if b.EdgeData != nil {
		types = append(types, b.EdgeData.elementType())
	}
	for _, t := range types {
		layout, err := LayoutOf(t)
		fault.Throw(err)
		fmt.Fprintln(hash, layout)
	}
	fmt.Fprintln(hash, b.sources)
	if b.Values != nil {
		// A sum does not depend on the order, which for a map differs each time.
		var sum uint64
		var text []byte
		for id, value := range b.Values {
			text = fmt.Appendf(text[:0], "%q %#v", id, value)
			sum += xxh3.Hash(text)
		}
		fmt.Fprintln(hash, sum)
	}
	return fmt.Sprintf("%016x", hash.Sum64())
}

func (b *bound[V, M, A]) rule() *shards.Rule {
	if b.Weights == 0 {
		return nil
	}
	return new(shards.Rule(b.Weights - 1))
}

func (b *bound[V, M, A]) fits(config Config) error {
	_, err := b.demand().divide(config)
	return err
}

func (b *bound[V, M, A]) execute(ctx context.Context, store *checkpoint.Run, config Config) (stats Stats, err error) {
	r, err := newRun(ctx, b, store, config)
	if err != nil {
		return Stats{}, err
	}
	defer func() { stats, err = r.close(err) }()
	defer recoverInto(&err, func() string { return "between supersteps" })
	if b.kind == Sync {
		r.execute(newSyncEngine(r))
	} else {
		r.execute(newAsyncEngine(r))
	}
	return stats, nil
}
