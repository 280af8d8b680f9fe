package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
)

// files are names and contents.
type files map[string]string

// enter makes a directory of the files, and makes it the working directory.
func (f files) enter(t testing.TB) {
	t.Chdir(t.TempDir())
	for name, content := range f {
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		must(t, os.WriteFile(name, []byte(content), 0o644))
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

func zstandard(text string) string { return string(zstd.EncodeTo(nil, []byte(text))) }

// rowsOf spells out a batch: source>target=weight for an edge, and id:label for a vertex.
func rowsOf(batch *edgeio.Batch) (rows []string) {
	for i := range batch.Edges {
		row := batch.ID(2*i) + ">" + batch.ID(2*i+1)
		if len(batch.Weights) > 0 {
			row += fmt.Sprint("=", batch.Weights[i])
		}
		rows = append(rows, row)
	}
	for i := 2 * batch.Edges; i < batch.Len(); i++ {
		row := batch.ID(i)
		if batch.Labels.Len() > 0 {
			row += ":" + string(batch.Labels.At(i-2*batch.Edges))
		}
		rows = append(rows, row)
	}
	return rows
}

// An outcome is all that came of reading.
type outcome struct {
	rows      []string
	bad       []edgeio.BadRow
	skipped   int64
	firstText edgeio.TextID
	bytes     int64
	// ends has the end of each chunk, and rowsBefore how many rows precede it.
	ends       []edgeio.Place
	rowsBefore []int
}

func (o *outcome) read(source edgeio.Source, part int, from edgeio.Place) error {
	reader, err := source.Open(part, from)
	if err != nil {
		return err
	}
	return eachChunk(reader, func(chunk *edgeio.Chunk, batch *edgeio.Batch) error {
		o.rows = append(o.rows, rowsOf(batch)...)
		o.bad = append(o.bad, batch.Bad...)
		o.ends, o.rowsBefore = append(o.ends, chunk.End), append(o.rowsBefore, len(o.rows))
		o.skipped += batch.Skipped
		o.bytes += chunk.Bytes
		if o.firstText.Line == 0 {
			o.firstText = batch.FirstText
		}
		return nil
	})
}

func readAll(options Options, stdin io.Reader, inputs ...string) (*Input, outcome, error) {
	var o outcome
	in, err := Open(inputs, options, stdin)
	if err != nil {
		return nil, o, err
	}
	for part := range in.Parts() {
		if err := o.read(in, part, edgeio.Place{}); err != nil {
			return in, o, err
		}
	}
	return in, o, in.Close()
}

// expect reads inputs. want is the rows, or a pattern for the refusal or first bad row after "!".
func expect(t *testing.T, want string, options Options, inputs ...string) *Input {
	t.Helper()
	in, o, err := readAll(options, nil, inputs...)
	if err == nil && len(o.bad) > 0 {
		err = o.bad[0]
	}
	got := strings.Join(o.rows, " ")
	if pattern, refused := strings.CutPrefix(want, "!"); !refused {
		if err != nil || got != want {
			t.Errorf("read %q, %v; want %q", got, err, want)
		}
	} else if !errors.Is(err, fault.ErrInvalid) || !regexp.MustCompile(pattern).MatchString(fault.ForCommand(err)) || strings.Contains(err.Error(), "\n") {
		t.Errorf("read %.200q, %v; want a refusal of one line that matches %s", got, err, pattern)
	} else if flag := flagPattern.FindString(err.Error()); flag != "" {
		t.Errorf("the library names%s in: %v", flag, err)
	}
	return in
}

var flagPattern = regexp.MustCompile(` --[a-z]+`)

// An example is one file, named by the last word of its title.
type example struct {
	title, content, want string
	options              Options
}

func try(t *testing.T, examples []example) {
	for _, e := range examples {
		t.Run(e.title, func(t *testing.T) {
			name := e.title[strings.LastIndex(e.title, " ")+1:]
			files{name: e.content}.enter(t)
			expect(t, e.want, e.options, name)
		})
	}
}
