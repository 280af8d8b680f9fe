package files

import (
	"iter"
	"strings"

	"github.com/ooc/ooc/internal/catalog"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input"
)

// A StreamChange is ooc.StreamChange.
type StreamChange struct {
	Add, Remove              iter.Seq2[edgeio.Edge, error]
	Vertices, RemoveVertices iter.Seq2[string, error]
	TextIDs                  bool
}

// OpenStreams is OpenChange for iterators.
func OpenStreams(change StreamChange, g *catalog.Generation) *OpenedChange {
	base := g.Newest()
	undirected, bipartite := !base.Summary.Directed, base.Input.Bipartite
	c := &OpenedChange{}
	c.Once = true
	c.TextIDs = change.TextIDs || g.Options != nil && g.Options.IDs == input.IDsText
	if change.Add != nil {
		c.Add = edgeio.Stream{Edges: withSides(change.Add, bipartite), Undirected: undirected, Weighted: base.Summary.Weighted}
	}
	if change.Remove != nil {
		c.Remove = edgeio.Stream{Edges: withSides(change.Remove, bipartite), Undirected: undirected}
	}
	if change.Vertices != nil {
		c.Vertices = listOf(change.Vertices, bipartite)
	}
	if change.RemoveVertices != nil {
		c.Erase = listOf(change.RemoveVertices, bipartite)
	}
	return c
}

func hasSide(id string) bool {
	return strings.HasPrefix(id, edgeio.SourcePrefix) || strings.HasPrefix(id, edgeio.TargetPrefix)
}

// withSides gives the ends of a bipartite graph's edges their prefixes, unless they have them.
func withSides(edges iter.Seq2[edgeio.Edge, error], bipartite bool) iter.Seq2[edgeio.Edge, error] {
	if !bipartite {
		return edges
	}
	withSide := func(prefix, id string) string {
		if id == "" || hasSide(id) {
			return id
		}
		return prefix + id
	}
	return func(yield func(edgeio.Edge, error) bool) {
		for edge, err := range edges {
			edge.Source, edge.Target = withSide(edgeio.SourcePrefix, edge.Source), withSide(edgeio.TargetPrefix, edge.Target)
			if !yield(edge, err) {
				return
			}
		}
	}
}

// listOf returns a source of vertices. In a bipartite graph it refuses an id that does not say its side.
func listOf(ids iter.Seq2[string, error], bipartite bool) edgeio.Source {
	return edgeio.Stream{Vertices: func(yield func(string, error) bool) {
		for id, err := range ids {
			if err == nil && bipartite && !hasSide(id) {
				err = fault.Invalid("the graph is bipartite, so the id %s must start with %q or %q", edgeio.Quote(id), edgeio.SourcePrefix, edgeio.TargetPrefix)
			}
			if !yield(id, err) {
				return
			}
		}
	}}
}
