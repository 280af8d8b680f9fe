package stream

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"

	"github.com/ooc/ooc/internal/budget"
)

const (
	gzipBytes  = 192 * budget.KiB
	bzip2Bytes = 4 * budget.MiB
	// usualWindow is the window that any zstd frame may have. The first may ask for more.
	usualWindow = 8 * budget.MiB
	// zstdBytes is what a decoder holds beside its window.
	zstdBytes = 2 * budget.MiB
)

// A compression is told by how its files start.
type compression struct {
	extensions []string
	starts     func(start []byte) bool
	// open returns the decompressed bytes, and adds what that takes to the Stream's Memory.
	open func(*Stream, *bufio.Reader) (io.Reader, error)
}

var compressions = []compression{
	{[]string{".gz", ".bgz", ".tgz"}, hasPrefix("\x1f\x8b"), (*Stream).openGzip},
	{[]string{".zst", ".zstd"}, isZstd, (*Stream).openZstd},
	{[]string{".bz2"}, isBzip2, (*Stream).openBzip2},
	{[]string{".xz"}, hasPrefix("\xfd7zXZ\x00"), (*Stream).openXZ},
}

func hasPrefix(magic string) func([]byte) bool {
	return func(start []byte) bool { return bytes.HasPrefix(start, []byte(magic)) }
}

func isZstd(start []byte) bool { return new(zstd.Header).Decode(start) == nil }

// isBzip2 also wants the mark of a block or of the end, as BZh may start an id.
func isBzip2(start []byte) bool {
	return len(start) > 4 && string(start[:3]) == "BZh" && (hasPrefix("1AY&SY")(start[4:]) || hasPrefix("\x17rE8P\x90")(start[4:]))
}

// Extension returns a file's extension in lower case, from under that of a compression.
func Extension(name string) string {
	name = strings.ToLower(name)
	for _, c := range compressions {
		for _, extension := range c.extensions {
			name = strings.TrimSuffix(name, extension)
		}
	}
	return filepath.Ext(name)
}

// decompress returns stored itself if it is not compressed.
func (s *Stream) decompress(stored *bufio.Reader, name string) (*bufio.Reader, error) {
	start, err := peek(stored, zstd.HeaderMaxSize)
	if err != nil {
		return nil, err
	}
	for _, c := range compressions {
		if c.starts(start) {
			s.seekable = false
			text, err := c.open(s, stored)
			return bufio.NewReaderSize(text, peekBytes), err
		}
		if len(start) < 2 && slices.Contains(c.extensions, filepath.Ext(name)) {
			return nil, io.ErrUnexpectedEOF
		}
	}
	return stored, nil
}

func (s *Stream) openBzip2(stored *bufio.Reader) (io.Reader, error) {
	s.Memory += bzip2Bytes
	return bzip2.NewReader(stored), nil
}

func (s *Stream) openGzip(stored *bufio.Reader) (io.Reader, error) {
	s.Memory += gzipBytes
	if start, _ := stored.Peek(len(bgzipEnd)); isBgzip(start) {
		return gzip.NewReader(&endCheck{Reader: stored, isEnd: func(tail []byte) bool { return string(tail) == bgzipEnd }})
	}
	return gzip.NewReader(stored)
}

// bgzipEnd is the empty block that ends a bgzip file. Each block is a whole gzip file, so nothing else
// shows a cut between two of them.
const bgzipEnd = "\x1f\x8b\x08\x04\x00\x00\x00\x00\x00\xff\x06\x00BC\x02\x00\x1b\x00\x03\x00\x00\x00\x00\x00\x00\x00\x00\x00"

func isBgzip(start []byte) bool {
	const hasExtra = 4
	return len(start) >= 16 && start[3]&hasExtra != 0 && string(start[12:16]) == bgzipEnd[12:16]
}

// An endCheck fails where a file ends without its format's last bytes, for decoders that would not notice.
type endCheck struct {
	io.Reader
	isEnd func(tail []byte) bool
	tail  []byte
}

func (c *endCheck) Read(into []byte) (int, error) {
	const kept = len(bgzipEnd)
	n, err := c.Reader.Read(into)
	c.tail = append(c.tail, into[max(n-kept, 0):n]...)
	c.tail = slices.Delete(c.tail, 0, max(len(c.tail)-kept, 0))
	if errors.Is(err, io.EOF) && !c.isEnd(c.tail) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// openZstd takes the window from the first frame that has data. pzstd puts one without in front.
func (s *Stream) openZstd(stored *bufio.Reader) (io.Reader, error) {
	var frame zstd.Header
	for {
		start, err := peek(stored, zstd.HeaderMaxSize)
		if err != nil {
			return nil, err
		}
		if err := frame.Decode(start); err != nil {
			return nil, err
		}
		if !frame.Skippable {
			break
		}
		if _, err := stored.Discard(frame.HeaderSize + int(frame.SkippableSize)); err != nil {
			return nil, err
		}
	}
	window := frame.WindowSize
	if frame.SingleSegment {
		window = frame.FrameContentSize
	}
	window = min(max(window, usualWindow), zstd.MaxWindowSize)
	s.Memory += int64(window) + zstdBytes
	decoder, err := zstd.NewReader(stored, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(window))
	if err == nil {
		s.zstd = append(s.zstd, decoder)
	}
	return decoder, err
}

// openXZ allows the dictionary of the first block, whose size a reader that allows none reports.
func (s *Stream) openXZ(stored *bufio.Reader) (io.Reader, error) {
	start, err := peek(stored, peekBytes)
	if err != nil {
		return nil, err
	}
	config := xz.ReaderConfig{DictCap: lzma.MinDictCap}
	probe, err := config.NewReader(bytes.NewReader(start))
	if err != nil {
		return nil, err
	}
	_, err = probe.Read(make([]byte, 1))
	if needed, ok := errors.AsType[*lzma.ErrDictSize](err); ok {
		config.DictCap = int(min(needed.HeaderDictSize, math.MaxInt32))
	}
	s.Memory += 2 * int64(config.DictCap) // each block gets a new one, before the last is collected
	// The library takes a cut between two blocks for the end.
	hasFooter := func(tail []byte) bool { return bytes.HasSuffix(bytes.TrimRight(tail, "\x00"), []byte("YZ")) }
	return config.NewReader(bufio.NewReader(&endCheck{Reader: stored, isEnd: hasFooter}))
}
