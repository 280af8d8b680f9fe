package input

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
)

// hasManyDatasets reports whether Splink's ids were given their data set in front. d may be nil.
func (d *Description) hasManyDatasets() bool {
	return d != nil && strings.HasPrefix(strings.ToLower(d.SourceColumn), "source_dataset") && strings.Contains(d.SourceColumn, ",")
}

// follow reads a list of vertices as one that came with an earlier input's edges.
func (l *list) follow(earlier *Description) {
	// Edges that a program supplied have no format, and any ids.
	tabular := earlier.Format == "" || earlier.Format == Parquet || earlier.Format == JSONLines
	l.spacesInIDs = tabular || earlier.Separator != "" && earlier.Separator != "spaces"
	l.integerIDs = earlier.IDType == edgeio.IDInteger
	l.edges.SourceName, l.edges.ManyDatasets = earlier.SourceColumn, earlier.hasManyDatasets()
}

// IsRevised reports whether the input is now read otherwise than it was for a store of format 1 with
// the same Description, whose ingest skipped so many bad rows. It may read all the files of text.
func (in *Input) IsRevised(ctx context.Context, skipped int64) (bool, error) {
	look := func(batch *edgeio.Batch) error {
		skipped -= batch.Skipped
		if batch.Revised || skipped < 0 {
			return errEnough
		}
		return ctx.Err()
	}
	for _, f := range slices.Concat(in.edges, in.vertices) {
		if f.plan.ruled {
			return true, nil
		}
		if f.plan.format == Parquet {
			continue
		}
		err := in.eachBatch(&f, edgeio.Place{}, look)
		if errors.Is(err, errEnough) || errors.Is(err, fault.ErrInvalid) {
			return true, nil
		}
		if err != nil {
			return false, err
		}
	}
	return false, nil
}
