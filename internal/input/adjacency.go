package input

import (
	"bytes"
	"io"

	"github.com/ooc/ooc/internal/edgeio"
)

// An adjacencyReader reads lines of a vertex and its neighbours, such as "1 2 3" or "1: 2, 3".
type adjacencyReader struct {
	wordReader
	bipartite bool
	// source is the vertex of the current line, or empty between lines.
	source []byte
	// alone has the vertices with no neighbours, which follow the edges in a Batch.
	alone      edgeio.Strings
	firstAlone edgeio.TextID
}

func newAdjacencyReader(s *stream, from edgeio.Place, bipartite bool) *adjacencyReader {
	return &adjacencyReader{wordReader: wordReader{stream: s, at: from}, bipartite: bipartite}
}

func (r *adjacencyReader) Next(chunk *edgeio.Chunk) (err error) {
	batch, before := chunk.Decoded(), r.at
	r.alone.Reset()
	r.firstAlone = edgeio.TextID{}
	for more := true; more && !batch.Full() && r.alone.Len() < edgeio.FullIDs/4 && len(r.alone.Bytes) < edgeio.FullBytes/4; {
		if len(r.source) == 0 {
			more, err = r.readSource()
		} else {
			err = r.readNeighbour(batch)
		}
		if err != nil {
			return err
		}
	}
	r.addAlone(batch)
	chunk.End, chunk.Bytes = r.at, r.stored.take()
	if r.at == before && chunk.Bytes == 0 {
		return io.EOF
	}
	return nil
}

func (r *adjacencyReader) readSource() (more bool, err error) {
	if more, err = r.startLine(dialect{separator: spaces}); !more {
		return false, err
	}
	word, err := r.word()
	if err != nil {
		return false, err
	}
	if len(word) == 0 {
		return true, r.endLine()
	}
	r.source = append(r.source, withoutMark(word, ":,")...)
	return true, r.skipWords(r.at.Within)
}

func (r *adjacencyReader) readNeighbour(batch *edgeio.Batch) error {
	word, err := r.word()
	if err != nil {
		return err
	}
	if len(word) > 0 {
		r.at.Within++
		if word = withoutMark(word, ","); string(word) == `\N` {
			word = nil
		}
		return batch.Settle(r.name, r.at.Lines+1, batch.AddEnds(r.source, word, r.bipartite))
	}
	if r.at.Within == 0 {
		if bytes.IndexByte(r.source, ',') >= 0 {
			return r.refuse("%s has commas, but an adjacency list has spaces or tabs between its ids", quote(string(r.source)))
		}
		r.alone.Append(r.source)
		if _, _, ok := edgeio.ParseInteger(r.source); !ok && r.firstAlone.Line == 0 {
			r.firstAlone = edgeio.TextID{File: r.name, Line: r.at.Lines + 1, ID: string(r.source)}
		}
	}
	r.source = r.source[:0]
	return r.endLine()
}

// withoutMark drops the punctuation after an integer. Any other id is kept as it is.
func withoutMark(word []byte, marks string) []byte {
	if last := len(word) - 1; word[last] == marks[0] || word[last] == marks[len(marks)-1] {
		if _, _, ok := edgeio.ParseInteger(word[:last]); ok {
			return word[:last]
		}
	}
	return word
}

func (r *adjacencyReader) addAlone(batch *edgeio.Batch) {
	for i := range r.alone.Len() {
		if r.bipartite {
			batch.AddPrefixed(edgeio.SourcePrefix, r.alone.At(i))
		} else {
			batch.AddVertex(r.alone.At(i))
		}
	}
	if first := r.firstAlone; first.Line != 0 && (batch.FirstText.Line == 0 || first.Line < batch.FirstText.Line) {
		batch.FirstText = first
	}
}
