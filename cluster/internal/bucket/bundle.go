package bucket

import (
	"cmp"
	"context"
	"io"
	"strconv"

	"github.com/klauspost/compress/s2"
	"golang.org/x/sync/errgroup"

	"github.com/ooc/ooc/internal/budget"
)

const (
	// PieceBytes is the size of the objects that a long stream is kept as. The S3 client would buffer
	// 40 MiB of a single one.
	PieceBytes = 1 * budget.MiB
	// frameBytes is how much is compressed and checksummed at a time.
	frameBytes = 64 * budget.KiB
)

// PieceKey returns the key of one piece of a stream.
func PieceKey(key string, piece int64) string { return key + "." + strconv.FormatInt(piece, 10) }

// A Bundle is a stream in the bucket that is made of sections.
type Bundle struct {
	Key string
	// Ends has the offset at which each section ends.
	Ends []int64
}

// A Section is a range of a Bundle, in the S2 stream format.
type Section struct {
	Key        string
	Start, End int64
}

// Section returns one of the sections.
func (b Bundle) Section(number int) Section {
	s := Section{Key: b.Key, End: b.Ends[number]}
	if number > 0 {
		s.Start = b.Ends[number-1]
	}
	return s
}

// Size returns the bytes that the section takes in the bucket.
func (s Section) Size() int64 { return s.End - s.Start }

// NewPacker returns a writer in the format of a section.
func NewPacker(to io.Writer) *s2.Writer {
	return s2.NewWriter(to, s2.WriterConcurrency(1), s2.WriterBlockSize(frameBytes))
}

// NewUnpacker reads what NewPacker wrote.
func NewUnpacker(from io.Reader) *s2.Reader {
	return s2.NewReader(from, s2.ReaderMaxBlockSize(frameBytes))
}

// PutBundle writes a bundle that has one section for each function.
func (b *Bucket) PutBundle(ctx context.Context, key string, sections ...func(io.Writer) error) (written Bundle, err error) {
	uploads, ctx := errgroup.WithContext(ctx)
	uploads.SetLimit(Transfers - 1) // one more piece is being filled
	pieces, packer := &pieceWriter{ctx: ctx, bucket: b, key: key, uploads: uploads}, NewPacker(nil)
	for i := 0; err == nil && i < len(sections); i++ {
		packer.Reset(pieces)
		err = cmp.Or(sections[i](packer), packer.Close())
		written.Ends = append(written.Ends, pieces.size)
	}
	written.Key = key
	return written, cmp.Or(err, pieces.Close())
}

// A pieceWriter uploads a stream as it is written.
type pieceWriter struct {
	ctx     context.Context
	bucket  *Bucket
	key     string
	uploads *errgroup.Group
	piece   []byte
	size    int64
}

func (w *pieceWriter) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		if w.piece == nil && w.size > 0 {
			w.piece = make([]byte, 0, PieceBytes) // only the first may turn out to be all there is
		}
		taken := min(len(rest), PieceBytes-len(w.piece))
		w.piece = append(w.piece, rest[:taken]...)
		w.size += int64(taken)
		rest = rest[taken:]
		if len(w.piece) == PieceBytes {
			w.upload()
		}
	}
	return len(data), context.Cause(w.ctx)
}

func (w *pieceWriter) upload() {
	key, piece := PieceKey(w.key, (w.size-1)/PieceBytes), w.piece
	w.piece = nil
	w.uploads.Go(func() error { return w.bucket.Put(w.ctx, key, piece) })
}

// Close returns once all of the stream is in the bucket.
func (w *pieceWriter) Close() error {
	if len(w.piece) > 0 {
		w.upload()
	}
	return w.uploads.Wait()
}
