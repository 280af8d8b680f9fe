package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
)

const (
	gzipMagic     = "\x1f\x8b"
	byteOrderMark = "\ufeff"
	gzipBytes     = 192 * budget.KiB
	// zstdWindow is the window that any frame may have. The first may ask for more.
	zstdWindow = 8 * budget.MiB
	// zstdBytes is what a decoder holds beside its window.
	zstdBytes = 2 * budget.MiB
)

// A stream is the text of a file: decompressed, in UTF-8, with no byte order mark.
type stream struct {
	name    string
	text    io.Reader
	stored  meter
	file    *os.File // nil for standard input
	zstd    *zstd.Decoder
	plain   bool // text is the file's own bytes, from the offset skipped
	skipped int64
	memory  int64
	ended   bool
}

// A meter counts the bytes read through it.
type meter struct {
	from  io.Reader
	count int64
}

func (m *meter) Read(into []byte) (int, error) {
	n, err := m.from.Read(into)
	m.count += int64(n)
	return n, err
}

func (m *meter) take() (count int64) {
	count, m.count = m.count, 0
	return count
}

func openStream(name string, stdin io.Reader) (*stream, error) {
	s := &stream{name: displayName(name), stored: meter{from: stdin}}
	if name != standardInput {
		file, err := os.Open(name)
		if err != nil {
			return nil, unreadable(name, err)
		}
		s.file, s.stored.from, s.plain = file, file, true
	} else if stdin == nil {
		return nil, fault.Invalid("there is no standard input to read")
	}
	if err := s.decompress(); err != nil {
		return nil, errors.Join(s.failure(err, 0), s.Close())
	}
	s.decode()
	return s, nil
}

func displayName(name string) string {
	if name == standardInput {
		return "standard input"
	}
	return name
}

func (s *stream) decompress() (err error) {
	stored := bufio.NewReaderSize(&s.stored, 32*budget.KiB)
	start, err := stored.Peek(zstd.HeaderMaxSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	var frame zstd.Header
	switch {
	case bytes.HasPrefix(start, []byte(gzipMagic)):
		s.plain, s.memory = false, gzipBytes
		s.text, err = gzip.NewReader(stored)
		return err
	case frame.Decode(start) == nil:
		window := max(frame.WindowSize, zstdWindow)
		if frame.SingleSegment {
			window = max(frame.FrameContentSize, zstdWindow)
		}
		window = min(window, zstd.MaxWindowSize)
		s.plain, s.memory = false, int64(window)+zstdBytes
		s.zstd, err = zstd.NewReader(stored, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(window))
		s.text = s.zstd
		return err
	}
	if extension := filepath.Ext(s.name); len(start) < len(gzipMagic) && (extension == ".gz" || extension == ".zst") {
		return io.ErrUnexpectedEOF
	}
	s.text = stored
	return nil
}

// decode leaves errors to the reads that follow, which meet them again.
func (s *stream) decode() {
	text := bufio.NewReader(s.text)
	start, _ := text.Peek(text.Size())
	s.text = text
	onlyReturns := bytes.IndexByte(start, '\n') < 0 && bytes.IndexByte(start[:max(len(start)-1, 0)], '\r') >= 0
	switch {
	case bytes.HasPrefix(start, []byte(byteOrderMark)):
		skipped, _ := text.Discard(len(byteOrderMark))
		s.skipped = int64(skipped)
	case bytes.HasPrefix(start, []byte("\xff\xfe")), bytes.HasPrefix(start, []byte("\xfe\xff")):
		s.text, s.plain = transform.NewReader(&evenBytes{Reader: text}, unicode.BOMOverride(transform.Nop)), false
	}
	if onlyReturns {
		s.text, s.plain = returnsAsNewlines{s.text}, false
	}
}

// evenBytes fails on UTF-16 that ends in half a unit, which its decoder would turn into a character.
type evenBytes struct {
	io.Reader
	odd int
}

func (r *evenBytes) Read(into []byte) (int, error) {
	n, err := r.Reader.Read(into)
	if r.odd ^= n & 1; r.odd == 1 && errors.Is(err, io.EOF) {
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

// fill appends to text until it has size bytes or the stream ends. lines precede text in the file.
func (s *stream) fill(text []byte, size int, lines int64) ([]byte, error) {
	if cap(text) < size {
		text = append(make([]byte, 0, size), text...)
	}
	for len(text) < size && !s.ended {
		n, err := s.text.Read(text[len(text):size])
		text = text[:len(text)+n]
		if s.ended = errors.Is(err, io.EOF); err != nil && !s.ended {
			return text, s.failure(err, lines+countLines(text))
		}
	}
	return text, nil
}

// fillText is fill for what is known to be text, where zero bytes are what a crash or a copy left unwritten.
func (s *stream) fillText(text []byte, size int, lines int64) ([]byte, error) {
	from := len(text)
	text, err := s.fill(text, size, lines)
	if n := bytes.IndexByte(text[from:], 0); n >= 0 {
		return text, edgeio.NewBadRow(s.name, lines+countLines(text[:from+n])+1, "the line has a zero byte: the file is damaged, cut off or not text")
	}
	return text, err
}

// unread puts text back in front of the stream.
func (s *stream) unread(text []byte) {
	if s.ended {
		s.text, s.ended = bytes.NewReader(text), false
		return
	}
	s.text = io.MultiReader(bytes.NewReader(text), s.text)
}

// skipTo moves a stream that is at its start to a place.
func (s *stream) skipTo(place edgeio.Place) error {
	if s.plain {
		s.text, s.stored.count = &s.stored, 0
		_, err := s.file.Seek(s.skipped+place.Offset, io.SeekStart)
		return err
	}
	if _, err := io.CopyN(io.Discard, s.text, place.Offset); err != nil {
		return s.failure(err, place.Lines)
	}
	return nil
}

// failure tells a fault of the disk from one in the file, which was met after so many lines.
func (s *stream) failure(err error, lines int64) error {
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("reading %s: %w", s.name, err)
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return edgeio.NewBadRow(s.name, lines+1, "the file is cut off")
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return edgeio.NewBadRow(s.name, lines+1, "a zstd frame's window exceeds the limit: compress the file again without --long")
	}
	return edgeio.NewBadRow(s.name, lines+1, "the file cannot be decoded: "+err.Error())
}

func (s *stream) Close() error {
	if s.zstd != nil {
		s.zstd.Close()
	}
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}

func countLines(text []byte) int64 { return int64(bytes.Count(text, []byte{'\n'})) }
