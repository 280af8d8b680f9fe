package number

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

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

var missingMarks = []string{"NA", "N/A", "#NA", "<NA>", "NaN", "null", "none", "-", "?", "."}

var cellErrors = []string{"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"}

// StartsWithCellError matches what a spreadsheet writes for a formula that failed.
func StartsWithCellError(text []byte) bool {
	return slices.ContainsFunc(cellErrors, func(mark string) bool { return len(text) >= len(mark) && string(text[:len(mark)]) == mark })
}

// IsMissing matches what tools write for a number that they do not have.
func IsMissing(text []byte) bool {
	isText := func(mark string) bool { return strings.EqualFold(mark, string(text)) }
	if len(text) <= len("null") && slices.ContainsFunc(missingMarks, isText) {
		return true
	}
	return len(text) > 0 && text[0] == '#' && slices.ContainsFunc(cellErrors, isText)
}

var groupedWhole = regexp.MustCompile(`^-?[1-9]\d{0,2}([,'’\p{Zs}]\d{3})+$`)

var floatSpelling = regexp.MustCompile(`^-?(0|[1-9]\d*)([.,]0+|([.,]\d+)?[eE][-+]?\d{1,2})$`)

// Whole reads a whole number that is no plain integer, such as 2.0, 1e+05 or 1,004. exact is false if it may
// have lost digits: past 2^53, or where a spreadsheet shows only the first few, as in 1.23457E+11.
func Whole(text []byte) (value int64, exact, ok bool) {
	if len(text) == 0 || text[0] != '-' && text[0]-'0' > 9 {
		return 0, false, false
	}
	if groupedWhole.Match(text) {
		float, _ := parseGrouped(string(text), 0)
		return int64(float), math.Abs(float) < 1<<53, true
	}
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
