package input

import (
	"bytes"
	"reflect"
	"slices"
	"unicode"
	"unicode/utf8"
)

const (
	// Once manyAlike files in a row have had one plan, it is enough that the first glanceLines of the next do.
	manyAlike   = 64
	glanceLines = 12
)

// startsLikeTheLast reports whether the first few lines of a table have the plan of the last file, and the
// rest of its head has no other kind of character. A full look at a small part takes longer than reading it.
func (s *sniffer) startsLikeTheLast(p plan, h head, header Header) bool {
	if p.format != "" && p.format != EdgeList && p.format != CSV {
		return false
	}
	end := 0
	for range glanceLines {
		end += bytes.IndexByte(h.text[end:], '\n') + 1
	}
	if end == 0 || end == len(h.text) {
		return false
	}
	rest := h.text[end:]
	h.text = h.text[:end]
	h.ended = false
	profile := s.profile
	if s.sniffTable(&p, h, header) == nil && reflect.DeepEqual(&p, s.last) && hasOnlyKindsOf(rest, h.text[h.offset:]) {
		return true
	}
	s.profile = profile
	return false
}

// hasOnlyKindsOf reports whether known has each kind of character that text has.
func hasOnlyKindsOf(text, known []byte) bool {
	var seen [256]bool
	for _, c := range known {
		seen[kindOf[c]] = true
	}
	return !slices.ContainsFunc(text, func(c byte) bool { return !seen[kindOf[c]] })
}

// kindOf has one kind for digits, and one for letters and all that is not ASCII. Any other byte is its own.
var kindOf = func() (kinds [256]byte) {
	for c := range kinds {
		switch {
		case c >= utf8.RuneSelf || unicode.IsLetter(rune(c)):
			kinds[c] = 'a'
		case unicode.IsDigit(rune(c)):
			kinds[c] = '0'
		default:
			kinds[c] = byte(c)
		}
	}
	return kinds
}()
