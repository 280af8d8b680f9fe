package input

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input/adjacency"
	"github.com/ooc/ooc/internal/input/columns"
	"github.com/ooc/ooc/internal/input/delimited"
	"github.com/ooc/ooc/internal/input/metis"
	"github.com/ooc/ooc/internal/input/number"
	"github.com/ooc/ooc/internal/input/option"
	"github.com/ooc/ooc/internal/input/record"
	"github.com/ooc/ooc/internal/input/sized"
	"github.com/ooc/ooc/internal/input/stream"
)

// A file is one of an input's. There may be 100,000, so all that is alike in them is in a shared plan.
type file struct {
	path string
	size int64
	// offset and lines say where its rows start.
	offset, lines int32
	plan          *plan
	pipe          *pipe
}

// A pipe can be read only once, so its stream is kept, with the head that was taken from it.
type pipe struct {
	stream *stream.Stream
	head   []byte
}

func (f *file) name() string { return stream.DisplayName(f.path) }

func (f *file) start() edgeio.Place {
	return edgeio.Place{Offset: int64(f.offset), Lines: int64(f.lines)}
}

func (f *file) startAt(place edgeio.Place) {
	f.offset, f.lines = int32(place.Offset), int32(place.Lines)
}

// A plan says how a file is read. It never changes once it is shared.
type plan struct {
	format Format
	member string
	// memory is what a reader holds.
	memory int64
	// empty says that the file has no rows, and headerOnly that it has nothing but a header.
	empty, headerOnly bool
	undirected        bool
	choice            columns.Choice
	idType            edgeio.IDType

	// What the reader of each format needs.
	layout    delimited.Layout
	size      sized.Size
	metis     *metis.Header
	adjacency adjacency.Layout
	jsonKeys  []string

	// doubt says that the first row may as well be a header, and oneRow that there is no other.
	doubt, oneRow bool
	// ruled says that a rule below the header is passed over.
	ruled bool
	// integerIDs says that the first edges have only integers.
	integerIDs bool
	targets    content
}

// leastMemory is less than memory for Parquet. That counts three copies of a page of every column, but
// a page is held as stored only while it is decoded, which is for one column at a time.
func (p *plan) leastMemory() int64 {
	if p.format == Parquet {
		return p.memory * 2 / 3
	}
	return p.memory
}

func (p *plan) weighted() bool { return p.choice.Width > 0 && p.choice.Weight != record.None }

func (p *plan) expectsOneDataset() bool {
	return slices.ContainsFunc(p.choice.Expected, func(e record.Expectation) bool { return errors.Is(e.Err, columns.ErrOtherDataset) })
}

func (p *plan) describe() Description {
	c := &p.choice
	d := Description{
		Format: p.format, Member: p.member, Header: c.Header, Bipartite: c.Bipartite, IDType: p.idType, Undirected: c.Undirected,
		SourceColumn: c.SourceName, TargetColumn: c.TargetName, WeightColumn: c.WeightColumn, BackwardColumn: c.BackwardName,
		Notes: Notes{Notes: c.Notes},
	}
	if p.format == CSV || p.format == EdgeList && c.Width > 0 {
		d.Separator = cmp.Or(separatorNames[p.layout.Separator], strconv.Quote(p.layout.Separator))
	}
	return d
}

// columns is 0 for a format that has none to choose.
func (p *plan) columns() int {
	if p.choice.SourceName == "" {
		return 0
	}
	return p.choice.Width
}

func (f *file) agreesWith(first *file) error {
	p, q := first.plan, f.plan
	a, b := &p.choice, &q.choice
	if p.weighted() == q.weighted() && p.undirected == q.undirected && a.Bipartite == b.Bipartite &&
		(p.columns() == q.columns() || a.Header && b.Header) && strings.EqualFold(a.SourceName, b.SourceName) &&
		strings.EqualFold(a.TargetName, b.TargetName) && strings.EqualFold(a.WeightColumn, b.WeightColumn) {
		return nil
	}
	return fault.Invalid("the parts disagree on their columns: %s has %s, but %s has %s", first.name(), p.outline(), f.name(), q.outline())
}

func (p *plan) outline() string {
	outline := string(p.format) + " entries"
	if p.columns() > 0 {
		outline = fmt.Sprintf("%d columns (%s)", p.columns(), p.describe().roles())
	}
	for _, trait := range []struct {
		is   bool
		name string
	}{{p.weighted(), "weighted"}, {p.undirected, "undirected"}, {p.choice.Bipartite, "bipartite"}} {
		if trait.is {
			outline += ", " + trait.name
		}
	}
	return outline
}

// A content is what the targets of a file are, where all its sources are integers.
type content int

const (
	unknown content = iota
	integers
	words
)

func contentOf(sources, targets []string) content {
	isText := func(id string) bool { return id != "" && !number.IsInteger(id) }
	switch {
	case slices.ContainsFunc(sources, isText):
		return unknown
	case !slices.ContainsFunc(targets, isText):
		return integers
	case 2*len(slices.DeleteFunc(slices.Clone(targets), number.IsInteger)) >= len(targets): // a name may be a number
		return words
	}
	return unknown
}

// holdsTheSameAs notices a list of ids and names among files of edges.
func (f *file) holdsTheSameAs(other *file) error {
	if f.plan.targets == unknown || f.plan.targets == other.plan.targets || f.plan.columns() != other.plan.columns() {
		return nil
	}
	if other.plan.targets == words {
		f, other = other, f
	}
	return fault.Invalid("the parts disagree on their columns: the targets in %s are integers, but in %s text; "+
		"give a file of vertices with %s, or insist with %s and %s", other.name(), f.name(), option.Vertices, option.SourceColumn, option.TargetColumn)
}
