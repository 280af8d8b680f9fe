package input

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input/columns"
	"github.com/ooc/ooc/internal/input/delimited"
	"github.com/ooc/ooc/internal/input/listing"
	"github.com/ooc/ooc/internal/input/number"
	"github.com/ooc/ooc/internal/input/option"
	"github.com/ooc/ooc/internal/input/record"
	"github.com/ooc/ooc/internal/input/sample"
	"github.com/ooc/ooc/internal/input/sized"
)

// sniffTable settles the plan of an edge list, a CSV file or a list of vertices.
func (s *sniffer) sniffTable(p *plan, h head, header Header) error {
	hint := s.hint(h, header)
	text := sample.Look(h.text, hint)
	if text.Hashed {
		return fault.Invalid("%s has only lines that start with #: if they are edges, put a header above them; if comments, a space after each #", h.name())
	}
	if text.Width == 0 {
		p.empty = true
		if !h.ended {
			return fault.Invalid("%s has only comments and empty rows in its first %d bytes", h.name(), len(h.text))
		}
		return nil
	}
	p.format = CSV
	if text.IsEdgeList(hint) {
		p.format = EdgeList
	}
	h.startAt(text.Start)
	p.doubt, p.oneRow = text.Doubt, text.Doubt && len(text.Rows) == 1
	p.ruled = text.Ruled
	p.layout = delimited.Layout{Dialect: text.Dialect, Header: text.HeaderRow}

	request := s.request()
	values := s.findAttributes(p, text, &request)
	t := columns.Table{Names: text.Names, Commented: text.Commented, Values: values, Whole: h.ended && text.Whole}
	t.Numeric = numericColumns(text.Width, values)
	if err := s.choose(p, h.file, t, request); err != nil {
		return err
	}
	if t.Whole && len(text.Rows) == 0 {
		p.empty, p.headerOnly = true, true
		s.header = text.Names
	}
	s.fit(p, text, t)
	if s.list != nil {
		return nil
	}
	ends := s.profileIDs(p, h.file, values)
	p.integerIDs = contentOf(ends[0], ends[1]) == integers
	if text.Names == nil && (s.SourceColumn == "" || s.TargetColumn == "") {
		p.targets = contentOf(ends[0], ends[1])
	}
	return cmp.Or(s.followComments(p, h), s.refuseBareMatrix(h, text), s.refuseCounts(h, text))
}

func (s *sniffer) hint(h head, header Header) sample.Hint {
	hint := sample.Hint{
		Table: s.Format == CSV || (h.extension == ".csv" || h.extension == ".tsv") && s.Format != EdgeList, EdgeList: s.Format == EdgeList,
		Single: s.Format == CSV, Separator: s.separator(), Header: header == HeaderYes, NoHeader: header == HeaderNo,
		Named: namedColumns(s.SourceColumn, s.TargetColumn, s.WeightColumn), Borrowed: s.header,
	}
	hint.Keys, _ = listing.Partition(h.path)
	if s.list != nil {
		hint.Vertices, hint.Bare, hint.IntegerIDs = true, s.list.bare, s.list.integerIDs
		hint.Single = (hint.Table || s.list.spacesInIDs) && s.LabelColumn == ""
		hint.Named = namedColumns(s.IDColumn, s.LabelColumn)
		hint.IDColumn, hint.LabelColumn = max(numberedColumn(s.IDColumn), 0), numberedColumn(s.LabelColumn)
		if !bytes.Contains(h.text, []byte(hint.Separator)) {
			hint.Separator = "" // it was meant for the edges alone
		}
	}
	return hint
}

// findAttributes notices a third column of networkx's dictionaries, and takes the weight from those.
// It returns the first values of each column.
func (s *sniffer) findAttributes(p *plan, text sample.Text, request *columns.Request) func(column int) []string {
	isOther := func(field string) bool { return !strings.HasPrefix(field, "{") || !strings.HasSuffix(field, "}") }
	if s.list != nil || s.NoWeights || text.Names != nil || text.Width != 3 || slices.ContainsFunc(text.Rows.Column(2), isOther) {
		return text.Rows.Column
	}
	p.layout.Attribute = "weight"
	if len(namedColumns(request.Weight)) > 0 {
		p.layout.Attribute, request.Weight = request.Weight, "3"
	}
	weights := text.Rows.Column(2)
	for i, dictionary := range weights {
		weights[i] = string(delimited.Attribute([]byte(dictionary), p.layout.Attribute))
	}
	return func(column int) []string {
		if column == 2 {
			return weights
		}
		return text.Rows.Column(column)
	}
}

// fit sets what rows may look like. Where spaces separate fields, a missing one shifts the rest,
// so rows must be alike unless only their first fields are wanted.
func (s *sniffer) fit(p *plan, text sample.Text, t columns.Table) {
	l, c := &p.layout, &p.choice
	l.Least = slices.Max(append(c.Required(), 0)) + 1
	l.Most = c.Width
	if l.Separator == delimited.Spaces {
		switch isEdges := s.list == nil; {
		case !isEdges && c.Label == record.None, isEdges && s.NoWeights && s.TargetColumn != "":
			l.Most = delimited.MaxColumns
		case isEdges && s.NoWeights:
			l.Most = max(c.Width, 4)
		default:
			l.Least = c.Width
		}
	}
	l.Numeric = len(text.Rows) > 0 && slices.Contains(t.Numeric, true)
	var weights []string
	if c.Weight != record.None && c.Weight < c.Width {
		weights = t.Values(c.Weight)
	} else if l.Attribute != "" {
		c.Expected = append(c.Expected, record.Expectation{Column: 2, Err: errLateWeight})
	}
	c.DecimalMark = number.DecimalMark(weights, l.Separator)
}

var snapUndirected = regexp.MustCompile(`(?i)\A(?:#.*\n)*#\s*undirected(?: graph| network|\s*\n)`)

// followComments follows what a file declares in its first lines: SNAP's "# Undirected graph", and
// KONECT's such as "% sym unweighted".
func (s *sniffer) followComments(p *plan, h head) error {
	if snapUndirected.Match(h.text[:h.offset]) && !s.Directed && !s.Undirected {
		p.undirected, p.choice.Undirected = true, true
	}
	banner := sized.Banner(h.text)
	if len(banner) < 2 || len(banner) > 3 || banner[0] != "%" {
		return nil
	}
	p.undirected = p.undirected || banner[1] == "sym" && !s.Directed
	p.choice.Bipartite = p.choice.Bipartite || banner[1] == "bip" && !s.SharedIDs
	if banner[len(banner)-1] == "dynamic" && !s.NoWeights && s.WeightColumn+s.Where == "" {
		return edgeio.InvalidAt(h.name(), 1, "the network is dynamic, so a row with -1 in its third column removes an edge: "+
			"for every edge that was ever there, use %s", option.NoWeights)
	}
	return nil
}
