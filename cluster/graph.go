package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// disk is the machine's own file system.
var disk storage.FS

// A graphFile is one file of a sealed graph. In the bucket it is known by its place in the list of
// them, which is written last.
type graphFile struct {
	Path string
	Size int64
}

func listKey(graph string) string           { return "graphs/" + graph + "/files.json" }
func fileKey(graph string, file int) string { return fmt.Sprintf("graphs/%s/%d", graph, file) }

// namePath is where a store keeps the name that its graph is published under.
func namePath(graphDir string) string { return graphDir + ".cluster.json" }

// nameOf returns a name that no other graph has. A sealed graph never changes, so it keeps it.
func nameOf(graphDir string) (string, error) {
	name, err := storage.ReadRecord[string](disk, namePath(graphDir))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fault.ErrDamaged) {
		name = rand.Text()
		err = storage.WriteRecord(disk, namePath(graphDir), name)
	}
	return name, err
}

// publish puts into the bucket what it lacks of a graph, and returns the graph's name.
func (c *Cluster) publish(ctx context.Context, graphDir string) (string, error) {
	name, err := nameOf(graphDir)
	if err != nil {
		return "", err
	}
	if published, err := c.bucket.Exists(ctx, listKey(name)); published || err != nil {
		return name, err
	}
	files, err := listFiles(graphDir)
	if err != nil {
		return "", err
	}
	c.note("Publishing the graph as graphs/%s.", name)
	uploads, uploading := errgroup.WithContext(ctx)
	uploads.SetLimit(transfers)
	for number, file := range files {
		for offset := int64(0); offset < file.Size && uploading.Err() == nil; offset += pieceBytes {
			key, size := pieceKey(fileKey(name, number), offset/pieceBytes), min(pieceBytes, file.Size-offset)
			uploads.Go(func() error { return c.publishPiece(uploading, key, filepath.Join(graphDir, file.Path), offset, size) })
		}
	}
	if err := cmp.Or(uploads.Wait(), ctx.Err()); err != nil {
		return "", err
	}
	return name, putRecord(ctx, c.bucket, listKey(name), files)
}

func listFiles(dir string) (files []graphFile, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := os.Stat(filepath.Join(dir, path))
		if err == nil {
			files = append(files, graphFile{path, info.Size()})
		}
		return err
	})
	return files, err
}

func (c *Cluster) publishPiece(ctx context.Context, key, path string, offset, size int64) error {
	if published, err := c.bucket.Exists(ctx, key); published || err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	piece := make([]byte, size)
	if _, err := file.ReadAt(piece, offset); err != nil {
		return err
	}
	return c.bucket.put(ctx, key, piece)
}

// A replica is a worker's copy of a graph. Its files start as holes, and each piece is fetched when
// it is first read, so it comes to hold the worker's own shards and little else.
type replica struct {
	ctx    context.Context
	bucket bucket
	files  map[string]*replicaFile // by path
	// fetched counts the bytes that came from the bucket.
	fetched *atomic.Int64
}

type replicaFile struct {
	key  string
	size int64
	// marks starts the names of the empty files that say which pieces are on disk.
	marks  string
	pieces []replicaPiece
}

type replicaPiece struct {
	fetching sync.Mutex
	present  atomic.Bool
}

// openReplica opens a published graph, and keeps what it reads under dir.
func openReplica(ctx context.Context, b bucket, name, dir string, fetched *atomic.Int64) (*shards.Graph, error) {
	files, err := getRecord[[]graphFile](ctx, b, listKey(name))
	if err != nil {
		return nil, err
	}
	r := &replica{ctx: ctx, bucket: b, files: map[string]*replicaFile{}, fetched: fetched}
	graphDir, marksDir := filepath.Join(dir, name, "graph"), filepath.Join(dir, name, "fetched")
	for number, file := range files {
		if !filepath.IsLocal(name) || !filepath.IsLocal(file.Path) {
			return nil, fault.Damaged(listKey(name), fmt.Errorf("%q is not within the graph", file.Path))
		}
		path := filepath.Join(graphDir, file.Path)
		if err := cmp.Or(disk.MkdirAll(marksDir), disk.MkdirAll(filepath.Dir(path)), makeSparse(path, file.Size)); err != nil {
			return nil, err
		}
		pieces := make([]replicaPiece, (file.Size+pieceBytes-1)/pieceBytes)
		r.files[path] = &replicaFile{fileKey(name, number), file.Size, filepath.Join(marksDir, fmt.Sprint(number)), pieces}
	}
	return shards.Open(storage.Lazy(r.fill), graphDir)
}

func makeSparse(path string, size int64) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	return cmp.Or(file.Truncate(size), file.Close())
}

func (r *replica) fill(path string, offset, size int64) error {
	file := r.files[path]
	if file == nil {
		return fs.ErrNotExist
	}
	for piece := offset / pieceBytes; piece*pieceBytes < min(offset+size, file.size); piece++ {
		if !file.pieces[piece].present.Load() {
			if err := r.ensure(path, file, piece); err != nil {
				return err
			}
		}
	}
	return nil
}

// ensure fetches a piece, unless it is marked. It is marked only once it is durable.
func (r *replica) ensure(path string, file *replicaFile, piece int64) error {
	file.pieces[piece].fetching.Lock()
	defer file.pieces[piece].fetching.Unlock()
	mark := pieceKey(file.marks, piece)
	if _, err := os.Stat(mark); err != nil {
		if err := r.fetch(path, file, piece); err != nil {
			return err
		}
		if err := os.WriteFile(mark, nil, 0o644); err != nil {
			return err
		}
	}
	file.pieces[piece].present.Store(true)
	return nil
}

func (r *replica) fetch(path string, file *replicaFile, piece int64) error {
	to, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	size := min(pieceBytes, file.size-piece*pieceBytes)
	r.fetched.Add(size)
	err = r.bucket.get(r.ctx, pieceKey(file.key, piece), 0, size, io.NewOffsetWriter(to, piece*pieceBytes))
	return cmp.Or(err, to.Sync(), to.Close())
}
