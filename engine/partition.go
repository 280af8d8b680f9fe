package engine

import (
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"math"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// A Partition is the sync engine on a range of shards. Package cluster runs them; a program has no
// need to.
//
// All the partitions of a run advance in rounds. After each, every one writes a parcel for every
// one, itself included, to read in the next. The same parcels always lead to the same state, so a
// partition that is lost can be loaded as it was last saved, and be given its parcels again.
// After an error a Partition can only be closed.
type Partition interface {
	// Advance does a round. The first calls Init, and has no parcels. Each later one reads those of
	// all partitions, one after another, calls Between and, unless that ends the run, does a superstep.
	Advance(ctx context.Context, parcels []io.Reader) (Standing, error)
	// WriteParcel writes what the round that was just done has for a partition.
	WriteParcel(to io.Writer, partition int) error
	// WriteValues writes the partition's stretch of [ValuesColumn].
	WriteValues(to io.Writer) error
	// Save writes the state between two rounds, once the parcels are written. Load reads it into a
	// new Partition.
	Save(to io.Writer) error
	Load(from io.Reader) error
	Close() error
}

// A Standing is how far a Partition has come. Updates and Active count its own vertices, and the
// rest is the same in all. The round that is Final writes no parcels.
type Standing struct {
	checkpoint.Marker
	Change, Done float64
}

// Divisible refuses, with the reason, a plan that cannot run in partitions.
func (p *Plan) Divisible() error { return p.program.divisible() }

// Partition returns one of count partitions, which is at most the number of shards. What does not
// fit in memory is swapped to scratch, a run with no checkpoints that it takes none in.
func (p *Plan) Partition(scratch *checkpoint.Run, config Config, number, count int) (Partition, error) {
	return p.program.partition(scratch, config, number, count)
}

func (b *bound[V, M, A]) divisible() error {
	switch {
	case b.kind != Sync:
		return fault.Invalid("the %s engine does not run on a cluster: it has no barrier at which workers could exchange signals", b.kind)
	case b.EdgeData != nil:
		return fault.Invalid("%s does not run on a cluster: it keeps data on edges, whose two ends may be on different workers", b.Name)
	case b.joins():
		return fault.Invalid("%s does not run on a cluster: counting triangles reads the lists of every shard", b.Name)
	}
	return nil
}

// mustSeeAllValues throws in a Partition, where mirrors are brought up to date only between rounds.
func (r *run[V, M, A]) mustSeeAllValues() {
	if r.own.count() < r.graph.Layout.Count() {
		fault.Throw(fault.Invalid("%s does not run on a cluster: its Scatter.Func reads neighbours' values, which other workers are changing", r.Name))
	}
}

// A partition is a syncEngine whose passes cover its own shards. Columns and sets keep the positions
// of the whole graph, and hold mirrors in the places of other partitions' vertices.
type partition[V, M, A any] struct {
	*syncEngine[V, M, A]
	ranges []shardRange
	// addTally is the program's Reduce. In its place the engine calls keepTally.
	addTally func(total *A, part A)
	tallies  []tally[A]
	// quiet is said of this partition at the end of a round, and of all at the start of the next.
	quiet bool

	// ran holds the vertices that ran in this round.
	ran      *bitmap.Set
	mirrored []*mirroredColumn
	// unmirrored holds the own vertices that each partition has no edge from, once it has said so.
	unmirrored []*bitmap.Set
	// strangers holds the vertices that this partition has no edge from, during the first round.
	strangers *bitmap.Set
}

// partitionSets bounds the bits for each vertex that a partition holds beside its engine's.
const partitionSets = 4

func (b *bound[V, M, A]) partition(scratch *checkpoint.Run, config Config, number, count int) (Partition, error) {
	if err := b.divisible(); err != nil {
		return nil, err
	}
	p, own := &partition[V, M, A]{ranges: cut(b.graph, count), addTally: b.Reduce}, *b
	if b.Reduce != nil {
		own.Reduce = p.keepTally
	}
	config.Memory -= int64(b.graph.Vertices) / 8 * partitionSets
	config.CheckpointEvery = math.MaxInt64
	r, err := newRun(context.Background(), &own, scratch, config)
	if err != nil {
		return nil, err
	}
	p.syncEngine = newSyncEngine(r)
	r.engine, r.own = p, p.ranges[number]
	p.ran, p.mirrored = p.newSet(), p.mirroredColumns()
	for range count {
		p.unmirrored = append(p.unmirrored, p.newSet())
	}
	return p, nil
}

// cut divides the shards into ranges of about equal work, none of them empty.
func cut(graph *shards.Graph, count int) []shardRange {
	total := graph.Layout.Count()
	before := make([]int64, total+1)
	for shard := range total {
		lo, hi := graph.Layout.Range(shard)
		before[shard+1] = before[shard] + graph.ShardEdges(shards.In, shard) + graph.ShardEdges(shards.Out, shard) + listVertexCost*int64(hi-lo)
	}
	ranges, first := make([]shardRange, count), 0
	for i := range ranges {
		end := first + 1
		for end < total-(count-1-i) && (before[end]+before[end+1])/2 <= before[total]/int64(count)*int64(i+1) {
			end++
		}
		ranges[i], first = shardRange{first, end}, end
	}
	ranges[count-1].end = total
	return ranges
}

func (p *partition[V, M, A]) newSet() *bitmap.Set { return bitmap.NewSet(p.graph.Layout.Count()) }

// guarded runs work, which may throw or panic.
func (p *partition[V, M, A]) guarded(work func()) (err error) {
	defer recoverInto(&err, func() string { return "between supersteps" })
	work()
	return nil
}

func (p *partition[V, M, A]) Advance(ctx context.Context, parcels []io.Reader) (standing Standing, err error) {
	p.ctx = ctx
	defer context.AfterFunc(ctx, func() { p.interrupt.Store(true) })()
	err = p.guarded(func() {
		if p.place.Stage == initialising {
			p.begin()
		} else {
			p.receive(parcels)
			if p.between(); p.step.stop {
				standing.Marker = p.finalMarker()
				return
			}
			p.advance()
			standing.Superstep, standing.Active = p.superstep, p.ran.Count()
		}
		p.quiet = p.syncEngine.isQuiet()
		p.findChanges()
		p.pushIfThin()
	})
	standing.Updates, standing.Change, standing.Done = p.updates.Load(), p.step.Change, p.step.Done
	return standing, cmp.Or(err, ctx.Err())
}

func (p *partition[V, M, A]) begin() {
	p.supplyValues()
	p.initialise()
	p.findStrangers()
}

// advance is the engine's, except that what was scattered has already been pushed or mirrored.
func (p *partition[V, M, A]) advance() {
	for ; p.place.Stage != atBarrier; p.place.Stage++ {
		switch p.place.Stage {
		case pushing:
			p.pull()
			continue
		case applying:
			p.ran.Clear()
			for shard := range membered(p.current) {
				p.ran.Union(shard, p.current)
			}
		}
		p.do(p.place.Stage)
	}
	p.syncEngine.advance() // only the barrier is left
}

func (p *partition[V, M, A]) owns(shard int) bool { return p.own.first <= shard && shard < p.own.end }

func (p *partition[V, M, A]) isQuiet() bool { return p.quiet }

func (p *partition[V, M, A]) wake(position uint32) {
	if p.owns(p.graph.Layout.Of(position)) {
		p.syncEngine.wake(position)
	}
}

func (p *partition[V, M, A]) wakeAll() {
	p.syncEngine.wakeAll()
	for shard := range membered(p.current) {
		if !p.owns(shard) {
			p.current.Drop(shard)
		}
	}
}

// snapshot is called for a checkpoint, which only the end of the round's context asks for.
func (p *partition[V, M, A]) snapshot(*checkpoint.Marker) []*paged.Column {
	fault.Throw(cmp.Or(p.ctx.Err(), context.Canceled))
	return nil
}

func (p *partition[V, M, A]) WriteValues(to io.Writer) error {
	size, starts := int64(raw.Size[V]()), p.graph.Layout.Starts
	lo, hi := int64(starts[p.own.first]), int64(starts[p.own.end])
	_, err := io.Copy(to, io.NewSectionReader(p.values, lo*size, (hi-lo)*size))
	return err
}

func (p *partition[V, M, A]) Save(to io.Writer) error {
	p.forgetSent()
	err := cmp.Or(p.run.writeState(to), binary.Write(to, binary.LittleEndian, p.updates.Load()))
	for _, set := range p.unmirrored {
		err = cmp.Or(err, set.WriteShards(to, p.own.first, p.own.end))
	}
	columns := append(p.syncEngine.snapshot(new(checkpoint.Marker)), p.values, p.mirrors)
	for _, column := range p.mirrored {
		columns = append(columns, column.published)
	}
	return cmp.Or(err, p.pool.Dump(to, columns))
}

func (p *partition[V, M, A]) Load(from io.Reader) error {
	return p.guarded(func() {
		p.run.readState(from)
		p.updates.Store(readValue[int64](from))
		for _, set := range p.unmirrored {
			fault.Throw(set.ReadShards(from))
		}
		fault.Throw(p.pool.Undump(from))
	})
}

func (p *partition[V, M, A]) Close() error {
	_, err := p.close(nil)
	return err
}
