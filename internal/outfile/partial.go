package outfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gofrs/flock"
	"github.com/zeebo/xxh3"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/storage"
)

const (
	partialSuffix = ".partial"
	// syncBytes is how much is written before the disk is asked to catch up, so that the last sync is short.
	syncBytes = 32 * budget.MiB
	// needsLock is false where an open file cannot be removed anyway, and a lock would stop its writer.
	needsLock = runtime.GOOS != "windows"
)

// A partial is a hidden file beside its target. Its lock tells it from one that a killed writer left.
type partial struct {
	file   *os.File
	lock   *flock.Flock
	target string

	unsynced int
	syncing  chan error // not nil once a sync has been started
}

func partialPrefix(target string) string {
	return fmt.Sprintf(".ooc-%016x-", xxh3.HashString(filepath.Base(target)))
}

// createPartial gives the file its target's permissions, if that exists.
func createPartial(target string) (*partial, error) {
	mode := fs.FileMode(0o666)
	if old, err := os.OpenFile(target, os.O_WRONLY, 0); err == nil {
		info, err := old.Stat()
		if err := cmp.Or(err, old.Close()); err != nil {
			return nil, err
		}
		mode = info.Mode().Perm()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for {
		name := filepath.Join(filepath.Dir(target), partialPrefix(target)+rand.Text()[:8]+partialSuffix)
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		if err != nil {
			return nil, err
		}
		p := &partial{file: file, lock: lockOf(name), target: target}
		if needsLock {
			_ = p.lock.Lock() // on a disk with no locks, removeAbandoned gets none either
		}
		if _, err := os.Stat(name); !errors.Is(err, fs.ErrNotExist) {
			return p, nil
		}
		p.abandon() // another writer removed it just before it was locked
	}
}

func lockOf(name string) *flock.Flock { return flock.New(name, flock.SetFlag(os.O_WRONLY)) }

// removeAbandoned clears away what killed writers of target left.
func removeAbandoned(target string) {
	dir, prefix := filepath.Dir(target), partialPrefix(target)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) || !strings.HasSuffix(entry.Name(), partialSuffix) {
			continue
		}
		lock := lockOf(filepath.Join(dir, entry.Name()))
		free := true
		if needsLock {
			free, _ = lock.TryLock()
		}
		if free {
			_ = os.Remove(lock.Path())
		}
		_ = lock.Close()
	}
}

// Dir is where the file's writer may keep temporary files.
func (p *partial) Dir() string { return filepath.Dir(p.target) }

func (p *partial) Write(data []byte) (int, error) {
	if p.unsynced >= syncBytes && (p.syncing == nil || len(p.syncing) > 0) {
		if err := p.waitForSync(); err != nil {
			return 0, err
		}
		done := make(chan error, 1)
		go func() { done <- p.file.Sync() }()
		p.syncing = done
		p.unsynced = 0
	}
	p.unsynced += len(data)
	return p.file.Write(data)
}

func (p *partial) waitForSync() (err error) {
	if p.syncing != nil {
		err = <-p.syncing
		p.syncing = nil
	}
	return err
}

// commit gives the file its target's name.
func (p *partial) commit() error {
	if err := cmp.Or(p.waitForSync(), p.file.Sync(), p.file.Close()); err != nil {
		return err
	}
	if err := os.Rename(p.file.Name(), p.target); err != nil {
		return err
	}
	err := storage.FS{}.SyncDir(p.Dir())
	if errors.Is(err, fs.ErrPermission) { // a directory that may be written but not read cannot be synced
		return nil
	}
	return err
}

// abandon removes the file, unless it was committed.
func (p *partial) abandon() {
	_ = p.waitForSync()
	_ = p.file.Close()
	_ = os.Remove(p.file.Name())
	_ = p.lock.Close()
}
