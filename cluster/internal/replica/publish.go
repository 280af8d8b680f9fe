// Package replica carries sealed graphs through a bucket, from a store to the workers.
//
// A version of a graph lies in one or more directories, which never change, and which an update shares
// with the version before. Each is published once, and a worker fetches the pieces that it reads.
//
// It may import bucket, shards and what lies below them.
package replica

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ooc/ooc/cluster/internal/bucket"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/storage"
)

var disk storage.FS

// A Part is one directory of a graph. Dir is its name in the store, and Name that in the bucket.
type Part struct{ Dir, Name string }

// A listedFile is one file of a Part. In the bucket it is known by its place in the list of them,
// which is written last.
type listedFile struct {
	Path string
	Size int64
}

const keyPrefix = "graphs/"

func listKey(name string) string           { return keyPrefix + name + "/files.json" }
func fileKey(name string, file int) string { return fmt.Sprint(keyPrefix, name, "/", file) }

// Name returns the Part of each directory. A directory is given a name that no other has, which
// is kept beside it.
func Name(dirs []string) (parts []Part, _ error) {
	for _, dir := range dirs {
		path := dir + ".cluster.json"
		name, err := storage.ReadRecord[string](disk, path)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fault.ErrDamaged) {
			name = rand.Text()
			err = storage.WriteRecord(disk, path, name)
		}
		if err != nil {
			return nil, err
		}
		parts = append(parts, Part{filepath.Base(dir), name})
	}
	return parts, nil
}

// IsPublished reports whether the bucket has all of a Part.
func IsPublished(ctx context.Context, b *bucket.Bucket, name string) (bool, error) {
	return b.Has(ctx, listKey(name))
}

// Publish puts a directory into the bucket. Unless it is to overwrite, it skips the pieces that are there.
func Publish(ctx context.Context, b *bucket.Bucket, dir, name string, overwrite bool) error {
	files, err := listFiles(dir)
	if err != nil {
		return err
	}
	uploads, uploading := errgroup.WithContext(ctx)
	uploads.SetLimit(bucket.Transfers)
	for number, file := range files {
		for offset := int64(0); offset < file.Size && uploading.Err() == nil; offset += bucket.PieceBytes {
			uploads.Go(func() error {
				key := bucket.PieceKey(fileKey(name, number), offset/bucket.PieceBytes)
				if !overwrite {
					if published, _ := b.Has(uploading, key); published { // Put waits out a failure
						return nil
					}
				}
				piece, err := readPiece(filepath.Join(dir, file.Path), offset, min(bucket.PieceBytes, file.Size-offset))
				if err != nil {
					return err
				}
				return b.Put(uploading, key, piece)
			})
		}
	}
	if err := cmp.Or(uploads.Wait(), ctx.Err()); err != nil {
		return err
	}
	return bucket.PutRecord(ctx, b, listKey(name), files)
}

func listFiles(dir string) (files []listedFile, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := os.Stat(filepath.Join(dir, path))
		if err == nil {
			files = append(files, listedFile{path, info.Size()})
		}
		return err
	})
	return files, err
}

func readPiece(path string, offset, size int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	piece := make([]byte, size)
	_, err = file.ReadAt(piece, offset)
	return piece, err
}

// Sizes returns the bytes of each Part that is in the bucket, whole or not, by its name.
func Sizes(ctx context.Context, b *bucket.Bucket) (map[string]int64, error) {
	sizes := map[string]int64{}
	err := b.List(ctx, keyPrefix, func(object *bucket.Object) {
		if name, _, found := strings.Cut(strings.TrimPrefix(object.Key, keyPrefix), "/"); found {
			sizes[name] += object.Size
		}
	})
	return sizes, err
}

// Withdraw deletes a Part from the bucket. The list goes first, since it vouches for the rest.
func Withdraw(ctx context.Context, b *bucket.Bucket, name string) error {
	if err := b.Delete(ctx, listKey(name)); err != nil {
		return err
	}
	return b.Remove(ctx, keyPrefix+name+"/", "")
}
