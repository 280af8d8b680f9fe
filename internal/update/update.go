// Package update makes the next version of a sealed graph, the base, at the cost of the change.
// The new graph shares the base's tables, and has its own for what differs.
//
// stage.go ingests each input as a small graph of its own, and spelling.go holds its ids against the
// base's. place.go finds their vertices in the base, and gives new ones positions; columns.go records
// the outcome. deal.go sends each changed edge to the shards of its ends. halves.go then gives each
// half that changed a patch (patch.go) or, if tasks.go says that its turn has come, writes the half
// again (rewrite.go). The state is saved between units of work, so a stopped update carries on.
//
// The package knows neither files nor the store's directory. It may import derive, ingest and what lies below them.
package update

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/derive"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/internal/subgraph"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// A Change is what to do to a graph. Any of its sources may be nil. Removals come first.
type Change struct {
	// Erase lists vertices to remove, with their edges.
	Erase  edgeio.Source
	Remove edgeio.Source
	Add    edgeio.Source
	// Vertices lists vertices to add, or to give a label.
	Vertices edgeio.Source
	// OnlyListed drops the added edges with an end that is neither in the graph nor in Vertices.
	OnlyListed bool
	// TextIDs takes each id as it stands, even if the graph has it in another spelling.
	TextIDs bool
	// Once says that no later call will have the same sources, so that no work need be saved.
	Once bool
	// Admit is called once the sources are read, with a digest of their contents. Its error ends the update.
	Admit func(digest string) error
	// Erased, if set, is given each id of Erase once the graph is sealed, whichever attempt read it.
	Erased func(id string)
}

// ErrEmpty ends an update whose sources have no rows.
var ErrEmpty = errors.New("the update is empty")

// Counts say what an update did. An undirected edge counts once.
type Counts struct {
	AddedVertices, RemovedVertices, MissingVertices int64
	AddedEdges, RemovedEdges, MissingEdges          int64
	// RepeatedEdges were to be added and were there already.
	RepeatedEdges int64
}

// An Outcome describes the new graph.
type Outcome struct {
	Summary ingest.Summary
	Counts
	// Graph names its directory, and Shared the others that hold its tables. All are beside the base's.
	Graph  string
	Shared []string
	// Compacted says that it was laid out afresh.
	Compacted bool
	// FirstText is the first id to add that is not an integer. It is no part of the Summary, which is stored.
	FirstText edgeio.TextID
}

// Build makes the graph that a change makes of the one in baseDir, which had so many Repeats. It
// writes in config.Dir, and in that with "-" and a word added. Memory and Threads never change the
// graph. If it is stopped, the same call carries on; the caller sees to it that the base and the
// sources are the same, and removes the scratch and the directories that the Outcome does not name.
func Build(ctx context.Context, baseDir string, repeats int64, change Change, config ingest.Config) (Outcome, error) {
	return tuned.build(ctx, baseDir, repeats, change, config)
}

// Compact lays the graph in baseDir out in config.Dir, as a fresh ingest of its rows would.
func Compact(ctx context.Context, baseDir string, config ingest.Config) (ingest.Summary, error) {
	graph, err := shards.Open(config.FS, baseDir)
	if err != nil {
		return ingest.Summary{}, err
	}
	defer graph.Close()
	return derive.Build(ctx, derive.Spec{Subgraph: subgraph.Subgraph{Graph: graph}}, config)
}

// tuning holds the limits that tests change, so that small graphs take every path.
type tuning struct {
	// A half is due to be written again once its patch would pass 1/patchShare of it. For each entry of
	// a list that it changes, an update writes about rewriteRate of such halves again.
	patchShare, rewriteRate int64
	// The columns are written again once their patch would pass these bytes, or a quarter byte a vertex.
	leastVertexPatch, mostVertexPatch int64
	// A graph shares the tables of at most mostLayers others.
	mostLayers int
	// The graph is laid out afresh once the edges that came or went are 1/driftShare of it. 0 is never.
	driftShare int64
	// mostWindow bounds the positions of a staged graph that are mapped at once.
	mostWindow int64
	// saveEvery is the least work that is worth a sync, and a round is the most between two.
	saveEvery, round time.Duration
}

var tuned = tuning{
	patchShare: 50, rewriteRate: 25, mostLayers: 12, driftShare: 2,
	leastVertexPatch: 64 * budget.KiB, mostVertexPatch: 4 * budget.MiB,
	mostWindow: shards.MaxVertices, saveEvery: 250 * time.Millisecond, round: time.Second,
}

// An updater is one attempt at an update. Its methods throw.
type updater struct {
	tuning
	ingest.Config
	ctx     context.Context
	change  Change
	scratch scratch.Dir
	journal journal

	base    *shards.Graph
	baseDir string
	catalog *shards.Catalog
	// staged has the graph of each source, or nil if that is empty.
	staged [sources]*shards.Graph
	graphs []*shards.Graph // all that are open

	// mu guards state and progress while workers run.
	mu        sync.Mutex
	state     *state
	progress  ingest.Progress
	lastTable atomic.Uint32
}

func (t tuning) build(ctx context.Context, baseDir string, repeats int64, change Change, config ingest.Config) (Outcome, error) {
	for {
		u := &updater{tuning: t, Config: config, ctx: ctx, change: change, baseDir: baseDir}
		u.scratch = scratch.Dir{FS: config.FS, Path: filepath.Join(config.Scratch, "update")}
		outcome, err := u.run(repeats)
		if !errors.Is(err, fault.ErrDamaged) || !u.journal.resumed {
			return outcome, err
		}
		// The damage may be in what an earlier attempt left, so try once without that.
		if err := cmp.Or(config.FS.RemoveAll(config.Scratch), config.FS.RemoveAll(config.Dir)); err != nil {
			return Outcome{}, err
		}
	}
}

func (u *updater) run(repeats int64) (_ Outcome, err error) {
	defer u.closeGraphs()
	defer fault.Catch(&err)
	u.begin()
	u.stage()
	fault.Throw(u.change.Admit(u.state.Digest))
	if u.state.Sealed == nil {
		u.stopIfCancelled()
		u.checkSpellings()
		u.openGraphs()
		if u.base.Weighted {
			changeEdges[sums](u)
		} else {
			changeEdges[struct{}](u)
		}
		u.seal()
		u.closeGraphs()
	}
	u.reportErased()
	return u.finish(repeats), nil
}

func changeEdges[P payload](u *updater) {
	place[P](u)
	dealStaged[P](u)
	writeHalves[P](u)
}

// finish lays the sealed graph out afresh if it needs that, and sums the update up.
func (u *updater) finish(repeats int64) Outcome {
	s := u.state
	outcome := Outcome{Summary: ingest.Summary{Info: s.Sealed.Info}, Counts: s.Counts, Graph: filepath.Base(u.Dir), Shared: s.Sealed.Shared}
	if s.Compact {
		u.save()
		config := u.configFor("compact")
		config.Dir = u.Dir + "-compact"
		outcome.Summary.Info = must(Compact(u.ctx, u.Dir, config)).Info
		outcome.Graph, outcome.Shared, outcome.Compacted = filepath.Base(config.Dir), nil, true
	}
	outcome.Summary.Repeats, outcome.Summary.Resumed = repeats+s.Repeats, u.journal.resumed
	outcome.Summary.Unlisted = s.Unlisted
	outcome.Summary.UnlistedRows = s.UnlistedRows
	for source, staged := range s.Staged {
		if staged != nil && source >= added {
			outcome.FirstText = cmp.Or(outcome.FirstText, staged.FirstText)
		}
		if staged != nil {
			outcome.Summary.Skipped += staged.Skipped
			outcome.Summary.Passed += staged.Passed
			outcome.Summary.Filtered += staged.Filtered
			outcome.Summary.Bad = append(outcome.Summary.Bad, staged.Bad...)
		}
	}
	return outcome
}

// configFor returns the Config of a step that is an ingest of its own, into the scratch.
func (u *updater) configFor(step string) ingest.Config {
	config := u.Config
	config.Dir, config.Scratch = filepath.Join(u.Scratch, step), filepath.Join(u.Scratch, step+"-scratch")
	config.Memory -= u.resident()
	config.Memory = max(config.Memory, min(u.Memory, budget.Least))
	return config
}

func (u *updater) open(dir string) *shards.Graph {
	graph := must(shards.Open(u.FS, dir))
	u.graphs = append(u.graphs, graph)
	return graph
}

func (u *updater) closeGraphs() {
	for _, graph := range u.graphs {
		_ = graph.Close() // it was only read
	}
	u.graphs, u.base, u.catalog, u.staged = nil, nil, nil, [sources]*shards.Graph{}
}

// resident returns the memory of the open graphs, and of the base's catalog.
func (u *updater) resident() (bytes int64) {
	for _, graph := range u.graphs {
		bytes += graph.Resident()
	}
	if u.catalog != nil {
		bytes += u.base.Resident()
	}
	return bytes
}

// usable returns the memory that a phase may share out, and refuses a budget that leaves less than least.
func (u *updater) usable(least int64) int64 {
	usable := budget.Usable(u.Memory) - u.resident()
	if usable < least {
		fault.Throw(budget.TooSmall(u.Memory, u.Memory+(least-usable)*16/15+budget.MiB))
	}
	return usable
}

// newReader returns a reader of a graph with a cache of its own, and the function that frees it.
func newReader(graph *shards.Graph) (*shards.Reader, func()) {
	pages := must(graph.NewCache(cacheBytes, 1))
	reader := graph.NewReader(pages)
	return reader, func() {
		reader.Release()
		pages.Close()
	}
}

const (
	cacheBytes  = budget.MiB
	readerBytes = cacheBytes + shards.ReaderBytes
)

func (u *updater) newTableWriter(dir string) *storage.Writer {
	fault.Throw(u.FS.MkdirAll(shards.TableDir(dir)))
	return storage.NewWriter(u.FS, shards.TableDir(dir), func() storage.Table { return storage.Table(u.lastTable.Add(1)) })
}

// finishTables makes what a writer holds in dir durable, and returns its tables.
func (u *updater) finishTables(writer *storage.Writer, dir string) []storage.Table {
	tables := must(writer.Finish())
	fault.Throw(u.FS.SyncDir(shards.TableDir(dir)))
	return tables
}

func must[T any](value T, err error) T {
	fault.Throw(err)
	return value
}
