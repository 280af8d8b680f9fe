package edgeio

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/ooc/ooc/internal/fault"
)

const badRowsKept = 5

// A BadRow is a row that was skipped. As an error it is of the class fault.ErrInvalid.
type BadRow struct {
	File string `json:"file"`
	// Line counts from 1. In a Parquet file it is the number of the row.
	Line  int64  `json:"line"`
	Cause string `json:"cause"`
	// advice may name an option. It is not stored, as it matters only when the row stops an ingest.
	advice error
}

func (r BadRow) Error() string {
	if r.advice != nil {
		return fmt.Sprintf("%s:%d: %s: %v", r.File, r.Line, r.Cause, r.advice)
	}
	return fmt.Sprintf("%s:%d: %s", r.File, r.Line, r.Cause)
}

func (r BadRow) Unwrap() []error {
	if r.advice != nil {
		return []error{fault.ErrInvalid, r.advice}
	}
	return []error{fault.ErrInvalid}
}

type advised struct {
	error
	advice error
}

// Advise adds what to do about a bad row to its cause. The arguments may include a fault.Term.
func Advise(cause error, format string, args ...any) error {
	return advised{cause, fault.Errorf(format, args...)}
}

// InvalidAt refuses a file for what it has in a line.
func InvalidAt(file string, line int64, format string, args ...any) error {
	return fault.Invalid("%s:%d: %w", file, line, fault.Errorf(format, args...))
}

// Settle records the outcome of adding a row. An error of the class fault.ErrInvalid refuses the whole
// input, and is returned with its place. Any other makes a bad row.
func (b *Batch) Settle(file string, line int64, outcome error) error {
	switch {
	case outcome == nil:
		b.noteText(file, line)
	case errors.Is(outcome, fault.ErrInvalid):
		return InvalidAt(file, line, "%w", outcome)
	default:
		b.Skipped++
		if len(b.Bad) < badRowsKept {
			withAdvice, _ := errors.AsType[advised](outcome)
			b.Bad = append(b.Bad, BadRow{file, line, outcome.Error(), withAdvice.advice})
		}
	}
	return nil
}

// Quote shows users' text in a message: on one line, short, and with no control characters.
func Quote(text string) string {
	const longest = 40
	if len(text) > longest {
		return strconv.Quote(strings.ToValidUTF8(text[:longest], "")) + "..."
	}
	return strconv.Quote(text)
}
