package files

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/ooc/ooc/internal/catalog"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/fingerprint"
	"github.com/ooc/ooc/internal/input"
	"github.com/ooc/ooc/internal/update"
)

// A Change is ooc.Change.
type Change struct {
	Add, Remove, RemoveVertices []string
	Stdin                       io.Reader
	input.Options
}

// An OpenedChange is ready to be read.
type OpenedChange struct {
	update.Change
	Print fingerprint.Print
	// IDType is what the edges to add declare.
	IDType edgeio.IDType
	files  []*Opened
	work   catalog.Work
}

// OpenChange opens the files of an update to a generation's newest version.
func OpenChange(ctx context.Context, change Change, g *catalog.Generation, work catalog.Work) (_ *OpenedChange, err error) {
	base := g.Newest()
	if err := change.check(base); err != nil {
		return nil, err
	}
	options, err := g.ReadOptions(change.Options)
	if err != nil {
		return nil, err
	}
	if len(change.Add) > 0 && change.Where == "" && g.HasForgottenWhere() {
		return nil, fault.Invalid("the ingest's %s named an id that was erased, so the store no longer has it: give it with each update, or %s to keep every row",
			fault.Option("Where", "--where"), fault.Option(`Where = "true"`, "--where true"))
	}
	options.Undirected = !base.Summary.Directed
	options.Bipartite = base.Input.Bipartite
	c := &OpenedChange{work: work}
	c.TextIDs = options.IDs == input.IDsText
	c.OnlyListed = options.OnlyListed
	options.OnlyListed = false
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	earlier := base.Input
	if !base.Summary.TextIDs {
		earlier.IDType = edgeio.IDInteger
	}
	var prints [4]fingerprint.Print
	// open returns nil if there are no files.
	open := func(print *fingerprint.Print, paths []string, options input.Options) edgeio.Source {
		if len(paths)+len(options.Vertices) == 0 || err != nil {
			print.Digest = "none"
			return nil
		}
		var in *Opened
		if in, err = openFiles(ctx, Files{paths, change.Stdin, options}, &earlier); err != nil {
			if len(paths) > 0 {
				err = blameInherited(err, change.Options, options)
			}
			return nil
		}
		c.files = append(c.files, in)
		err = in.Identify(ctx, nil, work)
		if err == nil {
			err = in.checkInheritedHeader(change.Options, earlier)
		}
		*print = in.Print
		return in.Input
	}

	vertices := input.Options{
		Vertices: options.Vertices, IDColumn: options.IDColumn, LabelColumn: options.LabelColumn, Header: options.Header,
		Separator: options.Separator, IDs: options.IDs, Bipartite: options.Bipartite, MaxBadRows: options.MaxBadRows,
	}
	c.Vertices = open(&prints[0], nil, vertices)
	options.Vertices, options.IDColumn, options.LabelColumn = nil, "", ""
	c.Add = open(&prints[1], change.Add, options)
	if c.Add != nil {
		c.IDType = c.files[len(c.files)-1].Description().IDType
	}
	options.NoWeights, options.WeightColumn, options.Where = true, "", ""
	c.Remove = open(&prints[2], change.Remove, options)
	if err != nil {
		return nil, err
	}
	if prints[3], err = c.openErase(ctx, change, vertices); err != nil {
		return nil, err
	}
	c.Print = fingerprint.Join(fmt.Sprintln(c.OnlyListed, vertices.IDColumn, vertices.IDs), prints[:]...)
	c.Once = c.Print.IsStream()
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
func (c *OpenedChange) checkShapes(base catalog.Version, change Change) error {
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
func (c *OpenedChange) openErase(ctx context.Context, change Change, list input.Options) (fingerprint.Print, error) {
	if len(change.RemoveVertices) == 0 {
		return fingerprint.Print{Digest: "none"}, nil
	}
	paths, err := new(Opened).expand(change.RemoveVertices)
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
		for _, err := range input.IDsSpelled(path, list.IDColumn, list.IDs, nil) {
			return err != nil
		}
		return false
	}
	ids := func(yield func(string, error) bool) {
		for _, path := range paths {
			from := list.IDColumn
			if change.IDColumn == "" && (print.IsStream() || lacksColumn(path)) {
				from = ""
			}
			for id, err := range input.IDsSpelled(path, from, list.IDs, change.Stdin) {
				if !yield(id, err) {
					return
				}
			}
		}
	}
	c.Erase = listOf(ids, list.Bipartite)
	return print, err
}

// Confirm fails if the files have changed since they were opened.
func (c *OpenedChange) Confirm(ctx context.Context) error {
	for _, in := range c.files {
		if _, err := in.Confirm(ctx, c.work); err != nil {
			return err
		}
	}
	return nil
}

// Close closes the files.
func (c *OpenedChange) Close() {
	for _, in := range c.files {
		_ = in.Close() // it was only read
	}
}
