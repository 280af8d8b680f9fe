package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/s2"

	"github.com/ooc/ooc/internal/fault"
)

// Sections are fetched ahead of their reader, up to aheadBytes in up to aheadFetches requests.
const (
	aheadBytes   = Transfers * PieceBytes
	aheadFetches = 64
)

// A BundleError says that a bundle is missing or damaged.
type BundleError struct{ error }

func (e BundleError) Unwrap() error { return e.error }

// ReadSections gives read a reader of each section. They share their buffers, so once one has been
// read from, those before it must be left alone.
func (b *Bucket) ReadSections(ctx context.Context, sections []Section, read func([]io.Reader) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream := &sectionStream{ctx: ctx, bucket: b, sections: sections, current: -1}
	stream.unpacker = NewUnpacker(stream)
	readers := make([]io.Reader, len(sections))
	for number := range sections {
		readers[number] = sectionReader{stream, number}
	}
	err := read(readers)
	return cmp.Or(stream.failure, err)
}

// ReadSection is ReadSections for one.
func (b *Bucket) ReadSection(ctx context.Context, s Section, read func(io.Reader) error) error {
	return b.ReadSections(ctx, []Section{s}, func(readers []io.Reader) error { return read(readers[0]) })
}

type sectionReader struct {
	stream *sectionStream
	number int
}

func (r sectionReader) Read(into []byte) (int, error) {
	s := r.stream
	if s.current != r.number {
		s.current = r.number
		s.unread = nil
		s.unpacker.Reset(s)
	}
	n, err := s.unpacker.Read(into)
	if errors.Is(err, s2.ErrCorrupt) || errors.Is(err, s2.ErrCRC) || errors.Is(err, s2.ErrUnsupported) {
		err = fault.Damaged(s.sections[r.number].Key+" in the bucket", err)
	}
	if errors.Is(err, fault.ErrDamaged) {
		err = BundleError{err}
		s.failure = err
	}
	return n, err
}

// A sectionStream reads the current one of some sections as it is stored, and fetches what follows.
type sectionStream struct {
	ctx      context.Context
	bucket   *Bucket
	sections []Section
	unpacker *s2.Reader
	// failure is kept because some decoders pass on only the text of an error, and not its class.
	failure error

	current int
	unread  []byte
	// ahead holds the fetches that have been started, and ends after requested bytes of the section next.
	ahead     []*fetch
	next      int
	requested int64
}

// A fetch is the part of one section that lies in one piece.
type fetch struct {
	section int
	data    []byte
	done    chan error
}

func (s *sectionStream) Read(into []byte) (int, error) {
	for len(s.unread) == 0 {
		s.fetchAhead()
		if len(s.ahead) == 0 || s.ahead[0].section > s.current {
			return 0, io.EOF
		}
		first := s.ahead[0]
		s.ahead[0] = nil
		s.ahead = s.ahead[1:]
		if err := <-first.done; err != nil {
			return 0, fmt.Errorf("reading the bucket: %w", err) // as it is, a broken connection would pass for a short stream
		}
		if first.section == s.current {
			s.unread = first.data
		}
	}
	n := copy(into, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *sectionStream) fetchAhead() {
	var held int64
	for _, started := range s.ahead {
		held += int64(len(started.data))
	}
	for s.next < len(s.sections) && len(s.ahead) < aheadFetches {
		section := s.sections[s.next]
		start := section.Start + s.requested
		size := min(section.End-start, PieceBytes-start%PieceBytes)
		if size == 0 {
			s.next++
			s.requested = 0
			continue
		}
		if held+size > aheadBytes {
			return
		}
		f := &fetch{s.next, make([]byte, size), make(chan error, 1)}
		go func() {
			f.done <- s.bucket.Get(s.ctx, PieceKey(section.Key, start/PieceBytes), start%PieceBytes, size, func(from io.Reader) error {
				_, err := io.ReadFull(from, f.data)
				return err
			})
		}()
		s.ahead = append(s.ahead, f)
		s.requested += size
		held += size
	}
}
