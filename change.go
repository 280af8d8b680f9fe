package ooc

import (
	"context"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/ooc/ooc/internal/catalog"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/fingerprint"
	"github.com/ooc/ooc/internal/input"
	"github.com/ooc/ooc/internal/update"
)

// A Change names the files of an update, as [Files] does. Removals come first.
type Change struct {
	// Add has edges. One that the graph has is a repeat, as if both had been in one ingest.
	Add []string
	// Remove has edges to take away, with all their repeats. Their ends stay. It needs no weights.
	Remove []string
	// RemoveVertices lists ids to take away, with their edges.
	RemoveVertices []string
	Stdin          io.Reader
	// Options, of the type [ReadOptions], override those that the store was ingested with. Their
	// Vertices are added, or given new labels. Where applies only to Add.
	input.Options
}

// A StreamChange is a [Change] that a program supplies. Each iterator is used once, and may be nil.
// The first error that one yields ends the update. Edges are directed and weighted if the graph is.
type StreamChange struct {
	Add, Remove              iter.Seq2[Edge, error]
	Vertices, RemoveVertices iter.Seq2[string, error]
}

// An openedChange is ready to be read.
type openedChange struct {
	update.Change
	print  fingerprint.Print
	idType edgeio.IDType
	files  []*openedFiles
	work   catalog.Work
}

func (c StreamChange) open(base catalog.Version) *openedChange {
	opened, undirected := &openedChange{}, !base.Summary.Directed
	opened.Once = true
	if c.Add != nil {
		opened.Add = edgeio.Stream{Edges: c.Add, Undirected: undirected, Weighted: base.Summary.Weighted}
	}
	if c.Remove != nil {
		opened.Remove = edgeio.Stream{Edges: c.Remove, Undirected: undirected}
	}
	if c.Vertices != nil {
		opened.Vertices = edgeio.Stream{Vertices: c.Vertices}
	}
	if c.RemoveVertices != nil {
		opened.Erase = edgeio.Stream{Vertices: c.RemoveVertices}
	}
	return opened
}

func openChange(ctx context.Context, change Change, g *catalog.Generation, work catalog.Work) (_ *openedChange, err error) {
	base := g.Newest()
	if err := change.check(base); err != nil {
		return nil, err
	}
	options, err := g.ReadOptions(change.Options)
	if err != nil {
		return nil, err
	}
	options.Undirected = !base.Summary.Directed
	options.Bipartite = base.Input.Bipartite
	c := &openedChange{work: work}
	c.OnlyListed, options.OnlyListed = options.OnlyListed, false
	defer func() {
		if err != nil {
			c.close()
		}
	}()
	var prints [4]fingerprint.Print
	// open returns nil if there are no files.
	open := func(print *fingerprint.Print, paths []string, options ReadOptions) edgeio.Source {
		if len(paths)+len(options.Vertices) == 0 || err != nil {
			print.Digest = "none"
			return nil
		}
		var in *openedFiles
		if in, err = openFiles(ctx, Files{paths, change.Stdin, options}); err != nil {
			return nil
		}
		c.files = append(c.files, in)
		err = in.identify(ctx, nil, work)
		*print = in.print
		return in.Input
	}

	vertices := ReadOptions{
		Vertices: options.Vertices, IDColumn: options.IDColumn, LabelColumn: options.LabelColumn, Header: options.Header,
		Separator: options.Separator, IDs: options.IDs, Bipartite: options.Bipartite, MaxBadRows: options.MaxBadRows,
	}
	c.Vertices = open(&prints[0], nil, vertices)
	options.Vertices, options.IDColumn, options.LabelColumn = nil, "", ""
	c.Add = open(&prints[1], change.Add, options)
	if c.Add != nil {
		c.idType = c.files[len(c.files)-1].Description().IDType
	}
	options.NoWeights, options.WeightColumn, options.Where = true, "", ""
	c.Remove = open(&prints[2], change.Remove, options)
	if err != nil {
		return nil, err
	}
	if prints[3], err = c.openErase(ctx, change, vertices.IDColumn); err != nil {
		return nil, err
	}
	c.print = fingerprint.Join(fmt.Sprint(c.OnlyListed, vertices.IDColumn), prints[:]...)
	c.Once = c.print.IsStream()
	return c, c.checkShapes(base, change)
}

func (c *Change) check(base catalog.Version) error {
	paths := slices.Concat(c.Add, c.Remove, c.RemoveVertices, c.Vertices)
	stdin := slices.Index(paths, "-")
	switch {
	case len(paths) == 0:
		return fault.Invalid("there is nothing to change: give %s", fault.Option("Add, Remove, RemoveVertices or Vertices", "--add, --remove, --remove-vertices or --vertices"))
	case stdin >= 0 && slices.Contains(paths[stdin+1:], "-"):
		return fault.Invalid("standard input can be read only once")
	case stdin >= 0 && c.Stdin == nil:
		return fault.Invalid(`the input "-" needs Change.Stdin`)
	case c.Undirected && base.Summary.Directed, c.Directed && !base.Summary.Directed:
		return fault.Invalid("an update cannot change whether the graph is directed")
	case c.Bipartite && !base.Input.Bipartite:
		return fault.Invalid("an update cannot make the graph bipartite")
	}
	return nil
}

// checkShapes refuses edges of another kind than the graph's.
func (c *openedChange) checkShapes(base catalog.Version, change Change) error {
	for _, source := range []edgeio.Source{c.Add, c.Remove} {
		if source != nil && source.Shape().Undirected && base.Summary.Directed {
			return fault.Invalid("the graph is directed, and the update's files say that they are not: %s overrules them", fault.Option("Directed", "--directed"))
		}
	}
	if c.Add == nil || c.Add.Shape().Weighted == base.Summary.Weighted {
		return nil
	}
	if !base.Summary.Weighted {
		return fault.Invalid("%s has weights, and the graph has none: %s leaves them out", catalog.Listed(change.Add), fault.Option("NoWeights", "--no-weights"))
	}
	// A file with no rows cannot show that it has weights.
	if first, err := c.Add.(*input.Input).Preview(1); len(first) == 0 {
		c.Add = nil
		return err
	}
	return fault.Invalid("the graph has weights, and %s has none: %s names their column", catalog.Listed(change.Add), fault.Option("WeightColumn", "--weight-column"))
}

// openErase sets the source of the vertices to remove, and returns its print.
func (c *openedChange) openErase(ctx context.Context, change Change, column string) (fingerprint.Print, error) {
	if len(change.RemoveVertices) == 0 {
		return fingerprint.Print{Digest: "none"}, nil
	}
	paths, err := new(openedFiles).expand(change.RemoveVertices)
	if err != nil {
		return fingerprint.Print{}, err
	}
	survey, err := fingerprint.Look(paths)
	if err != nil {
		return fingerprint.Print{}, err
	}
	print, err := survey.Print(ctx, nil, nil, c.work.Threads, func(int64) {})
	// A plain list of ids need not have the column that the ingest's list had.
	lacksColumn := func(path string) bool {
		for _, err := range input.IDs(path, column, nil) {
			return err != nil
		}
		return false
	}
	ids := func(yield func(string, error) bool) {
		for _, path := range paths {
			from := column
			if change.IDColumn == "" && (print.IsStream() || lacksColumn(path)) {
				from = ""
			}
			for id, err := range input.IDs(path, from, change.Stdin) {
				if !yield(id, err) {
					return
				}
			}
		}
	}
	c.Erase = edgeio.Stream{Vertices: ids}
	return print, err
}

// confirm fails if the files have changed since they were opened.
func (c *openedChange) confirm(ctx context.Context) error {
	for _, in := range c.files {
		if _, err := in.confirm(ctx, c.work); err != nil {
			return err
		}
	}
	return nil
}

func (c *openedChange) close() {
	for _, in := range c.files {
		_ = in.Close() // it was only read
	}
}
