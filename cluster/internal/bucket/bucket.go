// Package bucket keeps a cluster's bulk data, in a shared directory or an S3-compatible store.
//
// A bucket that is away, such as a directory that is not mounted, looks like one that has lost every
// object. So each has a marker, and an object counts as missing only while the marker is there.
// Transfers wait out an outage of up to patience.
//
// It may import storage and the packages below it.
package bucket

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"
	_ "gocloud.dev/blob/s3blob" // for s3:// URLs
	"gocloud.dev/gcerrors"
	"golang.org/x/sync/errgroup"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/storage"
)

const (
	// Transfers is how many objects are on their way at once.
	Transfers = 4
	// transferLimit turns a connection that hangs into a failure.
	transferLimit = 2 * time.Minute
	patience      = 20 * time.Second
	retryEvery    = 250 * time.Millisecond

	markerKey = "ooc-bucket"
)

var errAway = errors.New("the bucket is away, or has been emptied: it has no " + markerKey)

// A Bucket is safe for many goroutines.
type Bucket struct {
	blobs *blob.Bucket
	// dir is set if the bucket is a directory.
	dir string
}

// Open opens a directory or a URL, and gives it a marker.
func Open(ctx context.Context, address string) (*Bucket, error) {
	b, err := open(ctx, address)
	if malformed, ok := errors.AsType[*url.Error](err); ok {
		err = malformed.Err // the URL may hold a password
	}
	if err != nil {
		return nil, fault.Invalid("the bucket cannot be opened: %w", err)
	}
	marked, err := b.Has(ctx, markerKey)
	if err == nil && !marked {
		err = b.put(ctx, markerKey, []byte("This bucket holds the data of an ooc cluster.\n"))
	}
	if err != nil {
		_ = b.Close()
		return nil, fmt.Errorf("reaching the bucket: %w", cmp.Or(ctx.Err(), err))
	}
	return b, nil
}

func open(ctx context.Context, address string) (*Bucket, error) {
	switch scheme, _, isURL := strings.Cut(address, "://"); {
	case address == "":
		return nil, errors.New("give a shared directory, or a URL such as s3://name")
	case !isURL:
		return openDirectory(address)
	case scheme != fileblob.Scheme:
		blobs, err := blob.OpenBucket(ctx, address)
		return &Bucket{blobs: blobs}, err
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	path := parsed.Path
	if parsed.Host == "." || os.PathSeparator != '/' {
		path = strings.TrimPrefix(path, "/")
	}
	return openDirectory(filepath.Join(filepath.FromSlash(path), parsed.Query().Get("prefix")))
}

var disk storage.FS

func openDirectory(dir string) (*Bucket, error) {
	if err := disk.MkdirAll(dir); err != nil {
		return nil, err
	}
	blobs, err := fileblob.OpenBucket(dir, nil)
	return &Bucket{blobs, dir}, err
}

// Close closes the bucket.
func (b *Bucket) Close() error { return b.blobs.Close() }

// Has reports whether an object can be seen now.
func (b *Bucket) Has(ctx context.Context, key string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, transferLimit)
	defer cancel()
	return b.blobs.Exists(ctx, key)
}

// Lacks reports whether an object is surely gone, and not just out of reach.
func (b *Bucket) Lacks(ctx context.Context, key string) bool {
	is := func(key string, wanted bool) bool {
		found, err := b.Has(ctx, key)
		return err == nil && found == wanted
	}
	return is(key, false) && is(markerKey, true) && is(key, false)
}

// CheckPresent fails if the bucket is away.
func (b *Bucket) CheckPresent(ctx context.Context) error {
	marked, err := b.Has(ctx, markerKey)
	if err == nil && !marked {
		return errAway
	}
	return err
}

// patiently repeats a transfer that fails. It believes in damage once it has seen that twice, each
// time followed by the marker.
func (b *Bucket) patiently(ctx context.Context, transfer func(context.Context) error) error {
	deadline, suspected := time.Now().Add(patience), false
	for {
		limited, cancel := context.WithTimeout(ctx, transferLimit)
		err := transfer(limited)
		cancel()
		if errors.Is(err, fault.ErrDamaged) {
			err = cmp.Or(b.CheckPresent(ctx), err)
		}
		damaged := errors.Is(err, fault.ErrDamaged)
		if err == nil || damaged && suspected || !damaged && time.Now().After(deadline) {
			return err
		}
		suspected = damaged
		select {
		case <-time.After(retryEvery):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Put writes an object, atomically and durably.
func (b *Bucket) Put(ctx context.Context, key string, data []byte) error {
	return b.patiently(ctx, func(ctx context.Context) error {
		if b.dir != "" { // else it would be made again, under the mount point
			if err := b.CheckPresent(ctx); err != nil {
				return err
			}
		}
		return b.put(ctx, key, data)
	})
}

func (b *Bucket) put(ctx context.Context, key string, data []byte) error {
	if b.dir == "" {
		return b.blobs.Upload(ctx, key, bytes.NewReader(data), &blob.WriterOptions{ContentType: "application/octet-stream"})
	}
	// fileblob syncs nothing. Several machines may write one key at once, so each has its own temporary name.
	path := filepath.Join(b.dir, filepath.FromSlash(key))
	partial := path + "." + rand.Text()[:10] + storage.PartialSuffix
	if err := disk.MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := os.Create(partial)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	err = cmp.Or(err, file.Sync(), file.Close())
	if err == nil {
		err = disk.Rename(partial, path)
	}
	if err != nil {
		_ = os.Remove(partial)
	}
	return err
}

// quietly keeps the S3 client from printing that a range has no checksum. What it holds has its own.
var quietly = &blob.ReaderOptions{BeforeRead: func(as func(any) bool) error {
	if options := new(*[]func(*s3.Options)); as(options) {
		**options = append(**options, func(o *s3.Options) { o.DisableLogOutputChecksumValidationSkipped = true })
	}
	return nil
}}

// Get gives read size bytes of an object from an offset on, or with -1 all of them. read is called
// again if it fails. An object that lacks the bytes is damaged.
func (b *Bucket) Get(ctx context.Context, key string, offset, size int64, read func(io.Reader) error) error {
	return b.patiently(ctx, func(ctx context.Context) error {
		from, err := b.blobs.NewRangeReader(ctx, key, offset, size, quietly)
		if gcerrors.Code(err) == gcerrors.NotFound {
			return fault.Damaged("the bucket", fmt.Errorf("%s is missing", key))
		}
		if err != nil {
			return err
		}
		defer from.Close()
		if from.Size() < offset+size {
			return fault.Damaged("the bucket", fmt.Errorf("%s is cut short", key))
		}
		return read(from)
	})
}

// PutRecord writes an object of JSON.
func PutRecord[T any](ctx context.Context, b *Bucket, key string, record T) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return b.Put(ctx, key, data)
}

// GetRecord reads what PutRecord wrote.
func GetRecord[T any](ctx context.Context, b *Bucket, key string) (record T, err error) {
	err = b.Get(ctx, key, 0, -1, func(from io.Reader) error {
		data, err := io.ReadAll(from)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(data, &record); err != nil {
			return fault.Damaged(key+" in the bucket", err)
		}
		return nil
	})
	return record, err
}

// An Object is an entry of a listing.
type Object = blob.ListObject

// List visits the objects whose keys start with prefix.
func (b *Bucket) List(ctx context.Context, prefix string, visit func(*Object)) error {
	if err := b.CheckPresent(ctx); err != nil {
		return err
	}
	for objects := b.blobs.List(&blob.ListOptions{Prefix: prefix}); ; {
		object, err := objects.Next(ctx)
		if errors.Is(err, io.EOF) {
			return b.CheckPresent(ctx) // a directory that goes away ends the listing with no error
		}
		if err != nil {
			return err
		}
		visit(object)
	}
}

// Delete deletes an object, if it is there.
func (b *Bucket) Delete(ctx context.Context, key string) error {
	if err := b.blobs.Delete(ctx, key); gcerrors.Code(err) != gcerrors.NotFound {
		return err
	}
	return nil
}

// Remove deletes the objects whose keys start with prefix and, if before is not empty, sort before it.
func (b *Bucket) Remove(ctx context.Context, prefix, before string) error {
	var deleting errgroup.Group
	deleting.SetLimit(3 * Transfers)
	err := b.List(ctx, prefix, func(object *Object) {
		if before == "" || object.Key < before {
			deleting.Go(func() error { return b.Delete(ctx, object.Key) })
		}
	})
	return cmp.Or(err, deleting.Wait())
}
