// Package questions has the commands that answer from a store's graph with no run, one to a file.
// It may import the library, app, algorithms and stores.
package questions

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/cli/algorithms"
	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/export"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/human"
	"github.com/ooc/ooc/internal/outfile"
)

// A call is a question's command, with the flags that several share.
type call struct {
	*app.App
	cmd                                 *cobra.Command
	tempDir, output, direction, repeats string
}

var (
	directions = map[string]engine.Direction{"out": engine.Out, "in": engine.In, "both": engine.All}
	repeats    = map[string]engine.Weights{"sum": engine.TotalWeight, "least": engine.LeastWeight, "greatest": engine.GreatestWeight}
)

func newCall(a *app.App, cmd *cobra.Command) *call {
	c := &call{App: a, cmd: cmd}
	cmd.ValidArgsFunction = app.CompleteStore
	cmd.Flags().StringVar(&c.tempDir, "temp-dir", "", "a `directory` for what does not fit in memory (default: the system's)")
	return c
}

const tableFormats = ".csv, .tsv or .jsonl (also with .gz or .zst), .parquet"

func (c *call) addOutput(formats string) {
	c.cmd.Flags().StringVarP(&c.output, "output", "o", "", "write the rows to a `file`: "+formats+", or - for CSV on standard output")
}

func (c *call) addDirection(usage string) {
	c.direction = "out"
	app.AddChoice(c.cmd.Flags(), &c.direction, "direction", usage, "out", "in", "both")
}

func (c *call) addRepeats(usage string) {
	app.AddChoice(c.cmd.Flags(), &c.repeats, "repeats", usage, "sum", "least", "greatest")
}

// result returns the result of the run that a user means.
func result(store *ooc.Store, name string) (*ooc.Result, error) {
	name, err := algorithms.FindRun(store, name)
	if err != nil {
		return nil, err
	}
	return store.Result(name)
}

// A tableWriter writes rows in the format of an extension, and returns how many.
type tableWriter func(to io.Writer, extension string) (rows int64, err error)

// written has the keys of --json that every table has.
type written struct {
	Output string `json:"output,omitempty"`
	Count  int64  `json:"count"`
}

// deliver writes a table where the flags say. Under --json it then prints what describe returns.
func deliver[T any](c *call, checkName func(string) error, write tableWriter, describe func(written) T) (err error) {
	done := written{Output: c.output}
	switch {
	case c.output == app.StandardOutput && c.JSON:
		return fault.Invalid("CSV and --json cannot both go to standard output: without --output, the rows are in the JSON")
	case c.output == app.StandardOutput || !c.cmd.Flags().Changed("output") && !c.JSON:
		done.Count, err = write(c.Out, ".csv")
		return err
	case !c.cmd.Flags().Changed("output"):
		return deliverAsJSON(c, write, describe)
	}
	if err := cmp.Or(checkName(c.output), outfile.Check(c.output)); err != nil {
		return err
	}
	err = outfile.Write(c.output, func(to io.Writer) (err error) {
		done.Count, err = write(to, c.output)
		return err
	})
	if err != nil {
		return err
	}
	return app.Answer(c.Console, describe(done), func(page *app.Page) {
		page.Line("Wrote %s to %s.", human.Count(done.Count, "row", "rows"), c.output)
	})
}

// deliverRows is deliver for the rows of a question.
func deliverRows[R ooc.AnswerRow, T any](c *call, store *ooc.Store, rows func(func(R, error) bool), describe func(written) T) error {
	return deliver(c, export.CheckName, func(to io.Writer, extension string) (int64, error) {
		return ooc.WriteAnswer(store, to, extension, rows)
	}, describe)
}

func justWritten(done written) written { return done }

// deliverAsJSON streams its object, since the rows may not fit in memory.
func deliverAsJSON[T any](c *call, write tableWriter, describe func(written) T) error {
	list := &jsonList{out: bufio.NewWriterSize(c.Out, 1<<16), before: `{"rows":[`}
	count, err := write(list, ".jsonl")
	if err != nil {
		return err
	}
	rest, err := json.Marshal(describe(written{Count: count}))
	if err != nil {
		return err
	}
	if count == 0 {
		_, _ = list.out.WriteString(list.before) // out keeps its first error
	}
	_, _ = list.out.WriteString("]," + string(rest[1:]) + "\n")
	return list.out.Flush()
}

// A jsonList turns lines of JSON into the items of a list.
type jsonList struct {
	out *bufio.Writer
	// before is what precedes the next byte.
	before string
}

func (l *jsonList) Write(text []byte) (int, error) {
	for line := range bytes.Lines(text) {
		item, ended := bytes.CutSuffix(line, []byte("\n"))
		if err := writeWhole(l.out, l.before+string(item)); err != nil {
			return 0, err
		}
		l.before = ""
		if ended {
			l.before = ","
		}
	}
	return len(text), nil
}

// writeWhole never splits text between two writes, which a terminal's filter would misread.
func writeWhole(out *bufio.Writer, text string) (err error) {
	if len(text) > out.Available() {
		err = out.Flush()
	}
	_, writeErr := out.Write([]byte(text))
	return cmp.Or(err, writeErr)
}
