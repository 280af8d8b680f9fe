// Package input recognises the files that hold a graph, and presents them as an edgeio.Source. A file is read
// if it is recognised and its chosen columns look like what they were taken for. Otherwise it is refused.
//
// Open looks at the start of each file, and settles a plan for it. The packages below do the rest:
//
//	listing      which files the inputs name
//	stream       from a file to its text
//	sample       the separator and the header of a table of text
//	columns      which column has which role, and whether the rows bear that out
//	record       from the fields of a row to an edge, with where and number
//	delimited, jsonl, parquetfile, sized, metis, adjacency
//	             the readers, which are told the plan and guess nothing
//
// It imports those and edgeio, and nothing of the store.
package input

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input/columns"
	"github.com/ooc/ooc/internal/input/delimited"
	"github.com/ooc/ooc/internal/input/listing"
	"github.com/ooc/ooc/internal/input/record"
	"github.com/ooc/ooc/internal/input/stream"
	"github.com/ooc/ooc/internal/input/where"
)

// An Input is a set of files whose layout is settled. It is a Source.
type Input struct {
	edges, vertices []file
	// groups has the files of each part.
	groups      [][]file
	parts       []edgeio.Part
	ids         [2]record.IDRule
	shape       edgeio.Shape
	description Description
	// earlier describes the input that this one adds to, if there is one.
	earlier *Description
}

// Expand lists the files that inputs name: see listing.List.
func Expand(inputs []string) ([]string, error) {
	found, err := listing.List(inputs)
	return found.Paths, err
}

// Open expands inputs, looks at the start of each file, and refuses what is ambiguous or disagrees.
// It holds no file open but pipes.
func Open(inputs []string, options Options, stdin io.Reader) (*Input, error) {
	return OpenAfter(nil, inputs, options, stdin)
}

// OpenAfter is Open for files that add to an earlier input, if that is not nil. It reads their columns
// and ids as it would have done beside that input's edges.
func OpenAfter(earlier *Description, inputs []string, options Options, stdin io.Reader) (*Input, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	if slices.Contains(inputs, stream.StandardInput) && slices.Contains(options.Vertices, stream.StandardInput) {
		return nil, fault.Invalid("standard input cannot hold both the edges and the vertices")
	}
	in := &Input{earlier: earlier, shape: edgeio.Shape{
		Labelled: options.LabelColumn != "", MaxBadRows: options.MaxBadRows,
		HasList: len(options.Vertices) > 0, OnlyListed: options.OnlyListed,
	}}
	if err := in.settle(inputs, options, stdin); err != nil {
		return nil, errors.Join(err, in.Close())
	}
	in.group(in.edges, false)
	in.group(in.vertices, true)
	return in, nil
}

func (in *Input) settle(inputs []string, options Options, stdin io.Reader) (err error) {
	s := &sniffer{Options: options, stdin: stdin, manyDatasets: in.earlier.hasManyDatasets(), noCounts: in.earlier.hasBareRows()}
	if options.Where != "" {
		if s.filter, err = where.Compile(options.Where); err != nil {
			return err
		}
	}
	if in.edges, err = in.list(inputs); err != nil {
		return err
	}
	if err := in.sniffEdges(s); err != nil {
		return err
	}
	if in.hidesDatasets() {
		s.manyDatasets = true
		if err := s.sniffAll(in.edges); err != nil {
			return err
		}
	}
	in.ids = s.idRules()
	first, err := in.describeEdges(options)
	if err != nil {
		return err
	}
	if in.vertices, err = in.list(options.Vertices); err != nil {
		return err
	}
	return in.settleVertices(options, first, stdin)
}

func (in *Input) list(inputs []string) ([]file, error) {
	found, err := listing.List(inputs)
	in.NoteSkipped(found.Skipped)
	files := make([]file, len(found.Paths))
	for i, path := range found.Paths {
		files[i].path = path
	}
	return files, err
}

// NoteSkipped adds to the files that the Description says were left out, for a caller that lists them itself.
func (in *Input) NoteSkipped(files int) { in.description.Notes.SkippedFiles += files }

// hidesDatasets reports whether Splink's rows name more than one data set, though the first rows of some
// file do not. It may read all the files. A pipe cannot be read twice, so there such a row is refused.
func (in *Input) hidesDatasets() bool {
	datasets, many := map[string]bool{}, false
	for _, f := range in.edges {
		many = many || f.plan.choice.ManyDatasets
		if !f.plan.empty && f.plan.expectsOneDataset() {
			datasets[f.plan.choice.Dataset] = true
		}
	}
	if len(datasets) != 1 || many {
		return many || len(datasets) > 1
	}
	for i := range in.edges {
		if f := &in.edges[i]; f.pipe == nil {
			// Any other error is met again, and reported, by the ingest.
			if err := in.eachBatch(f, edgeio.Place{}, func(*edgeio.Batch) error { return nil }); err != nil {
				return errors.Is(err, columns.ErrOtherDataset)
			}
		}
	}
	return false
}

// describeEdges checks that the files agree, and returns the plan that stands for them all.
func (in *Input) describeEdges(options Options) (*plan, error) {
	first := &file{plan: &plan{format: EdgeList}}
	if i := slices.IndexFunc(in.edges, func(f file) bool { return !f.plan.empty }); i >= 0 {
		first = &in.edges[i]
	} else if i := slices.IndexFunc(in.edges, func(f file) bool { return f.plan.choice.Width > 0 }); i >= 0 {
		first = &in.edges[i]
	}
	skipped := in.description.Notes.SkippedFiles
	in.description = first.plan.describe()
	in.description.Files = len(in.edges)
	in.description.Bipartite = in.description.Bipartite || options.Bipartite
	in.NoteSkipped(skipped)
	in.shape.Undirected = options.Undirected || first.plan.undirected
	in.shape.Weighted = first.plan.weighted() || first.plan.choice.Width == 0 && options.WeightColumn != ""
	known := first
	for i := range in.edges {
		f := &in.edges[i]
		if f.plan.empty {
			continue
		}
		if known.plan.targets == unknown {
			known = f
		}
		if err := cmp.Or(f.agreesWith(first), f.holdsTheSameAs(known)); err != nil {
			return nil, err
		}
		in.description.IDType = commonType(in.description.IDType, f.plan.idType)
		in.shape.Vertices = max(in.shape.Vertices, f.plan.size.Vertices(f.plan.choice.Bipartite))
	}
	if in.description.Bipartite {
		in.description.IDType = edgeio.IDString
	}
	return first.plan, nil
}

func (in *Input) settleVertices(options Options, edges *plan, stdin io.Reader) error {
	options.Format = ""
	s := &sniffer{Options: options, stdin: stdin, list: &list{edges: edges.choice}}
	s.list.edges.Bipartite = in.description.Bipartite
	s.list.spacesInIDs = edges.format == Parquet || edges.format == JSONLines || edges.adjacency.Tabs ||
		in.description.Separator != "" && edges.layout.Separator != delimited.Spaces
	s.list.integerIDs = in.description.IDType == edgeio.IDInteger || slices.ContainsFunc(in.edges, func(f file) bool { return f.plan.integerIDs })
	if in.earlier != nil {
		s.list.follow(in.earlier)
	}
	if err := s.sniffAll(in.vertices); err != nil {
		return err
	}
	typed := slices.ContainsFunc(in.edges, func(f file) bool { return !f.plan.empty })
	for _, f := range slices.Backward(in.vertices) {
		if f.plan.empty {
			continue
		}
		if !typed {
			in.description.IDType = f.plan.idType
			typed = true
		}
		in.description.IDColumn, in.description.LabelColumn = f.plan.choice.SourceName, f.plan.choice.LabelName
		in.description.IDType = commonType(in.description.IDType, f.plan.idType)
	}
	return nil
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

// Shape implements edgeio.Source.
func (in *Input) Shape() edgeio.Shape { return in.shape }

// Description says what was detected.
func (in *Input) Description() Description { return in.description }

// Close releases the pipes that were never read.
func (in *Input) Close() (err error) {
	for _, files := range [][]file{in.edges, in.vertices} {
		for _, f := range files {
			if f.pipe != nil && f.pipe.stream != nil {
				err = errors.Join(err, f.pipe.stream.Close())
				f.pipe.stream = nil
			}
		}
	}
	return err
}
