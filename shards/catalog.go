package shards

import (
	"cmp"
	"encoding/gob"
	"errors"
	"io"
	"path/filepath"
	"slices"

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
}

// seal is the record whose presence says that a graph is whole.
type seal struct {
	Info    Info            `json:"info"`
	Tables  []storage.Table `json:"tables"`
	Catalog storage.Blob    `json:"catalog"`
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
	return storage.WriteRecord(fs, filepath.Join(dir, SealName), seal{catalog.Info, db.Tables(), blob})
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
	return err
}
