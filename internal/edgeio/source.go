// Package edgeio is what passes from a reader of edges to ingest. A Reader cuts one part of a Source
// into Chunks, serially and cheaply, and any number of goroutines parse those into Batches.
//
// It knows no file format, and of ooc it imports only budget and fault.
package edgeio

import "github.com/ooc/ooc/internal/budget"

// ChunkBytes bounds what a Chunk and its Batch hold together.
const ChunkBytes = 4 * budget.MiB

// A Source is a stream of edges and declared vertices, in parts that can be read side by side.
type Source interface {
	Shape() Shape
	Parts() []Part
	// Open reads a part from its start, which is the zero Place, or from the End of a Chunk.
	Open(part int, from Place) (Reader, error)
}

// Shape is what is known of a graph before it is read.
type Shape struct {
	Undirected, Weighted, Labelled bool
	// MaxBadRows is how many rows may be skipped, in all parts together.
	MaxBadRows int64
	// HasList says that some parts are a list of vertices. OnlyListed drops all other vertices, with their edges.
	HasList, OnlyListed bool
	// Vertices is how many the input declares that it has, or 0.
	Vertices int64
}

// A Part is one file of edges or vertices, or a few that are read in turn.
type Part struct {
	// Name is the first file's path, or "-" for standard input.
	Name string
	// Size is in bytes as stored, or 0 if unknown.
	Size int64
	// Once marks standard input and pipes, which can be opened only once.
	Once bool
	// Listed marks a part of the list of vertices.
	Listed bool
	// Memory is what to set aside for an open Reader of the part, and LeastMemory what it cannot do without.
	Memory, LeastMemory int64
}

// A Reader cuts a part into Chunks.
type Reader interface {
	// Next fills chunk, or returns io.EOF and leaves nothing to parse.
	Next(chunk *Chunk) error
	Close() error
}

// A Place is where reading can carry on, with all that is needed to check declared counts.
type Place struct {
	// Seekable says that Open goes straight here. Otherwise it decodes and drops what comes before.
	Seekable bool `json:"seekable,omitempty"`
	// File counts the files before the place, in a part that has several.
	File int `json:"file,omitempty"`
	// Offset and Lines count the decoded text before the place.
	Offset int64 `json:"offset,omitempty"`
	Lines  int64 `json:"lines,omitempty"`
	// Within counts the neighbours already given from the line at Offset.
	Within int64 `json:"within,omitempty"`
	// Rows counts the rows before the place, in formats that declare how many they have.
	Rows int64 `json:"rows,omitempty"`
	// Declared counts the vertices given on the word of a size line.
	Declared int64 `json:"declared,omitempty"`
	// Arcs, Loops and Balance sum up a METIS file, which must list each edge from both ends.
	Arcs    int64  `json:"arcs,omitempty"`
	Loops   int64  `json:"loops,omitempty"`
	Balance uint64 `json:"balance,omitempty"`
}

// A Chunk is a piece of a part that parses on its own. Its zero value is ready, and it is reused.
type Chunk struct {
	// End is where the next chunk starts.
	End Place
	// Bytes is how much of the stored file was consumed for this chunk. Over the chunks of one
	// Reader it adds up to the part's Size, less what a seek passed over.
	Bytes int64

	// Parser reads Text, whose first line has the number Line. It is nil if the rows are already decoded.
	Parser Parser
	Text   []byte
	Line   int64

	decoded Batch
}

// A Parser turns text into rows. Many goroutines may use it at once.
type Parser interface {
	// Parse adds the rows of text, whose first line has the given number, to an empty batch.
	Parse(text []byte, line int64, batch *Batch) error
}

// Decoded empties c and returns the Batch that Parse will give out, for a Reader whose rows need
// no parsing. The Reader adds rows until the Batch is Full.
func (c *Chunk) Decoded() *Batch {
	c.Parser = nil
	c.decoded.Reset()
	return &c.decoded
}

// Parse replaces the rows of batch with those of c. Bad rows are skipped and reported in batch.
// A chunk is parsed once. Different chunks may be parsed at once, in any order, and after their Reader is closed.
func (c *Chunk) Parse(batch *Batch) error {
	if c.Parser == nil {
		*batch, c.decoded = c.decoded, *batch
		return nil
	}
	batch.Reset()
	return c.Parser.Parse(c.Text, c.Line, batch)
}
