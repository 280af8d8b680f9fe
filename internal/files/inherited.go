package files

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ooc/ooc/internal/catalog"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input"
	"github.com/ooc/ooc/internal/input/columns"
	"github.com/ooc/ooc/internal/input/option"
)

// An update reads its files with the options of the ingest, which its user may have forgotten.

// checkInheritedHeader refuses files of edges that belie the ingest's word on the header. Their first
// edge would be lost, or their header would be an edge. given has the update's own options.
func (in *Opened) checkInheritedHeader(given input.Options, earlier input.Description) error {
	d := in.Description()
	if given.Header != input.HeaderAuto || d.Separator == "" {
		return nil
	}
	refuse := func(row []string, finding string, inherited fault.Term) error {
		return fault.Invalid("the first row of %s has %s, which %s, but the ingest was given %s: say which holds here with %s or %s",
			catalog.Listed(in.files.Paths), edgeio.Quote(strings.Join(row, ",")), finding, inherited, option.Header, option.NoHeader)
	}
	switch in.files.Header {
	case input.HeaderYes:
		names := []string{d.SourceColumn, d.TargetColumn}
		known := []string{earlier.SourceColumn, earlier.TargetColumn, given.SourceColumn, given.TargetColumn}
		isNew := func(name string) bool {
			return !slices.ContainsFunc(known, func(other string) bool { return strings.EqualFold(name, other) })
		}
		isRecorded := earlier.SourceColumn != "" && earlier.TargetColumn != "" // an erasure may have cleared one
		if isRecorded && slices.ContainsFunc(names, isNew) && len(columns.NamedEnds(names))+len(columns.LikelyEnds(names)) == 0 {
			return refuse(names, "may be an edge", option.Header)
		}
	case input.HeaderNo:
		if in.Print.IsStream() { // which cannot be read twice
			return nil
		}
		first, _ := in.Preview(1) // the update meets any error again
		for _, edge := range first {
			names := []string{strings.TrimPrefix(edge.Source, edgeio.SourcePrefix), strings.TrimPrefix(edge.Target, edgeio.TargetPrefix)}
			if len(columns.NamedEnds(names)) > 0 && (columns.IsSureSource(names[0]) || strings.EqualFold(names[0], "from")) {
				return refuse(names, "looks like a header", option.NoHeader)
			}
		}
	}
	return nil
}

// blameInherited adds to a refusal of some files any format or separator that only the ingest was given.
func blameInherited(err error, given, used input.Options) error {
	inherited := func(name fault.Term, value string) error {
		return fault.Errorf("%w; the ingest's %s, %s, holds unless the update gives another", err, name, value)
	}
	switch {
	case !errors.Is(err, fault.ErrInvalid):
		return err
	case used.Format != given.Format:
		return inherited(option.Format, string(used.Format))
	case used.Separator != given.Separator:
		return inherited(option.Separator, fmt.Sprintf("%q", used.Separator))
	}
	return err
}
