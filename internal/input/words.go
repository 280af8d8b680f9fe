package input

import (
	"bytes"
	"fmt"

	"github.com/ooc/ooc/internal/edgeio"
)

// A wordReader reads lines of any length, word by word.
type wordReader struct {
	*stream
	// at is the start of the current line.
	at       edgeio.Place
	text     []byte
	unseen   []byte // the end of text
	consumed int64  // of the current line
}

var endsWord = [256]bool{' ': true, '\t': true, '\r': true, '\n': true}

// refill makes sure that unseen holds a whole word, unless the file ends first.
func (w *wordReader) refill() (err error) {
	if len(w.unseen) <= edgeio.MaxIDBytes+1 && !w.ended {
		w.text, err = w.fillText(append(w.text[:0], w.unseen...), textBytes, w.at.Lines)
		w.unseen = w.text
	}
	return err
}

func (w *wordReader) advance(n int) {
	w.unseen = w.unseen[n:]
	w.consumed += int64(n)
}

// startLine passes over comments, and reports whether there is another line.
func (w *wordReader) startLine(d dialect) (bool, error) {
	for {
		if err := w.refill(); err != nil || len(w.unseen) == 0 {
			return false, err
		}
		if !d.isComment(w.unseen) {
			return true, nil
		}
		if err := w.endLine(); err != nil {
			return false, err
		}
	}
}

// word returns the next word of the line, or nothing at its end. It is valid until the next call.
func (w *wordReader) word() ([]byte, error) {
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
	for n < len(text) && !endsWord[text[n]] {
		n++
	}
	if n > edgeio.MaxIDBytes {
		return nil, w.refuse("%v", edgeio.ErrLongID)
	}
	w.advance(n)
	return text[:n], nil
}

// endLine moves to the start of the next line.
func (w *wordReader) endLine() error {
	for {
		if err := w.refill(); err != nil {
			return err
		}
		end := bytes.IndexByte(w.unseen, '\n')
		if end >= 0 || w.ended {
			w.advance(min(lineEnd(w.unseen, 0)+1, len(w.unseen)))
			w.at.Offset, w.at.Lines, w.at.Within, w.consumed = w.at.Offset+w.consumed, w.at.Lines+1, 0, 0
			return nil
		}
		w.advance(len(w.unseen))
	}
}

// skipWords passes over the words that an earlier Reader gave.
func (w *wordReader) skipWords(count int64) error {
	for range count {
		if _, err := w.word(); err != nil {
			return err
		}
	}
	return nil
}

func (w *wordReader) refuse(format string, args ...any) error {
	return edgeio.NewBadRow(w.name, w.at.Lines+1, fmt.Sprintf(format, args...))
}
