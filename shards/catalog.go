package shards

import (
	"cmp"
	"encoding/gob"
	"io"
	"path/filepath"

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
type Blocks struct{ Edges, Weights []storage.Ref }

// Lists is what a ListWriter wrote for one side of one shard.
type Lists struct {
	Edges, Loops int64
	Adjacency    Pages
	Weights      []storage.Ref
	WeightCounts []uint32
	Degrees      []storage.Ref
	Strengths    []storage.Ref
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

// Seal makes dir a graph. It moves in the tables staged in staging, which must include every table
// that the catalog refers to, and stages one more, numbered after them. If it is interrupted, the
// same call carries on.
func Seal(fs storage.FS, dir, staging string, tables []storage.Table, catalog *Catalog) error {
	db, err := storage.Open(fs, filepath.Join(dir, databaseName))
	if err != nil {
		return err
	}
	defer db.Close()
	last := storage.Table(0)
	for _, table := range tables {
		last = max(last, table)
	}
	// Load is atomic, so the tables are either all staged or all loaded.
	if len(db.Tables()) > 0 {
		tables = nil
		if err := db.Retain(func(table storage.Table) bool { return table <= last }); err != nil {
			return err
		}
	}
	writer := storage.NewWriter(fs, staging, func() storage.Table { last++; return last })
	defer writer.Abort()
	blob, err := writer.AppendBlob(catalog.write)
	if err != nil {
		return err
	}
	own, err := writer.Finish()
	if err != nil {
		return err
	}
	if err := db.Load(staging, append(own, tables...)); err != nil {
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
