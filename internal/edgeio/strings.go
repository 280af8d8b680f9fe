package edgeio

// Strings is a list of byte strings in one buffer.
type Strings struct {
	Bytes []byte
	Ends  []uint32
}

// Len returns the number of strings.
func (s *Strings) Len() int { return len(s.Ends) }

// At returns string i, which is valid until s changes.
func (s *Strings) At(i int) []byte {
	if i == 0 {
		return s.Bytes[:s.Ends[0]]
	}
	return s.Bytes[s.Ends[i-1]:s.Ends[i]]
}

// Append adds a copy of text.
func (s *Strings) Append(text []byte) {
	s.Bytes = append(s.Bytes, text...)
	s.Ends = append(s.Ends, uint32(len(s.Bytes)))
}

// Reset empties s and keeps its room.
func (s *Strings) Reset() { s.Bytes, s.Ends = s.Bytes[:0], s.Ends[:0] }

// AppendInteger adds an integer id as text.
func (s *Strings) AppendInteger(number uint64, negative bool) {
	s.Bytes = AppendInteger(s.Bytes, number, negative)
	s.Ends = append(s.Ends, uint32(len(s.Bytes)))
}
