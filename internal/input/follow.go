package input

import (
	"slices"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/input/columns"
	"github.com/ooc/ooc/internal/input/record"
)

// sniffEdges settles the files of edges. Where they leave a choice, the earlier input makes it.
func (in *Input) sniffEdges(s *sniffer) error {
	err := s.sniffAll(in.edges)
	earlier := in.earlier
	if earlier == nil {
		return err
	}
	if err != nil && earlier.hasBareTextRows() && s.Header == HeaderAuto && slices.ContainsFunc(in.edges, file.isInDoubt) {
		s.Header = HeaderNo
		err = s.sniffAll(in.edges)
	}
	if err == nil && earlier.Header {
		err = in.followColumns(s)
	}
	if earlier.IDType == edgeio.IDInteger { // so that 2.0 does not become a vertex beside 2
		s.profile.Add(0, []string{"0"})
		s.profile.Add(1, []string{"0"})
	}
	return err
}

func (f file) isInDoubt() bool { return f.plan != nil && f.plan.doubt }

// hasBareRows reports a table of text with no header. d may be nil.
func (d *Description) hasBareRows() bool { return d != nil && d.Separator != "" && !d.Header }

// hasBareTextRows reports such a table whose ids are not all integers.
func (d *Description) hasBareTextRows() bool { return d.hasBareRows() && d.IDType != edgeio.IDInteger }

// followColumns prefers the columns that the earlier input had to others that were guessed.
func (in *Input) followColumns(s *sniffer) error {
	earlier := in.earlier
	anyFile := func(differs func(columns.Choice) bool) bool {
		return slices.ContainsFunc(in.edges, func(f file) bool { return f.plan.choice.Header && differs(f.plan.choice) })
	}
	otherEnds := func(c columns.Choice) bool {
		return !strings.EqualFold(c.SourceName, earlier.SourceColumn) || !strings.EqualFold(c.TargetName, earlier.TargetColumn)
	}
	otherWeight := func(c columns.Choice) bool { return !strings.EqualFold(c.WeightColumn, earlier.WeightColumn) }
	if s.SourceColumn == "" && s.TargetColumn == "" && anyFile(otherEnds) {
		options := s.Options
		options.SourceColumn, options.TargetColumn = earlier.SourceColumn, earlier.TargetColumn
		if err := s.prefer(options, in.edges); err != nil {
			return err
		}
	}
	if s.WeightColumn != "" || s.NoWeights || earlier.WeightColumn == "" || !anyFile(otherWeight) {
		return nil
	}
	options := s.Options
	options.WeightColumn = earlier.WeightColumn
	return s.prefer(options, in.edges)
}

// prefer settles files again with other options, or as before if they do not fit those.
func (s *sniffer) prefer(options Options, files []file) error {
	other := *s
	other.Options = options
	other.profile, other.profiled = record.Profile{}, 0
	if other.sniffAll(files) == nil {
		*s = other
		return nil
	}
	return s.sniffAll(files)
}
