package input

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

func isInteger(text string) bool {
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

// parseWeight reads a finite decimal number. mark is the file's decimal mark.
func parseWeight(text []byte, mark byte) (float64, error) {
	if len(text) == 0 {
		return 0, errNoWeight
	}
	weight, err := parseDecimal(text, mark)
	if err == nil && (math.IsInf(weight, 0) || math.IsNaN(weight)) {
		err = errNotANumber
	}
	if err != nil {
		return 0, fmt.Errorf("the weight %s %w", quote(string(text)), err)
	}
	return weight, nil
}

func parseDecimal(text []byte, mark byte) (float64, error) {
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
		return parseDecimal(append([]byte("-"), unsigned...), mark)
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

// isNumber also accepts what is meant as a number but is no good as a weight, such as NaN.
func isNumber(text string) bool {
	_, err := parseDecimal([]byte(text), '.')
	return !errors.Is(err, errNotANumber) && (text == "NaN" || strings.ContainsAny(text, "0123456789"))
}

// decimalMark returns the mark that weights show beyond doubt. Failing that, semicolons between
// fields mean a decimal comma.
func decimalMark(weights []string, separator byte) byte {
	for _, weight := range weights {
		last := strings.LastIndexAny(weight, ".,")
		if last >= 0 && isNumber(weight) && strings.Count(weight, weight[last:last+1]) == 1 && !thousands.MatchString(weight) {
			return weight[last]
		}
	}
	if separator == ';' {
		return ','
	}
	return '.'
}

// quote shows users' text in a message: on one line, short, and with no control characters.
func quote(text string) string {
	const longest = 40
	if len(text) > longest {
		return strconv.Quote(strings.ToValidUTF8(text[:longest], "")) + "..."
	}
	return strconv.Quote(text)
}
