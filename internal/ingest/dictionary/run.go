// Package dictionary finds the distinct ids of an input, however many there are.
//
// A Table gives each id of one segment of input a slot, and is written out as a SortedRun. So is the
// Census of dense ids, which are their own slots. The runs merge, as a tree, into one that holds every id
// in order. Once those have positions, the positions are passed down the tree again, until each segment
// can map its slots to them.
//
// Errors are thrown: see fault.Catch. It may import scratch, extsort, edgeio and the leaf packages.
package dictionary

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/internal/raw"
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

// compareIDs orders entries of one kind.
func compareIDs(a, b *Entry) int {
	switch {
	case a.Negative == b.Negative:
		return cmp.Or(cmp.Compare(a.Number, b.Number), bytes.Compare(a.Text, b.Text))
	case a.Negative:
		return -1
	}
	return 1
}

// prefers reports whether a label replaces the one held: the least that is not empty wins.
func prefers(label, held []byte) bool {
	return len(label) > 0 && (len(held) == 0 || bytes.Compare(label, held) < 0)
}

// A SortedRun is a list of distinct ids in order. Each of its files has an item for each id, and is
// dropped when it has served.
type SortedRun struct {
	Text   bool  `json:",omitempty"`
	Count  int64 `json:",omitempty"`
	Listed int64 `json:",omitempty"` // how many of its ids are
	// Entries has several files if ranges of the ids were merged side by side.
	Entries []scratch.File `json:",omitempty"`
	// Slots, in a run that was a Table or a Census, has the slot of each id.
	Slots scratch.File `json:",omitempty"`
	// Trail, in a merged run, says which of the merged runs held each id. It too may have several files.
	Trail     []scratch.File `json:",omitempty"`
	Positions scratch.File   `json:",omitempty"`
}

// Files returns the run's files. Some are zero.
func (r SortedRun) Files() []scratch.File {
	return slices.Concat(r.Entries, r.Trail, []scratch.File{r.Slots, r.Positions})
}

// An entry starts with a byte of these flags. Its degree follows, then its id as a difference from the
// id before it in the block, and then its label. Above the flags is the length of an integer's difference.
const (
	isNegative = 1 << iota
	hasLabel
	isListed
	flagBits = iota

	// entryBytes is the most that an entry takes beside its text and its label.
	entryBytes = 1 + binary.MaxVarintLen64 + 8 + 2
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
	room := w.out.Room(entryBytes + len(entry.Text) + len(entry.Label))
	if len(room) == scratch.BlockBytes {
		w.last.Number, w.last.Text = 0, w.last.Text[:0]
	}
	flags := 0
	at := 1 + binary.PutUvarint(room[1:], entry.Degree)
	if w.run.Text {
		shared := sharedPrefix(w.last.Text, entry.Text)
		at += binary.PutUvarint(room[at:], uint64(shared))
		at += putText(room[at:], entry.Text[shared:])
		w.last.Text = append(w.last.Text[:0], entry.Text...)
	} else {
		difference := entry.Number - w.last.Number
		size := (bits.Len64(difference) + 7) / 8
		raw.PutAt(room, uint(at), difference)
		at += size
		flags = size << flagBits
		w.last.Number = entry.Number
	}
	if entry.Negative {
		flags |= isNegative
	}
	if entry.Listed {
		flags |= isListed
		w.run.Listed++
	}
	if len(entry.Label) > 0 {
		flags |= hasLabel
		at += putText(room[at:], entry.Label)
	}
	room[0] = byte(flags)
	w.out.Advance(at)
	w.run.Count++
}

func putText(room, text []byte) int {
	at := binary.PutUvarint(room, uint64(len(text)))
	return at + copy(room[at:], text)
}

// Finish ends the SortedRun.
func (w *RunWriter) Finish() SortedRun {
	w.run.Entries = []scratch.File{w.out.Finish()}
	return w.run
}

// A Cursor walks the entries of a run. Its Entry is valid until the next call of Next.
type Cursor struct {
	Entry
	text  bool
	files []*scratch.Reader
	// The entries that are left in the block lie from at up to end. Slack follows them.
	block   []byte
	at, end int
}

// Open returns a Cursor before the run's first entry.
func (r SortedRun) Open(scope *scratch.Scope) *Cursor {
	c := &Cursor{text: r.Text}
	for _, file := range r.Entries {
		c.files = append(c.files, scope.Open(file))
	}
	return c
}

// Next moves to the next entry, and reports whether there is one.
func (c *Cursor) Next() bool {
	if c.at == c.end && !c.nextBlock() {
		return false
	}
	flags := c.block[c.at]
	c.at++
	c.Degree = c.uvarint()
	c.Negative = flags&isNegative != 0
	c.Listed = flags&isListed != 0
	if c.text {
		shared := c.uvarint()
		c.Text = append(c.Text[:shared], c.nextText()...)
	} else {
		size := flags >> flagBits
		c.Number += raw.WordAt(c.block, uint32(c.at)) & (1<<(8*size) - 1)
		c.at += int(size)
	}
	c.Label = c.Label[:0]
	if flags&hasLabel != 0 {
		c.Label = c.nextText()
	}
	return true
}

func (c *Cursor) uvarint() (number uint64) {
	for shift := 0; ; shift += 7 {
		next := c.block[c.at]
		c.at++
		number |= uint64(next&0x7f) << (shift & 63)
		if next < 0x80 {
			return number
		}
	}
}

func (c *Cursor) nextText() []byte {
	length := int(c.uvarint())
	c.at += length
	return c.block[c.at-length : c.at]
}

func (c *Cursor) nextBlock() bool {
	for len(c.files) > 1 && !c.files[0].More() {
		c.files = c.files[1:]
	}
	block := c.files[0].Block()
	c.block = block[:len(block)+scratch.Slack]
	c.at, c.end = 0, len(block)
	c.Number = 0
	return len(block) > 0
}

// seek moves before the first entry of a block of the first file.
func (c *Cursor) seek(block int64) {
	c.files[0].SeekBlock(block)
	c.at = c.end
}
