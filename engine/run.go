package engine

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"sync/atomic"
	"time"

	"github.com/ooc/ooc/cache"
	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
)

const (
	defaultInterval = 30 * time.Second
	defaultKeep     = 2
)

// A run is one attempt at a program: what both engines share. Inside it, errors are thrown.
type run[V, M, A any] struct {
	*bound[V, M, A]
	ctx    context.Context
	config Config
	shares shares
	store  *checkpoint.Run
	pool   *paged.Pool
	cache  *cache.Cache
	// Edge data has a guard of its own, because a program may read a value while it holds an edge.
	guard, edgeGuard *guard
	workers          []*worker[V, M, A]
	engine           driver
	// own is the shards that passes cover: all of them, except in a Partition.
	own shardRange

	values, mirrors, inbox, edgeData *paged.Column

	// A checkpoint holds these, and the engine's own state.
	step    Step[A]
	place   place
	tally   A // of the vertices that have run since Between
	updates atomic.Int64

	// superstep is what Vertex.Superstep returns, and partials the tallies of a pass, by shard.
	superstep int64
	partials  []A

	// interrupt asks the workers to come back: a checkpoint is due, ctx has ended, or one has failed.
	interrupt, failed atomic.Bool
	timer             *time.Timer
	progress          *reporter
	stats             Stats
}

// A driver is one of the engines.
type driver interface {
	// advance runs vertices until it is time for Between.
	advance()
	// isQuiet reports whether advance would find nothing to do.
	isQuiet() bool
	wake(position uint32)
	wakeAll()
	revive()

	// snapshot fills in the engine's counts, and returns those of its columns that hold anything.
	snapshot(marker *checkpoint.Marker) []*paged.Column
	writeState(to io.Writer) error
	readState(from io.Reader) error
}

func newRun[V, M, A any](ctx context.Context, b *bound[V, M, A], store *checkpoint.Run, config Config) (*run[V, M, A], error) {
	shares, err := b.demand().divide(config)
	if err != nil {
		return nil, err
	}
	config.CheckpointEvery = cmp.Or(config.CheckpointEvery, defaultInterval)
	r := &run[V, M, A]{bound: b, ctx: ctx, config: config, shares: shares, store: store, partials: make([]A, b.graph.Layout.Count())}
	if r.pool, err = store.NewPool(shares.pool, store.Status().Latest()); err != nil {
		return nil, err
	}
	if r.cache, err = b.graph.NewCache(shares.cache, shares.workers); err != nil {
		return nil, cmp.Or(err, r.pool.Close())
	}
	vertices := int64(b.graph.Vertices)
	r.step.Vertices, r.own = vertices, shardRange{0, b.graph.Layout.Count()}
	r.values = r.pool.Column(ValuesColumn, raw.Size[V]()).Expect(vertices)
	r.mirrors, r.inbox = r.messageColumn("mirrors"), r.messageColumn("inbox")
	if b.EdgeData != nil {
		r.edgeData = r.pool.Column("edges", int(b.EdgeData.elementType().Size())).Expect(b.graph.EdgeSlots())
	}
	if b.kind == Async && b.readsNeighbors() {
		r.guard, r.edgeGuard = new(guard), new(guard)
	}
	for i := range shares.workers {
		r.workers = append(r.workers, r.newWorker(i))
	}
	r.timer = time.AfterFunc(config.CheckpointEvery, func() { r.interrupt.Store(true) })
	r.progress = startReporter(config.Progress, &r.updates)
	return r, nil
}

func (r *run[V, M, A]) messageColumn(name string) *paged.Column {
	return r.pool.Column(name, raw.Size[M]()).Expect(int64(r.graph.Vertices))
}

func (b *bound[V, M, A]) readsNeighbors() bool {
	for _, phase := range b.phases {
		if phase.Gather.Edges != 0 || phase.Gather.Func != nil || phase.Scatter.Func != nil {
			return true
		}
	}
	return false
}

func (r *run[V, M, A]) close(err error) (Stats, error) {
	err = cmp.Or(err, r.store.Wait(), r.pool.Close())
	r.timer.Stop()
	r.progress.stop()
	r.stats.Workers, r.stats.BytesRead = len(r.workers), r.pool.BytesRead()
	for _, w := range r.workers {
		hits, misses := w.reader.CacheCounts()
		r.stats.CacheHits, r.stats.CacheMisses = r.stats.CacheHits+hits, r.stats.CacheMisses+misses
		r.stats.BytesRead += w.reader.BytesRead
	}
	r.cache.Close()
	return r.stats, err
}

func (r *run[V, M, A]) phase() *Phase[V, M, A] { return &r.phases[r.step.Phase] }

func (r *run[V, M, A]) execute(engine driver) {
	defer context.AfterFunc(r.ctx, func() { r.interrupt.Store(true) })()
	r.engine = engine
	if latest := r.store.Status().Latest(); latest != nil {
		r.resume(latest)
	} else {
		r.supplyValues()
	}
	if r.place.Stage == initialising {
		r.initialise()
		r.between()
	}
	for !r.step.stop {
		engine.advance()
		r.between()
	}
	r.finish()
}

func (r *run[V, M, A]) supplyValues() {
	if r.Values == nil {
		return
	}
	w, supplied := r.workers[0], bitmapOf(r.graph.Vertices)
	for id, value := range r.Values {
		fault.Throw(r.ctx.Err())
		position := find(w.reader, id, "id of the starting value")
		if supplied.testAndSet(position) {
			fault.Throw(fault.Invalid("the vertex %q is given two starting values", id))
		}
		*raw.First[V](w.values.Write(int(position))) = value
	}
}

func (r *run[V, M, A]) initialise() {
	if r.Init != nil {
		r.forShards(pass{next: func(shard int) int { return shard }, work: int64(r.graph.Vertices)}, r.initShard)
	}
	for _, position := range r.sources {
		r.engine.wake(position)
	}
	if len(r.sources) == 0 {
		r.engine.wakeAll()
	}
	r.place.Stage = starting
}

func (r *run[V, M, A]) initShard(w *worker[V, M, A], shard int) {
	lo, hi := r.graph.Layout.Range(shard)
	v := &w.vertex
	for v.call = inInit; lo < hi; {
		values := valuesAt[V](w.values.Write(int(lo)), int(hi-lo))
		for i := range values {
			v.position, v.Value = lo+uint32(i), values[i]
			r.Init(v)
			values[i] = v.Value
		}
		lo += uint32(len(values))
	}
	v.emitting = stretch[M]{}
}

// between calls Program.Between, and does what it asks.
func (r *run[V, M, A]) between() {
	step := &r.step
	step.Number, step.Total, step.Quiet, r.tally = r.superstep, r.tally, r.engine.isQuiet(), *new(A)
	if r.Between != nil {
		r.Between(step)
	}
	if step.Phase < 0 || step.Phase >= len(r.phases) {
		panic(fmt.Sprintf("there is no phase %d", step.Phase))
	}
	if step.revive {
		r.engine.revive()
	}
	if step.wakeAll {
		r.engine.wakeAll()
	} else if step.Quiet && !step.stop {
		step.Stop(true)
	}
	step.revive, step.wakeAll = false, false
	r.progress.step(step.Number, step.Change, step.Done)
}

func (r *run[V, M, A]) releaseCursors() {
	for _, w := range r.workers {
		for _, cursor := range w.cursors {
			cursor.Release()
		}
	}
}

// pause takes the checkpoint that the interrupt asked for. If ctx has ended, it then throws.
// No worker may be running.
func (r *run[V, M, A]) pause() {
	began := time.Now()
	r.timer.Stop()
	r.interrupt.Store(false)
	stopping := r.ctx.Err()
	marker := checkpoint.Marker{Superstep: r.step.Number}
	columns := append(r.engine.snapshot(&marker), r.values, r.mirrors)
	if r.edgeData != nil {
		columns = append(columns, r.edgeData)
	}
	r.save(marker, columns, r.writeState, cmp.Or(r.config.Keep, defaultKeep))
	r.stats.Paused += time.Since(began)
	if stopping != nil {
		fault.Throw(cmp.Or(r.store.Wait(), stopping))
	}
}

func (r *run[V, M, A]) finish() {
	r.save(r.finalMarker(), []*paged.Column{r.values}, func(io.Writer) error { return nil }, cmp.Or(r.config.Keep, 1))
	fault.Throw(r.store.Wait())
}

func (r *run[V, M, A]) finalMarker() checkpoint.Marker {
	marker := checkpoint.Marker{Superstep: r.step.Number, Final: true, Converged: r.step.converged}
	if r.Summary != nil {
		for _, fact := range r.Summary(&r.step) {
			if !math.IsNaN(fact.Value) && !math.IsInf(fact.Value, 0) { // JSON has no place for them
				marker.Facts = append(marker.Facts, fact)
			}
		}
	}
	return marker
}

func (r *run[V, M, A]) save(marker checkpoint.Marker, columns []*paged.Column, state func(io.Writer) error, keep int) {
	r.releaseCursors()
	marker.Updates = r.updates.Load()
	r.stats.Checkpoints++
	fault.Throw(r.store.Save(r.pool, checkpoint.Cut{Marker: marker, Columns: columns, State: state, Keep: keep, Done: func(id int, err error) {
		if err != nil {
			r.interrupt.Store(true) // the next Save reports it
			return
		}
		r.timer.Reset(r.config.CheckpointEvery)
		r.progress.checkpoint(id)
	}}))
}

// savedStep is the part of a run's state that does not depend on its types.
type savedStep struct {
	Place                    place
	Number, Superstep, Phase int64
	Change, Done             float64
}

func (r *run[V, M, A]) aggregates() []*A { return []*A{&r.step.Total, &r.step.Global, &r.tally} }

func (r *run[V, M, A]) writeState(to io.Writer) error {
	err := binary.Write(to, binary.LittleEndian, savedStep{r.place, r.step.Number, r.superstep, int64(r.step.Phase), r.step.Change, r.step.Done})
	for _, aggregate := range r.aggregates() {
		_, writeErr := to.Write(raw.BytesOf(aggregate))
		err = cmp.Or(err, writeErr)
	}
	return cmp.Or(err, r.engine.writeState(to))
}

func (r *run[V, M, A]) resume(from *checkpoint.Checkpoint) {
	state, err := r.store.OpenState(from)
	fault.Throw(err)
	r.readState(state)
	r.updates.Store(from.Updates)
	r.progress.step(r.step.Number, r.step.Change, r.step.Done)
}

func (r *run[V, M, A]) readState(state io.Reader) {
	var saved savedStep
	fault.Throw(binary.Read(state, binary.LittleEndian, &saved))
	r.place, r.superstep = saved.Place, saved.Superstep
	r.step.Number, r.step.Phase, r.step.Change, r.step.Done = saved.Number, int(saved.Phase), saved.Change, saved.Done
	for _, aggregate := range r.aggregates() {
		_, err := io.ReadFull(state, raw.BytesOf(aggregate))
		fault.Throw(err)
	}
	fault.Throw(r.engine.readState(state))
}
