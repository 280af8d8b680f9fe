package fingerprint

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/ooc/ooc/internal/budget"
)

const (
	// Files are hashed in pieces, side by side.
	pieceBytes  = 32 * budget.MiB
	bufferBytes = 256 * budget.KiB
	mostReaders = 8
)

var buffers = sync.Pool{New: func() any { return new([bufferBytes]byte) }}

// read returns a hash of the files' contents. Each piece's hash covers its place, so they can be
// combined in any order.
func (s *Survey) read(ctx context.Context, threads int, progress func(int64)) ([]byte, error) {
	var mu sync.Mutex
	var total xxh3.Uint128
	var done int64
	group, working := errgroup.WithContext(ctx)
	group.SetLimit(budget.Workers(threads, mostReaders, 1))
	for file, size := range s.sizes {
		for offset := int64(0); offset <= size && working.Err() == nil; offset += pieceBytes {
			group.Go(func() error {
				sum, err := s.readPiece(file, offset)
				mu.Lock()
				defer mu.Unlock()
				total.Hi, total.Lo = total.Hi+sum.Hi, total.Lo+sum.Lo
				done += min(pieceBytes, size-offset)
				progress(done)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	sum := total.Bytes()
	return sum[:], ctx.Err()
}

func (s *Survey) readPiece(file int, offset int64) (xxh3.Uint128, error) {
	from, err := os.Open(s.paths[file])
	if err != nil {
		return xxh3.Uint128{}, err
	}
	defer from.Close()
	hash, buffer := xxh3.New(), buffers.Get().(*[bufferBytes]byte)
	defer buffers.Put(buffer)
	fmt.Fprintln(hash, file, offset)
	_, err = io.CopyBuffer(hash, io.NewSectionReader(from, offset, pieceBytes), buffer[:])
	return hash.Sum128(), err
}
