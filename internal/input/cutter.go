package input

import (
	"bytes"
	"fmt"
	"io"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
)

// MaxLineBytes is the length of the longest row. Adjacency and METIS lines have no limit.
const MaxLineBytes = budget.MiB

// textBytes is the size of a chunk of text, small enough that its Batch stays in a core's cache.
const textBytes = 128 * budget.KiB

// A cutter is the Reader of text whose rows parse on their own.
type cutter struct {
	*stream
	layout *layout
	at     edgeio.Place
	carry  []byte // the start of the next row
}

func (c *cutter) Next(chunk *edgeio.Chunk) error {
	size := c.layout.size
	if size != nil && c.at.Declared < size.vertices(c.layout.bipartite) {
		c.at.Declared = size.declare(c.at.Declared, c.layout.bipartite, chunk.Decoded())
		chunk.End, chunk.Bytes = c.at, 0
		return nil
	}
	text, err := c.cut(chunk.Text)
	if err != nil {
		return err
	}
	chunk.Text, chunk.Parser, chunk.Line = text, c.layout, c.at.Lines+1
	c.at.Offset += int64(len(text))
	c.at.Lines += countLines(text)
	if size != nil {
		c.at.Rows += size.countEntries(text, c.layout.dialect)
		if c.at.Rows > size.entries || len(text) == 0 && c.at.Rows < size.entries {
			return size.mismatch(c.name, c.at.Rows)
		}
	}
	chunk.End, chunk.Bytes = c.at, c.stored.take()
	if len(text) == 0 && chunk.Bytes == 0 {
		return io.EOF
	}
	return nil
}

// cut reads whole rows into the room of text. It returns none at the end of the file.
func (c *cutter) cut(text []byte) (_ []byte, err error) {
	text = append(text[:0], c.carry...)
	for size := textBytes; ; size = min(size+textBytes, MaxLineBytes+len("\r\n")) {
		if text, err = c.fillText(text, size, c.at.Lines); err != nil {
			return nil, err
		}
		whole := len(text)
		if !c.ended {
			whole = c.layout.wholeRecords(text)
		}
		if whole > 0 || c.ended {
			c.carry = append(c.carry[:0], text[whole:]...)
			return text[:whole], nil
		}
		if len(text) > MaxLineBytes {
			return nil, tooLong(c.name, c.at.Lines+1, text)
		}
	}
}

func tooLong(name string, line int64, text []byte) error {
	cause := fmt.Sprintf("the line is too long: the limit is %d MiB", MaxLineBytes/budget.MiB)
	if bytes.IndexByte(text, '\n') >= 0 {
		cause = fmt.Sprintf("a quote is not closed within the limit of %d MiB for a row", MaxLineBytes/budget.MiB)
	}
	return edgeio.NewBadRow(name, line, cause)
}
