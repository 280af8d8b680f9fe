package input

import (
	"bytes"
	"cmp"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input/columns"
	"github.com/ooc/ooc/internal/input/jsonl"
	"github.com/ooc/ooc/internal/input/listing"
	"github.com/ooc/ooc/internal/input/number"
	"github.com/ooc/ooc/internal/input/option"
	"github.com/ooc/ooc/internal/input/parquetfile"
	"github.com/ooc/ooc/internal/input/record"
)

// choose gives the columns of a table their roles.
func (s *sniffer) choose(p *plan, f *file, t columns.Table, request columns.Request) (err error) {
	t.File = f.name()
	t.Keys, _ = listing.Partition(f.path)
	if s.list != nil {
		t.Bare = s.list.bare
		p.choice, err = columns.Vertices(t, s.IDColumn, s.LabelColumn, s.list.edges)
		return err
	}
	p.choice, err = columns.Edges(t, request)
	p.undirected = p.choice.Undirected
	return err
}

func (s *sniffer) request() columns.Request {
	return columns.Request{
		Source: s.SourceColumn, Target: s.TargetColumn, Weight: s.WeightColumn, NoWeights: s.NoWeights,
		Directed: s.Directed, Undirected: s.Undirected, Bipartite: s.Bipartite, SharedIDs: s.SharedIDs, TextIDs: s.IDs == IDsText,
		Filter: s.filter, ManyDatasets: s.manyDatasets,
	}
}

// profileIDs adds the first ids at each end of some edges to the profile, and returns them.
func (s *sniffer) profileIDs(p *plan, f *file, values func(column int) []string) (ends [2][]string) {
	if s.list != nil {
		return ends
	}
	_, partition := listing.Partition(f.path)
	for end, key := range []record.Key{p.choice.Source, p.choice.Target} {
		if column := key[len(key)-1]; column < p.choice.Width {
			ends[end] = values(column)
		} else {
			ends[end] = []string{string(partition[column-p.choice.Width])}
		}
		s.profile.Add(end, ends[end])
	}
	return ends
}

func numericColumns(width int, values func(column int) []string) []bool {
	numeric := make([]bool, width)
	for column := range numeric {
		some := values(column)
		numeric[column] = len(some) == 0 || number.Mostly(some)
	}
	return numeric
}

// errLateWeight is for formats whose rows name their own fields.
var errLateWeight = fault.Invalid("the row has a weight, though the first rows have none: %s ignores them all", option.NoWeights)

func (s *sniffer) sniffParquet(p *plan, f *file) error {
	// Profiling decodes a page, which is much of a small file.
	const mostProfiled = 8
	opened, err := parquetfile.Open(f.path, f.size)
	if err != nil {
		return err
	}
	defer opened.Close()
	t := columns.Table{Values: opened.Sample, Typed: true, Whole: opened.Rows() <= parquetfile.SampleRows}
	t.Names, t.Numeric = opened.Columns()
	p.empty = opened.Rows() == 0
	if len(t.Names) == 0 && !p.empty {
		return fault.Invalid("%s has no columns", f.name())
	}
	err = s.choose(p, f, t, s.request())
	if p.empty {
		// Any columns will do for no rows, but they describe the graph if no file has more.
		if err != nil {
			p.choice = columns.Choice{Header: true}
		}
		return nil
	}
	if err != nil {
		return err
	}
	types, err := opened.Check(&p.choice.Mapping, s.IDs == IDsNumbers)
	if err != nil {
		return err
	}
	p.idType = commonType(types[0], types[len(types)-1])
	s.profiled++
	s.profileIDs(p, f, func(column int) []string {
		if t.Numeric[column] {
			return []string{"0"}
		}
		if s.profiled > mostProfiled || s.IDs != IDsAuto || !opened.IsText(column) {
			return nil
		}
		return opened.Sample(column)
	})
	p.memory, err = opened.Memory(p.choice.Columns())
	return err
}

func (s *sniffer) sniffJSON(p *plan, h head) error {
	names, rows := jsonl.Sample(h.text)
	if len(names) == 0 {
		p.empty = h.ended && len(bytes.TrimSpace(h.text)) == 0
		if p.empty {
			return nil
		}
		return cmp.Or(h.refuseForeign(false), edgeio.InvalidAt(h.name(), 1, "the first lines are not JSON objects or arrays"))
	}
	values := func(column int) []string {
		fields := make([]string, len(rows))
		for i, row := range rows {
			if column < len(row) {
				fields[i] = row[column]
			}
		}
		return fields
	}
	t := columns.Table{Numeric: numericColumns(len(names), values), Values: values, Whole: h.ended}
	if bytes.TrimSpace(h.text)[0] == '{' {
		t.Names = names
		t.Typed = true
	}
	if err := s.choose(p, h.file, t, s.request()); err != nil && len(rows) == 1 && h.ended {
		return cmp.Or(h.refuseForeign(!bytes.Contains(h.text, []byte("["))), err) // a document in one line
	} else if err != nil {
		return err
	}
	p.jsonKeys = names
	if c := &p.choice; t.Typed && s.list == nil && !s.NoWeights && c.Weight == record.None &&
		c.IsSimple() {
		p.jsonKeys = append(names, "weight")
		c.Expected = append(c.Expected, record.Expectation{Column: c.Width, Err: errLateWeight})
		c.Width++
	}
	ends := s.profileIDs(p, h.file, values)
	p.integerIDs = s.list == nil && contentOf(ends[0], ends[1]) == integers
	return nil
}
