package number

import (
	"strconv"
	"testing"
)

func FuzzShortDecimals(f *testing.F) {
	for _, text := range []string{"0", "007", ".5", "5.", "0.1", "1.2.3", "999999999999999", "0.0000000000003", "123456.78901234", "1,5"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := parseShort([]byte(text), '.')
		if want, err := strconv.ParseFloat(text, 64); ok && (err != nil || got != want) {
			t.Errorf("%q gave %v, want %v, %v", text, got, want, err)
		}
	})
}
