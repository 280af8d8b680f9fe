// Package outfile writes a user's file so that it appears whole or not at all, and survives a power cut.
// It may import catalog, to keep such files out of stores, and the packages below that.
package outfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/ooc/ooc/internal/catalog"
	"github.com/ooc/ooc/internal/fault"
)

// Check refuses a path that Write could not write. It leaves nothing behind.
func Check(path string) error {
	if isStream(path) {
		return nil
	}
	partial, err := begin(path)
	if err != nil {
		return err
	}
	partial.abandon()
	return nil
}

// Write gives fill a file that replaces path if all goes well. A pipe or device is written directly.
// Of several writers of one path, the last to finish wins.
func Write(path string, fill func(io.Writer) error) error {
	if isStream(path) {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return unwritable(path, err)
		}
		return cmp.Or(fill(file), file.Close())
	}
	partial, err := begin(path)
	if err != nil {
		return err
	}
	defer partial.abandon()
	if err = fill(partial); err == nil {
		err = partial.commit()
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == partial.file.Name() {
		failed.Path = path
	}
	return err
}

func begin(path string) (*partial, error) {
	target := resolve(path)
	if store := enclosingStore(target); store != "" {
		return nil, fault.Invalid("%s is inside the store %s, which keeps only its own files: write it elsewhere", path, store)
	}
	removeAbandoned(target)
	p, err := createPartial(target)
	if err != nil {
		return nil, unwritable(path, err)
	}
	return p, nil
}

// enclosingStore returns the store that a file would be in, or "".
func enclosingStore(path string) string {
	dir, err := filepath.Abs(resolve(filepath.Dir(path)))
	if err != nil {
		return ""
	}
	dir = resolve(dir)
	for !(catalog.Dir{Path: dir}).IsStore() {
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

// resolve follows a link, so that the file is replaced and the link is not.
func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func unwritable(path string, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if errors.Is(err, syscall.ENOSPC) {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return fault.Invalid("cannot write %s: %w", path, err)
}
