package catalog

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"

	"github.com/zeebo/xxh3"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/storage"
)

// A caller keeps two things beside a run's status: settings, which each attempt may change, and an
// attachment of any size, which is fixed.

func (s Slot) settingsPath() string   { return filepath.Join(s.Dir, "settings.json") }
func (s Slot) attachmentPath() string { return filepath.Join(s.Dir, "attachment") }

// Settings returns the last value that any attempt gave to each.
func (r *Run) Settings() (map[string]string, error) {
	settings, err := storage.ReadRecord[map[string]string](r.store.FS, r.settingsPath())
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return settings, err
	case r.HasSettings:
		return nil, fault.Damaged(r.settingsPath(), errors.New("it is missing"))
	}
	return nil, nil
}

// AddSettings adds those of an attempt to the ones that are stored, or replaces damaged ones.
// The caller holds the lock.
func (r *Run) AddSettings(given map[string]string) error {
	stored, err := r.Settings()
	if err != nil && !isDamage(err) {
		return err
	}
	merged := map[string]string{}
	maps.Copy(merged, stored)
	maps.Copy(merged, given)
	if maps.Equal(merged, stored) {
		return nil
	}
	return r.writeSettings(merged)
}

func (s Slot) writeSettings(settings map[string]string) error {
	if len(settings) == 0 {
		return s.store.FS.RemoveAll(s.settingsPath())
	}
	return storage.WriteRecord(s.store.FS, s.settingsPath(), settings)
}

// stageAttachment returns the checksum of what write wrote.
func (s Slot) stageAttachment(write func(io.Writer) error) (string, error) {
	staged := s.attachmentPath() + storage.PartialSuffix
	file, err := s.store.FS.Create(staged)
	if err != nil {
		return "", err
	}
	hash := xxh3.New()
	buffered := bufio.NewWriter(io.MultiWriter(hash, file))
	if err := cmp.Or(write(buffered), buffered.Flush(), file.Sync(), file.Close()); err != nil {
		_ = s.store.FS.RemoveAll(staged)
		return "", err
	}
	return fmt.Sprintf("%016x", hash.Sum64()), nil
}

// placeAttachment puts the staged attachment in place if there is one, and else removes any other.
func (s Slot) placeAttachment(staged bool) error {
	if !staged {
		return s.store.FS.RemoveAll(s.attachmentPath())
	}
	return s.store.FS.Rename(s.attachmentPath()+storage.PartialSuffix, s.attachmentPath())
}

// OpenAttachment checks the attachment and opens it. It returns nil if the run has none.
func (r *Run) OpenAttachment() (io.ReadCloser, error) {
	if r.Attachment == "" {
		return nil, nil
	}
	file, err := r.store.FS.Open(r.attachmentPath())
	if errors.Is(err, fs.ErrNotExist) {
		err = fault.Damaged(r.attachmentPath(), errors.New("it is missing"))
	}
	if err != nil {
		return nil, err
	}
	hash := xxh3.New()
	size, err := io.Copy(hash, file)
	if err == nil && fmt.Sprintf("%016x", hash.Sum64()) != r.Attachment {
		err = fault.Damaged(r.attachmentPath(), errors.New("wrong checksum"))
	}
	if err != nil {
		return nil, cmp.Or(err, file.Close())
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(file, 0, size), file}, nil
}

func (r *Run) copyAttachment(to Slot) error {
	from, err := r.OpenAttachment()
	if from == nil {
		return err
	}
	defer from.Close()
	_, err = to.stageAttachment(func(w io.Writer) error {
		_, err := io.Copy(w, from)
		return err
	})
	if err != nil {
		return err
	}
	return to.placeAttachment(true)
}
