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
	b.journal.tidy(s)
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
	halves := [2][]shards.Half{make([]shards.Half, count), make([]shards.Half, len(s.Spills[shards.Out].Encoded))}
	for _, file := range s.Halves {
		for _, encoded := range scratch.Get[[]encodedHalf](b.scratch, file) {
			halves[encoded.Side][encoded.Shard] = encoded.Half
		}
	}
	info, loops := s.Info, int64(0)
	info.Directed, info.Weighted, info.Labelled = !b.shape.Undirected, b.shape.Weighted, b.shape.Labelled
	for _, half := range halves[shards.In] {
		info.Edges += half.Lists.Edges
		loops += half.Lists.Loops
	}
	if b.shape.Undirected {
		info.Edges = (info.Edges + loops) / 2
	}
	return &shards.Catalog{
		Info: info, Starts: s.Starts, Columns: scratch.Get[shards.Columns](b.scratch, s.Columns),
		Halves: halves,
	}
}
