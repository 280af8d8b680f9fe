// Package number reads numbers as people and their tools spell them. It imports only edgeio.
package number

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
)

// IsInteger reports whether text is a plain integer.
func IsInteger(text string) bool {
	_, _, ok := edgeio.ParseInteger([]byte(text))
	return ok
}

var (
	// thousands matches a whole number with one mark in it, which may as well be a decimal mark.
	thousands     = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
	groupedPoint  = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([,'’\p{Zs}]\d{3})+(\.\d+)?$`)
	groupedComma  = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([.'’\p{Zs}]\d{3})+(,\d+)?$`)
	errNoWeight   = errors.New("the weight is empty or null")
	errNotANumber = errors.New("is not a finite number")
	errAmbiguous  = errors.New("has a mark that may be decimal or for thousands: save the file without thousands separators")
)

// ParseWeight reads a finite decimal number. mark is the file's decimal mark.
func ParseWeight(text []byte, mark byte) (float64, error) {
	if len(text) == 0 {
		return 0, errNoWeight
	}
	weight, err := Parse(text, mark)
	if err == nil && (math.IsInf(weight, 0) || math.IsNaN(weight)) {
		err = errNotANumber
	}
	if err != nil {
		return 0, fmt.Errorf("the weight %s %w", edgeio.Quote(string(text)), err)
	}
	return weight, nil
}

// Parse reads a number that may have a decimal comma, or marks between its thousands.
func Parse(text []byte, mark byte) (float64, error) {
	if value, ok := parseShort(text, mark); ok {
		return value, nil
	}
	var room [32]byte
	plain := append(room[:0], text...)
	comma := bytes.IndexByte(plain, ',')
	if comma >= 0 {
		plain[comma] = '.'
	}
	if (comma >= 0) != (mark == ',') && len(text) > 4 && plain[len(text)-4] == '.' && thousands.Match(text) {
		return 0, errAmbiguous
	}
	if bytes.IndexByte(plain, '_') >= 0 { // Go's own syntax
		return 0, errNotANumber
	}
	if number, err := strconv.ParseFloat(string(plain), 64); err == nil {
		return number, nil
	}
	if unsigned, ok := bytes.CutPrefix(text, []byte("−")); ok && !bytes.HasPrefix(unsigned, []byte("−")) {
		return Parse(append([]byte("-"), unsigned...), mark)
	}
	switch {
	case groupedPoint.Match(text):
		return parseGrouped(string(text), '.')
	case groupedComma.Match(text):
		return parseGrouped(string(text), ',')
	}
	return 0, errNotANumber
}

// PowersOfTen has those that a float64 holds exactly, beside any number of as many digits.
var PowersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// parseShort is the fast path, for a few digits and perhaps the file's own decimal mark. Both sides of the
// division are exact, so it rounds correctly.
func parseShort(text []byte, mark byte) (value float64, ok bool) {
	if len(text) == 0 || len(text) >= len(PowersOfTen) {
		return 0, false
	}
	var digits uint64
	places := 0
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			digits = 10*digits + uint64(c-'0')
		case c == mark && places == 0 && i+1 < len(text):
			places = len(text) - i - 1
		default:
			return 0, false
		}
	}
	return float64(digits) / float64(PowersOfTen[places]), true
}

func parseGrouped(text string, mark rune) (float64, error) {
	number, err := strconv.ParseFloat(strings.Map(func(r rune) rune {
		switch {
		case r == mark:
			return '.'
		case r == '-' || '0' <= r && r <= '9':
			return r
		}
		return -1
	}, text), 64)
	if err != nil {
		return 0, errNotANumber
	}
	return number, nil
}

// Is reports whether text is a number. It also accepts what is meant as a number but is no good as a weight, such as NaN.
func Is(text string) bool {
	if text != "NaN" && !strings.ContainsAny(text, "0123456789") {
		return false
	}
	_, err := Parse([]byte(text), '.')
	return !errors.Is(err, errNotANumber)
}

// DecimalMark returns the mark that weights show beyond doubt. Failing that, semicolons between
// fields mean a decimal comma.
func DecimalMark(weights []string, separator string) byte {
	for _, weight := range weights {
		last := strings.LastIndexAny(weight, ".,")
		if last >= 0 && Is(weight) && strings.Count(weight, weight[last:last+1]) == 1 && !thousands.MatchString(weight) {
			return weight[last]
		}
	}
	if separator == ";" {
		return ','
	}
	return '.'
}
