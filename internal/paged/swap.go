package paged

import (
	"errors"
	"io"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/storage"
)

// A slot is a place in the swap file, numbered from 1, and the checksum of what it holds.
type slot struct{ number, checksum uint32 }

// swap holds the changed pages that had to leave memory. It is overwritten in place and never
// synced, so it costs no disk traffic while the system has room to cache it.
type swap struct {
	fs   storage.FS
	path string
	file func() (storage.File, error)

	// The Pool's mutex guards these.
	slots uint32
	free  []uint32
}

func newSwap(fs storage.FS, path string) *swap {
	return &swap{fs: fs, path: path, file: sync.OnceValues(func() (storage.File, error) { return fs.Create(path) })}
}

func (s *swap) take() uint32 {
	if last := len(s.free) - 1; last >= 0 {
		number := s.free[last]
		s.free = s.free[:last]
		return number
	}
	s.slots++
	return s.slots
}

func (s *swap) release(held slot) {
	if held.number != 0 {
		s.free = append(s.free, held.number)
	}
}

func (s *swap) write(number uint32, page []byte) (slot, error) {
	written := slot{number, uint32(xxh3.Hash(page))}
	file, err := s.file()
	if err == nil {
		_, err = file.WriteAt(page, int64(number-1)*PageBytes)
	}
	return written, err
}

func (s *swap) read(from slot, page []byte) error {
	file, err := s.file()
	if err != nil {
		return err
	}
	if _, err := file.ReadAt(page, int64(from.number-1)*PageBytes); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if uint32(xxh3.Hash(page)) != from.checksum {
		return fault.Damaged(s.path, errors.New("wrong checksum"))
	}
	return nil
}

func (s *swap) close() error {
	if s.slots == 0 {
		return nil
	}
	if file, err := s.file(); err == nil {
		_ = file.Close() // its contents are of no more use
	}
	return s.fs.RemoveAll(s.path)
}
