package edgeio

import (
	"math"
	"strconv"
)

// IDType is the type that an input declares for its ids. Text formats declare none.
type IDType string

// The declared types of id.
const (
	IDNone    IDType = ""
	IDInteger IDType = "integer"
	IDString  IDType = "string"
	IDUUID    IDType = "uuid"
)

// ParseInteger reads a plain integer: 0 or -?[1-9][0-9]*, from -2^63 to 2^64-1.
// It returns the value modulo 2^64, and whether it is below zero.
func ParseInteger(text []byte) (number uint64, negative, ok bool) {
	if len(text) > 0 && text[0] == '-' {
		negative, text = true, text[1:]
	}
	if len(text) == 0 || text[0] == '0' && (negative || len(text) > 1) {
		return 0, false, false
	}
	for _, c := range text {
		digit := uint64(c - '0')
		if digit > 9 || number >= math.MaxUint64/10 && (number > math.MaxUint64/10 || digit > math.MaxUint64%10) {
			return 0, false, false
		}
		number = number*10 + digit
	}
	if negative {
		return -number, true, number <= 1<<63
	}
	return number, false, true
}

// AppendInteger is the inverse of ParseInteger.
func AppendInteger(text []byte, number uint64, negative bool) []byte {
	if negative {
		return strconv.AppendInt(text, int64(number), 10)
	}
	return strconv.AppendUint(text, number, 10)
}
