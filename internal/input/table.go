package input

import (
	"bytes"
	"slices"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
)

// sniffTable settles the layout of an edge list, a CSV file or a list of vertices.
func (p *part) sniffTable(head []byte, ended bool, options Options) error {
	name, extension := displayName(p.Name), extensionOf(p.Name)
	h := hint{table: options.Format == CSV || extension == ".csv" || extension == ".tsv", edgeList: options.Format == EdgeList}
	h.table = h.table && !h.edgeList
	h.single = options.Format == CSV || p.vertices && (h.table || p.spacesInIDs) && options.LabelColumn == ""
	d, rows := detectDialect(head, h)
	if p.empty = len(rows) == 0; p.empty && !ended {
		return fault.Invalid("%s has only empty rows in its first %d bytes", name, len(head))
	} else if p.empty {
		p.layout = &layout{dialect: d, columns: columns{0, 1, none, none}, name: name, width: 2, least: 2, most: 2}
		return nil
	}
	p.format = CSV
	if d.separator == spaces || d.separator == '\t' && !h.table {
		p.format = EdgeList
	}
	p.readKONECT(head)
	t, rows := p.splitHeader(rows, options)
	chosen, err := p.chooseColumns(t, options)
	if err != nil {
		return err
	}
	l := &layout{dialect: d, columns: chosen, name: name, bipartite: p.bipartite, header: slices.Clone(t.names)}
	l.fit(t, rows, options)
	p.layout, p.description.Separator = l, separatorNames[d.separator]
	if p.vertices {
		return nil
	}
	p.integerIDs = contentOf(rows, chosen) == integers
	if t.names == nil && (options.SourceColumn == "" || options.TargetColumn == "") {
		p.targets = contentOf(rows, chosen)
	}
	if l.weight == none && !options.NoWeights && t.names == nil && slices.Contains(t.examples, "{'weight':") {
		return fault.Invalid("%s has its weights inside {...}: write them as a third column, or pass --no-weights", name)
	}
	return nil
}

// readKONECT follows a first line such as "% sym unweighted".
func (p *part) readKONECT(head []byte) {
	if banner := bannerOf(head); bytes.HasPrefix(head, []byte("% ")) && len(banner) > 1 && len(banner) <= 3 {
		p.undirected = banner[1] == "sym"
		p.bipartite = p.bipartite || banner[1] == "bip"
	}
}

// splitHeader notes where the data starts, and returns the table and its rows of data.
func (p *part) splitHeader(rows sample, options Options) (table, sample) {
	at, verdict := p.newJudge(options).findStart(rows)
	switch {
	case p.vertices:
		// The flag may have been meant for the edges alone.
		if options.Header == HeaderYes && couldBeNames(rows[at].fields) && !resembles(rows[at].fields[:1], rows[at+1:]) {
			verdict = isHeader
		}
	case options.Header == HeaderYes:
		verdict = isHeader
	case options.Header == HeaderNo:
		at, verdict = 0, isData
	}
	t := table{file: displayName(p.Name), examples: rows[at].fields}
	p.start, p.doubt, rows = rows[at].start, nil, rows[at:]
	if verdict == isEither {
		p.doubt = edgeio.NewBadRow(t.file, p.start.Lines+1, "cannot tell whether "+quoteAll(t.examples)+
			" is a header or an edge: pass --header or --no-header")
	}
	width := 0
	if verdict == isHeader {
		t.names, p.start, rows = rows[0].fields, rows[0].end, rows[1:]
		if rows.isNumbered() && rows.isRegular() && rows.width() == len(t.names)+1 && !rows.isNumeric(len(t.names)) {
			t.names = slices.Insert(t.names, 0, "") // R leaves its row names out of the header
		}
		width = len(t.names)
	} else {
		usual := rows.width()
		for _, row := range rows {
			if len(row.fields) == usual {
				width = max(width, row.filled(), min(usual, 2))
			}
		}
	}
	for column := range width {
		t.numeric = append(t.numeric, rows.isNumeric(column) || len(rows) == 0)
	}
	return t, rows
}

func quoteAll(fields []string) string {
	var quoted []string
	for _, field := range fields[:min(len(fields), 6)] {
		quoted = append(quoted, quote(field))
	}
	return strings.Join(quoted, ", ")
}

// chooseColumns gives the columns their roles, and describes the outcome.
func (p *part) chooseColumns(t table, options Options) (c columns, err error) {
	if p.vertices {
		if c, err = t.vertexColumns(options); err == nil {
			p.description = Description{IDColumn: t.describe(c.source), LabelColumn: t.describe(c.label)}
		}
	} else if c, err = t.edgeColumns(options); err == nil {
		p.description = Description{SourceColumn: t.describe(c.source), TargetColumn: t.describe(c.target), WeightColumn: t.describe(c.weight)}
	}
	p.description.Header, p.weighted, p.width = t.names != nil, c.weight != none, len(t.numeric)
	return c, err
}

// fit sets what rows may look like. Where spaces separate fields, a missing one shifts the rest,
// so rows must be alike unless only their first fields are wanted.
func (l *layout) fit(t table, rows sample, options Options) {
	l.width = len(t.numeric)
	l.least, l.most = l.needed(), l.width
	if l.separator == spaces {
		switch {
		case l.target == none && l.label == none, l.target != none && options.NoWeights && options.TargetColumn != "":
			l.most = maxColumns
		case l.target != none && options.NoWeights:
			l.most = max(l.width, 4)
		default:
			l.least = l.width
		}
	}
	l.numeric = len(rows) > 0 && slices.Contains(t.numeric, true)
	if l.weight != none {
		l.decimalMark = decimalMark(rows.column(l.weight), l.separator)
	}
}

// A content is what the targets of a file are, where all its sources are integers.
type content int

const (
	unknown content = iota
	integers
	words
)

func contentOf(rows sample, c columns) content {
	isText := func(id string) bool { return !isInteger(id) }
	targets := rows.column(c.target)
	switch {
	case slices.ContainsFunc(rows.column(c.source), isText):
		return unknown
	case !slices.ContainsFunc(targets, isText):
		return integers
	case 2*len(slices.DeleteFunc(slices.Clone(targets), isInteger)) >= len(targets): // a name may be a number
		return words
	}
	return unknown
}
