package ooc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"

	"github.com/zeebo/xxh3"

	"github.com/ooc/ooc/internal/catalog"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/files"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/input"
	"github.com/ooc/ooc/internal/update"
)

// A Change names the files of an update, as [Files] does. Removals come first.
type Change struct {
	// Add has edges. One that the graph has is a repeat, as if both had been in one ingest.
	Add []string
	// Remove has edges to take away, with all their repeats. Their ends stay. It needs no weights.
	Remove []string
	// RemoveVertices lists ids to take away, with their edges.
	RemoveVertices []string
	Stdin          io.Reader
	// Options, of the type [ReadOptions], override those that the store was ingested with. Their
	// Vertices are added, or given new labels. Where applies only to Add.
	input.Options
}

// A StreamChange is a [Change] that a program supplies. Each iterator is used once, and may be nil.
// The first error that one yields ends the update. Edges are directed and weighted if the graph is.
// In a bipartite graph their ends get "source:" and "target:" in front, unless they have them.
type StreamChange struct {
	Add, Remove              iter.Seq2[Edge, error]
	Vertices, RemoveVertices iter.Seq2[string, error]
	// TextIDs takes each id as it stands. Otherwise one is refused if the graph lacks it, and has it
	// in another spelling, such as 007 or 7.0 for 7.
	TextIDs bool
}

// UpdateOptions say how to update a store. The zero value is ready to use.
type UpdateOptions struct {
	Limits
	// Again applies an update although the store has had it before.
	Again bool
	// TempDir holds temporary files, in place of the store.
	TempDir string
	// Progress, if set, is called often, one call at a time.
	Progress func(Progress)
}

// Updated describes a store after an update, at its newest version. An undirected edge counts once.
type Updated struct {
	Dir string `json:"store"`
	Info
	// Unchanged says that no version was made: the update was the latest that the store has had,
	// or it was Empty, with no rows at all.
	Unchanged bool `json:"unchanged"`
	Empty     bool `json:"empty,omitempty"`
	// Compacted says that the graph was laid out afresh, as happens by itself when that is needed.
	Compacted bool `json:"compacted"`
	// Reordered says that the ids have turned from integers to text, or back, and so sort otherwise.
	// FirstText is then the id that turned them to text.
	Reordered bool `json:"reordered,omitempty"`

	AddedVertices   int64 `json:"added_vertices"`
	RemovedVertices int64 `json:"removed_vertices"`
	AddedEdges      int64 `json:"added_edges"`
	// RemovedEdges includes those of the removed vertices.
	RemovedEdges int64 `json:"removed_edges"`
	// RepeatedEdges were to be added, and were there already.
	RepeatedEdges int64 `json:"repeated_edges"`
	// MissingVertices and MissingEdges were to be removed, and were not there.
	MissingVertices int64 `json:"missing_vertices"`
	MissingEdges    int64 `json:"missing_edges"`
}

// Update makes the next version of a store's graph, whole or not at all, at a cost that follows the
// size of the change. Runs and readers go on meanwhile. If it is stopped, the same call carries on.
//
// An update is known by its contents. The latest, given again, does nothing, so a retry is safe.
// An earlier one is refused unless Again is set.
func Update(ctx context.Context, dir string, change Change, options UpdateOptions) (Updated, error) {
	return applyUpdate(ctx, dir, options, func(g *catalog.Generation, work catalog.Work) (*files.OpenedChange, error) {
		return files.OpenChange(ctx, files.Change(change), g, work)
	})
}

// UpdateEdges is [Update] from iterators. If it is stopped, it starts again.
func UpdateEdges(ctx context.Context, dir string, change StreamChange, options UpdateOptions) (Updated, error) {
	return applyUpdate(ctx, dir, options, func(g *catalog.Generation, _ catalog.Work) (*files.OpenedChange, error) {
		return files.OpenStreams(files.StreamChange(change), g), nil
	})
}

// errRetry ends an update that is the latest one again.
var errRetry = errors.New("the store has this update")

func applyUpdate(ctx context.Context, dir string, options UpdateOptions, open func(*catalog.Generation, catalog.Work) (*files.OpenedChange, error)) (Updated, error) {
	editor, err := edit(dir, &options.Limits)
	if err != nil {
		return Updated{}, err
	}
	defer editor.Close()
	work := catalog.Work{Memory: options.Memory, Threads: options.Threads, TempDir: options.TempDir, Progress: options.Progress}
	change, err := open(editor.Generation(), work)
	if err != nil {
		return Updated{}, err
	}
	defer change.Close()
	config, err := editor.Begin(change.Print, work)
	if err != nil {
		return Updated{}, err
	}
	hadTextIDs := editor.Generation().Newest().Summary.TextIDs
	outcome, err := buildVersion(ctx, editor, change, config, options.Again)
	empty := errors.Is(err, update.ErrEmpty)
	unchanged := empty || errors.Is(err, errRetry)
	switch {
	case unchanged:
		err = editor.Abandon()
	case err != nil && (change.Print.IsStream() || errors.Is(err, ErrInvalid) && ctx.Err() == nil):
		_ = editor.Abandon() // nothing can carry it on, and the first error says more
	}
	if err != nil {
		return Updated{}, err
	}
	info, err := describeNewest(editor)
	info.Resumed = info.Resumed && !unchanged
	if info.TextIDs && !hadTextIDs {
		info.FirstText = outcome.FirstText
	}
	return Updated{
		Dir: dir, Info: info, Unchanged: unchanged, Empty: empty, Compacted: outcome.Compacted, Reordered: info.TextIDs != hadTextIDs,
		AddedVertices: outcome.AddedVertices, RemovedVertices: outcome.RemovedVertices, MissingVertices: outcome.MissingVertices,
		AddedEdges: outcome.AddedEdges, RemovedEdges: outcome.RemovedEdges, MissingEdges: outcome.MissingEdges, RepeatedEdges: outcome.RepeatedEdges,
	}, err
}

// buildVersion builds and commits the version that a change makes.
func buildVersion(ctx context.Context, editor *catalog.Editor, change *files.OpenedChange, config ingest.Config, again bool) (update.Outcome, error) {
	var digest string
	change.Admit = func(contents string) error {
		digest = contents
		// The signal that ends ctx may also have cut a pipe short.
		if err := cmp.Or(ctx.Err(), change.Confirm(ctx)); err != nil || again {
			return err
		}
		latest, err := editor.IsLatest(digest)
		if latest {
			return errRetry
		}
		return err
	}
	base := editor.Generation().Newest()
	next := base.Successor()
	change.Erased = editor.Generation().ErasureNoter(&next)
	outcome, err := update.Build(ctx, editor.BaseDir(), base.Summary.Repeats, change.Change, config)
	if err != nil {
		return outcome, err
	}
	next.Graph, next.Shared = outcome.Graph, outcome.Shared
	next.Summary = outcome.Summary
	next.NoteRemovedEdges(outcome.RemovedEdges, base.Summary.Edges)
	if base.Digest != "" {
		next.Digest = fmt.Sprintf("%x", xxh3.HashString128(base.Digest+digest).Bytes())
	}
	if outcome.AddedVertices > 0 {
		next.Input.IDType = widenedType(base.Input.IDType, change.IDType, next.Summary.TextIDs)
	}
	return outcome, editor.Commit(next, digest, false)
}

// widenedType returns the type to export ids as, once ids of another type have joined them.
func widenedType(declared, joining edgeio.IDType, text bool) edgeio.IDType {
	switch {
	case declared == edgeio.IDInteger && text:
		return edgeio.IDNone
	case declared == edgeio.IDUUID && joining != edgeio.IDUUID:
		return edgeio.IDString
	}
	return declared
}

func edit(dir string, limits *Limits) (_ *catalog.Editor, err error) {
	if *limits, err = limits.settled(); err != nil {
		return nil, err
	}
	return limits.dir(dir).Edit()
}

func describeNewest(editor *catalog.Editor) (Info, error) {
	return describe(editor.Dir, editor.Generation(), editor.Generation().Newest())
}

// Rollback returns a store to the newest earlier version that it has kept, and drops the runs of
// the one undone. That one must not be open. Before the oldest version comes the last of
// [Info.Replaced], if there is one.
func Rollback(dir string, limits Limits) (Info, error) {
	editor, err := edit(dir, &limits)
	if err != nil {
		return Info{}, err
	}
	defer editor.Close()
	if err := editor.Rollback(); err != nil {
		return Info{}, err
	}
	return describeNewest(editor)
}

// CompactOptions say how to compact a store. The zero value is ready to use.
type CompactOptions struct {
	Limits
	// DropOld deletes every other version, and all runs. None may be open. No byte of a removed
	// vertex is then left in the store, so a Where of the ingest that names one is forgotten.
	DropOld bool
	// TempDir holds temporary files, in place of the store.
	TempDir string
	// Progress, if set, is called often, one call at a time.
	Progress func(Progress)
}

// Compact makes the next version of a store: the same graph, laid out as a fresh ingest of its
// rows would be. If it is stopped, the same call carries on.
func Compact(ctx context.Context, dir string, options CompactOptions) (Info, error) {
	editor, err := edit(dir, &options.Limits)
	if err != nil {
		return Info{}, err
	}
	defer editor.Close()
	if options.DropOld {
		if err := editor.CheckIdle(); err != nil {
			return Info{}, err
		}
	}
	work := catalog.Work{Memory: options.Memory, Threads: options.Threads, TempDir: options.TempDir, Progress: options.Progress}
	config, err := editor.Begin(catalog.CompactionPrint, work)
	if err != nil {
		return Info{}, err
	}
	base := editor.Generation().Newest()
	summary, err := update.Compact(ctx, editor.BaseDir(), config)
	if err != nil {
		return Info{}, err
	}
	next := base.Successor()
	next.Graph = filepath.Base(config.Dir)
	next.Summary = ingest.Summary{Info: summary.Info, Repeats: base.Summary.Repeats, Resumed: summary.Resumed}
	if err := editor.Commit(next, "", options.DropOld); err != nil {
		return Info{}, err
	}
	return describeNewest(editor)
}
