package fault

import (
	"errors"
	"fmt"
	"testing"
)

func TestTheCommandRewordsEveryTermAndNothingElse(t *testing.T) {
	inner := Invalid("the file %s is old: set %s", "Replace", Option("Replace", "--replace"))
	err := fmt.Errorf("ingest: %w", Errorf("%w, or %s", inner, Option("Fresh", "--fresh")))
	if got, want := err.Error(), "ingest: the file Replace is old: set Replace, or Fresh"; got != want {
		t.Errorf("the library says %q, want %q", got, want)
	}
	if got, want := ForCommand(err), "ingest: the file Replace is old: set --replace, or --fresh"; got != want {
		t.Errorf("the command says %q, want %q", got, want)
	}
	if !errors.Is(err, ErrInvalid) {
		t.Error("the class was lost")
	}
}
