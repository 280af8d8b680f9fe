// Package dictionary finds the distinct ids of an input, however many there are.
//
// A Table gives each id of one segment of input a slot, and is written out as a SortedRun. Those
// merge, as a tree, into one that holds every id in order. Once those have positions, the positions
// are passed down the tree again, until each segment can map its slots to them.
//
// Errors are thrown: see fault.Catch. It may import scratch, extsort, edgeio and the leaf packages.
package dictionary

import (
	"bytes"

	"github.com/ooc/ooc/internal/ingest/scratch"
)

// An Entry is a vertex as a sorted run knows it. Its id is Text, or else Number.
type Entry struct {
	Negative bool
	Number   uint64 // modulo 2^64
	Text     []byte
	Degree   uint64 // how many edge ends name it
	Label    []byte
	Listed   bool // it is in the list of vertices
}

// prefers reports whether a label replaces the one held: the least that is not empty wins.
func prefers(label, held []byte) bool {
	return len(label) > 0 && (len(held) == 0 || bytes.Compare(label, held) < 0)
}

// A SortedRun is a list of distinct ids in order. Each of its files has an item for each id, and is
// dropped when it has served.
type SortedRun struct {
	Text    bool         `json:",omitempty"`
	Count   int64        `json:",omitempty"`
	Listed  int64        `json:",omitempty"` // how many of its ids are
	Entries scratch.File `json:",omitempty"`
	// Slots, in a run that was a Table, says where each id lay in it.
	Slots scratch.File `json:",omitempty"`
	// Trail, in a merged run, says which of the merged runs held each id.
	Trail     scratch.File `json:",omitempty"`
	Positions scratch.File `json:",omitempty"`
}

// Files returns the run's files. Some are zero.
func (r SortedRun) Files() []scratch.File {
	return []scratch.File{r.Entries, r.Slots, r.Trail, r.Positions}
}

// An entry starts with its degree, shifted past these flags. Its id follows as a difference from
// the id before, and then its label.
const (
	isNegative = 1 << iota
	hasLabel
	isListed
	flagBits = iota
)

// A RunWriter writes a SortedRun.
type RunWriter struct {
	out  *scratch.Writer
	run  SortedRun
	last Entry
}

// NewRunWriter starts a SortedRun whose ids are text, or else integers.
func NewRunWriter(scope *scratch.Scope, text bool) *RunWriter {
	return &RunWriter{out: scope.Create(), run: SortedRun{Text: text}}
}

// Add appends an entry, whose id must follow the one before.
func (w *RunWriter) Add(entry *Entry) {
	head := entry.Degree << flagBits
	if entry.Negative {
		head |= isNegative
	}
	if len(entry.Label) > 0 {
		head |= hasLabel
	}
	if entry.Listed {
		head |= isListed
		w.run.Listed++
	}
	w.out.Uvarint(head)
	if w.run.Text {
		shared := sharedPrefix(w.last.Text, entry.Text)
		w.out.Uvarint(uint64(shared))
		w.out.Text(entry.Text[shared:])
		w.last.Text = append(w.last.Text[:shared], entry.Text[shared:]...)
	} else {
		w.out.Uvarint(entry.Number - w.last.Number)
		w.last.Number = entry.Number
	}
	if len(entry.Label) > 0 {
		w.out.Text(entry.Label)
	}
	w.run.Count++
}

// Finish ends the SortedRun.
func (w *RunWriter) Finish() SortedRun {
	w.run.Entries = w.out.Finish()
	return w.run
}

// A Cursor walks the entries of a run. Its Entry is valid until the next call of Next.
type Cursor struct {
	Entry
	in   *scratch.Reader
	text bool
}

// Open returns a Cursor before the run's first entry.
func (r SortedRun) Open(scope *scratch.Scope) *Cursor {
	return &Cursor{in: scope.Open(r.Entries), text: r.Text}
}

// Next moves to the next entry, and reports whether there is one.
func (c *Cursor) Next() bool {
	if !c.in.More() {
		return false
	}
	head := c.in.Uvarint()
	c.Degree = head >> flagBits
	c.Negative = head&isNegative != 0
	c.Label = nil
	c.Listed = head&isListed != 0
	if c.text {
		shared := c.in.Uvarint()
		c.Text = append(c.Text[:shared], c.in.Text()...)
	} else {
		c.Number += c.in.Uvarint()
	}
	if head&hasLabel != 0 {
		c.Label = c.in.Text()
	}
	return true
}
