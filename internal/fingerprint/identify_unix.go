//go:build unix

package fingerprint

import (
	"fmt"
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

// identify returns a file's inode and the time of its last change, which no program can set back.
func identify(path string, _ fs.FileInfo) (identity string, changed time.Time, err error) {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return "", changed, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	return fmt.Sprint(stat.Dev, stat.Ino), time.Unix(stat.Ctim.Unix()), nil
}
