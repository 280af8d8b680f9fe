// Package input reads graphs from files as people have them.
package input

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
)

// An Input is a set of files whose layout is settled. It is a Source.
type Input struct {
	parts       []*part
	shape       edgeio.Shape
	description Description
}

// Open expands inputs, looks at the start of each file, and refuses what is ambiguous or disagrees.
// It holds no file open but pipes.
func Open(inputs []string, options Options, stdin io.Reader) (*Input, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	if slices.Contains(inputs, standardInput) && slices.Contains(options.Vertices, standardInput) {
		return nil, fault.Invalid("standard input cannot hold both the edges and the vertices")
	}
	in := &Input{shape: edgeio.Shape{Labelled: options.LabelColumn != "", MaxBadRows: options.MaxBadRows}}
	err := in.addEdges(inputs, options, stdin)
	if err == nil {
		err = in.addVertices(options, stdin)
	}
	if err != nil {
		return nil, errors.Join(err, in.Close())
	}
	return in, nil
}

// add sniffs the files that inputs name, each as a copy of like, and returns those that have rows.
func (in *Input) add(inputs []string, like part, options Options, stdin io.Reader) ([]*part, error) {
	names, err := Expand(inputs)
	if err != nil {
		return nil, err
	}
	var filled []*part
	for _, name := range names {
		p := like
		p.Name = name
		in.parts = append(in.parts, &p)
		if err := p.sniff(options, stdin); err != nil {
			return nil, err
		}
		if !p.empty {
			filled = append(filled, &p)
		}
	}
	return filled, nil
}

func (in *Input) addEdges(inputs []string, options Options, stdin io.Reader) error {
	parts, err := in.add(inputs, part{}, options, stdin)
	if err == nil {
		err = settleHeaders(parts, options)
	}
	if err != nil {
		return err
	}
	first := &part{format: EdgeList, bipartite: options.Bipartite, weighted: options.WeightColumn != ""}
	if len(parts) > 0 {
		first = parts[0]
	} else if i := slices.IndexFunc(in.parts, func(p *part) bool { return p.width > 0 }); i >= 0 {
		first = in.parts[i]
	}
	in.description = first.description
	in.description.Format, in.description.Bipartite, in.description.Files = first.format, first.bipartite, len(in.parts)
	in.shape.Undirected, in.shape.Weighted = options.Undirected || first.undirected, first.weighted
	known := first
	for _, p := range parts {
		if known.targets == unknown {
			known = p
		}
		if err := cmp.Or(p.agreesWith(first), p.holdsTheSameAs(known)); err != nil {
			return err
		}
		in.description.IDType = commonType(in.description.IDType, p.description.IDType)
	}
	if first.bipartite {
		in.description.IDType = edgeio.IDString
	}
	return nil
}

// settleHeaders reads a first row that is in doubt as the other parts read theirs.
func settleHeaders(parts []*part, options Options) error {
	sure := slices.IndexFunc(parts, func(p *part) bool { return p.doubt == nil })
	for _, p := range parts {
		if p.doubt == nil {
			continue
		}
		if sure < 0 {
			return p.doubt
		}
		if options.Header = HeaderYes; parts[sure].description.Header {
			if err := p.sniff(options, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

func (in *Input) addVertices(options Options, stdin io.Reader) error {
	options.Format, options.Bipartite = "", in.description.Bipartite
	separated := in.description.Separator != "" && in.description.Separator != separatorNames[spaces]
	like := part{vertices: true, spacesInIDs: separated || in.description.Format == Parquet}
	like.integerIDs = in.description.IDType == edgeio.IDInteger || slices.ContainsFunc(in.parts, func(p *part) bool { return p.integerIDs })
	hasEdges := slices.ContainsFunc(in.parts, func(p *part) bool { return !p.empty })
	parts, err := in.add(options.Vertices, like, options, stdin)
	if !hasEdges && len(parts) > 0 {
		in.description.IDType = parts[0].description.IDType
	}
	for _, p := range slices.Backward(parts) {
		in.description.IDColumn, in.description.LabelColumn = p.description.IDColumn, p.description.LabelColumn
		in.description.IDType = commonType(in.description.IDType, p.description.IDType)
	}
	return err
}

// commonType returns a type that holds ids of both types. Text may hold any id, and declares nothing.
func commonType(a, b edgeio.IDType) edgeio.IDType {
	switch {
	case a == b:
		return a
	case a == edgeio.IDString || b == edgeio.IDString || a == edgeio.IDUUID || b == edgeio.IDUUID:
		return edgeio.IDString
	}
	return edgeio.IDNone
}

func (p *part) agreesWith(first *part) error {
	a, b := first.description, p.description
	if first.weighted == p.weighted && first.undirected == p.undirected && first.bipartite == p.bipartite &&
		(first.width == p.width || a.Header && b.Header) && strings.EqualFold(a.SourceColumn, b.SourceColumn) &&
		strings.EqualFold(a.TargetColumn, b.TargetColumn) && strings.EqualFold(a.WeightColumn, b.WeightColumn) {
		return nil
	}
	return fault.Invalid("the parts disagree on their columns: %s has %s, but %s has %s",
		displayName(first.Name), first.outline(), displayName(p.Name), p.outline())
}

// holdsTheSameAs notices a list of ids and names among files of edges.
func (p *part) holdsTheSameAs(other *part) error {
	if p.targets == unknown || p.targets == other.targets || p.width != other.width {
		return nil
	}
	if other.targets == words {
		p, other = other, p
	}
	return fault.Invalid("the parts disagree on their columns: the targets in %s are integers, but in %s text; "+
		"give a file of vertices with --vertices, or insist with --source-column and --target-column", displayName(other.Name), displayName(p.Name))
}

func (p *part) outline() string {
	outline := string(p.format) + " entries"
	if p.width > 0 {
		outline = fmt.Sprintf("%d columns (%s)", p.width, p.description.roles())
	}
	for _, trait := range []struct {
		is   bool
		name string
	}{{p.weighted, "weighted"}, {p.undirected, "undirected"}, {p.bipartite, "bipartite"}} {
		if trait.is {
			outline += ", " + trait.name
		}
	}
	return outline
}

// Shape implements Source.
func (in *Input) Shape() edgeio.Shape { return in.shape }

// Parts implements Source. The files of edges come first, then those of vertices.
func (in *Input) Parts() []edgeio.Part {
	parts := make([]edgeio.Part, len(in.parts))
	for i, p := range in.parts {
		parts[i] = p.Part
	}
	return parts
}

// Open implements Source. Different parts may be opened at once.
func (in *Input) Open(part int, from edgeio.Place) (edgeio.Reader, error) {
	return in.parts[part].open(from)
}

// Description says what was detected.
func (in *Input) Description() Description { return in.description }

// Preview returns the first n edges. It fails on more bad rows than are allowed among those that it
// reads, and uses up a part that can be read only once.
func (in *Input) Preview(n int) ([]edgeio.Edge, error) {
	preview := preview{want: n, badRowsLeft: in.shape.MaxBadRows}
	for _, p := range in.parts[:in.description.Files] {
		if len(preview.edges) >= n {
			break
		}
		from := edgeio.Place{}
		if p.layout != nil && p.layout.size != nil {
			from = p.start
			from.Declared = p.layout.size.vertices(p.bipartite)
		}
		reader, err := p.open(from)
		if err != nil {
			return nil, err
		}
		if err := errors.Join(preview.read(reader), reader.Close()); err != nil {
			return nil, err
		}
	}
	return preview.edges, nil
}

type preview struct {
	edges       []edgeio.Edge
	want        int
	badRowsLeft int64
	chunk       edgeio.Chunk
	batch       edgeio.Batch
}

func (p *preview) read(reader edgeio.Reader) error {
	for batch := &p.batch; len(p.edges) < p.want; {
		if err := reader.Next(&p.chunk); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if err := p.chunk.Parse(batch); err != nil {
			return err
		}
		if p.badRowsLeft -= batch.Skipped; p.badRowsLeft < 0 {
			return batch.Bad[0]
		}
		for i := range min(batch.Edges, p.want-len(p.edges)) {
			edge := edgeio.Edge{Source: batch.ID(2 * i), Target: batch.ID(2*i + 1)}
			if len(batch.Weights) > 0 {
				edge.Weight = batch.Weights[i]
			}
			p.edges = append(p.edges, edge)
		}
	}
	return nil
}

// Close releases the pipes that were never read.
func (in *Input) Close() (err error) {
	for _, p := range in.parts {
		if p.pipe != nil {
			err, p.pipe = errors.Join(err, p.pipe.Close()), nil
		}
	}
	return err
}
