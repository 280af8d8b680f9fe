// Package outfile writes a user's file so that it appears whole or not at all.
package outfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/zeebo/xxh3"

	"github.com/ooc/ooc/internal/fault"
)

const partialSuffix = ".partial"

// Check refuses a path that Write could not write. It leaves nothing behind.
func Check(path string) error {
	if isStream(path) {
		return nil
	}
	partial, err := createPartial(resolve(path))
	if err != nil {
		return unwritable(path, err)
	}
	return cmp.Or(partial.Close(), os.Remove(partial.Name()))
}

// Write gives fill a file that replaces path if all goes well. A pipe or device is written directly.
func Write(path string, fill func(io.Writer) error) error {
	if isStream(path) {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return unwritable(path, err)
		}
		return cmp.Or(fill(file), file.Close())
	}
	target := resolve(path)
	removePartials(target)
	partial, err := createPartial(target)
	if err != nil {
		return unwritable(path, err)
	}
	if err = fill(partial); err == nil {
		err = partial.Sync()
	}
	if err = cmp.Or(err, partial.Close()); err == nil {
		err = os.Rename(partial.Name(), target)
	}
	if err != nil {
		_ = os.Remove(partial.Name())
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == partial.Name() {
		failed.Path = path
	}
	return err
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

func partialPrefix(target string) string {
	return fmt.Sprintf(".ooc-%016x-", xxh3.HashString(filepath.Base(target)))
}

// createPartial makes a hidden file beside target, with target's permissions if that exists.
func createPartial(target string) (*os.File, error) {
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
	name := partialPrefix(target) + rand.Text()[:8] + partialSuffix
	return os.OpenFile(filepath.Join(filepath.Dir(target), name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
}

// removePartials clears away what killed writers of target left.
func removePartials(target string) {
	entries, _ := os.ReadDir(filepath.Dir(target))
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, partialPrefix(target)) && strings.HasSuffix(name, partialSuffix) {
			_ = os.Remove(filepath.Join(filepath.Dir(target), name))
		}
	}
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
