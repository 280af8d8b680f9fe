// Package graphml writes a graph as GraphML, which Gephi, Cytoscape, NetworkX and igraph read.
// It may import only export and fault.
package graphml

import (
	"bufio"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ooc/ooc/internal/export"
	"github.com/ooc/ooc/internal/fault"
)

// IsName reports whether a file's name asks for GraphML.
func IsName(name string) bool { return strings.EqualFold(filepath.Ext(name), ".graphml") }

// Graph says what the nodes and edges have.
type Graph struct {
	Directed, Weighted, Labelled bool
	// Columns are the nodes' attributes, beside their labels.
	Columns []export.Column
}

// A Writer takes every node, and then every edge.
type Writer struct {
	out   *bufio.Writer // which keeps its first error
	graph Graph
	// column is that of the node's next cell.
	column int
}

// attributeTypes has no type for a Uint64, which a long may not hold, and so that is a string.
var attributeTypes = map[export.Kind]string{export.Int64: "long", export.Float64: "double", export.Bool: "boolean"}

// NewWriter starts a document.
func NewWriter(to io.Writer, graph Graph) *Writer {
	w := &Writer{out: bufio.NewWriterSize(to, 1<<16), graph: graph}
	w.put(xml.Header, `<graphml xmlns="http://graphml.graphdrawing.org/xmlns">`, "\n")
	if graph.Labelled {
		w.declare("label", "node", "label", "string")
	}
	for i, column := range graph.Columns {
		attributeType, known := attributeTypes[column.Kind]
		if !known {
			attributeType = "string"
		}
		w.declare("d"+strconv.Itoa(i), "node", column.Name, attributeType)
	}
	if graph.Weighted {
		w.declare("weight", "edge", "weight", "double")
	}
	if graph.Directed {
		w.put(`<graph edgedefault="directed">`, "\n")
	} else {
		w.put(`<graph edgedefault="undirected">`, "\n")
	}
	return w
}

func (w *Writer) declare(key, owner, name, attributeType string) {
	fmt.Fprintf(w.out, `<key id="%s" for="%s" attr.name="%s" attr.type="%s"/>`+"\n", key, owner, escaped(name), attributeType)
}

func (w *Writer) put(parts ...string) {
	for _, part := range parts {
		_, _ = w.out.WriteString(part)
	}
}

// endLine returns the first failure so far.
func (w *Writer) endLine() error { return w.out.WriteByte('\n') }

// escaped returns text as XML, with U+FFFD for what XML cannot hold.
func escaped(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < '(' || r == '<' || r == '>' || r > '~' }) {
		return text
	}
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(text)) // a Builder cannot fail
	return out.String()
}

// Node writes a node. attributes gives a cell for each column.
func (w *Writer) Node(id string, label []byte, attributes func(export.Cells)) error {
	name := escaped(id)
	// Two such ids could become one.
	if !utf8.ValidString(id) || strings.Count(name, "\ufffd") > strings.Count(id, "\ufffd") {
		return fault.Invalid("the id %q has a character that GraphML cannot hold: write CSV or Parquet instead", id)
	}
	w.put(`<node id="`, name, `">`)
	if len(label) > 0 {
		w.data("label", escaped(string(label)))
	}
	w.column = 0
	attributes(cells{w})
	w.put("</node>")
	return w.endLine()
}

// Edge writes an edge between two nodes.
func (w *Writer) Edge(source, target string, weight float64) error {
	w.put(`<edge source="`, escaped(source), `" target="`, escaped(target), `">`)
	if w.graph.Weighted {
		w.data("weight", formatFloat(weight))
	}
	w.put("</edge>")
	return w.endLine()
}

// Close completes the document. It does not close the destination.
func (w *Writer) Close() error {
	w.put("</graph>\n</graphml>\n")
	return w.out.Flush()
}

func (w *Writer) data(key, value string) { w.put(`<data key="`, key, `">`, value, "</data>") }

func formatFloat(value float64) string { return strconv.FormatFloat(value, 'g', -1, 64) }

// cells writes the attributes of a node.
type cells struct{ w *Writer }

func (c cells) add(value string) {
	c.w.data("d"+strconv.Itoa(c.w.column), value)
	c.w.column++
}

func (c cells) Int(value int64)   { c.add(strconv.FormatInt(value, 10)) }
func (c cells) Uint(value uint64) { c.add(strconv.FormatUint(value, 10)) }
func (c cells) Bool(value bool)   { c.add(strconv.FormatBool(value)) }
func (c cells) Text(value []byte) { c.add(escaped(string(value))) }
func (c cells) Null()             { c.w.column++ }

func (c cells) Float(value float64) {
	if math.IsInf(value, 0) || math.IsNaN(value) { // readers disagree on how these are spelled
		c.Null()
	} else {
		c.add(formatFloat(value))
	}
}
