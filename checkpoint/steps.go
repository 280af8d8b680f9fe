package checkpoint

import (
	"path/filepath"

	"github.com/ooc/ooc/storage"
)

// stepsName holds the graphs and runs that a run is made of, if it is made of several.
const stepsName = "steps"

// Steps returns a directory that lasts from one attempt to the next, and is removed with the run.
// It may not exist yet.
func (r *Run) Steps() (storage.FS, string) { return r.fs, filepath.Join(r.dir, stepsName) }
