// Package partition runs an engine on a range of shards, as one machine of a cluster does.
//
// All the partitions of a run advance in rounds. After each, every one writes a parcel for every
// one, itself included, to read in the next. In the sync engine the same parcels always lead to the
// same state, so a partition that is lost can be loaded as it was last saved, and be given its parcels
// again. In the async engines all partitions must go back to states that were saved in one round.
//
// It may import superstep, async and exec, and what lies below them. It knows nothing of how parcels travel.
package partition

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"iter"
	"time"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/engine/async"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/superstep"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// A Partition is one range of shards in a run. Its columns and sets keep the positions of the whole
// graph, and hold mirrors in the places of other partitions' vertices. After an error it can only be closed.
type Partition struct {
	*mirrors
	exchange exchange
}

// An exchange is what one kind of engine does in a round. Its methods may throw.
type exchange interface {
	// receive takes in the parcels of all partitions, and reports whether it is time for Between.
	receive(parcels iter.Seq2[int, io.Reader]) (atBarrier bool)
	// advance runs vertices.
	advance(status *Status)
	// endRound makes ready what the parcels will hold.
	endRound()
	writeParcel(to io.Writer, partition int)

	// writeState comes after the parcels are written, and before the engine's own state is.
	writeState(to io.Writer) error
	readState(from io.Reader) error
}

// A Status is how far a Partition has come. Updates and Active count its own vertices, and the rest
// is the same in all. The round that is Final writes no parcels.
type Status struct {
	checkpoint.Marker
	Change, Done float64
	// Stalls and LockWait are those of engine.Stats, in the round alone.
	Stalls   int64
	LockWait time.Duration
}

const (
	// setBits bounds the bits for each vertex that a partition holds beside its engine's.
	setBits = 4
	// parcelBytes is room for the parcels that are being fetched ahead.
	parcelBytes = 4 * budget.MiB
)

// New returns one of count partitions, which is at most the number of shards. What does not fit in
// memory is swapped to a file in dir.
func New(job *exec.Job, config exec.Config, fs storage.FS, dir string, number, count int) (*Partition, error) {
	shares, err := divide(job, config)
	if err != nil {
		return nil, err
	}
	pool, err := paged.NewPool(fs, dir, shares.Pool)
	if err != nil {
		return nil, err
	}
	run, err := exec.NewRun(job, config, shares, pool)
	if err != nil {
		return nil, err
	}
	ranges := cut(job.Graph, count)
	run.Own = ranges[number]
	run.Shared.Partitioned = count > 1
	p := &Partition{mirrors: newMirrors(run, ranges, number)}
	err = run.Under(context.Background(), func() {
		if job.Kind == engine.Sync {
			p.exchange = newSupersteps(p.mirrors)
		} else {
			p.exchange = newSignals(p.mirrors)
		}
	})
	if err != nil {
		return nil, cmp.Or(err, run.Close())
	}
	return p, nil
}

func divide(job *exec.Job, config exec.Config) (exec.Shares, error) {
	fixed := int64(job.Graph.Vertices)/8*setBits + parcelBytes
	if job.Kind == engine.Sync {
		d := superstep.Demand(job)
		d.Fixed += fixed
		addSplitDemand(&d, job)
		return d.Divide(config)
	}
	d := async.Demand(job)
	d.Fixed += fixed
	addSignalDemand(&d, job)
	return async.Divide(d, config)
}

// vertexCost is what a vertex weighs in edges, when work is shared out.
const vertexCost = 40

// cut divides the shards into ranges of about equal work, none of them empty.
func cut(graph *shards.Graph, count int) []exec.Range {
	total := graph.Layout.Count()
	before := make([]int64, total+1)
	for shard := range total {
		lo, hi := graph.Layout.Range(shard)
		before[shard+1] = before[shard] + graph.ShardEdges(shards.In, shard) + graph.ShardEdges(shards.Out, shard) + vertexCost*int64(hi-lo)
	}
	ranges, first := make([]exec.Range, count), 0
	for i := range ranges {
		end := first + 1
		for end < total-(count-1-i) && (before[end]+before[end+1])/2 <= before[total]/int64(count)*int64(i+1) {
			end++
		}
		ranges[i] = exec.Range{First: first, End: end}
		first = end
	}
	ranges[count-1].End = total
	return ranges
}

// Advance does a round. The first calls Init, and has no parcels. Each later one reads those of all
// partitions, one after another, calls Between if it is due and, unless that ends the run, runs vertices.
func (p *Partition) Advance(ctx context.Context, parcels []io.Reader) (status Status, err error) {
	run := p.run
	err = run.Under(ctx, func() {
		if run.Place.Stage == exec.Initialising {
			run.SupplyValues()
			run.Initialise()
			p.findUnneeded(ctx)
		} else {
			p.unneeded = nil
			if p.exchange.receive(buffered(parcels)) {
				run.Between()
			}
			if run.Step.Stop {
				status.Marker = run.Conclude()
				return
			}
			p.exchange.advance(&status)
		}
		p.exchange.endRound()
	})
	status.Updates = run.Updates.Load()
	status.Change, status.Done = run.Step.Change, run.Step.Done
	return status, cmp.Or(err, ctx.Err())
}

func buffered(parcels []io.Reader) iter.Seq2[int, io.Reader] {
	return func(yield func(int, io.Reader) bool) {
		for partition, parcel := range parcels {
			if !yield(partition, bufio.NewReader(parcel)) {
				return
			}
		}
	}
}

// WriteParcel writes what the round that was just done has for a partition.
func (p *Partition) WriteParcel(to io.Writer, partition int) error {
	parcel := bufio.NewWriter(to)
	return cmp.Or(p.run.Under(context.Background(), func() { p.exchange.writeParcel(parcel, partition) }), parcel.Flush())
}

// WriteValues writes the partition's part of exec.ValuesColumn.
func (p *Partition) WriteValues(to io.Writer) error {
	size, starts := int64(p.run.Spec.ValueSize()), p.run.Layout.Starts
	lo, hi := int64(starts[p.run.Own.First]), int64(starts[p.run.Own.End])
	_, err := io.Copy(to, io.NewSectionReader(p.run.Values, lo*size, (hi-lo)*size))
	return err
}

// Save writes the state between two rounds, once the parcels are written.
func (p *Partition) Save(to io.Writer) error {
	run := p.run
	err := cmp.Or(p.exchange.writeState(to), run.WriteState(to), binary.Write(to, binary.LittleEndian, run.Updates.Load()))
	for _, set := range p.unmirrored {
		err = cmp.Or(err, set.WriteShards(to, run.Own.First, run.Own.End))
	}
	columns := run.Columns(new(checkpoint.Marker))
	for _, column := range p.columns {
		columns = append(columns, column.published)
	}
	return cmp.Or(err, run.Pool.Dump(to, columns))
}

// Load reads what Save wrote into a new Partition.
func (p *Partition) Load(from io.Reader) error {
	return p.run.Under(context.Background(), func() {
		fault.Throw(p.exchange.readState(from))
		p.run.ReadState(from)
		p.run.Updates.Store(readValue[int64](from))
		for _, set := range p.unmirrored {
			fault.Throw(set.ReadShards(from))
		}
		fault.Throw(p.run.Pool.Undump(from))
	})
}

// Close frees the Partition.
func (p *Partition) Close() error { return p.run.Close() }
