// Package number reads numbers as people and their tools spell them. It imports only edgeio.
package number

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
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

// Mostly reports whether values have a number, and at least half of those that are not missing are.
func Mostly(values []string) bool {
	var numbers, others int
	for _, value := range values {
		if Is(value) {
			numbers++
		} else if value != "" && !IsMissing([]byte(value)) {
			others++
		}
	}
	return numbers > 0 && numbers >= others
}

// All reports whether values have a number, and nothing else but empty ones.
func All(values []string) bool {
	return slices.ContainsFunc(values, Is) && !slices.ContainsFunc(values, func(value string) bool { return value != "" && !Is(value) })
}

var missingMarks = []string{"NA", "N/A", "#NA", "#N/A", "<NA>", "NaN", "null", "none", "-", "?", "."}

// IsMissing matches what tools write for a number that they do not have.
func IsMissing(text []byte) bool {
	return len(text) <= len("#N/A") && slices.ContainsFunc(missingMarks, func(mark string) bool { return strings.EqualFold(mark, string(text)) })
}

var floatSpelling = regexp.MustCompile(`^-?(0|[1-9]\d*)([.,]0+|([.,]\d+)?[eE][-+]?\d{1,2})$`)

// Whole reads a whole number that is written as a float, such as 2.0 or 1e+05. exact is false if it may
// have lost digits: past 2^53, or where a spreadsheet shows only the first few, as in 1.23457E+11.
func Whole(text []byte) (value int64, exact, ok bool) {
	if !floatSpelling.Match(text) {
		return 0, false, false
	}
	float, err := strconv.ParseFloat(strings.Replace(string(text), ",", ".", 1), 64)
	if err != nil || float != math.Trunc(float) {
		return 0, false, false
	}
	mantissa, _, bySpreadsheet := bytes.Cut(bytes.TrimPrefix(text, []byte("-")), []byte("E+"))
	size := math.Abs(float)
	rounded := bySpreadsheet && size >= 1e11 && size >= math.Pow10(len(mantissa)-1)
	return int64(float), size < 1<<53 && !rounded, true
}
