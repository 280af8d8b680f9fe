package delimited

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/input/fuzzseed"
	"github.com/ooc/ooc/internal/input/record"
	"github.com/ooc/ooc/internal/input/stream"
)

// The fast path gives what the general path does, which alone reads a row with nothing after it.
func FuzzFastPath(f *testing.F) {
	fuzzseed.Add(f, 1500, 7, []string{"", "1 ", "12345678,", "1 23456789 ", "1,2,"},
		"0", "7", "42", "1234567", "12345678", "9999999999", " ", ",", "\t", ".", ".25", "\r", "-", "\xff", ":", "/")
	f.Fuzz(func(t *testing.T, line string) {
		if strings.ContainsAny(line, "\"\n") {
			t.Skip()
		}
		for _, separator := range []string{Spaces, ","} {
			for weight, width := range map[int]int{record.None: 2, 2: 3} {
				mapping := record.Ends(0, width)
				mapping.Weight = weight
				l := Parser{&Layout{Dialect: Dialect{Separator: separator}, Least: width, Most: width}, record.File{Mapping: &mapping}}
				var slow, fast edgeio.Batch
				slowErr := l.Parse([]byte(line+"\n"), 1, &slow)
				fastErr := l.Parse([]byte(line+strings.Repeat("\n", plainWindow)), 1, &fast)
				if fmt.Sprint(slow, slowErr) != fmt.Sprint(fast, fastErr) {
					t.Errorf("%q gave %v, but %v on the fast path", line, slow, fast)
				}
			}
		}
	})
}

// Wherever a buffer ends, it is cut where Split, which sees all the text, ends a row.
func FuzzCutting(f *testing.F) {
	fuzzseed.Add(f, 500, 30, []string{""}, `"`, `"`, `""`, ",", "\t", "\n", "\n", "\r", " ", "a", "#", "%", stream.ByteOrderMark)
	f.Fuzz(func(t *testing.T, content string) {
		text := []byte(content)
		for _, d := range []Dialect{{Separator: ","}, {Separator: "\t"}, {Separator: Spaces}, {Separator: ",", Hash: HashIfDivided}, {Separator: ",a"}} {
			ends := map[int]bool{0: true}
			for rest := text; len(rest) > 0; ends[len(text)-len(rest)] = true {
				rest, _ = d.Split(rest, new(Row))
			}
			for size := range min(len(text), 200) {
				if cut := d.WholeRows(text[:size]); !ends[cut] {
					t.Fatalf("the first %d bytes of %q are cut at %d with %q", size, text, cut, d.Separator)
				}
			}
		}
	})
}
