package formats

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
}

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
