package algorithms

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input"
)

// sourceFlags name the vertices that an algorithm starts from.
type sourceFlags struct {
	ids  []string
	file string
}

func addSourceFlags(flags *pflag.FlagSet, meaning string) *sourceFlags {
	s := &sourceFlags{}
	flags.StringArrayVar(&s.ids, "source", nil, "the `id` of "+meaning+"; repeat it for more")
	flags.StringVar(&s.file, "source-file", "", "a text `file` with one id for --source on each line")
	return s
}

// read adds the ids in the file to s.ids, and to the recipe in place of the file.
func (s *sourceFlags) read(call *Call) error {
	if !call.flags.Changed("source-file") {
		return nil
	}
	ids, err := input.ReadIDs(s.file)
	if err != nil {
		return fmt.Errorf("--source-file: %w", err)
	}
	if len(ids) == 0 {
		return fault.Invalid("%s has no ids", s.file)
	}
	call.Recipe.Flags = slices.DeleteFunc(call.Recipe.Flags, func(flag string) bool { return strings.HasPrefix(flag, "--source-file=") })
	for _, id := range ids {
		call.Recipe.add("source", id)
	}
	s.ids = append(s.ids, ids...)
	return nil
}
