package edgeio

import (
	"github.com/zeebo/xxh3"

	"github.com/ooc/ooc/internal/budget"
)

// MaxIDBytes is the length of the longest id, and of the longest label.
const MaxIDBytes = 4096

// A Batch holds parsed rows. Its slices are reused from one parse to the next.
//
// Its ids are the source and target of each edge in turn, followed by the vertices that are
// declared on their own. They are all in Numbers if all are plain integers, else all in Text.
type Batch struct {
	// Edges is the number of edges. The ids from 2*Edges on are declared vertices.
	Edges int
	// Numbers holds each integer id modulo 2^64.
	Numbers []uint64
	// Negative is empty if no id is below zero. Otherwise it says so for each of Numbers.
	Negative []bool
	// Text holds the ids as they were given, when any of them is not a plain integer.
	Text Strings
	// Weights has a finite weight for each edge, or is empty if the input has none.
	Weights []float64
	// Labels has a label for each declared vertex, or is empty if the input has none.
	Labels Strings
	// Listed says that the declared vertices are from the list of vertices.
	Listed bool
	// Revised says that some row was read otherwise in stores of format 1, though it was no bad row.
	Revised bool
	// Passed and Filtered count the rows that did and did not pass a filter, if there is one.
	Passed, Filtered int64
	// FirstText is the row that moved the ids to Text. Its Line is 0 if none did.
	FirstText TextID
	// Skipped counts the bad rows, and Bad has the first few of them in order.
	Skipped int64
	Bad     []BadRow
}

// An Edge is one edge, with its ids as text. Its Weight is 0 if the input has none.
type Edge struct {
	Source string  `json:"source"`
	Target string  `json:"target"`
	Weight float64 `json:"weight"`
}

// A TextID is an id that is not a plain integer, and where it is.
type TextID struct {
	File string `json:"file"`
	Line int64  `json:"line"`
	ID   string `json:"id"`
}

// A Batch is Full with this many ids, or this many bytes of text.
const (
	FullIDs   = 16 << 10
	FullBytes = 128 * budget.KiB
)

// Reset empties b and keeps its room.
func (b *Batch) Reset() {
	b.Text.Reset()
	b.Labels.Reset()
	*b = Batch{
		Numbers: b.Numbers[:0], Negative: b.Negative[:0], Weights: b.Weights[:0],
		Text: b.Text, Labels: b.Labels, Bad: b.Bad[:0],
	}
}

// Full reports whether the Batch from Chunk.Decoded should take no more rows.
func (b *Batch) Full() bool { return b.Fills(1) }

// Fills reports whether b has as much as so many Full batches.
func (b *Batch) Fills(batches int) bool {
	return b.Len()+int(b.Skipped+b.Filtered) >= batches*FullIDs || len(b.Text.Bytes)+len(b.Labels.Bytes) >= batches*FullBytes
}

// AddEdge adds an edge between ids of 1 to MaxIDBytes bytes. Edges come before any vertex.
// The caller appends to Weights.
func (b *Batch) AddEdge(source, target []byte) {
	b.addID(source)
	b.addID(target)
	b.Edges++
}

// AddVertex declares a vertex whose id has 1 to MaxIDBytes bytes. The caller appends to Labels.
func (b *Batch) AddVertex(id []byte) { b.addID(id) }

// Len returns the number of ids.
func (b *Batch) Len() int { return len(b.Numbers) + b.Text.Len() }

// IsText reports whether the ids are in Text.
func (b *Batch) IsText() bool { return b.Text.Len() > 0 }

func (b *Batch) addID(id []byte) {
	if !b.IsText() {
		if number, negative, ok := ParseInteger(id); ok {
			b.AddNumber(number, negative)
			return
		}
		b.spellNumbers()
	}
	b.Text.Append(id)
}

// AddNumber adds one integer id. The caller counts Edges.
func (b *Batch) AddNumber(number uint64, negative bool) {
	if b.IsText() {
		b.Text.AppendInteger(number, negative)
		return
	}
	if negative || len(b.Negative) > 0 {
		b.PadNegative()
		b.Negative = append(b.Negative, negative)
	}
	b.Numbers = append(b.Numbers, number)
}

// PadNegative gives every number so far an entry in Negative.
func (b *Batch) PadNegative() {
	for len(b.Negative) < len(b.Numbers) {
		b.Negative = append(b.Negative, false)
	}
}

// spellNumbers moves the ids to Text. A plain integer has one spelling, so nothing is lost.
func (b *Batch) spellNumbers() {
	for i, number := range b.Numbers {
		b.Text.AppendInteger(number, i < len(b.Negative) && b.Negative[i])
	}
	b.Numbers, b.Negative = b.Numbers[:0], b.Negative[:0]
}

// HashText moves the ids to Numbers, for a caller that will only count those that are not integers.
// Each of those becomes a hash that no id can equal, being marked as negative with its top bit clear.
func (b *Batch) HashText() {
	text := b.Text
	b.Text.Reset()
	b.FirstText = TextID{}
	for i := range text.Len() {
		number, negative, ok := ParseInteger(text.At(i))
		if !ok {
			number, negative = xxh3.Hash(text.At(i))>>1, true
		}
		b.AddNumber(number, negative)
	}
}

// noteText follows each added row, and remembers the one that moved the ids to Text.
func (b *Batch) noteText(file string, line int64) {
	if b.FirstText.Line != 0 || !b.IsText() {
		return
	}
	for i := max(b.Text.Len()-2, 0); i < b.Text.Len(); i++ {
		if _, _, ok := ParseInteger(b.Text.At(i)); !ok {
			b.FirstText = TextID{file, line, string(b.Text.At(i))}
			return
		}
	}
}

// ID returns id number i as it was given.
func (b *Batch) ID(i int) string {
	if b.IsText() {
		return string(b.Text.At(i))
	}
	return string(AppendInteger(nil, b.Numbers[i], len(b.Negative) > 0 && b.Negative[i]))
}
