package measure

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Exists reports whether there is a file or directory at path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Remake has write make a file or directory under another name, so that path is whole if it is there.
func Remake(path string, write func(partial string) error) error {
	partial := filepath.Join(filepath.Dir(path), "partial-"+filepath.Base(path))
	if err := errors.Join(os.RemoveAll(path), os.RemoveAll(partial)); err != nil {
		return err
	}
	if err := write(partial); err != nil {
		return errors.Join(err, os.RemoveAll(partial))
	}
	return errors.Join(Warm(partial), os.Rename(partial, path))
}

// EachFile opens a file, or each one in a directory. Those that vanish meanwhile are passed over.
func EachFile(path string, use func(*os.File) error) error {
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

// Warm brings files into the OS cache, and leaves none of their pages to be written during a timed run.
func Warm(path string) error {
	return EachFile(path, func(file *os.File) error {
		_ = file.Sync() // not every system syncs a file that is open for reading
		_, err := io.Copy(io.Discard, file)
		return err
	})
}

// DiskSize adds up the sizes of the files at path.
func DiskSize(path string) (bytes int64, err error) {
	err = EachFile(path, func(file *os.File) error {
		size, err := file.Seek(0, io.SeekEnd)
		bytes += size
		return err
	})
	return bytes, err
}

// WriteJSON writes a value to a file.
func WriteJSON[T any](path string, value T) error {
	text, err := json.MarshalIndent(value, "", " ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}

// ReadJSON reads what WriteJSON wrote.
func ReadJSON[T any](path string, into *T) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}
