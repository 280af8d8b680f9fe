package fault

import (
	"fmt"
	"slices"
	"strings"
)

// A Term is a part of a message that the library and the command word differently, such as
// "IngestOptions.Replace" and "--replace". Give it to Invalid, InUse or Errorf for a %s.
type Term struct{ library, command string }

// Option returns a Term.
func Option(library, command string) Term { return Term{library, command} }

// String returns the library's wording.
func (t Term) String() string { return t.library }

// A reworded error also has the command's wording of its own text.
type reworded struct {
	error
	command string
}

func (r reworded) Unwrap() error { return r.error }

// Errorf is fmt.Errorf for arguments that may include Terms.
func Errorf(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	forCommand := slices.Clone(args)
	for i, arg := range args {
		if term, ok := arg.(Term); ok {
			forCommand[i] = term.command
		}
	}
	if text := fmt.Errorf(format, forCommand...).Error(); text != err.Error() {
		return reworded{err, text}
	}
	return err
}

// ForCommand returns the text of err with the command's wording of each Term, however deeply wrapped.
func ForCommand(err error) string { return reword(err.Error(), err) }

func reword(text string, err error) string {
	if r, ok := err.(reworded); ok { //nolint:errorlint // this walks the tree itself
		text = strings.Replace(text, r.Error(), r.command, 1)
	}
	switch wrapper := err.(type) { //nolint:errorlint // likewise
	case interface{ Unwrap() error }:
		return reword(text, wrapper.Unwrap())
	case interface{ Unwrap() []error }:
		for _, inner := range wrapper.Unwrap() {
			text = reword(text, inner)
		}
	}
	return text
}
