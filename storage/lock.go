package storage

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// ErrLocked says that another process holds a lock.
var ErrLocked = errors.New("locked")

// LockMode says whom a lock keeps out.
type LockMode bool

// The lock modes.
const (
	Shared    LockMode = false
	Exclusive LockMode = true
)

// lockPatience outlasts another process's IsLocked, and the last moments of one that was killed.
const lockPatience = 500 * time.Millisecond

// Lock locks a file, making it if need be, until Close or the death of the process.
// A simulated file system has one process, so its locks do nothing.
func (f FS) Lock(path string, mode LockMode) (io.Closer, error) {
	if f.simulated != nil {
		return io.NopCloser(nil), nil
	}
	lock := flock.New(path, flock.SetPermissions(0o644), flock.SetFlag(os.O_CREATE|accessFor(path, mode)))
	try := lock.TryRLock
	if mode == Exclusive {
		try = lock.TryLock
	}
	for began := time.Now(); time.Since(began) < lockPatience; time.Sleep(lockPatience / 50) {
		if locked, err := try(); locked || err != nil {
			return lock, err
		}
	}
	return nil, ErrLocked
}

// accessFor says how to open a lock's file. NFS grants an exclusive lock only on a descriptor that
// may write, and a store that is read-only has none to give.
func accessFor(path string, mode LockMode) int {
	if mode == Shared {
		return os.O_RDONLY
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o644)
	if err != nil {
		return os.O_RDONLY
	}
	_ = file.Close() // nothing was written
	return os.O_RDWR
}

// IsLocked reports whether some process holds an exclusive lock on path.
func (f FS) IsLocked(path string) (bool, error) {
	if f.simulated != nil {
		return false, nil
	}
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return !free, cmp.Or(err, lock.Close())
}
