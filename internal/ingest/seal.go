package ingest

import (
	"path/filepath"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/shards"
)

// seal makes the tables a graph, and removes the scratch.
func (b *builder) seal() Summary {
	b.beginPhase(Progress{Phase: "sealing"})
	s, catalog := b.state, b.catalog()
	// Sealing removes the tables that this state does not name, so no older state may be taken up again.
	b.journal.sync(s)
	b.journal.sweep(s)
	fault.Throw(shards.Seal(b.FS, b.Dir, s.Tables, catalog))
	fault.Throw(b.FS.RemoveAll(b.Scratch))
	fault.Throw(b.FS.SyncDir(filepath.Dir(b.Scratch)))

	summary := Summary{
		Info: catalog.Info, Repeats: s.Rows - s.Left.UnlistedRows - catalog.Info.Edges, Skipped: s.Skipped, LeftOut: s.Left,
		FirstText: s.FirstText.Row, Resumed: b.journal.resumedFrom != "",
	}
	for _, bad := range s.Bad {
		summary.Bad = append(summary.Bad, bad.Row)
	}
	return summary
}

func (b *builder) catalog() *shards.Catalog {
	s, count := b.state, len(b.state.Starts)-1
	halves := make([]shards.Half, len(s.Spill.Encoded))
	for _, file := range s.Halves {
		for _, encoded := range scratch.Get[[]encodedHalf](b.scratch, file) {
			halves[encoded.Bucket] = encoded.Half
		}
	}
	info, loops := s.Info, int64(0)
	info.Directed, info.Weighted, info.Labelled = !b.shape.Undirected, b.shape.Weighted, b.shape.Labelled
	for _, half := range halves[:count] {
		info.Edges, loops = info.Edges+half.Lists.Edges, loops+half.Lists.Loops
	}
	if b.shape.Undirected {
		info.Edges = (info.Edges + loops) / 2
	}
	return &shards.Catalog{
		Info: info, Starts: s.Starts, Columns: scratch.Get[shards.Columns](b.scratch, s.Columns),
		Halves: [2][]shards.Half{shards.In: halves[:count], shards.Out: halves[count:]},
	}
}
