package input

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ooc/ooc/internal/fault"
)

// standardInput is the name that stands for it.
const standardInput = "-"

// unfinishedMark is the directory that Spark and Hadoop keep until a job has written all its parts.
const unfinishedMark = "_temporary"

// Expand lists the files that inputs name: files, directories at any depth, globs and "-".
// Directories and globs leave out names that start with a dot or an underscore, such as _SUCCESS.
// A file that is named twice is listed once.
func Expand(inputs []string) ([]string, error) {
	list := fileList{seen: map[string]bool{}, finished: map[string]bool{}}
	for _, input := range inputs {
		before := list.found
		if err := list.addInput(input); err != nil {
			return nil, err
		}
		if list.found == before {
			return nil, fault.Invalid("%s: no files to read", input)
		}
	}
	return list.paths, nil
}

type fileList struct {
	paths []string
	found int
	seen  map[string]bool
	// finished has the directories that no job is writing to.
	finished map[string]bool
}

func (l *fileList) addInput(input string) error {
	if input == standardInput {
		l.addFile(input, input)
		return nil
	}
	if _, err := os.Stat(input); err == nil || !strings.ContainsAny(input, "*?[") {
		return l.addPath(input, nil)
	}
	matches, err := filepath.Glob(input)
	if err != nil {
		return fault.Invalid("%s: %w", input, err)
	}
	for _, match := range matches {
		if !isHidden(filepath.Base(match)) || isHidden(filepath.Base(input)) || isUnfinished(match) {
			if err := l.addPath(match, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// addPath follows links, so it takes the directories above path to notice a cycle.
func (l *fileList) addPath(path string, above []fs.FileInfo) error {
	info, err := os.Stat(path)
	if err != nil {
		return unreadable(path, err)
	}
	if !info.IsDir() || isPartition(filepath.Base(path)) || isUnfinished(path) {
		if err := l.checkFinished(filepath.Dir(filepath.Clean(path))); err != nil {
			return err
		}
	}
	if !info.IsDir() {
		absolute, err := filepath.Abs(path)
		l.addFile(path, absolute)
		return err
	}
	if slices.ContainsFunc(above, func(dir fs.FileInfo) bool { return os.SameFile(dir, info) }) {
		return nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return unreadable(path, err)
	}
	for _, entry := range entries {
		if name := entry.Name(); isTableLog(name) {
			return fault.Invalid("%s has %s, so it may hold deleted rows: export the table, or name its files", path, name)
		} else if !isHidden(name) || isUnfinished(name) {
			if err := l.addPath(filepath.Join(path, name), append(above, info)); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkFinished refuses the parts of a job that is under way, however they are named. The job's
// mark is beside them, or above their partitions.
func (l *fileList) checkFinished(dir string) error {
	for ; !l.finished[dir]; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, unfinishedMark)); err == nil {
			return fault.Invalid("%s is still being written: it has %s", dir, unfinishedMark)
		}
		if l.finished[dir] = true; !isPartition(filepath.Base(dir)) && !isUnfinished(dir) {
			break
		}
	}
	return nil
}

func (l *fileList) addFile(path, identity string) {
	l.found++
	if !l.seen[identity] {
		l.seen[identity] = true
		l.paths = append(l.paths, path)
	}
}

// isHidden spares partition directories such as _day=3, as the tools that write them do.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !isPartition(name)
}

func isPartition(name string) bool { return strings.Contains(name, "=") }

func isUnfinished(path string) bool { return filepath.Base(path) == unfinishedMark }

func isTableLog(name string) bool { return name == "_delta_log" || name == ".hoodie" }

// unreadable reports a file that cannot be opened, naming it once.
func unreadable(path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fault.Invalid("%s: %w", path, err)
}
