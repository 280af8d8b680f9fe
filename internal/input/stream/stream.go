// Package stream turns a file into text: out of its archive, decompressed, and in UTF-8. It cuts that text
// into chunks of rows, or into words. It knows no graph format, and imports edgeio and no other reader.
package stream

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz/lzma"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
)

// StandardInput is the path that stands for it.
const StandardInput = "-"

const (
	// peekBytes is how much of each layer is looked at to tell what it is.
	peekBytes   = 4 * budget.KiB
	bufferBytes = 32 * budget.KiB
)

// A Stream is the text of a file, with no byte order mark.
type Stream struct {
	// Name is how messages refer to the file.
	Name string
	// Member is the file that is read from an archive, if any.
	Member string
	// Memory is what the decompressors hold.
	Memory int64

	text   io.Reader
	stored meter
	file   *os.File // nil for standard input
	zstd   []*zstd.Decoder
	// seekable says that text is the bytes of a regular file, from the offset skipped on.
	seekable bool
	skipped  int64
	ended    bool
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

// Open opens a file or a pipe. want says which member to read if it is an archive.
func Open(path string, stdin io.Reader, want Want) (*Stream, error) {
	s := &Stream{Name: DisplayName(path), stored: meter{from: stdin}}
	var size int64
	if path != StandardInput {
		file, err := os.Open(path)
		if err != nil {
			return nil, Unreadable(path, err)
		}
		s.file = file
		s.stored.from = file
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			s.seekable = true
			size = info.Size()
		}
	} else if stdin == nil {
		return nil, fault.Invalid("there is no standard input to read")
	}
	if err := s.unwrap(size, want); err != nil {
		return nil, errors.Join(s.failure(err, 0), s.Close())
	}
	return s, nil
}

// unwrap takes off the layers: compression, an archive, its member's compression, and the encoding.
func (s *Stream) unwrap(size int64, want Want) error {
	buffer := bufferBytes
	if s.seekable {
		buffer = int(min(max(size, peekBytes), bufferBytes))
	}
	text, err := s.decompress(bufio.NewReaderSize(&s.stored, buffer), s.Name)
	if err != nil {
		return err
	}
	member, err := s.openMember(text, size, want)
	if err != nil {
		return err
	}
	if member != nil {
		s.seekable = false
		if text, err = s.decompress(bufio.NewReaderSize(member, bufferBytes), s.Member); err != nil {
			return err
		}
	}
	return s.decode(text)
}

// peek returns up to n bytes, or fewer if the text ends first.
func peek(r *bufio.Reader, n int) ([]byte, error) {
	start, err := r.Peek(n)
	if errors.Is(err, io.EOF) {
		return start, nil
	}
	return start, err
}

// DisplayName returns how messages refer to a path.
func DisplayName(path string) string {
	if path == StandardInput {
		return "standard input"
	}
	return path
}

// Unreadable reports a file that cannot be opened, naming it once.
func Unreadable(path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fault.Invalid("%s: %w", path, err)
}

// Ended reports whether all the text has been read.
func (s *Stream) Ended() bool { return s.ended }

// Consumed returns how many stored bytes were read since the last call.
func (s *Stream) Consumed() int64 {
	count := s.stored.count
	s.stored.count = 0
	return count
}

// Fill appends to text until it has size bytes or the stream ends. lines precede text in the file.
func (s *Stream) Fill(text []byte, size int, lines int64) ([]byte, error) {
	if cap(text) < size {
		text = append(make([]byte, 0, size), text...)
	}
	for len(text) < size && !s.ended {
		n, err := s.text.Read(text[len(text):size])
		text = text[:len(text)+n]
		s.ended = errors.Is(err, io.EOF)
		if err != nil && !s.ended {
			return text, s.failure(err, lines+countLines(text))
		}
	}
	return text, nil
}

// fillText is Fill for what is known to be text, where zero bytes are what a crash or a copy left unwritten.
func (s *Stream) fillText(text []byte, size int, lines int64) ([]byte, error) {
	from := len(text)
	text, err := s.Fill(text, size, lines)
	if n := bytes.IndexByte(text[from:], 0); n >= 0 {
		return text, edgeio.InvalidAt(s.Name, lines+countLines(text[:from+n])+1, "the line has a zero byte: the file is damaged, cut off or not text")
	}
	return text, err
}

// Unread puts text back in front of the stream.
func (s *Stream) Unread(text []byte) {
	if s.ended {
		s.text = bytes.NewReader(text)
	} else {
		s.text = io.MultiReader(bytes.NewReader(text), s.text)
	}
	s.ended = false
}

// SkipTo moves a stream that is at its start to a place, and returns that with Seekable set.
// Unless reading is resumed, what is passed over counts as consumed.
func (s *Stream) SkipTo(place edgeio.Place, resumed bool) (edgeio.Place, error) {
	place.Seekable = s.seekable
	if !s.seekable {
		if _, err := io.CopyN(io.Discard, s.text, place.Offset); err != nil {
			return place, s.failure(err, place.Lines)
		}
		return place, nil
	}
	offset, err := s.file.Seek(s.skipped+place.Offset, io.SeekStart)
	s.text = &s.stored
	s.stored.count = offset
	if resumed {
		s.stored.count = 0
	}
	return place, err
}

// IsDiskFault reports an error of the system's, and not one of reading where a damaged file points.
func IsDiskFault(err error) bool {
	errno, ok := errors.AsType[syscall.Errno](err)
	return ok && errno != syscall.EINVAL
}

// failure tells a fault of the disk from one in the file, which was met after so many lines.
func (s *Stream) failure(err error, lines int64) error {
	_, largeDictionary := errors.AsType[*lzma.ErrDictSize](err)
	switch {
	case IsDiskFault(err):
		return fmt.Errorf("reading %s: %w", s.Name, err)
	case errors.Is(err, fault.ErrInvalid):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return edgeio.InvalidAt(s.Name, lines+1, "the file is cut off")
	case largeDictionary, errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return edgeio.InvalidAt(s.Name, lines+1, "the compression's window exceeds the limit: decompress the file, or compress it again at a usual level")
	}
	return edgeio.InvalidAt(s.Name, lines+1, "the file is cut off or damaged, and cannot be decoded: %v", err)
}

// Close releases the file and its decompressors.
func (s *Stream) Close() error {
	for _, decoder := range s.zstd {
		decoder.Close()
	}
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}

func countLines(text []byte) int64 { return int64(bytes.Count(text, []byte{'\n'})) }
