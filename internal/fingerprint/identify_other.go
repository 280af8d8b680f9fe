//go:build !unix

package fingerprint

import (
	"io/fs"
	"path/filepath"
	"time"
)

// identify returns a file's full path and the time of its last change.
func identify(path string, info fs.FileInfo) (identity string, changed time.Time, err error) {
	identity, err = filepath.Abs(path)
	return identity, info.ModTime(), err
}
