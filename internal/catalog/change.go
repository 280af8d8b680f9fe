package catalog

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/fingerprint"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/storage"
)

const changeName = "ooc-change.json"

// A changeRecord says whose the work on the next version is. It stands apart from the marker, so
// that an update that is refused leaves the store as it was.
type changeRecord struct {
	Print fingerprint.Print `json:"print"`
	// Base is the serial of the version that is changed, and Serial that of the one being made.
	Generation int    `json:"generation"`
	Base       int    `json:"base"`
	Serial     int    `json:"serial"`
	Scratch    string `json:"scratch"`
}

// CompactionPrint stands for the input of a compaction, which has none.
var CompactionPrint = fingerprint.Print{Digest: "compact"}

// pendingChange returns nil unless there is a change to the newest version that is not committed.
func (w *writer) pendingChange() *changeRecord {
	change, err := storage.ReadRecord[changeRecord](w.FS, w.join(changeName))
	g := w.marker.Current
	if err != nil || g == nil || change.Generation != g.Number || change.Base != g.Newest().Serial || change.Serial != g.LastSerial+1 {
		return nil
	}
	return &change
}

// needs reports whether an entry of the generation's directory belongs to the change, which may be nil.
func (c *changeRecord) needs(entry string) bool {
	return c != nil && strings.HasPrefix(entry+"-", withSerial(graphName, c.Serial)+"-")
}

// removeChange deletes the scratch and the record of any change. What it wrote in the generation
// is then a stray, unless it was committed.
func (w *writer) removeChange() error {
	if change, err := storage.ReadRecord[changeRecord](w.FS, w.join(changeName)); err == nil {
		if err := w.remove(w.scratchDir(change.Scratch)); err != nil {
			return err
		}
	}
	return cmp.Or(w.remove(w.join(changeName+storage.PartialSuffix)), w.remove(w.join(changeName)))
}

// Unfinished is ooc.Unfinished.
type Unfinished struct {
	Kind      string
	Running   bool
	Resumable bool
}

// Beside returns what a store holds beside its current generation: those that pipes have replaced,
// oldest first, and any work on its graph that is not committed.
func (d Dir) Beside() ([]*Generation, Unfinished, error) {
	m, err := d.readFinished()
	if err != nil {
		return nil, Unfinished{}, err
	}
	var work Unfinished
	switch change := (&writer{Dir: d, marker: m}).pendingChange(); {
	case m.Pending != nil:
		work = Unfinished{Kind: "ingest", Resumable: !m.Pending.Print.IsStream()}
	case change == nil:
		return m.Replaced, work, nil
	case change.Print.Equal(CompactionPrint):
		work = Unfinished{Kind: "compaction", Resumable: true}
	default:
		work = Unfinished{Kind: "update", Resumable: !change.Print.IsStream()}
	}
	work.Running, err = d.FS.IsLocked(d.join(WriteLockName))
	return m.Replaced, work, err
}

// An Editor makes and drops versions. It holds the store's write lock, and readers and runs go on beside it.
type Editor struct {
	writer
	held io.Closer
}

// Edit returns an Editor, or refuses if another process is changing the graph.
func (d Dir) Edit() (*Editor, error) {
	if err := d.checkIsStore(); err != nil {
		return nil, err
	}
	held, err := d.lock(d.join(WriteLockName), storage.Exclusive, d.Path)
	if err != nil {
		return nil, err
	}
	m, err := d.readFinished()
	if err != nil {
		return nil, cmp.Or(err, held.Close())
	}
	return &Editor{writer{Dir: d, marker: m}, held}, nil
}

// Close lets others change the store.
func (e *Editor) Close() error { return e.held.Close() }

// Generation returns the current generation.
func (e *Editor) Generation() *Generation { return e.marker.Current }

// BaseDir returns the directory of the newest version's graph.
func (e *Editor) BaseDir() string {
	return e.join(e.Generation().name(), e.Generation().Newest().Graph)
}

// Begin keeps the work of a stopped change if it has the same print, and else clears the way.
// The next version's graph goes in the result's Dir, or in that with "-" and any word added.
func (e *Editor) Begin(print fingerprint.Print, work Work) (ingest.Config, error) {
	scratch, err := e.chooseScratch(work.TempDir)
	if err := cmp.Or(err, e.checkTempDir(work.TempDir)); err != nil {
		return ingest.Config{}, err
	}
	g := e.Generation()
	next := changeRecord{Print: print, Generation: g.Number, Base: g.Newest().Serial, Serial: g.LastSerial + 1, Scratch: scratch}
	config := ingest.Config{
		FS: e.FS, Dir: e.join(g.name(), withSerial(graphName, next.Serial)), Scratch: e.scratchDir(scratch),
		Memory: work.Memory, Threads: work.Threads, Progress: work.Progress,
	}
	if stopped := e.pendingChange(); stopped != nil && stopped.Print.Equal(print) && stopped.Scratch == scratch {
		return config, nil
	}
	// Whatever other work left must be gone for good before the record vouches for these directories.
	if err := cmp.Or(e.abandon(), e.remove(config.Scratch)); err != nil {
		return config, err
	}
	return config, storage.WriteRecord(e.FS, e.join(changeName), next)
}

// Abandon deletes the work on the next version.
func (e *Editor) Abandon() error { return e.abandon() }

// IsLatest reports whether an update is the last one that was applied, and refuses an earlier one.
func (e *Editor) IsLatest(digest string) (bool, error) {
	updates := e.Generation().Updates
	for i, applied := range slices.Backward(updates) {
		if applied.Digest != digest {
			continue
		}
		if i == len(updates)-1 {
			return true, nil
		}
		return false, fault.Invalid("%s has had this update already, as version %d, and others since: %s applies it once more",
			e.Path, applied.Version, fault.Option("UpdateOptions.Again", "--again"))
	}
	return false, nil
}
