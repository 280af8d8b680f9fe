package update

import (
	"bufio"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// The sources of a Change.
const (
	erased = iota
	removed
	added
	listed
	sources
)

var sourceNames = [sources]string{"erased", "removed", "added", "listed"}

func (c *Change) sources() [sources]edgeio.Source {
	return [sources]edgeio.Source{c.Erase, c.Remove, c.Add, c.Vertices}
}

// stage makes each source a sealed graph in the scratch. That reads it within the budget, reports
// its bad rows, merges its repeats and sorts its ids.
func (u *updater) stage() {
	s := u.state
	for index, source := range u.change.sources() {
		if source == nil || s.Staged[index] != nil {
			continue
		}
		summary, err := ingest.Build(u.ctx, source, u.configFor(sourceNames[index]))
		if err != nil && !errors.Is(err, ingest.ErrEmpty) {
			u.stopIfCancelled()
			fault.Throw(err)
		}
		u.journal.resumed = u.journal.resumed || summary.Resumed
		s.Staged[index] = &summary
		u.settle()
	}
	if s.Digest == "" {
		s.Digest = u.digest()
	}
}

func (u *updater) isStaged(source int) bool {
	return u.state.Staged[source] != nil && u.state.Staged[source].Vertices > 0
}

func (u *updater) openStaged(source int) *shards.Graph {
	return u.open(u.configFor(sourceNames[source]).Dir)
}

// reportErased calls Change.Erased.
func (u *updater) reportErased() {
	if u.change.Erased == nil || !u.isStaged(erased) {
		return
	}
	defer u.closeGraphs()
	graph := u.openStaged(erased)
	reader, free := newReader(graph)
	defer free()
	for rank := range graph.Vertices {
		u.tick(rank)
		u.change.Erased(string(reader.AppendID(nil, rank)))
	}
}

// digest identifies the update by its staged graphs, so neither the format of its files nor the
// order of their rows matters.
func (u *updater) digest() string {
	hash, empty := xxh3.New(), true
	out := bufio.NewWriter(hash)
	fmt.Fprintln(out, u.change.OnlyListed)
	for source := range sources {
		if u.isStaged(source) {
			empty = false
			fmt.Fprintln(out, sourceNames[source])
			u.describe(out, u.openStaged(source))
			u.closeGraphs()
		}
	}
	if empty {
		fault.Throw(ErrEmpty)
	}
	fault.Throw(out.Flush())
	sum := hash.Sum128().Bytes()
	return hex.EncodeToString(sum[:])
}

// describe writes all of a graph, in a form that no other has. Writes to a hash do not fail.
func (u *updater) describe(out *bufio.Writer, graph *shards.Graph) {
	reader, free := newReader(graph)
	defer free()
	fmt.Fprintln(out, graph.Vertices, graph.NegativeIDs, graph.TextIDs, graph.Labelled, graph.Weighted)
	var text []byte
	var head struct {
		number          uint64
		position, bytes uint32
	}
	for rank := range graph.Vertices {
		text = text[:0]
		if graph.TextIDs {
			text = reader.AppendID(text, rank)
			head.number = uint64(len(text))
		} else {
			head.number = reader.Number(rank)
		}
		if graph.Labelled {
			text = reader.AppendLabel(text, rank)
		}
		head.position, head.bytes = reader.Position(rank), uint32(len(text))
		_, _ = out.Write(raw.BytesOf(&head))
		_, _ = out.Write(text)
	}
	list := &listCursor{list: reader.NewList(), graph: graph}
	for master := range graph.Vertices {
		head.position, head.bytes = master, reader.Degree(shards.In, master)
		if head.bytes == 0 {
			continue
		}
		u.checkCancelled()
		_, _ = out.Write(raw.BytesOf(&head))
		for list.open(shards.In, master); list.nextRun(noNeighbor); {
			_, _ = out.Write(raw.Bytes(list.neighbors()))
			_, _ = out.Write(raw.Bytes(list.weights()))
			_, _ = out.Write(raw.Bytes(list.repeats()))
		}
	}
}

// openGraphs opens the base and the staged graphs. If the new graph's ids are text, so are those of
// every graph that gives it vertices.
func (u *updater) openGraphs() {
	text := must(shards.ReadInfo(u.FS, u.baseDir)).TextIDs
	for _, source := range []int{added, listed} {
		gives := source == listed || !u.change.OnlyListed
		text = text || gives && u.isStaged(source) && u.state.Staged[source].TextIDs
	}
	u.base = u.openAs(text, u.baseDir, u.Dir+"-text")
	fault.Throw(budget.Check(u.Memory, int64(u.base.Vertices)))
	for source := range sources {
		if dir := u.configFor(sourceNames[source]).Dir; u.isStaged(source) {
			u.staged[source] = u.openAs(text && source >= added, dir, dir+"-text")
		}
	}
	u.catalog = must(u.base.Catalog())
	u.lastTable.Store(uint32(u.base.LastTable()))
}

// openAs opens the graph in dir. If its ids are to be text and are not, it opens a copy in respelled.
func (u *updater) openAs(text bool, dir, respelled string) *shards.Graph {
	graph := u.open(dir)
	if graph.TextIDs || !text {
		return graph
	}
	if name := filepath.Base(respelled); !slices.Contains(u.state.Respelled, name) {
		u.respell(graph, respelled)
		u.state.Respelled = append(u.state.Respelled, name)
		u.settle()
	}
	return u.open(respelled)
}

// respell seals in dir a graph that has the same positions and edges, and its ids sorted as text.
func (u *updater) respell(graph *shards.Graph, dir string) {
	config := u.configFor("sorted-" + filepath.Base(dir))
	config.TextIDs = true
	must(ingest.Build(u.ctx, idSource{graph}, config))
	sorted := must(shards.Open(u.FS, config.Dir))
	defer sorted.Close()
	numbers, freeNumbers := newReader(graph)
	defer freeNumbers()
	texts, freeTexts := newReader(sorted)
	defer freeTexts()

	catalog := must(graph.Catalog())
	catalog.Info.TextIDs, catalog.Info.NegativeIDs, catalog.Vertices = true, 0, nil
	u.lastTable.Store(uint32(graph.LastTable()))
	fault.Throw(u.FS.RemoveAll(dir))
	tables := u.newTableWriter(dir)
	defer tables.Abort()
	var id []byte
	catalog.Columns = u.writeColumns(tables, catalog.Info, func(rank uint32, v *vertex) {
		id = texts.AppendID(id[:0], rank)
		old, _ := numbers.Find(string(id))
		v.read(numbers, graph, old)
		v.text, v.position = append(v.text[:0], id...), numbers.Position(old)
	}, func(position uint32) uint32 {
		id = numbers.AppendID(id[:0], numbers.Rank(position))
		rank, _ := texts.Find(string(id))
		return rank
	})
	fault.Throw(shards.Seal(u.FS, dir, u.finishTables(tables, dir), catalog))
}

// An idSource declares the vertices of a graph.
type idSource struct{ graph *shards.Graph }

func (idSource) Shape() edgeio.Shape  { return edgeio.Shape{} }
func (idSource) Parts() []edgeio.Part { return []edgeio.Part{{Name: "ids", Memory: readerBytes}} }

func (s idSource) Open(_ int, from edgeio.Place) (_ edgeio.Reader, err error) {
	defer fault.Catch(&err)
	r := &idReader{next: uint32(from.Rows), end: s.graph.Vertices}
	r.reader, r.free = newReader(s.graph)
	return r, nil
}

type idReader struct {
	reader    *shards.Reader
	free      func()
	next, end uint32
	id        []byte
}

func (r *idReader) Next(chunk *edgeio.Chunk) (err error) {
	defer fault.Catch(&err)
	batch := chunk.Decoded()
	if r.next == r.end {
		return io.EOF
	}
	for ; r.next < r.end && !batch.Full(); r.next++ {
		r.id = r.reader.AppendID(r.id[:0], r.next)
		batch.AddVertex(r.id)
	}
	chunk.End, chunk.Bytes = edgeio.Place{Seekable: true, Rows: int64(r.next)}, 0
	return nil
}

func (r *idReader) Close() error {
	r.free()
	return nil
}
