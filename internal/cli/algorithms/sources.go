package algorithms

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/spf13/pflag"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input"
)

// recipeBytes is how much of a list of sources goes in the recipe, which every command that lists
// runs must read. A longer list becomes the run's attachment: each id quoted as in Go, on a line of its own.
const recipeBytes = 16 << 10

// sourceFlags name the vertices that an algorithm starts from.
type sourceFlags struct {
	ids         []string
	file        string
	skipMissing bool
	// more yields the ids of a file that is too long for ids.
	more iter.Seq2[string, error]
}

func addSourceFlags(flags *pflag.FlagSet, meaning string) *sourceFlags {
	s := &sourceFlags{}
	flags.StringArrayVar(&s.ids, "source", nil, "the `id` of "+meaning+"; repeat it for more")
	flags.StringVar(&s.file, "source-file", "", "a `file` of ids for --source, or - for standard input: one a line, or a table's --id-column")
	flags.BoolVar(&s.skipMissing, "skip-missing", false, "pass over sources that are not in the graph, and count them")
	return s
}

// read reads --source-file once, as it may be a pipe, and keeps its ids with the call.
func (s *sourceFlags) read(call *Call) error {
	switch {
	case !call.flags.Changed("source-file"):
		return nil
	case call.command == nil && call.Attachment == nil:
		return fault.Invalid("the list of sources is too long to be passed on: give at most %d KiB of ids", recipeBytes>>10)
	case call.command == nil:
		s.more = attachedIDs(call.Attachment)
		return nil
	case s.file == "-" && slices.Contains(call.command.Args(), "-"):
		return fault.Invalid("standard input cannot be both the graph and --source-file")
	}
	var list idList
	for id, err := range input.IDs(s.file, takeIDColumn(call.command), os.Stdin) {
		if err != nil {
			return fmt.Errorf("--source-file: %w", err)
		}
		if err := list.add(id); err != nil {
			return err
		}
	}
	if list.file != nil {
		call.Attachment = list.open
		s.more = attachedIDs(list.open)
		return list.out.Flush()
	}
	if len(list.ids) == 0 {
		return fault.Invalid("%s has no ids", s.file)
	}
	call.Recipe.drop("source-file")
	for _, id := range list.ids {
		call.Recipe.add("source", id)
	}
	s.ids = append(s.ids, list.ids...)
	return nil
}

// takeIDColumn returns --id-column and hides it from the ingest, unless it is meant for --vertices.
func takeIDColumn(flags *pflag.FlagSet) string {
	flag := flags.Lookup("id-column")
	if flag == nil || flags.Changed("vertices") {
		return ""
	}
	column := flag.Value.String()
	_ = flag.Value.Set("") // any string will do
	flag.Changed = false
	return column
}

// An idList holds ids in memory up to recipeBytes, and then in a temporary file that lasts until the command ends.
type idList struct {
	ids   []string
	bytes int
	file  *os.File
	out   *bufio.Writer
}

func (l *idList) add(id string) (err error) {
	l.ids = append(l.ids, id)
	l.bytes += len("--source=") + len(id)
	if l.bytes <= recipeBytes {
		return nil
	}
	if l.file == nil {
		if l.file, err = os.CreateTemp("", "ooc-sources-"); err != nil {
			return err
		}
		_ = os.Remove(l.file.Name()) // where an open file can lose its name, not even a kill leaves it behind
		cobra.OnFinalize(func() { _ = cmp.Or(l.file.Close(), os.Remove(l.file.Name())) })
		l.out = bufio.NewWriter(l.file)
	}
	for _, id := range l.ids {
		_, err = l.out.Write(append(strconv.AppendQuote(l.out.AvailableBuffer(), id), '\n'))
	}
	l.ids = l.ids[:0]
	return err
}

func (l *idList) open() (io.ReadCloser, error) {
	return io.NopCloser(io.NewSectionReader(l.file, 0, math.MaxInt64)), nil
}

func attachedIDs(open func() (io.ReadCloser, error)) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		attachment, err := open()
		if err != nil || attachment == nil {
			yield("", cmp.Or(err, errors.New("the run has lost its list of sources")))
			return
		}
		defer attachment.Close()
		lines := bufio.NewScanner(attachment)
		for lines.Scan() {
			if !yield(strconv.Unquote(lines.Text())) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield("", err)
		}
	}
}
