package app

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"text/tabwriter"

	"golang.org/x/term"

	"github.com/ooc/ooc/internal/human"
)

// A Console prints results to standard output, and all else to standard error. It uses no colour.
type Console struct {
	// Out is standard output. On a terminal it shows control characters, and does not send them.
	Out io.Writer
	// JSON is --json.
	JSON bool

	program string
	quiet   bool
	out     watched

	mu    sync.Mutex // guards err and meter
	err   *os.File
	meter meter
}

func newConsole(program string, out, err *os.File) *Console {
	c := &Console{program: program, err: err, out: watched{to: out}}
	if isTerminal(out) {
		c.out.to = tamed{out}
	}
	c.Out = &c.out
	c.meter.to = err
	c.meter.animated = isTerminal(err) && os.Getenv("TERM") != "dumb"
	return c
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// watched notes whether anything has been written.
type watched struct {
	to   io.Writer
	used atomic.Bool
}

func (w *watched) Write(text []byte) (int, error) {
	w.used.Store(true)
	return w.to.Write(text)
}

// tamed passes on text with its control characters spelled out, other than newlines and tabs.
type tamed struct{ to io.Writer }

func (t tamed) Write(text []byte) (int, error) {
	_, err := io.WriteString(t.to, human.Lines(string(text)))
	return len(text), err
}

// Note tells the user something beside the result, unless --quiet.
func (c *Console) Note(format string, args ...any) {
	if !c.quiet {
		c.tell(human.Line(fmt.Sprintf(format, args...)))
	}
}

// Warn tells the user of something wrong, even with --quiet.
func (c *Console) Warn(format string, args ...any) {
	c.tell(c.program + ": " + human.Line(fmt.Sprintf(format, args...)))
}

func (c *Console) tell(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.meter.clear()
	fmt.Fprintln(c.err, line)
}

// Answer prints a command's result: answer as JSON with --json, and else what describe writes.
func Answer[T any](c *Console, answer T, describe func(*Page)) error {
	c.ClearProgress()
	if c.JSON {
		encoder := json.NewEncoder(c.Out)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(answer)
	}
	var page Page
	describe(&page)
	_, err := io.WriteString(c.Out, page.text.String())
	return err
}

// A Page is text for people. Nothing that is put on it can move the cursor or start a line.
type Page struct{ text strings.Builder }

// Line adds a line.
func (p *Page) Line(format string, args ...any) {
	p.text.WriteString(human.Line(fmt.Sprintf(format, args...)) + "\n")
}

// Table adds an empty line, and rows in aligned columns.
func (p *Page) Table(rows [][]string) {
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(columns, human.Line(cell), "\t")
		}
		fmt.Fprintln(columns)
	}
	_ = columns.Flush() // a Builder cannot fail
	p.text.WriteString("\n")
	for line := range strings.Lines(aligned.String()) {
		p.text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
}
