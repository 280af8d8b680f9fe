package stream

import (
	"bytes"
	"io"

	"github.com/ooc/ooc/internal/edgeio"
)

// Words reads lines of any length, word by word.
type Words struct {
	*Stream
	// At is the start of the current line.
	At edgeio.Place
	// KeepSpaces says that only tabs separate words.
	KeepSpaces bool
	text       []byte
	unseen     []byte // the end of text
	consumed   int64  // of the current line
}

var endsWord = [256]bool{' ': true, '\t': true, '\r': true, '\n': true}

// refill makes sure that unseen holds a whole word, unless the file ends first.
func (w *Words) refill() (err error) {
	if len(w.unseen) <= edgeio.MaxIDBytes+1 && !w.ended {
		w.text, err = w.fillText(append(w.text[:0], w.unseen...), ChunkBytes, w.At.Lines)
		w.unseen = w.text
	}
	return err
}

func (w *Words) advance(n int) {
	w.unseen = w.unseen[n:]
	w.consumed += int64(n)
}

// StartLine passes over comments, and reports whether there is another line.
func (w *Words) StartLine(isComment func(line []byte) bool) (bool, error) {
	for {
		if err := w.refill(); err != nil || len(w.unseen) == 0 {
			return false, err
		}
		if !isComment(w.unseen) {
			return true, nil
		}
		if err := w.EndLine(); err != nil {
			return false, err
		}
	}
}

// Word returns the next word of the line, or nothing at its end. It is valid until the next call.
func (w *Words) Word() ([]byte, error) {
	for {
		if err := w.refill(); err != nil || len(w.unseen) == 0 || w.unseen[0] == '\n' {
			return nil, err
		}
		if !endsWord[w.unseen[0]] {
			break
		}
		w.advance(1)
	}
	text, n := w.unseen, 1
	for n < len(text) && (!endsWord[text[n]] || w.KeepSpaces && text[n] == ' ') {
		n++
	}
	if n > edgeio.MaxIDBytes {
		return nil, w.Refuse("%v", edgeio.ErrLongID)
	}
	w.advance(n)
	for text[n-1] == ' ' {
		n--
	}
	return text[:n], nil
}

// EndLine moves to the start of the next line.
func (w *Words) EndLine() error {
	for {
		if err := w.refill(); err != nil {
			return err
		}
		end := bytes.IndexByte(w.unseen, '\n')
		if end >= 0 || w.ended {
			if end < 0 {
				end = len(w.unseen) - 1
			}
			w.advance(end + 1)
			w.At.Offset += w.consumed
			w.At.Lines++
			w.At.Within, w.consumed = 0, 0
			return nil
		}
		w.advance(len(w.unseen))
	}
}

// SkipWords passes over the words that an earlier Reader gave.
func (w *Words) SkipWords(count int64) error {
	for range count {
		if _, err := w.Word(); err != nil {
			return err
		}
	}
	return nil
}

// Refuse refuses the file for what it has in the current line.
func (w *Words) Refuse(format string, args ...any) error {
	return edgeio.InvalidAt(w.Name, w.At.Lines+1, format, args...)
}

// EndChunk ends a chunk that began at the place before. It returns io.EOF if nothing was read since.
func (w *Words) EndChunk(chunk *edgeio.Chunk, before edgeio.Place) error {
	chunk.End, chunk.Bytes = w.At, w.Consumed()
	if w.At == before && chunk.Bytes == 0 {
		return io.EOF
	}
	return nil
}
