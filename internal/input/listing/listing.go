// Package listing finds the files that inputs name, and what their directories say of them: partition
// keys, a job that is still writing, a table format that keeps deleted rows. It may import stream and what
// lies below it.
package listing

import (
	"cmp"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input/stream"
)

// unfinishedMark is the directory that Spark and Hadoop keep until a job has written all its parts.
const unfinishedMark = "_temporary"

// A Listing is the files that some inputs name.
type Listing struct {
	Paths []string
	// Skipped counts what was left out for starting with an underscore, other than a job's own marks.
	Skipped int
}

// List lists files, directories at any depth, globs and "-". Directories and globs leave out names that
// start with a dot or an underscore, such as _SUCCESS. A file that is named twice is listed once.
func List(inputs []string) (Listing, error) {
	l := lister{checked: map[string]bool{}}
	if len(inputs) > 1 {
		l.seen = make(map[xxh3.Uint128]struct{}, len(inputs))
	}
	for _, input := range inputs {
		found, skipped := l.found, l.Skipped
		if err := l.addInput(input); err != nil {
			return Listing{}, err
		}
		if l.found > found {
			continue
		}
		if l.Skipped > skipped {
			return Listing{}, fault.Invalid("%s: no files to read, as names that start with an underscore are left out", input)
		}
		return Listing{}, fault.Invalid("%s: no files to read", input)
	}
	return l.Listing, nil
}

type lister struct {
	Listing
	found int
	// seen has hashes of absolute paths, as there may be a great many.
	seen map[xxh3.Uint128]struct{}
	// checked has the directories that are known to hold plain, finished files.
	checked map[string]bool
}

func (l *lister) addInput(input string) error {
	if input == stream.StandardInput {
		return l.addFile(input)
	}
	if _, err := os.Stat(input); err == nil || !strings.ContainsAny(input, "*?[") {
		return l.addPath(input, nil)
	}
	matches, err := filepath.Glob(input)
	if err != nil {
		return fault.Invalid("%s: %w", input, err)
	}
	for _, match := range matches {
		if name := filepath.Base(match); isHidden(name) && !isHidden(filepath.Base(input)) {
			l.skip(name)
		} else if err := l.addPath(match, nil); err != nil {
			return err
		}
	}
	return nil
}

// addPath follows links, so it takes the directories above path to notice a cycle.
func (l *lister) addPath(path string, above []fs.FileInfo) error {
	info, err := os.Stat(path)
	if err != nil {
		return stream.Unreadable(path, err)
	}
	if !info.IsDir() {
		return cmp.Or(l.checkDir(filepath.Dir(path)), l.addFile(path))
	}
	if slices.ContainsFunc(above, func(dir fs.FileInfo) bool { return os.SameFile(dir, info) }) {
		return nil
	}
	if err := l.checkDir(filepath.Clean(path)); err != nil {
		return err
	}
	names, err := sortedNames(path)
	if err != nil {
		return stream.Unreadable(path, err)
	}
	for i, name := range names {
		names[i] = "" // so that a large directory is not held twice
		if isHidden(name) {
			l.skip(name)
		} else if err := l.addPath(filepath.Join(path, name), append(above, info)); err != nil {
			return err
		}
	}
	return nil
}

func sortedNames(dir string) ([]string, error) {
	opened, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	names, err := opened.Readdirnames(0)
	slices.Sort(names)
	return names, err
}

func (l *lister) addFile(path string) error {
	l.found++
	if l.seen != nil {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		hash := xxh3.HashString128(absolute)
		if _, seen := l.seen[hash]; seen {
			return nil
		}
		l.seen[hash] = struct{}{}
	}
	l.Paths = append(l.Paths, path)
	return nil
}

var jobMarks = []string{".", "_SUCCESS", "_committed", "_started", "_metadata", "_common_metadata"}

func (l *lister) skip(name string) {
	if !slices.ContainsFunc(jobMarks, func(mark string) bool { return strings.HasPrefix(name, mark) }) {
		l.Skipped++
	}
}

// tableMarks are what formats whose files may hold deleted rows keep in the table's directory.
var tableMarks = []struct{ format, dir, suffix string }{
	{"Delta", "_delta_log", ""}, {"Hudi", ".hoodie", ""}, {"Iceberg", "metadata", ".metadata.json"},
}

// checkDir refuses the files of a job that is under way, and of such a table, however they are named.
// The mark is beside them, or above their partitions and Iceberg's data.
func (l *lister) checkDir(dir string) error {
	if l.checked[dir] {
		return nil
	}
	l.checked[dir] = true
	if _, err := os.Stat(filepath.Join(dir, unfinishedMark)); err == nil {
		return fault.Invalid("%s is still being written: it has %s", dir, unfinishedMark)
	}
	if err := checkTable(dir); err != nil {
		return err
	}
	absolute, err := filepath.Abs(dir)
	switch name := filepath.Base(absolute); {
	case err != nil:
		return err
	case name == "data":
		return checkTable(filepath.Join(dir, ".."))
	case isPartition(name), name == unfinishedMark:
		return l.checkDir(filepath.Join(dir, ".."))
	}
	return nil
}

func checkTable(dir string) error {
	for _, mark := range tableMarks {
		path := filepath.Join(dir, mark.dir)
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			continue
		}
		names, _ := sortedNames(path)
		if mark.suffix == "" || slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, mark.suffix) }) {
			return fault.Invalid("%s is a table in the %s format (it has %s), so its files may hold deleted rows: export the table with Spark or DuckDB",
				dir, mark.format, mark.dir)
		}
	}
	return nil
}

// isHidden spares partition directories such as _day=3, as the tools that write them do.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !isPartition(name)
}

func isPartition(name string) bool { return strings.Contains(name, "=") }

// Partition returns the keys and values of the directories such as day=3 that a file is directly in.
// A null is empty.
func Partition(path string) (keys []string, values [][]byte) {
	for dir := filepath.Dir(path); isPartition(filepath.Base(dir)); dir = filepath.Dir(dir) {
		key, value, _ := strings.Cut(filepath.Base(dir), "=")
		if unescaped, err := url.PathUnescape(value); err == nil {
			value = unescaped
		}
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		}
		keys = append(keys, key)
		values = append(values, []byte(value))
	}
	return keys, values
}
