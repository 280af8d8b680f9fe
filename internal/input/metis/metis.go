// Package metis reads METIS files, where line i lists the neighbours of vertex i. It may import sized,
// delimited, stream and what lies below them.
package metis

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input/delimited"
	"github.com/ooc/ooc/internal/input/number"
	"github.com/ooc/ooc/internal/input/option"
	"github.com/ooc/ooc/internal/input/sized"
	"github.com/ooc/ooc/internal/input/stream"
)

// A Header is the first line of a file.
type Header struct {
	sized.Size
	// Weighted says that the file has weights, and that they are wanted.
	Weighted bool
	// Directed asks for each edge from both of its ends, as it is listed.
	Directed bool
	// vertexWords precede the neighbours: the vertex's size and its weights.
	vertexWords int64
	hasWeights  bool
}

var (
	comments  = delimited.Dialect{Separator: delimited.Spaces, Percent: true}
	errAdvice = fault.Errorf(": if this is no METIS file, use %s", option.Format)
)

// ReadHeader also returns where the lines of the vertices start.
func ReadHeader(name string, head []byte) (*Header, edgeio.Place, error) {
	words, after := sized.FirstLine(head, "%#")
	if len(words) < 2 || len(words) > 4 || len(words) > 2 && (len(words[2]) > 3 || strings.Trim(words[2], "01") != "") {
		return nil, after, edgeio.InvalidAt(name, max(after.Lines, 1), "expected VERTICES EDGES [FORMAT [WEIGHTS]]%w", errAdvice)
	}
	size, err := sized.ReadSize(name, after.Lines, words[0], words[0], words[1])
	if err != nil {
		return nil, after, err
	}
	flags := "000"
	if len(words) > 2 {
		flags = flags[len(words[2]):] + words[2]
	}
	perVertex := uint64(1)
	if len(words) > 3 {
		if perVertex, err = strconv.ParseUint(words[3], 10, 16); err != nil {
			return nil, after, edgeio.InvalidAt(name, after.Lines, "%s is not a number of vertex weights", edgeio.Quote(words[3]))
		}
	}
	vertexWords := int64(flags[0]-'0') + int64(flags[1]-'0')*int64(perVertex)
	return &Header{Size: size, Weighted: flags[2] == '1', hasWeights: flags[2] == '1', vertexWords: vertexWords}, after, nil
}

// A reader gives each edge once, from its lesser end. A fault in a line is a fault in the
// file's counts, so no row is ever skipped.
type reader struct {
	stream.Words
	header *Header
	inLine bool
}

// NewReader reads on from a place that s has moved to.
func NewReader(s *stream.Stream, at edgeio.Place, header *Header) edgeio.Reader {
	return &reader{Words: stream.Words{Stream: s, At: at}, header: header}
}

func (r *reader) Next(chunk *edgeio.Chunk) (err error) {
	batch, before := chunk.Decoded(), r.At
	// Each vertex has a line, so the vertices are declared only once the lines have proved the count.
	for more, steps := true, 0; more && steps < edgeio.FullIDs/2; steps++ {
		if r.inLine {
			err = r.readNeighbour(batch)
		} else if more, err = r.startVertex(); err == nil && !more {
			err = r.checkCounts()
			if batch.Edges == 0 {
				r.At.Declared = r.header.Declare(r.At.Declared, false, batch)
			}
		}
		if err != nil {
			return err
		}
	}
	return r.EndChunk(chunk, before)
}

func (r *reader) startVertex() (more bool, err error) {
	if r.inLine, err = r.StartLine(comments.IsComment); !r.inLine {
		return false, err
	}
	words := r.At.Within
	if r.header.hasWeights {
		words *= 2
	}
	return true, r.SkipWords(r.header.vertexWords + words)
}

func (r *reader) readNeighbour(batch *edgeio.Batch) error {
	word, err := r.Word()
	if err != nil {
		return err
	}
	if len(word) == 0 {
		r.At.Rows++
		r.inLine = false
		return r.EndLine()
	}
	if r.At.Rows >= r.header.Rows {
		return r.Refuse("%d vertices are declared, but the file has more lines%w", r.header.Rows, errAdvice)
	}
	neighbour, err := delimited.VertexNumber(word, r.header.Rows)
	if err != nil {
		return r.Refuse("%v%w", err, errAdvice)
	}
	var weight float64
	if r.header.hasWeights {
		if word, err = r.Word(); err != nil {
			return err
		}
		if weight, err = number.ParseWeight(word, '.'); err != nil {
			return r.Refuse("%v", err)
		}
	}
	r.addArc(uint64(r.At.Rows+1), neighbour, weight, batch)
	return nil
}

func (r *reader) addArc(vertex, neighbour uint64, weight float64, batch *edgeio.Batch) {
	r.At.Within++
	r.At.Arcs++
	switch {
	case vertex > neighbour:
		r.At.Balance -= mix(mix(neighbour<<32|vertex) + math.Float64bits(weight))
		if !r.header.Directed {
			return
		}
	case vertex < neighbour:
		r.At.Balance += mix(mix(vertex<<32|neighbour) + math.Float64bits(weight))
	default:
		r.At.Loops++
	}
	batch.Numbers = append(batch.Numbers, vertex, neighbour)
	batch.Edges++
	if r.header.Weighted {
		batch.Weights = append(batch.Weights, weight)
	}
}

// mix spreads the bits of x, so that sums of different sets of arcs differ.
func mix(x uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	x = (x ^ x>>32) * odd
	x = (x ^ x>>29) * odd
	return x ^ x>>32
}

// checkCounts allows a self-loop to be listed once or twice, and the last vertex's blank line to
// have no line end.
func (r *reader) checkCounts() error {
	var cause string
	switch at, declared := r.At, r.header.Entries; {
	case at.Rows < r.header.Rows-1:
		cause = fmt.Sprintf("%d vertices are declared, but the file has lines for %d", r.header.Rows, at.Rows)
	case at.Arcs != 2*declared && at.Arcs+at.Loops != 2*declared:
		cause = fmt.Sprintf("%d edges are declared, so %d neighbours, but the file has %d", declared, 2*declared, at.Arcs)
	case at.Balance != 0:
		cause = "some edge is not listed from both of its ends with the same weight"
	default:
		return nil
	}
	return edgeio.InvalidAt(r.Name, r.header.Line, "%s%w", cause, errAdvice)
}
