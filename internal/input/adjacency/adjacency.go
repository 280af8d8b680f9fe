// Package adjacency reads lines of a vertex and its neighbours, such as "1 2 3" or "1: 2, 3", and
// Cytoscape's SIF, which has a relation between the two. It may import delimited, record, stream and what
// lies below them.
package adjacency

import (
	"bytes"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/input/delimited"
	"github.com/ooc/ooc/internal/input/option"
	"github.com/ooc/ooc/internal/input/record"
	"github.com/ooc/ooc/internal/input/stream"
)

// A Layout says what kind of lines a file has.
type Layout struct {
	// Relations says that the second word of a line is no id.
	Relations bool
	// Tabs says that ids may have spaces, as in a SIF file that has any tab.
	Tabs bool
}

var comments = delimited.Dialect{Separator: delimited.Spaces}

// Sample returns the sources and the targets of the first lines of head.
func (l Layout) Sample(head []byte) (ends [2][]string) {
	const most = 256
	for line := range bytes.Lines(head) {
		words := strings.FieldsFunc(string(line[:min(len(line), 4*most)]), func(r rune) bool { return r < ' ' || r == ' ' && !l.Tabs })
		if len(words) < 2 || comments.IsComment(line) {
			continue
		}
		ends[0] = append(ends[0], strings.TrimRight(words[0], ":,"))
		if l.Relations {
			words = words[1:]
		}
		for _, word := range words[1:] {
			ends[1] = append(ends[1], strings.TrimSuffix(word, ","))
		}
		if len(ends[1]) >= most {
			break
		}
	}
	return ends
}

type reader struct {
	stream.Words
	builder   record.Builder
	relations bool
	// source is the vertex of the current line, or empty between lines. related says that a relation followed it.
	source  []byte
	related bool
	// alone has the vertices with no neighbours, which follow the edges in a Batch.
	alone      edgeio.Strings
	firstAlone edgeio.TextID
}

// NewReader reads on from a place that s has moved to.
func (l Layout) NewReader(s *stream.Stream, at edgeio.Place, file record.File) edgeio.Reader {
	return &reader{Words: stream.Words{Stream: s, At: at, KeepSpaces: l.Tabs}, builder: record.Builder{File: file}, relations: l.Relations}
}

func (r *reader) Next(chunk *edgeio.Chunk) (err error) {
	batch, before := chunk.Decoded(), r.At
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
	return r.EndChunk(chunk, before)
}

func (r *reader) readSource() (more bool, err error) {
	if more, err = r.StartLine(comments.IsComment); !more {
		return false, err
	}
	word, err := r.Word()
	if err != nil {
		return false, err
	}
	if len(word) == 0 {
		return true, r.EndLine()
	}
	r.source = append(r.source, r.withoutMark(word, ":,")...)
	if r.relations {
		if word, err = r.Word(); err != nil {
			return false, err
		}
		r.related = len(word) > 0
	}
	return true, r.SkipWords(r.At.Within)
}

func (r *reader) readNeighbour(batch *edgeio.Batch) error {
	word, err := r.Word()
	if err != nil {
		return err
	}
	if len(word) > 0 {
		r.At.Within++
		word = r.withoutMark(word, ",")
		if string(word) == `\N` {
			word = nil
		}
		return batch.Settle(r.Name, r.At.Lines+1, r.builder.AddEdge(r.source, word, 0, batch))
	}
	if r.At.Within == 0 {
		if r.related {
			return r.Refuse("the line has two words, but SIF has a source, a relation and targets: if it is an edge, use %s", option.FormatEdgeList)
		}
		if !r.KeepSpaces && bytes.IndexByte(r.source, ',') >= 0 {
			return r.Refuse("%s has commas, but an adjacency list has spaces or tabs between its ids", edgeio.Quote(string(r.source)))
		}
		r.alone.Append(r.source)
		if _, _, ok := edgeio.ParseInteger(r.source); !ok && r.firstAlone.Line == 0 {
			r.firstAlone = edgeio.TextID{File: r.Name, Line: r.At.Lines + 1, ID: string(r.source)}
		}
	}
	r.source = r.source[:0]
	return r.EndLine()
}

// withoutMark drops the punctuation after an integer. Any other id is kept as it is.
func (r *reader) withoutMark(word []byte, marks string) []byte {
	if last := len(word) - 1; !r.relations && (word[last] == marks[0] || word[last] == marks[len(marks)-1]) {
		if _, _, ok := edgeio.ParseInteger(word[:last]); ok {
			return word[:last]
		}
	}
	return word
}

func (r *reader) addAlone(batch *edgeio.Batch) {
	for i := range r.alone.Len() {
		if r.builder.Bipartite {
			batch.AddPrefixed(edgeio.SourcePrefix, r.alone.At(i))
		} else {
			batch.AddVertex(r.alone.At(i))
		}
	}
	if first := r.firstAlone; first.Line != 0 && (batch.FirstText.Line == 0 || first.Line < batch.FirstText.Line) {
		batch.FirstText = first
	}
}
