package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/s2"
	"golang.org/x/sync/errgroup"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/fault"
)

const (
	// frameBytes is how much is compressed and checksummed at a time.
	frameBytes = 64 * budget.KiB
	// Sections of up to smallSection bytes are fetched together, since their cost is all latency.
	smallSection = 32 * budget.KiB
)

// A bundle is a stream in the bucket that is made of sections. It is written once, by one attempt.
type bundle struct {
	Key string
	// Ends has the offset at which each section ends.
	Ends []int64
}

// A section is a stretch of a bundle, in the S2 stream format.
type section struct {
	Key        string
	Start, End int64
}

func (b bundle) section(number int) section {
	s := section{Key: b.Key, End: b.Ends[number]}
	if number > 0 {
		s.Start = b.Ends[number-1]
	}
	return s
}

func (s section) size() int64 { return s.End - s.Start }

func newPacker(to io.Writer) *s2.Writer {
	return s2.NewWriter(to, s2.WriterConcurrency(1), s2.WriterBlockSize(frameBytes))
}

func newUnpacker(from io.Reader) *s2.Reader {
	return s2.NewReader(from, s2.ReaderMaxBlockSize(frameBytes))
}

// putBundle writes a bundle that has one section for each function.
func (b bucket) putBundle(ctx context.Context, key string, sections []func(io.Writer) error) (written bundle, err error) {
	pieces, packer := b.newPieceWriter(ctx, key), newPacker(nil)
	for i := 0; err == nil && i < len(sections); i++ {
		packer.Reset(pieces)
		err = cmp.Or(sections[i](packer), packer.Close())
		written.Ends = append(written.Ends, pieces.size)
	}
	written.Key = key
	return written, cmp.Or(err, pieces.Close())
}

// readSections gives read a reader of each section. They share their buffers, so once one has been
// read from, those before it must be left alone.
func (b bucket) readSections(ctx context.Context, sections []section, read func([]io.Reader) error) error {
	shared, buffer := &unpacker{Reader: newUnpacker(nil)}, new(bytes.Buffer)
	readers := make([]io.Reader, len(sections))
	var fetching errgroup.Group
	for i, s := range sections {
		pieces := &pieceReader{ctx: ctx, bucket: b, rest: s, fetched: buffer}
		if s.size() > 0 && s.size() <= smallSection {
			pieces.fetched = new(bytes.Buffer)
			fetching.Go(pieces.fetch)
		}
		readers[i] = &sectionReader{s.Key, pieces, shared}
	}
	if err := fetching.Wait(); err != nil {
		return err
	}
	err := read(readers)
	return cmp.Or(shared.failure, err)
}

func (b bucket) readSection(ctx context.Context, s section, read func(io.Reader) error) error {
	return b.readSections(ctx, []section{s}, func(readers []io.Reader) error { return read(readers[0]) })
}

type unpacker struct {
	*s2.Reader
	// failure is kept because some decoders pass on only the text of an error, and not its class.
	failure error
}

type sectionReader struct {
	key      string
	pieces   *pieceReader // nil once the unpacker has it
	unpacker *unpacker
}

func (r *sectionReader) Read(into []byte) (int, error) {
	if r.pieces != nil {
		r.unpacker.Reset(r.pieces)
		r.pieces = nil
	}
	n, err := r.unpacker.Read(into)
	if errors.Is(err, s2.ErrCorrupt) || errors.Is(err, s2.ErrCRC) || errors.Is(err, s2.ErrUnsupported) {
		err = fault.Damaged(r.key+" in the bucket", err)
	}
	if errors.Is(err, fault.ErrDamaged) {
		r.unpacker.failure = err
	}
	return n, err
}

// A pieceReader reads a section as it is stored.
type pieceReader struct {
	ctx     context.Context
	bucket  bucket
	rest    section
	fetched *bytes.Buffer
	unread  []byte
}

func (r *pieceReader) fetch() error {
	piece, offset := r.rest.Start/pieceBytes, r.rest.Start%pieceBytes
	size := min(r.rest.size(), pieceBytes-offset)
	r.fetched.Reset()
	r.fetched.Grow(int(size) + bytes.MinRead)
	if err := r.bucket.get(r.ctx, pieceKey(r.rest.Key, piece), offset, size, r.fetched); err != nil {
		return fmt.Errorf("reading the bucket: %w", err) // as it is, a broken connection would pass for a short stream
	}
	r.rest.Start, r.unread = r.rest.Start+size, r.fetched.Bytes()
	return nil
}

func (r *pieceReader) Read(into []byte) (int, error) {
	if len(r.unread) == 0 {
		if r.rest.size() == 0 {
			return 0, io.EOF
		}
		if err := r.fetch(); err != nil {
			return 0, err
		}
	}
	n := copy(into, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}
