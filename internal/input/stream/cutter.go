package stream

import (
	"bytes"
	"fmt"
	"io"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
)

const (
	// MaxLineBytes is the length of the longest row. Lines that are read by Words have no limit.
	MaxLineBytes = budget.MiB
	// ChunkBytes is the usual size of a chunk of text, small enough that its Batch stays in a core's cache.
	ChunkBytes = 128 * budget.KiB
)

// Rows is a kind of text whose rows parse on their own.
type Rows interface {
	edgeio.Parser
	// WholeRows returns how much of text, which starts at a row and goes on, is whole rows.
	WholeRows(text []byte) int
}

// A Cutter is the edgeio.Reader of such text.
type Cutter struct {
	*Stream
	// At is where the next chunk starts.
	At    edgeio.Place
	rows  Rows
	size  int
	carry []byte // the start of the next row
}

// NewCutter reads on from a place that s has moved to. added is how many bytes the parser adds to each
// row's ids: chunks shrink so that their batches stay within edgeio.ChunkBytes.
func NewCutter(s *Stream, at edgeio.Place, rows Rows, added int) *Cutter {
	return &Cutter{Stream: s, At: at, rows: rows, size: ChunkBytes / (1 + added/8)}
}

// Next implements edgeio.Reader.
func (c *Cutter) Next(chunk *edgeio.Chunk) error {
	text, err := c.cut(chunk.Text)
	if err != nil {
		return err
	}
	chunk.Text, chunk.Parser, chunk.Line = text, c.rows, c.At.Lines+1
	c.At.Offset += int64(len(text))
	c.At.Lines += countLines(text)
	chunk.End, chunk.Bytes = c.At, c.Consumed()
	if len(text) == 0 && chunk.Bytes == 0 {
		return io.EOF
	}
	return nil
}

// cut reads whole rows into the room of text. It returns none at the end of the file.
func (c *Cutter) cut(text []byte) (_ []byte, err error) {
	text = append(text[:0], c.carry...)
	for size := c.size; ; size = min(size+c.size, MaxLineBytes+len("\r\n")) {
		if text, err = c.fillText(text, size, c.At.Lines); err != nil {
			return nil, err
		}
		whole := len(text)
		if !c.ended {
			whole = c.rows.WholeRows(text)
		}
		if whole > 0 || c.ended {
			c.carry = append(c.carry[:0], text[whole:]...)
			return text[:whole], nil
		}
		if len(text) > MaxLineBytes {
			return nil, TooLong(c.Name, c.At.Lines+1, text)
		}
	}
}

// TooLong refuses a row that starts with text and does not end within the limit.
func TooLong(name string, line int64, text []byte) error {
	cause := fmt.Sprintf("the line is too long: the limit is %d MiB", MaxLineBytes/budget.MiB)
	if bytes.IndexByte(text, '\n') >= 0 {
		cause = fmt.Sprintf("a quote is not closed within the limit of %d MiB for a row", MaxLineBytes/budget.MiB)
	}
	return edgeio.InvalidAt(name, line, "%s", cause)
}
