package shards

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"path/filepath"
	"slices"

	"github.com/ooc/ooc/cache"
	"github.com/ooc/ooc/storage"
)

// A Graph is an open, sealed graph. It is safe for many goroutines, and for many processes.
type Graph struct {
	Info
	Layout *Layout

	db                            *storage.DB
	dir                           string
	seal                          seal
	sides                         [2]*side
	ids, labels, positions, ranks section
	// vertices is nil unless the columns have a patch.
	vertices *vertexIndex
	// sections lists all that is read through the cache, in order of key.
	sections []*section
	keys     uint64
}

// A section is a column of pages with consecutive keys in the cache.
type section struct {
	Pages
	firstKey uint64
	decode   decoder
	// changes has, for the pages up to the last that is patched, their changed values or the zero Ref.
	changes []storage.Ref
	apply   func(changes, page []byte)
}

// addChanges follows the addition of a half's pages, and gives their changes.
func (s *section) addChanges(changes []storage.Ref) {
	s.changes = append(s.changes, make([]storage.Ref, len(s.Refs)-len(s.changes)-len(changes))...)
	s.changes = append(s.changes, changes...)
}

type side struct {
	halves                                                 []half
	adjacency, weights, degrees, strengths, firstNeighbors section
	// weightStarts gives the first edge of each page of weights, and then the number of edges.
	// weightNear gives the page of every 1<<nearEdgeBits-th edge.
	weightStarts []int64
	weightNear   []uint32
	// pageNear gives the first adjacency page of every 1<<nearBits-th position.
	pageNear []uint32
	negative WeightedEdge
	// storedEdges and edges count those of all halves: as they are stored, and as they are patched.
	storedEdges, edges int64

	// patched says that some half has a patch. edits and editWeights hold the pages of them all.
	patched            bool
	edits, editWeights section
}

const nearBits, nearEdgeBits = 8, 13

// A half has its blocks, and says where it starts in its side's edges and sections.
type half struct {
	Blocks
	// firstEdge counts the stored edges before it. firstSlot and edges count them as they are patched.
	firstEdge, firstSlot, edges int64
	firstDegree, firstStrength  uint64
	repeats                     []storage.Ref
	firstNeighborPage           uint64
	hasFirstNeighbors           bool
	patch                       *patch
}

func (h *half) patchBlocks() Blocks {
	if h.patch == nil {
		return Blocks{}
	}
	return h.patch.Blocks
}

// Open opens the graph that Seal made in dir.
func Open(fs storage.FS, dir string) (*Graph, error) {
	sealed, err := storage.ReadRecord[seal](fs, filepath.Join(dir, SealName))
	if err != nil {
		return nil, err
	}
	g := &Graph{Info: sealed.Info, dir: dir, seal: sealed}
	var tableDirs []string
	for _, dir := range g.Dirs() {
		tableDirs = append(tableDirs, TableDir(dir))
	}
	if g.db, err = storage.Open(fs, tableDirs...); err != nil {
		return nil, err
	}
	if err := g.readCatalog(gob.NewDecoder(g.db.OpenBlob(sealed.Catalog))); err != nil {
		return nil, cmp.Or(err, g.db.Close())
	}
	return g, nil
}

// Dirs returns the directories that the graph is read from: those of its layers, and then its own.
// All have one parent.
func (g *Graph) Dirs() (dirs []string) {
	for _, layer := range g.seal.Layers {
		dirs = append(dirs, filepath.Join(filepath.Dir(g.dir), layer.Name))
	}
	return append(dirs, g.dir)
}

// LastTable returns the greatest number of any of the graph's tables.
func (g *Graph) LastTable() storage.Table { return slices.Max(g.seal.Tables) }

func (g *Graph) distinctSides() []*side { return slices.Compact([]*side{g.sides[In], g.sides[Out]}) }

func (g *Graph) readCatalog(catalog *gob.Decoder) error {
	var starts []uint32
	var columns Columns
	err := cmp.Or(catalog.Decode(&starts), catalog.Decode(&columns))
	if err != nil {
		return err
	}
	g.Layout = NewLayout(starts)
	g.ids.Pages, g.labels.Pages, g.positions.Pages, g.ranks.Pages = columns.IDs, columns.Labels, columns.Positions, columns.Ranks
	if g.TextIDs {
		g.register(&g.ids, nil)
	} else {
		g.register(&g.ids, decodeIntegers[uint64])
	}
	g.register(&g.labels, nil)
	g.register(&g.positions, decodeIntegers[uint32])
	// A patch may have added positions past the stored pages.
	for int64(len(g.ranks.Refs))*wordsPerPage < int64(g.Vertices) && g.seal.HasVertexPatch {
		g.ranks.Refs = append(g.ranks.Refs, 0)
	}
	g.register(&g.ranks, decodeIntegers[uint32])

	g.sides[In], err = g.readSide(catalog)
	g.sides[Out] = g.sides[In]
	if err == nil && g.Directed {
		g.sides[Out], err = g.readSide(catalog)
	}
	if err == nil && g.seal.HasVertexPatch {
		var patch VertexPatch
		err = catalog.Decode(&patch)
		g.vertices = newVertexIndex(&patch)
	}
	return err
}

func (g *Graph) readSide(catalog *gob.Decoder) (*side, error) {
	s := &side{halves: make([]half, g.Layout.Count()), weightStarts: []int64{0}}
	for i := range s.halves {
		var stored Half
		if err := catalog.Decode(&stored); err != nil {
			return nil, err
		}
		s.addHalf(i, g.Layout.Starts[i], &stored)
	}
	s.pageNear = make([]uint32, g.Vertices>>nearBits+2)
	page := 0
	for i := range s.pageNear {
		for page < len(s.adjacency.Last)-1 && int(s.adjacency.Last[page]) < i<<nearBits {
			page++
		}
		s.pageNear[i] = uint32(page)
	}
	for page, end := range s.weightStarts[1:] {
		for int64(len(s.weightNear))<<nearEdgeBits < end {
			s.weightNear = append(s.weightNear, uint32(page))
		}
	}
	g.register(&s.adjacency, nil)
	g.register(&s.degrees, decodeIntegers[uint32])
	g.register(&s.strengths, decodeFloats)
	g.register(&s.weights, nil)
	g.register(&s.firstNeighbors, decodeIntegers[uint32])
	s.degrees.apply, s.firstNeighbors.apply, s.strengths.apply = applyChanges[uint32], applyChanges[uint32], applyChanges[uint64]
	g.register(&s.edits, decodeEdits)
	g.register(&s.editWeights, nil)
	return s, nil
}

func (s *side) addHalf(shard int, lo uint32, stored *Half) {
	lists, counts := &stored.Lists, stored.Counts()
	s.halves[shard] = half{
		Blocks: stored.Blocks, repeats: stored.Repeats, firstEdge: s.storedEdges, firstSlot: s.edges, edges: counts.Edges,
		firstDegree: uint64(len(s.degrees.Refs)), firstStrength: uint64(len(s.strengths.Refs)),
		firstNeighborPage: uint64(len(s.firstNeighbors.Refs)), hasFirstNeighbors: len(lists.FirstNeighbors) > 0,
	}
	s.storedEdges += lists.Edges
	s.edges += counts.Edges
	s.adjacency.Refs = append(s.adjacency.Refs, lists.Adjacency.Refs...)
	s.adjacency.Last = append(s.adjacency.Last, lists.Adjacency.Last...)
	s.degrees.Refs = append(s.degrees.Refs, lists.Degrees...)
	s.strengths.Refs = append(s.strengths.Refs, lists.Strengths...)
	s.firstNeighbors.Refs = append(s.firstNeighbors.Refs, lists.FirstNeighbors...)
	s.weights.Refs = append(s.weights.Refs, lists.Weights...)
	for _, count := range lists.WeightCounts {
		s.weightStarts = append(s.weightStarts, s.weightStarts[len(s.weightStarts)-1]+int64(count))
	}
	if s.negative.Weight == 0 {
		s.negative = counts.Negative
	}
	if stored.Patch != nil {
		s.addPatch(&s.halves[shard], lo, stored)
	}
}

func (g *Graph) register(s *section, decode decoder) {
	s.firstKey, s.decode = g.keys, decode
	g.sections = append(g.sections, s)
	g.keys += uint64(len(s.Refs))
}

// Close closes the graph's files.
func (g *Graph) Close() error { return g.db.Close() }

// Resident estimates the memory that the open graph holds: its catalog and its tables' indexes.
func (g *Graph) Resident() int64 {
	bytes := int64(g.Vertices>>nearBits)*8 + int64(len(g.Layout.early))*4 + int64(g.Layout.Count())*256
	values := int64(g.keys)
	for _, side := range g.distinctSides() {
		for i := range side.halves {
			half := &side.halves[i]
			values += int64(len(half.Edges) + len(half.Weights) + len(half.repeats) + 3*len(half.patchBlocks().Edges))
		}
	}
	if g.vertices != nil {
		bytes += g.vertices.Bytes()
	}
	return bytes + 22*values
}

// NewCache returns a cache for so many Readers, of size bytes or as much as the graph could fill.
func (g *Graph) NewCache(size int64, readers int) (*cache.Cache, error) {
	return cache.New(min(size, 2*int64(g.keys)*cache.FrameBytes*int64(readers)), readers)
}

// Ends returns the number of entries in one side's lists. An undirected edge has two, a loop one.
func (g *Graph) Ends() int64 { return g.sides[In].edges }

// ShardEdges returns the number of entries in the lists of one shard.
func (g *Graph) ShardEdges(s Side, shard int) int64 { return g.sides[s].halves[shard].edges }

// NegativeEdge returns an edge whose weight is below zero, as side In sees it, if there is one.
func (g *Graph) NegativeEdge() (WeightedEdge, bool) {
	return g.sides[In].negative, g.sides[In].negative.Weight < 0
}

// Verify reads every table, and returns an error for each that is damaged.
func (g *Graph) Verify(ctx context.Context, progress func(done, total int)) error {
	var failures []error
	tables := slices.Concat(g.seal.Shared, g.seal.Tables)
	for i, table := range tables {
		if err := ctx.Err(); err != nil {
			return err
		}
		failures = append(failures, g.db.Verify(table))
		progress(i+1, len(tables))
	}
	return errors.Join(failures...)
}

// pageOf returns the first page that holds an entry, in a section whose pages vary in length.
func (s *section) pageOf(entry uint32) uint64 {
	page, _ := slices.BinarySearch(s.Last, entry)
	return s.firstKey + uint64(page)
}
