package catalog

import (
	"context"
	"errors"
	"testing"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/fingerprint"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/input"
)

func TestAnEarlierReadingIsNotUnchanged(t *testing.T) {
	dir := Dir{Path: t.TempDir()}
	edges := func(yield func(edgeio.Edge, error) bool) { yield(edgeio.Edge{Source: "a", Target: "b"}, nil) }
	// With no Options, it makes a generation like one of format 1.
	from := Origin{Print: fingerprint.Print{Digest: "same"}, Build: func(ctx context.Context, config ingest.Config) (ingest.Summary, error) {
		return ingest.Build(ctx, edgeio.Stream{Edges: edges}, config)
	}}
	build := func(replace bool) (*Generation, bool, error) {
		builder, err := dir.NewBuilder(Work{Memory: 64 * budget.MiB, Threads: 1}, replace)
		if err != nil {
			t.Fatal(err)
		}
		return builder.Build(t.Context(), from)
	}
	old, _, err := build(false)
	if err != nil {
		t.Fatal(err)
	}
	from.Options = new(input.Options)
	from.IsRevised = func(context.Context, int64) (bool, error) { return true, nil }
	if _, _, err := build(false); !errors.Is(err, fault.ErrInvalid) {
		t.Errorf("the same call gave %v", err)
	}
	if next, unchanged, err := build(true); err != nil || unchanged || next.Newest().Digest == old.Newest().Digest {
		t.Errorf("a replacement gave %+v, %v, %v", next, unchanged, err)
	}
	if _, unchanged, err := build(false); err != nil || !unchanged {
		t.Errorf("after the replacement, the same call gave %v, %v", unchanged, err)
	}
}
