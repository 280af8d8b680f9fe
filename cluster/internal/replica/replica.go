package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/ooc/ooc/cluster/internal/bucket"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// Copies are a worker's copies of Parts. Their files start as holes, and each piece is fetched when
// it is first read, so they come to hold the worker's own shards and little else.
type Copies struct {
	Bucket *bucket.Bucket
	Dir    string
	// Fetched counts the bytes that came from the bucket.
	Fetched atomic.Int64
}

type copiedFile struct {
	path, key string
	size      int64
	// marks starts the names of the empty files that say which pieces are on disk.
	marks  string
	pieces []copiedPiece
}

type copiedPiece struct {
	fetching sync.Mutex
	present  atomic.Bool
}

// Open opens the graph that is sealed in the first of its parts. It fetches pieces under ctx.
func (c *Copies) Open(ctx context.Context, parts []Part) (*shards.Graph, error) {
	files, mounts := map[string]*copiedFile{}, map[string]string{}
	for _, part := range parts {
		listed, err := bucket.GetRecord[[]listedFile](ctx, c.Bucket, listKey(part.Name))
		if err != nil {
			return nil, err
		}
		graphDir, marksDir := filepath.Join(c.Dir, part.Name, "graph"), filepath.Join(c.Dir, part.Name, "fetched")
		mounts[part.Dir] = graphDir
		for number, file := range listed {
			if !filepath.IsLocal(part.Name) || !filepath.IsLocal(file.Path) {
				return nil, fault.Damaged(listKey(part.Name), fmt.Errorf("%q is not within the graph", file.Path))
			}
			path := filepath.Join(graphDir, file.Path)
			if err := cmp.Or(disk.MkdirAll(marksDir), disk.MkdirAll(filepath.Dir(path)), makeSparse(path, file.Size)); err != nil {
				return nil, err
			}
			pieces := make([]copiedPiece, (file.Size+bucket.PieceBytes-1)/bucket.PieceBytes)
			files[path] = &copiedFile{path, fileKey(part.Name, number), file.Size, filepath.Join(marksDir, fmt.Sprint(number)), pieces}
		}
	}
	lazy := storage.Lazy(func(path string, offset, size int64) error {
		if files[path] == nil {
			return fs.ErrNotExist
		}
		return c.fill(ctx, files[path], offset, size)
	})
	return shards.Open(lazy.Mounted(mounts), parts[0].Dir)
}

func makeSparse(path string, size int64) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	return cmp.Or(file.Truncate(size), file.Close())
}

func (c *Copies) fill(ctx context.Context, file *copiedFile, offset, size int64) error {
	for piece := offset / bucket.PieceBytes; piece*bucket.PieceBytes < min(offset+size, file.size); piece++ {
		if file.pieces[piece].present.Load() {
			continue
		}
		var fetching errgroup.Group
		for ahead := range file.readAhead(piece) {
			fetching.Go(func() error { return c.ensure(ctx, file, piece+ahead) })
		}
		if err := fetching.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// readAhead returns how many pieces to fetch together from one on: as many as lie just before it,
// so that a reader that streams gets several, and one that jumps gets only what it reads.
func (f *copiedFile) readAhead(piece int64) int64 {
	var behind int64
	for behind < min(piece, bucket.Transfers) && f.pieces[piece-1-behind].present.Load() {
		behind++
	}
	return min(max(1, behind), int64(len(f.pieces))-piece)
}

// ensure fetches a piece, unless it is marked. It is marked only once it is durable.
func (c *Copies) ensure(ctx context.Context, file *copiedFile, piece int64) error {
	file.pieces[piece].fetching.Lock()
	defer file.pieces[piece].fetching.Unlock()
	mark := bucket.PieceKey(file.marks, piece)
	if _, err := os.Stat(mark); err != nil {
		if err := c.fetch(ctx, file, piece); err != nil {
			return err
		}
		if err := os.WriteFile(mark, nil, 0o644); err != nil {
			return err
		}
	}
	file.pieces[piece].present.Store(true)
	return nil
}

func (c *Copies) fetch(ctx context.Context, file *copiedFile, piece int64) error {
	to, err := os.OpenFile(file.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	offset := piece * bucket.PieceBytes
	size := min(bucket.PieceBytes, file.size-offset)
	c.Fetched.Add(size)
	err = c.Bucket.Get(ctx, bucket.PieceKey(file.key, piece), 0, size, func(from io.Reader) error {
		_, err := io.CopyN(io.NewOffsetWriter(to, offset), from, size)
		return err
	})
	return cmp.Or(err, to.Sync(), to.Close())
}

// Drop deletes the copy of a Part, which must not be open. The marks go first, since they vouch for the rest.
func (c *Copies) Drop(name string) error {
	if !filepath.IsLocal(name) {
		return nil // Open refuses it
	}
	if err := disk.RemoveAll(filepath.Join(c.Dir, name, "fetched")); err != nil {
		return err
	}
	return disk.RemoveAll(filepath.Join(c.Dir, name))
}

// Withdrawn returns the names of the copies whose Parts are no longer in the bucket.
func (c *Copies) Withdrawn(ctx context.Context) (withdrawn []string, _ error) {
	names, err := disk.List(c.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, name := range names {
		_, notACopy := disk.Stat(filepath.Join(c.Dir, name, "fetched"))
		if notACopy == nil && c.Bucket.Lacks(ctx, listKey(name)) {
			withdrawn = append(withdrawn, name)
		}
	}
	return withdrawn, err
}
