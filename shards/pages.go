package shards

// AppendDegrees appends the lengths of the lists of count vertices, from a position on.
func (r *Reader) AppendDegrees(out []uint32, s Side, position uint32, count int) []uint32 {
	for count > 0 {
		r.Degree(s, position) // makes its page the recent one
		out, position, count = r.degrees[s].take(out, position, count)
	}
	return out
}

// AppendRanks appends the ranks of count vertices, from a position on.
func (r *Reader) AppendRanks(out []uint32, position uint32, count int) []uint32 {
	for count > 0 {
		r.Rank(position) // makes its page the recent one
		out, position, count = r.ranks.take(out, position, count)
	}
	return out
}

// take appends up to count words from a position on, and returns the position and count that are left.
func (p *recentWords) take(out []uint32, position uint32, count int) ([]uint32, uint32, int) {
	words := p.words[position-p.first:]
	words = words[:min(len(words), count)]
	return append(out, words...), position + uint32(len(words)), count - len(words)
}
