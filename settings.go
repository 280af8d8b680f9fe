package ooc

import (
	"maps"
	"path/filepath"

	"github.com/ooc/ooc/storage"
)

// Settings are a caller's notes on how a run is to be carried on, such as its budget. They mean
// nothing to the store.
type Settings map[string]string

func (s *Store) settingsPath(run string) string { return filepath.Join(s.runDir(run), "settings.json") }

// readSettings returns none if they cannot be read, as no result depends on them.
func (s *Store) readSettings(run string) Settings {
	settings, _ := storage.ReadRecord[Settings](s.fs, s.settingsPath(run))
	return settings
}

// keepSettings adds those of this attempt to the ones that are stored.
func (r *runner) keepSettings() error {
	stored, merged := r.readSettings(r.name), Settings{}
	maps.Copy(merged, stored)
	if maps.Copy(merged, r.options.Settings); maps.Equal(merged, stored) {
		return nil
	}
	return storage.WriteRecord(r.fs, r.settingsPath(r.name), merged)
}
