package shards

import (
	"cmp"
	"encoding/gob"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"sort"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/storage"
)

// Info describes a graph.
type Info struct {
	Vertices uint32 `json:"vertices"`
	// Edges counts distinct edges, and an undirected edge once.
	Edges    int64 `json:"edges"`
	Directed bool  `json:"directed"`
	Weighted bool  `json:"weighted"`
	Labelled bool  `json:"labelled"`
	// TextIDs says that ids sort as bytes. Otherwise they are integers, the first NegativeIDs below zero.
	TextIDs     bool   `json:"text_ids"`
	NegativeIDs uint32 `json:"negative_ids"`
}

// Pages lists the pages of a column, in order. Where they vary in length, Last has the index of the
// last entry in each.
type Pages struct {
	Refs []storage.Ref
	Last []uint32
}

// Blocks is what a BlockWriter wrote for one side of one shard.
type Blocks struct {
	Edges, Weights []storage.Ref
	// First has the first neighbour of each block. It is empty in format 1.
	First []uint32
}

// Lists is what a ListWriter wrote for one side of one shard.
type Lists struct {
	Edges, Loops int64
	Adjacency    Pages
	Weights      []storage.Ref
	WeightCounts []uint32
	Degrees      []storage.Ref
	Strengths    []storage.Ref
	// FirstNeighbors is paged as Degrees is. Format 1 has none.
	FirstNeighbors []storage.Ref
	// Negative is the first edge with a weight below zero, if its own Weight is.
	Negative WeightedEdge
}

// A WeightedEdge is an edge as one Side sees it.
type WeightedEdge struct {
	Master, Neighbor uint32
	Weight           float64
}

// A Half is one side of one shard.
type Half struct {
	Blocks Blocks
	Lists  Lists
	// Repeats is what a RepeatWriter wrote.
	Repeats []storage.Ref
	// Patch is nil unless an update has changed the half since it was written.
	Patch *Patch
}

// Columns are the pages that hold something for each vertex.
type Columns struct {
	// IDs, Labels and Positions are in order of rank, Ranks in order of position.
	IDs, Labels, Positions, Ranks Pages
}

// A Catalog says where every part of a graph is.
type Catalog struct {
	Info    Info
	Starts  []uint32
	Columns Columns
	// Halves has a Half for each shard: on side In, and on side Out if the graph is directed.
	Halves [2][]Half

	// Vertices is nil unless an update has changed the vertices since the Columns were written.
	Vertices *VertexPatch
	// Layers lists the other graphs whose tables the catalog may refer to, oldest first.
	Layers []Layer
	// Drift counts the entries of lists that updates have added or removed since an ingest laid the graph out.
	Drift int64
}

// A Layer is the tables of one graph, as a later version shares them. Their numbers are above those
// of all earlier layers. The Columns, each Half and each Patch lie wholly in one.
type Layer struct {
	// Name is that of its directory, which is beside the later graph's.
	Name string        `json:"name"`
	Last storage.Table `json:"last_table"`
	// Size is what Catalog.Live gave for it when it was the newest.
	Size int64 `json:"size"`
}

// LayerOf returns the index of the layer that holds a value, or len(c.Layers) if none does.
func (c *Catalog) LayerOf(ref storage.Ref) int {
	return sort.Search(len(c.Layers), func(i int) bool { return c.Layers[i].Last >= ref.Table() })
}

// Live returns for each layer how much of it the catalog refers to, counted in vertices and edges.
func (c *Catalog) Live() []int64 {
	live := make([]int64, len(c.Layers)+1)
	count := func(pages Pages, entries int64) {
		if len(pages.Refs) > 0 {
			live[c.LayerOf(pages.Refs[0])] += entries
		}
	}
	count(c.Columns.Ranks, int64(len(c.Columns.Ranks.Refs))*wordsPerPage)
	for _, halves := range c.Halves {
		for shard, half := range halves {
			count(half.Lists.Adjacency, half.Lists.Edges+int64(c.Starts[shard+1]-c.Starts[shard]))
			if half.Patch != nil {
				count(half.Patch.Lists, 2*half.Patch.Edits)
			}
		}
	}
	return live[:len(c.Layers)]
}

// UsedLayers returns those of the Layers that the catalog refers to.
func (c *Catalog) UsedLayers() (used []Layer) {
	for i, live := range c.Live() {
		if live > 0 {
			used = append(used, c.Layers[i])
		}
	}
	return used
}

// seal is the record whose presence says that a graph is whole.
type seal struct {
	Info Info `json:"info"`
	// Tables are the graph's own, and Shared those of its Layers that it refers to.
	Tables  []storage.Table `json:"tables"`
	Shared  []storage.Table `json:"shared_tables,omitempty"`
	Catalog storage.Blob    `json:"catalog"`
	Layers  []Layer         `json:"layers,omitempty"`
	// HasVertexPatch says that the catalog ends with one.
	HasVertexPatch bool  `json:"vertex_patch,omitempty"`
	Drift          int64 `json:"drift,omitempty"`
}

const (
	// SealName is the file that Seal writes last.
	SealName     = "graph.json"
	databaseName = "pebble"
)

// TableDir returns the directory for the tables of the graph in dir.
func TableDir(dir string) string { return filepath.Join(dir, databaseName) }

// Seal makes dir a graph. tables lists those in TableDir that the catalog refers to. It removes any
// others, and writes one more, numbered after them. If it is interrupted, the same call carries on.
func Seal(fs storage.FS, dir string, tables []storage.Table, catalog *Catalog) error {
	db, err := storage.Open(fs, TableDir(dir))
	if err != nil {
		return err
	}
	defer db.Close()
	tables = slices.Sorted(slices.Values(tables))
	if err := db.Retain(func(table storage.Table) bool { return slices.Contains(tables, table) }); err != nil {
		return err
	}
	if len(db.Tables()) < len(tables) {
		return fault.Damaged(TableDir(dir), errors.New("a table is missing"))
	}
	last := slices.Max(append(tables, 0))
	for _, layer := range catalog.Layers {
		last = max(last, layer.Last)
	}
	writer := storage.NewWriter(fs, TableDir(dir), func() storage.Table { last++; return last })
	defer writer.Abort()
	blob, err := writer.AppendBlob(catalog.write)
	if err != nil {
		return err
	}
	own, err := writer.Finish()
	if err != nil {
		return err
	}
	if err := db.Add(TableDir(dir), own); err != nil {
		return err
	}
	return storage.WriteRecord(fs, filepath.Join(dir, SealName), seal{
		Info: catalog.Info, Tables: db.Tables(), Shared: catalog.sharedTables(), Catalog: blob,
		Layers: catalog.UsedLayers(), HasVertexPatch: catalog.Vertices != nil, Drift: catalog.Drift,
	})
}

// sharedTables returns, in order, the tables of the Layers that the catalog refers to.
func (c *Catalog) sharedTables() []storage.Table {
	tables := map[storage.Table]bool{}
	note := func(lists ...[]storage.Ref) {
		for _, ref := range slices.Concat(lists...) {
			if ref != 0 && c.LayerOf(ref) < len(c.Layers) {
				tables[ref.Table()] = true
			}
		}
	}
	note(c.Columns.IDs.Refs, c.Columns.Labels.Refs, c.Columns.Positions.Refs, c.Columns.Ranks.Refs)
	for _, half := range slices.Concat(c.Halves[:]...) {
		l := half.Lists
		note(half.Blocks.Edges, half.Blocks.Weights, half.Repeats, l.Adjacency.Refs, l.Weights, l.Degrees, l.Strengths, l.FirstNeighbors)
		if p := half.Patch; p != nil {
			note(p.Blocks.Edges, p.Blocks.Weights, p.Repeats, p.Lists.Refs, p.Weights, p.Degrees, p.Strengths, p.FirstNeighbors)
		}
	}
	return slices.Sorted(maps.Keys(tables))
}

// ReadInfo describes the graph in dir without opening it. It is fs.ErrNotExist until Seal is done.
func ReadInfo(fs storage.FS, dir string) (Info, error) {
	sealed, err := storage.ReadRecord[seal](fs, filepath.Join(dir, SealName))
	return sealed.Info, err
}

// write encodes the halves one by one, so that Open never holds them all twice.
func (c *Catalog) write(to io.Writer) error {
	encoder := gob.NewEncoder(to)
	err := cmp.Or(encoder.Encode(c.Starts), encoder.Encode(c.Columns))
	for _, halves := range c.Halves {
		for i := 0; err == nil && i < len(halves); i++ {
			err = encoder.Encode(&halves[i])
		}
	}
	if err == nil && c.Vertices != nil {
		err = encoder.Encode(c.Vertices)
	}
	return err
}

// Catalog reads the graph's catalog, for the next version to start from. The graph is the last of its Layers.
func (g *Graph) Catalog() (*Catalog, error) {
	c := &Catalog{Info: g.Info, Drift: g.seal.Drift, Layers: append(slices.Clone(g.seal.Layers), Layer{Name: filepath.Base(g.dir), Last: g.LastTable()})}
	decoder := gob.NewDecoder(g.db.OpenBlob(g.seal.Catalog))
	err := cmp.Or(decoder.Decode(&c.Starts), decoder.Decode(&c.Columns))
	for side := range g.distinctSides() {
		c.Halves[side] = make([]Half, g.Layout.Count())
		for i := 0; err == nil && i < g.Layout.Count(); i++ {
			err = decoder.Decode(&c.Halves[side][i])
		}
	}
	if err != nil {
		return nil, err
	}
	if g.vertices != nil {
		c.Vertices = g.vertices.VertexPatch
	}
	c.Layers[len(c.Layers)-1].Size = c.Live()[len(c.Layers)-1]
	return c, nil
}
