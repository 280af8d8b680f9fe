package input

import (
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"

	"github.com/ooc/ooc/internal/edgeio"
)

// A metisHeader is the first line of a METIS file. Line i after it lists the neighbours of vertex i.
type metisHeader struct {
	*sizeLine
	// vertexWords precede the neighbours: the vertex's size and its weights.
	vertexWords             int64
	hasWeights, keepWeights bool
}

var metisFlags = regexp.MustCompile(`^[01]{1,3}$`)

const metisAdvice = ": if this is no METIS file, pass --format"

func (p *part) sniffMETIS(head []byte, options Options) error {
	name := displayName(p.Name)
	words, after := firstLine(head, "%#")
	if len(words) < 2 || len(words) > 4 || len(words) > 2 && !metisFlags.MatchString(words[2]) {
		return edgeio.NewBadRow(name, max(after.Lines, 1), "expected VERTICES EDGES [FORMAT [WEIGHTS]]"+metisAdvice)
	}
	if options.Bipartite {
		return edgeio.NewBadRow(name, after.Lines, "a METIS file does not go with --bipartite")
	}
	size, err := readSize(name, after.Lines, words[0], words[0], words[1])
	if err != nil {
		return err
	}
	flags, perVertex := "000", uint64(1)
	if len(words) > 2 {
		flags = flags[len(words[2]):] + words[2]
	}
	if len(words) > 3 {
		if perVertex, err = strconv.ParseUint(words[3], 10, 16); err != nil {
			return edgeio.NewBadRow(name, after.Lines, quote(words[3])+" is not a number of vertex weights")
		}
	}
	p.start, p.undirected, p.weighted = after, true, flags[2] == '1' && !options.NoWeights
	p.metis = &metisHeader{size, int64(flags[0]-'0') + int64(flags[1]-'0')*int64(perVertex), flags[2] == '1', p.weighted}
	return nil
}

// A metisReader gives each edge once, from its lesser end. A fault in a line is a fault in the
// file's counts, so no row is ever skipped.
type metisReader struct {
	wordReader
	header *metisHeader
	inLine bool
}

func newMETISReader(s *stream, from edgeio.Place, header *metisHeader) *metisReader {
	return &metisReader{wordReader: wordReader{stream: s, at: from}, header: header}
}

func (r *metisReader) Next(chunk *edgeio.Chunk) (err error) {
	batch, before := chunk.Decoded(), r.at
	// Each vertex has a line, so the vertices are declared only once the lines have proved the count.
	for more, steps := true, 0; more && steps < edgeio.FullIDs/2; steps++ {
		if r.inLine {
			err = r.readNeighbour(batch)
		} else if more, err = r.startVertex(); err == nil && !more {
			err = r.checkCounts()
			if batch.Edges == 0 {
				r.at.Declared = r.header.declare(r.at.Declared, false, batch)
			}
		}
		if err != nil {
			return err
		}
	}
	chunk.End, chunk.Bytes = r.at, r.stored.take()
	if r.at == before && chunk.Bytes == 0 {
		return io.EOF
	}
	return nil
}

func (r *metisReader) startVertex() (more bool, err error) {
	if r.inLine, err = r.startLine(dialect{separator: spaces, percent: true}); !r.inLine {
		return false, err
	}
	words := r.at.Within
	if r.header.hasWeights {
		words *= 2
	}
	return true, r.skipWords(r.header.vertexWords + words)
}

func (r *metisReader) readNeighbour(batch *edgeio.Batch) error {
	word, err := r.word()
	if err != nil {
		return err
	}
	if len(word) == 0 {
		r.at.Rows, r.inLine = r.at.Rows+1, false
		return r.endLine()
	}
	if r.at.Rows >= r.header.rows {
		return r.refuse("%d vertices are declared, but the file has more lines%s", r.header.rows, metisAdvice)
	}
	neighbour, err := vertexNumber(word, r.header.rows)
	if err != nil {
		return r.refuse("%v%s", err, metisAdvice)
	}
	var weight float64
	if r.header.hasWeights {
		if word, err = r.word(); err != nil {
			return err
		}
		if weight, err = parseWeight(word, '.'); err != nil {
			return r.refuse("%v", err)
		}
	}
	r.addArc(uint64(r.at.Rows+1), neighbour, weight, batch)
	return nil
}

func (r *metisReader) addArc(vertex, neighbour uint64, weight float64, batch *edgeio.Batch) {
	r.at.Within++
	r.at.Arcs++
	switch {
	case vertex > neighbour:
		r.at.Balance -= mix(mix(neighbour<<32|vertex) + math.Float64bits(weight))
		return
	case vertex < neighbour:
		r.at.Balance += mix(mix(vertex<<32|neighbour) + math.Float64bits(weight))
	default:
		r.at.Loops++
	}
	batch.Numbers = append(batch.Numbers, vertex, neighbour)
	batch.Edges++
	if r.header.keepWeights {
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
func (r *metisReader) checkCounts() error {
	var cause string
	switch at, declared := r.at, r.header.entries; {
	case at.Rows < r.header.rows-1:
		cause = fmt.Sprintf("%d vertices are declared, but the file has lines for %d", r.header.rows, at.Rows)
	case at.Arcs != 2*declared && at.Arcs+at.Loops != 2*declared:
		cause = fmt.Sprintf("%d edges are declared, so %d neighbours, but the file has %d", declared, 2*declared, at.Arcs)
	case at.Balance != 0:
		cause = "some edge is not listed from both of its ends with the same weight"
	default:
		return nil
	}
	return edgeio.NewBadRow(r.name, r.header.line, cause+metisAdvice)
}
