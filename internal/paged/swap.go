package paged

import (
	"errors"
	"io"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/storage"
)

// A tempFile is made when it is first written, and reads as zero where it never was. It is never
// synced, so it costs no disk traffic while the system has room to cache it.
type tempFile struct {
	fs   storage.FS
	path string

	once sync.Once
	err  error
	file atomic.Pointer[storage.File]
}

func (t *tempFile) create() {
	t.err = t.fs.MkdirAll(filepath.Dir(t.path))
	if t.err != nil {
		return
	}
	var file storage.File
	file, t.err = t.fs.Create(t.path)
	if t.err == nil {
		t.file.Store(&file)
	}
}

func (t *tempFile) writeAt(data []byte, offset int64) error {
	t.once.Do(t.create)
	if t.err != nil {
		return t.err
	}
	_, err := (*t.file.Load()).WriteAt(data, offset)
	return err
}

func (t *tempFile) readAt(into []byte, offset int64) (err error) {
	read := 0
	if file := t.file.Load(); file != nil {
		read, err = (*file).ReadAt(into, offset)
	}
	clear(into[read:])
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (t *tempFile) damaged() error { return fault.Damaged(t.path, errors.New("wrong checksum")) }

func (t *tempFile) remove() error {
	file := t.file.Swap(nil)
	if file == nil {
		return nil
	}
	_ = (*file).Close() // its contents are of no more use
	return t.fs.RemoveAll(t.path)
}

// A slot is a place in the swap file, numbered from 1, and the checksum of what it holds.
type slot struct{ number, checksum uint32 }

// swap holds the changed pages that had to leave memory, and is overwritten in place.
type swap struct {
	file  *tempFile
	slots atomic.Uint32
}

// take returns the number of an unused slot, from a stripe's list if that has one.
func (s *swap) take(free *[]uint32) uint32 {
	last := len(*free) - 1
	if last < 0 {
		return s.slots.Add(1)
	}
	number := (*free)[last]
	*free = (*free)[:last]
	return number
}

func (s *swap) write(number uint32, page []byte) (slot, error) {
	return slot{number, uint32(xxh3.Hash(page))}, s.file.writeAt(page, int64(number-1)*PageBytes)
}

func (s *swap) read(from slot, page []byte) error {
	if err := s.file.readAt(page, int64(from.number-1)*PageBytes); err != nil {
		return err
	}
	if uint32(xxh3.Hash(page)) != from.checksum {
		return s.file.damaged()
	}
	return nil
}
