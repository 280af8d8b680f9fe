package input

import (
	"bytes"
	"cmp"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input/adjacency"
	"github.com/ooc/ooc/internal/input/columns"
	"github.com/ooc/ooc/internal/input/metis"
	"github.com/ooc/ooc/internal/input/option"
	"github.com/ooc/ooc/internal/input/record"
	"github.com/ooc/ooc/internal/input/sized"
)

// Formats that are made for graphs have no columns to choose.

func (s *sniffer) refuseColumnOptions(p *plan, f *file) error {
	if s.SourceColumn+s.TargetColumn+s.WeightColumn+s.Separator != "" {
		return fault.Invalid("%s is read as %s, which has no columns to choose or to separate: if it is a table, use %s", f.name(), p.format, option.FormatEdgeList)
	}
	if s.filter != nil && p.format != MatrixMarket && p.format != DIMACS {
		return fault.Invalid("%s is read as %s, which has no rows for %s to choose", f.name(), p.format, option.Where)
	}
	return nil
}

func (s *sniffer) sniffAdjacency(p *plan, h head) error {
	p.adjacency = adjacency.Layout{Relations: p.format == SIF, Tabs: p.format == SIF && bytes.IndexByte(h.text, '\t') >= 0}
	p.choice.Mapping = record.Ends(0, 2)
	p.choice.Bipartite = s.Bipartite
	for end, ids := range p.adjacency.Sample(h.text) {
		s.profile.Add(end, ids)
	}
	return s.refuseColumnOptions(p, h.file)
}

func (s *sniffer) sniffSized(p *plan, h head) error {
	read := sized.ReadMatrixMarket
	if p.format == DIMACS {
		read = sized.ReadDIMACS
	}
	header, err := read(h.name(), h.text)
	p.undirected = header.Undirected && !s.Directed
	switch {
	case err != nil:
		return err
	case header.NoWeight != "" && !s.NoWeights:
		return fault.Invalid("%s: %s: use %s", h.name(), header.NoWeight, option.NoWeights)
	case p.format == MatrixMarket && p.undirected && s.Bipartite:
		return edgeio.InvalidAt(h.name(), 1, "a symmetric matrix stores half of its entries, so it does not go with %s", option.Bipartite)
	case header.Rows != header.Columns && !s.Bipartite:
		return edgeio.InvalidAt(h.name(), header.Line, "the matrix is %d by %d, not square: use %s", header.Rows, header.Columns, option.Bipartite)
	}
	h.startAt(header.Start)
	p.size = header.Size
	p.layout, p.choice.Mapping = header.Layout(!s.NoWeights)
	p.choice.Bipartite = s.Bipartite
	return cmp.Or(s.refuseColumnOptions(p, h.file), columns.BindFilter(h.name(), &p.choice.Mapping, s.filter))
}

func (s *sniffer) sniffMETIS(p *plan, h head) error {
	header, start, err := metis.ReadHeader(h.name(), h.text)
	if err != nil {
		return err
	}
	if s.Bipartite {
		return edgeio.InvalidAt(h.name(), start.Lines, "a METIS file does not go with %s", option.Bipartite)
	}
	header.Weighted = header.Weighted && !s.NoWeights
	header.Directed = s.Directed
	h.startAt(start)
	p.metis, p.size = header, header.Size
	p.undirected = !s.Directed
	p.choice.Mapping = record.Ends(0, 3)
	if header.Weighted {
		p.choice.Weight = 2
	}
	return s.refuseColumnOptions(p, h.file)
}
