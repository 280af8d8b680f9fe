// Package ingest turns a stream of edges into a sealed graph, in bounded memory, and carries on
// where it was stopped.
//
// Its phases each have a file. read.go parses the input into segments, which name vertices by their
// ids if those are dense, and else by their slots in a hash table. merge.go unites the ids of all
// segments, place.go gives them positions, and merge.go passes those back. deal.go sends each edge to the shard of its target, and
// encode.go sorts and writes each shard, dealing side Out as it writes side In. A phase finds what is
// left for it to do in the state, which journal.go saves between rounds of work. assembly.go is a
// way in for a graph that needs no reading.
//
// It may import shards, edgeio, extsort and what lies below them, and knows no parser.
package ingest

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/ingest/dictionary"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// Config says where and with what a graph is built. Build may delete anything in both directories.
type Config struct {
	FS storage.FS
	// Dir becomes the sealed graph.
	Dir string
	// Scratch holds temporary files, and is removed at the end. It may be on another disk.
	Scratch string
	// Memory is the whole budget, in bytes.
	Memory int64
	// Threads bounds the workers; 0 stands for every core.
	Threads int
	// TextIDs sorts the ids as text, even if all are integers.
	TextIDs bool
	// Progress, if set, is called often and from any goroutine, but never twice at once.
	Progress func(Progress)
}

// ErrEmpty refuses an input that has no vertex.
var ErrEmpty = fault.Invalid("the input has no vertex")

// Progress says how far one phase has come. Total is 0 if it is unknown.
type Progress struct {
	Phase       string
	Done, Total int64
	Unit        string
}

// Summary describes a finished ingest.
type Summary struct {
	shards.Info
	// Repeats counts the rows that gave an edge again.
	Repeats int64 `json:"repeats"`
	// Skipped counts the bad rows, and Bad has the first few.
	Skipped int64           `json:"skipped"`
	Bad     []edgeio.BadRow `json:"bad_rows,omitempty"`
	LeftOut
	// FirstText is the first id that is not a plain integer. Its Line is 0 if there is none.
	FirstText edgeio.TextID `json:"first_text_id,omitzero"`
	// Resumed says that work of an earlier call was kept.
	Resumed bool `json:"resumed"`
}

// LeftOut counts what a filter and a list of vertices did not take.
type LeftOut struct {
	// Passed and Filtered count the rows that did and did not pass the filter, if there is one.
	Passed   int64 `json:"passed_rows,omitempty"`
	Filtered int64 `json:"filtered_rows,omitempty"`
	// Unlisted counts the ids that the list of vertices lacks, whether or not they were dropped.
	Unlisted int64 `json:"unlisted_ids,omitempty"`
	// UnlistedRows counts the rows that were dropped for having such an id.
	UnlistedRows int64 `json:"unlisted_rows,omitempty"`
}

// Build makes a graph of source. If it is stopped, by ctx, a failure or a crash, the same call
// carries on, unless a part can be read only once. The caller sees to it that source is the same.
// Memory and Threads may differ, and never change the graph.
func Build(ctx context.Context, source edgeio.Source, config Config) (Summary, error) {
	return tuned.build(ctx, source, config)
}

// tuning holds the sizes and times that tests shrink, so that small inputs take every path.
type tuning struct {
	mostCells, fanIn int
	mostSortBytes    int64
	// denseSpread is how many ids may count as dense for each row of the input.
	denseSpread int64
	// leastSharedIDs is the number of ids for which one more worker that places them is worth its table.
	leastSharedIDs int64
	// fileEdges is the most edges in a file of a segment. No round ends to free less than leastFreed.
	fileEdges, leastFreed int64
	// A round is a tenth of the work so far, within these bounds.
	shortestRound, longestRound time.Duration
	syncEvery                   time.Duration
}

var tuned = tuning{
	mostCells: dictionary.MaxCells, fanIn: dictionary.MaxFanIn, mostSortBytes: 1024 * budget.MiB, denseSpread: 8,
	leastSharedIDs: 1 << 16, fileEdges: 1 << 21, leastFreed: 32 * budget.MiB,
	shortestRound: 1500 * time.Millisecond, longestRound: 10 * time.Second, syncEvery: 30 * time.Second,
}

// A builder is one attempt at a graph.
type builder struct {
	tuning
	Config
	ctx     context.Context
	source  edgeio.Source
	outline Outline
	shape   edgeio.Shape
	scratch scratch.Dir
	journal *journal

	// mu guards state and progress while workers run.
	mu        sync.Mutex
	state     *state
	progress  Progress
	lastTable atomic.Uint32

	// A round ends once its work, in the units of the phase, reaches roundLimit.
	roundWork  atomic.Int64
	roundLimit int64
}

func (t tuning) build(ctx context.Context, source edgeio.Source, config Config) (Summary, error) {
	outline := Outline{Shape: source.Shape()}
	return t.attempt(ctx, source.Parts(), outline, config, func(b *builder) {
		b.source = source
		b.ingest()
	})
}

// attempt has fill stage the graph's tables, and seals them. It tries again from an older state, or
// afresh, if the saved one leads to damage.
func (t tuning) attempt(ctx context.Context, parts []edgeio.Part, outline Outline, config Config, fill func(*builder)) (Summary, error) {
	if err := checkVertices(config.Memory, outline.Vertices); err != nil {
		return Summary{}, err
	}
	once := slices.ContainsFunc(parts, func(part edgeio.Part) bool { return part.Once })
	for {
		b := &builder{tuning: t, Config: config, ctx: ctx, outline: outline, shape: outline.Shape, roundLimit: math.MaxInt64}
		b.scratch = scratch.Dir{FS: config.FS, Path: config.Scratch}
		b.journal = &journal{dir: b.scratch, disabled: once}
		summary, err := b.run(len(parts), fill)
		damaged := errors.Is(err, fault.ErrDamaged)
		if damaged && b.journal.resumedFrom != "" {
			if err := b.journal.distrust(); err != nil {
				return Summary{}, err
			}
			continue
		}
		// The first error says more than any from tidying up.
		if err != nil && (once || damaged || b.isHopeless(err)) {
			_ = b.wipe()
		} else if err != nil && b.state != nil {
			_ = catch(func() { b.journal.tidy(&state{}) }) // what was not saved may be filling the disk
		}
		return summary, err
	}
}

// leastUsable is what one worker of any phase can do with.
const leastUsable = encoderBytes + leastSortBytes

// usable returns the memory that a phase may share out. The state takes some as it is saved.
func (b *builder) usable() int64 {
	all := max(budget.Usable(b.Memory)-b.outline.Held, leastUsable)
	return max(all/2, all-int64(len(b.state.Runs))*budget.KiB)
}

// mostDenseIDs returns the bound at which the map of the dense ids takes three quarters of the memory.
func (b *builder) mostDenseIDs() int64 {
	return min(max(budget.Usable(b.Memory)-b.outline.Held, leastUsable)/3, dictionary.MaxDenseIDs)
}

// isHopeless reports whether the input itself was refused. More memory cures the other refusal.
func (b *builder) isHopeless(err error) bool {
	return errors.Is(err, fault.ErrInvalid) && (b.state == nil || budget.Check(b.Memory, int64(b.state.Info.Vertices)) == nil)
}

func (b *builder) run(parts int, fill func(*builder)) (_ Summary, err error) {
	defer fault.Catch(&err)
	b.begin(parts)
	fill(b)
	return b.seal(), nil
}

func (b *builder) ingest() {
	b.read()
	b.spellDenseIDs()
	b.spellNumbers()
	b.countDenseIDs()
	b.mergeIDs()
	b.placeVertices()
	b.passDownPositions()
	if b.shape.Weighted {
		dealEdges[float64](b)
		encodeHalves[float64](b)
	} else {
		dealEdges[struct{}](b)
		encodeHalves[struct{}](b)
	}
}

// begin takes up the saved state, unless there is none or its dense ids no longer fit. It then clears
// the way for a new one.
func (b *builder) begin(parts int) {
	b.state = b.journal.load(parts)
	if b.state == nil || int64(b.state.Dense.Bound) > b.mostDenseIDs() && b.state.segmentsLeft(true) != nil {
		b.journal.forget()
		fault.Throw(b.wipe())
		b.state = &state{Version: stateVersion, Parts: make([]partState, parts)}
		b.state.Info.TextIDs = b.TextIDs
	}
	fault.Throw(cmp.Or(b.FS.MkdirAll(b.Scratch), b.FS.MkdirAll(shards.TableDir(b.Dir))))
	b.journal.tidy(b.state)
	for _, table := range b.state.Tables {
		b.lastTable.Store(max(b.lastTable.Load(), uint32(table)))
	}
}

func (b *builder) wipe() error {
	return cmp.Or(b.FS.RemoveAll(b.Scratch), b.FS.RemoveAll(b.Dir))
}

func (b *builder) newTableWriter() *storage.Writer {
	return storage.NewWriter(b.FS, shards.TableDir(b.Dir), func() storage.Table { return storage.Table(b.lastTable.Add(1)) })
}

// finishTables makes what a writer holds durable, and returns the tables for the state.
func (b *builder) finishTables(writer *storage.Writer) []storage.Table {
	tables, err := writer.Finish()
	fault.Throw(cmp.Or(err, b.FS.SyncDir(shards.TableDir(b.Dir))))
	return tables
}

// update changes the state from a worker.
func (b *builder) update(change func(*state)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change(b.state)
}

func (b *builder) beginPhase(progress Progress) {
	b.progress = progress
	b.roundLimit = math.MaxInt64
	b.advance(0)
}

func (b *builder) advance(done int64) {
	b.roundWork.Add(done)
	if b.Progress != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.progress.Done += done
		if b.progress.Total > 0 {
			b.progress.Done = min(b.progress.Done, b.progress.Total)
		}
		b.Progress(b.progress)
	}
}
