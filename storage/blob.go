package storage

import (
	"bufio"
	"cmp"
	"io"
)

const blobPiece = 64 << 10

// A Blob is a stream of bytes of any length, kept as values.
type Blob []Ref

// AppendBlob adds whatever write writes.
func (w *Writer) AppendBlob(write func(io.Writer) error) (Blob, error) {
	pieces := &blobWriter{tables: w}
	buffered := bufio.NewWriterSize(pieces, blobPiece)
	err := cmp.Or(write(buffered), buffered.Flush())
	return pieces.blob, err
}

type blobWriter struct {
	tables *Writer
	blob   Blob
}

func (b *blobWriter) Write(data []byte) (int, error) {
	for done := 0; done < len(data); done += blobPiece {
		ref, err := b.tables.Append(data[done:min(done+blobPiece, len(data))])
		if err != nil {
			return done, err
		}
		b.blob = append(b.blob, ref)
	}
	return len(data), nil
}

// OpenBlob returns a reader of what AppendBlob added.
func (db *DB) OpenBlob(blob Blob) *bufio.Reader {
	return bufio.NewReader(&blobReader{db: db, rest: blob, buffer: make([]byte, blobPiece+Envelope)})
}

type blobReader struct {
	db             *DB
	rest           Blob
	buffer, unread []byte
}

func (b *blobReader) Read(into []byte) (n int, err error) {
	if len(b.unread) == 0 {
		if len(b.rest) == 0 {
			return 0, io.EOF
		}
		if b.unread, err = b.db.Read(b.rest[0], b.buffer); err != nil {
			return 0, err
		}
		b.rest = b.rest[1:]
	}
	n = copy(into, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}
