// Package human spells figures and users' text for people to read. It imports nothing of ooc.
package human

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// Bytes spells a size, as in "1.5 GiB".
func Bytes(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }

// Int spells a count in full, as in "1,234,567".
func Int[T ~int | ~int64 | ~uint32](count T) string { return humanize.Comma(int64(count)) }

// Count spells a count with its noun, as in "1 edge" or "2,000 edges".
func Count[T ~int | ~int64 | ~uint32](count T, one, many string) string {
	if count == 1 {
		return "1 " + one
	}
	return Int(count) + " " + many
}

// Number spells a whole number in full, and any other to six digits.
func Number(value float64) string {
	if value == math.Trunc(value) && math.Abs(value) < 1e15 {
		return Int(int64(value))
	}
	return strconv.FormatFloat(value, 'g', 6, 64)
}

// Short spells a number to three digits, as in "1.23M".
func Short(value float64) string {
	suffix := ""
	for _, next := range []string{"k", "M", "G", "T"} {
		if math.Abs(value) >= 999.5 && math.Abs(value) < 1e15 {
			value /= 1000
			suffix = next
		}
	}
	return strconv.FormatFloat(value, 'g', 3, 64) + suffix
}

// Duration spells a time, more roughly the longer it is.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

// Line spells out every character that could command a terminal or reorder a line.
func Line(text string) string { return tame(text, "") }

// Lines is Line, but it keeps newlines and tabs.
func Lines(text string) string { return tame(text, "\n\t") }

// tame uses the escape that JSON has, so that a JSON text keeps its meaning.
func tame(text, kept string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case unicode.IsControl(r) && !strings.ContainsRune(kept, r) || unicode.Is(unicode.Bidi_Control, r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}
