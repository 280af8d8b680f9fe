package catalog

import (
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"time"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/fingerprint"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/input"
	"github.com/ooc/ooc/storage"
)

// Format changes with the layout of anything in a store.
const Format = 2

// A marker makes a directory a store.
type marker struct {
	Format int `json:"format"`
	// Current is nil until the first ingest is done, and Pending is set during one.
	Current *Generation `json:"current,omitempty"`
	Pending *Generation `json:"pending,omitempty"`
	// Replaced lists those that are kept for a rollback, oldest first, if Current came from a pipe.
	Replaced []*Generation `json:"replaced,omitempty"`
}

func (m marker) hasPendingStream() bool { return m.Pending != nil && m.Pending.Print.IsStream() }

// A Generation is what one ingest made, with all its versions and their runs.
type Generation struct {
	Number int               `json:"number"`
	Print  fingerprint.Print `json:"print"`
	Input  input.Description `json:"input"`
	// Options are those that the files were read with. Format 1 did not keep them.
	Options *input.Options `json:"options,omitempty"`
	// Summary is that of a pending generation whose graph is sealed. In format 1 it is version 1's.
	Summary ingest.Summary `json:"summary,omitzero"`
	// Scratch is where a pending generation has its temporary files, relative to the store.
	Scratch string `json:"scratch,omitempty"`

	// Versions lists those that are kept, oldest first.
	Versions []Version `json:"versions,omitempty"`
	// LastSerial is the greatest Serial that any version has had.
	LastSerial int `json:"last_serial,omitempty"`
	// Updates lists all that led to the newest version.
	Updates []appliedUpdate `json:"updates,omitempty"`
}

// A Version is one state of a graph.
type Version struct {
	Number int `json:"number"`
	// Serial names the version's directories. Unlike Number, it is not used again after a rollback.
	Serial int `json:"serial"`
	// Graph names the directory of its sealed graph, and Shared those that hold more of its tables.
	Graph  string   `json:"graph"`
	Shared []string `json:"shared,omitempty"`
	// Digest identifies its vertices and edges. It is empty for a stream that format 1 ingested.
	Digest string `json:"digest,omitempty"`
	// Time is when it was made. Format 1 did not keep it.
	Time    time.Time      `json:"time,omitzero"`
	Summary ingest.Summary `json:"summary"`
	// Input is the ingest's, with the type of id that suits all updates too.
	Input input.Description `json:"input"`
	// ErasedIn lists the keys of recordedTexts that name an id which an update has removed.
	ErasedIn []string `json:"erased_in,omitempty"`

	// Format 1 counted the rows that repeat an edge, but did not record which edges. UnplacedRepeats is
	// that part of Summary.Repeats. Once an edge is removed they become PossibleRepeats, which are no part of it.
	UnplacedRepeats int64 `json:"unplaced_repeats,omitempty"`
	PossibleRepeats int64 `json:"possible_repeats,omitempty"`
}

// Successor returns what the next version takes over from v.
func (v Version) Successor() Version {
	return Version{
		Digest: v.Digest, Input: v.Input, ErasedIn: slices.Clone(v.ErasedIn),
		UnplacedRepeats: v.UnplacedRepeats, PossibleRepeats: v.PossibleRepeats,
	}
}

// NoteRemovedEdges stops counting the repeats that may have gone with some of the edges that there were.
func (v *Version) NoteRemovedEdges(removed, of int64) {
	if removed == 0 {
		return
	}
	v.Summary.Repeats -= v.UnplacedRepeats
	v.PossibleRepeats += v.UnplacedRepeats
	v.UnplacedRepeats = 0
	if removed == of {
		v.PossibleRepeats = 0
	}
}

// An appliedUpdate is the digest of an update's contents, and the version that it made.
type appliedUpdate struct {
	Version int    `json:"version"`
	Digest  string `json:"digest"`
}

// The directories of a generation, each followed by "-" and a serial from the second on.
// Locks stand apart from runs and outlive them, so two processes cannot lock different files for one name.
const (
	graphName = "graph"
	runsName  = "runs"
	locksName = "locks"
)

func withSerial(name string, serial int) string {
	if serial == 1 {
		return name
	}
	return name + "-" + strconv.Itoa(serial)
}

func (g *Generation) name() string { return generationPrefix + strconv.Itoa(g.Number) }

// Newest returns the last version.
func (g *Generation) Newest() Version { return g.Versions[len(g.Versions)-1] }

// begin makes the sealed graph version 1.
func (g *Generation) begin(digest string, made time.Time) {
	g.Versions = []Version{{Number: 1, Serial: 1, Graph: graphName, Digest: digest, Time: made, Summary: g.Summary, Input: g.Input}}
	g.LastSerial = 1
	g.Summary = ingest.Summary{}
	g.Scratch = ""
}

// readMarker returns the zero marker if there has been none.
func (d Dir) readMarker() (marker, error) {
	m, err := storage.ReadRecord[marker](d.FS, d.join(markerName))
	if errors.Is(err, fs.ErrNotExist) {
		if d.lastGeneration() > 0 && !d.has(markerName) {
			return marker{}, fault.Damaged(d.join(markerName), errors.New("it is missing"))
		}
		return marker{}, nil
	}
	if m.Format > Format {
		return marker{}, fault.Invalid("%s has store format %d, and this ooc reads up to format %d: use a later ooc", d.Path, m.Format, Format)
	}
	if err != nil {
		return marker{}, err
	}
	if m.Format == 1 && m.Current != nil {
		m.Current.begin(m.Current.Print.Digest, time.Time{})
		first := &m.Current.Versions[0]
		first.UnplacedRepeats = first.Summary.Repeats
	}
	return m, nil
}

var replaceOption = fault.Option("IngestOptions.Replace", "--replace")

// readFinished refuses a store that has no graph.
func (d Dir) readFinished() (marker, error) {
	m, err := d.readMarker()
	switch {
	case isDamage(err):
		return m, fault.Errorf("%w; an ingest with %s makes the store again", err, replaceOption)
	case err != nil || m.Current != nil:
		return m, err
	case m.hasPendingStream():
		return m, fault.Invalid("%s has no graph: its ingest has not finished, and one that reads a stream has to start again", d.Path)
	}
	return m, fault.Invalid("%s has no graph yet: its ingest has not finished, and the same command carries it on", d.Path)
}

// Prints returns those of the inputs that the store has seen.
func (d Dir) Prints() (prints []fingerprint.Print) {
	m, _ := d.readMarker()
	for _, g := range []*Generation{m.Current, m.Pending} {
		if g != nil {
			prints = append(prints, g.Print)
		}
	}
	return prints
}
