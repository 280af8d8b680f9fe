package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"
	_ "gocloud.dev/blob/s3blob" // for s3:// URLs
	"gocloud.dev/gcerrors"
	"golang.org/x/sync/errgroup"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/fault"
)

const (
	// A long stream is kept as objects of pieceBytes: the S3 client would buffer 40 MiB of a single one.
	pieceBytes = 1 * budget.MiB
	// transfers is how many pieces are on their way at once.
	transfers = 3
	// transferLimit turns a connection that hangs into a failure, which is retried.
	transferLimit = 2 * time.Minute
)

type bucket struct{ *blob.Bucket }

// directoryOptions keep a file's temporary name on its own file system, and write no file beside it.
var directoryOptions = fileblob.Options{CreateDir: true, NoTempDir: true, Metadata: fileblob.MetadataDontWrite}

// quietly keeps the S3 client from printing that a range has no checksum. What it holds has its own.
var quietly = &blob.ReaderOptions{BeforeRead: func(as func(any) bool) error {
	if options := new(*[]func(*s3.Options)); as(options) {
		**options = append(**options, func(o *s3.Options) { o.DisableLogOutputChecksumValidationSkipped = true })
	}
	return nil
}}

func openBucket(ctx context.Context, address string) (b bucket, err error) {
	switch scheme, _, isURL := strings.Cut(address, "://"); {
	case address == "":
		return b, fault.Invalid("there is no bucket: give a shared directory, or a URL such as s3://name")
	case !isURL:
		b.Bucket, err = fileblob.OpenBucket(address, &directoryOptions)
	case scheme == fileblob.Scheme:
		var directories blob.URLMux
		directories.RegisterBucket(scheme, &fileblob.URLOpener{Options: directoryOptions})
		b.Bucket, err = directories.OpenBucket(ctx, address)
	default:
		b.Bucket, err = blob.OpenBucket(ctx, address)
	}
	if malformed, ok := errors.AsType[*url.Error](err); ok {
		err = malformed.Err
	}
	if err != nil {
		return b, fault.Invalid("the bucket cannot be opened: %w", err)
	}
	return b, nil
}

func pieceKey(key string, piece int64) string { return key + "." + strconv.FormatInt(piece, 10) }

func (b bucket) put(ctx context.Context, key string, data []byte) error {
	ctx, cancel := context.WithTimeout(ctx, transferLimit)
	defer cancel()
	return b.Upload(ctx, key, bytes.NewReader(data), &blob.WriterOptions{ContentType: "application/octet-stream"})
}

// get copies size bytes of an object, from an offset on. An object that lacks them is damaged.
func (b bucket) get(ctx context.Context, key string, offset, size int64, to io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, transferLimit)
	defer cancel()
	from, err := b.NewRangeReader(ctx, key, offset, size, quietly)
	if gcerrors.Code(err) == gcerrors.NotFound {
		return fault.Damaged("the bucket", fmt.Errorf("%s is missing", key))
	} else if err != nil {
		return err
	}
	defer from.Close()
	if from.Size() < offset+size {
		return fault.Damaged("the bucket", fmt.Errorf("%s is cut short", key))
	}
	_, err = io.CopyN(to, from, size)
	return err
}

func putRecord[T any](ctx context.Context, b bucket, key string, record T) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return b.put(ctx, key, data)
}

func getRecord[T any](ctx context.Context, b bucket, key string) (record T, err error) {
	ctx, cancel := context.WithTimeout(ctx, transferLimit)
	defer cancel()
	var data bytes.Buffer
	err = b.Download(ctx, key, &data, quietly)
	if gcerrors.Code(err) == gcerrors.NotFound {
		return record, fault.Invalid("a worker finds no %s in its bucket: the run and all workers must have the same one", key)
	} else if err != nil {
		return record, err
	}
	if err := json.Unmarshal(data.Bytes(), &record); err != nil {
		return record, fault.Damaged(key, err)
	}
	return record, nil
}

// remove deletes the objects whose keys start with prefix and, if before is not empty, sort before it.
func (b bucket) remove(ctx context.Context, prefix, before string) error {
	var deleting errgroup.Group
	deleting.SetLimit(4 * transfers)
	for objects := b.List(&blob.ListOptions{Prefix: prefix}); ; {
		object, err := objects.Next(ctx)
		if errors.Is(err, io.EOF) {
			return deleting.Wait()
		} else if err != nil {
			return cmp.Or(err, deleting.Wait())
		}
		if before == "" || object.Key < before {
			deleting.Go(func() error {
				if err := b.Delete(ctx, object.Key); gcerrors.Code(err) != gcerrors.NotFound {
					return err
				}
				return nil
			})
		}
	}
}

// A pieceWriter uploads a stream as it is written.
type pieceWriter struct {
	ctx     context.Context
	bucket  bucket
	key     string
	uploads *errgroup.Group
	piece   []byte
	size    int64
}

func (b bucket) newPieceWriter(ctx context.Context, key string) *pieceWriter {
	uploads, ctx := errgroup.WithContext(ctx)
	uploads.SetLimit(transfers)
	return &pieceWriter{ctx: ctx, bucket: b, key: key, uploads: uploads}
}

func (w *pieceWriter) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		if w.piece == nil && w.size > 0 {
			w.piece = make([]byte, 0, pieceBytes) // only the first may turn out to be all there is
		}
		taken := min(len(rest), pieceBytes-len(w.piece))
		w.piece, w.size, rest = append(w.piece, rest[:taken]...), w.size+int64(taken), rest[taken:]
		if len(w.piece) == pieceBytes {
			w.upload()
		}
	}
	return len(data), context.Cause(w.ctx)
}

func (w *pieceWriter) upload() {
	key, piece := pieceKey(w.key, (w.size-1)/pieceBytes), w.piece
	w.piece = nil
	w.uploads.Go(func() error { return w.bucket.put(w.ctx, key, piece) })
}

// Close returns once all of the stream is in the bucket.
func (w *pieceWriter) Close() error {
	if len(w.piece) > 0 {
		w.upload()
	}
	return w.uploads.Wait()
}
