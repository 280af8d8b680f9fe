package stream

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ByteOrderMark is the mark in UTF-8.
const ByteOrderMark = "\ufeff"

// decode makes the text UTF-8 with newlines.
func (s *Stream) decode(text *bufio.Reader) error {
	start, err := peek(text, peekBytes)
	s.text = text
	onlyReturns := bytes.IndexByte(start, '\n') < 0 && bytes.IndexByte(start[:max(len(start)-1, 0)], '\r') >= 0
	switch {
	case bytes.HasPrefix(start, []byte(ByteOrderMark)):
		skipped, _ := text.Discard(len(ByteOrderMark))
		s.skipped = int64(skipped)
	case bytes.HasPrefix(start, []byte("\xff\xfe")), bytes.HasPrefix(start, []byte("\xfe\xff")):
		s.text = transform.NewReader(&evenBytes{Reader: text}, unicode.BOMOverride(transform.Nop))
		s.seekable = false
	}
	if onlyReturns {
		s.text = returnsAsNewlines{s.text}
		s.seekable = false
	}
	return err
}

// evenBytes fails on UTF-16 that ends in half a unit, which its decoder would turn into a character.
type evenBytes struct {
	io.Reader
	odd int
}

func (r *evenBytes) Read(into []byte) (int, error) {
	n, err := r.Reader.Read(into)
	r.odd ^= n & 1
	if r.odd == 1 && errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// returnsAsNewlines reads the line ends of a spreadsheet's "Macintosh" CSV.
type returnsAsNewlines struct{ io.Reader }

func (r returnsAsNewlines) Read(into []byte) (int, error) {
	n, err := r.Reader.Read(into)
	for i, c := range into[:n] {
		if c == '\r' {
			into[i] = '\n'
		}
	}
	return n, err
}
