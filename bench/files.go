package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

const oocPackage = "github.com/ooc/ooc/cmd/ooc"

// setUp builds ooc if need be, and drops the stores of other builds, whose layout may differ.
func (b *bench) setUp() (err error) {
	if b.dir, err = filepath.Abs(b.dir); err != nil {
		return err
	}
	if err := os.MkdirAll(b.dir, 0o755); err != nil {
		return err
	}
	if b.ooc == "" {
		b.ooc = filepath.Join(b.dir, "ooc.exe") // Windows needs the suffix, and no other system minds it
		if _, err := outputOf(exec.Command("go", "build", "-buildvcs=false", "-o", b.ooc, oocPackage)); err != nil {
			return fmt.Errorf("building ooc: %w", err)
		}
	}
	binary, err := os.ReadFile(b.ooc)
	if err != nil {
		return err
	}
	if b.ooc, err = filepath.Abs(b.ooc); err != nil {
		return err
	}
	b.stores = filepath.Join(b.dir, "ooc-stores", fmt.Sprintf("%.6x", sha256.Sum256(binary)))
	if exists(b.stores) {
		return nil
	}
	return errors.Join(os.RemoveAll(filepath.Dir(b.stores)), os.MkdirAll(b.stores, 0o755))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// remake has write make a file or directory under another name, so that path is whole if it is there.
func remake(path string, write func(partial string) error) error {
	partial := filepath.Join(filepath.Dir(path), "partial-"+filepath.Base(path))
	if err := errors.Join(os.RemoveAll(path), os.RemoveAll(partial)); err != nil {
		return err
	}
	if err := write(partial); err != nil {
		return errors.Join(err, os.RemoveAll(partial))
	}
	return errors.Join(warm(partial), os.Rename(partial, path))
}

// eachFile opens a file, or each one in a directory. Those that vanish meanwhile are passed over.
func eachFile(path string, use func(*os.File) error) error {
	return filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var file *os.File
			if file, err = os.Open(path); err == nil {
				defer file.Close()
				return use(file)
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

// warm brings files into the OS cache, and leaves none of their pages to be written during a timed run.
func warm(path string) error {
	return eachFile(path, func(file *os.File) error {
		_ = file.Sync() // not every system syncs a file that is open for reading
		_, err := io.Copy(io.Discard, file)
		return err
	})
}

func diskSize(path string) (bytes int64, err error) {
	err = eachFile(path, func(file *os.File) error {
		size, err := file.Seek(0, io.SeekEnd)
		bytes += size
		return err
	})
	return bytes, err
}

func writeJSON[T any](path string, value T) error {
	text, err := json.MarshalIndent(value, "", " ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}

func readJSON[T any](path string, into *T) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}
