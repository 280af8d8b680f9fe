package storage

import (
	"path/filepath"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Mounted returns an FS for reading, in which a relative path that starts with a name in dirs leads
// into the directory that the name maps to.
func (f FS) Mounted(dirs map[string]string) FS { return FS{mountedFS{f.base(), dirs}} }

type mountedFS struct {
	vfs.FS
	dirs map[string]string
}

func (m mountedFS) resolve(path string) string {
	name, rest, _ := strings.Cut(path, string(filepath.Separator))
	if dir, found := m.dirs[name]; found {
		return filepath.Join(dir, rest)
	}
	return path
}

func (m mountedFS) Open(path string, options ...vfs.OpenOption) (vfs.File, error) {
	return m.FS.Open(m.resolve(path), options...)
}

func (m mountedFS) List(dir string) ([]string, error) { return m.FS.List(m.resolve(dir)) }

func (m mountedFS) Stat(path string) (vfs.FileInfo, error) { return m.FS.Stat(m.resolve(path)) }
