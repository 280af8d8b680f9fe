package bitmap

import "slices"

// fewMarks is where listing members stops being cheaper than walking all the words.
const fewMarks = 128

// Marks collects members of one shard, in any order, at the price of a plain bitmap. Adding them to
// a roaring bitmap one by one would cost a search and an interface call each.
type Marks struct {
	words []uint64
	count int
	few   [fewMarks + 1]uint32
}

// NewMarks returns Marks for shards of at most span vertices.
func NewMarks(span int) *Marks { return &Marks{words: make([]uint64, span/64)} }

// Has reports whether a member is marked.
func (m *Marks) Has(member uint32) bool { return m.words[member/64]>>(member%64)&1 != 0 }

// Mark marks a member.
func (m *Marks) Mark(member uint32) {
	m.words[member/64] |= 1 << (member % 64)
	m.few[uint(m.count)%fewMarks] = member
	m.count++
}

// MarkIf is Mark with no branch, for a condition that is hard to predict.
func (m *Marks) MarkIf(member uint32, condition bool) {
	m.words[member/64] |= uint64(Bit(condition)) << (member % 64)
	m.few[min(m.count, fewMarks)] = member
	m.count += Bit(condition)
}

// Load marks the members of a shard in a Set. Nothing may be marked yet.
func (m *Marks) Load(from *Set, shard int) {
	m.count = from.CountIn(shard)
	if m.count > fewMarks {
		from.Words(shard, m.words)
		return
	}
	for _, member := range from.Members(shard, m.few[:]) {
		m.words[member/64] |= 1 << (member % 64)
	}
}

// MoveTo adds the marked members to a shard of a Set, and unmarks them.
func (m *Marks) MoveTo(to *Set, shard int) {
	if m.count > fewMarks {
		to.AddWords(shard, m.words)
	} else if m.count > 0 {
		slices.Sort(m.few[:m.count])
		to.Add(shard, m.few[:m.count]...)
	}
	m.Reset()
}

// Reset unmarks every member.
func (m *Marks) Reset() {
	if m.count > fewMarks {
		clear(m.words)
	} else {
		for _, member := range m.few[:m.count] {
			m.words[member/64] = 0
		}
	}
	m.count = 0
}
