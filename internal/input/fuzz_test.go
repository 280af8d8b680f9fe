package input

import (
	"errors"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
)

// seed adds count texts made of pieces, each after one of starts.
func seed(f *testing.F, count, length int, starts []string, pieces ...string) {
	random := rand.New(rand.NewPCG(1, 2))
	for range count {
		text := starts[random.IntN(len(starts))]
		for range random.IntN(length) {
			text += pieces[random.IntN(len(pieces))]
		}
		f.Add(text)
	}
}

func FuzzParseInteger(f *testing.F) {
	seed(f, 300, 3, []string{"", "-", "1844674407370955161", "-922337203685477580"}, "0", "5", "6", "8", "9", "+", "-", ".")
	f.Fuzz(func(t *testing.T, text string) {
		want, plain := new(big.Int).SetString(text, 10)
		plain = plain && want.String() == text && (want.IsInt64() || want.IsUint64())
		number, negative, ok := edgeio.ParseInteger([]byte(text))
		if ok != plain || ok && string(edgeio.AppendInteger(nil, number, negative)) != text {
			t.Errorf("%q gave %d, %v, %v", text, number, negative, ok)
		}
	})
}

// The fast path gives what the general path does, which alone reads a row with nothing after it.
func FuzzFastPath(f *testing.F) {
	seed(f, 1500, 7, []string{"", "1 ", "12345678,", "1 23456789 ", "1,2,"},
		"0", "7", "42", "1234567", "12345678", "9999999999", " ", ",", "\t", ".", ".25", "\r", "-", "\xff", ":", "/")
	f.Fuzz(func(t *testing.T, line string) {
		if strings.ContainsAny(line, "\"\n") {
			t.Skip()
		}
		for _, separator := range []byte{spaces, ','} {
			for weight, width := range map[int]int{none: 2, 2: 3} {
				l := layout{dialect: dialect{separator: separator}, columns: columns{0, 1, weight, none}, width: width, least: width, most: width, decimalMark: '.'}
				var slow, fast edgeio.Batch
				slowErr := l.Parse([]byte(line+"\n"), 1, &slow)
				fastErr := l.Parse([]byte(line+strings.Repeat("\n", plainWindow)), 1, &fast)
				if !slices.Equal(rowsOf(&slow), rowsOf(&fast)) || !slices.Equal(slow.Bad, fast.Bad) || !errors.Is(slowErr, fastErr) {
					t.Errorf("%q gave %v, but %v on the fast path", line, rowsOf(&slow), rowsOf(&fast))
				}
			}
		}
	})
}

// Wherever a buffer ends, it is cut where split, which sees all the text, ends a record.
func FuzzCutting(f *testing.F) {
	seed(f, 500, 30, []string{""}, `"`, `"`, `""`, ",", "\t", "\n", "\n", "\r", " ", "a", "#", "%", byteOrderMark)
	f.Fuzz(func(t *testing.T, content string) {
		text := []byte(content)
		for _, d := range []dialect{{separator: ','}, {separator: '\t'}, {separator: spaces}} {
			ends := map[int]bool{0: true}
			for rest := text; len(rest) > 0; ends[len(text)-len(rest)] = true {
				rest, _ = d.split(rest, new(row))
			}
			for size := range min(len(text), 200) {
				if cut := d.wholeRecords(text[:size]); !ends[cut] {
					t.Fatalf("the first %d bytes of %q are cut at %d with %q", size, text, cut, d.separator)
				}
			}
		}
	})
}

// Any text is read or refused, in any format.
func FuzzRead(f *testing.F) {
	seed(f, 400, 25, []string{"", "", "src,dst,weight\n", "%%MatrixMarket matrix coordinate real general\n3 3 1\n", "p sp 3 1\na ", "2 1 1\n", "% bip\n", "sep=;"},
		"1", "2", "1 2", "0.5", "a", "id", "to", " ", " ", ",", ";", "\t", "\n", "\n", "\n", "\r", `"`, "#", `\N`, ":", "\xff")
	f.Fuzz(func(t *testing.T, text string) {
		for _, options := range []Options{{}, {Header: HeaderYes}, {Format: CSV}, {Format: Adjacency}, {Format: METIS}, {Vertices: []string{"-"}, LabelColumn: "2"}} {
			inputs := []string{"-"}[len(options.Vertices):]
			in, err := Open(inputs, options, strings.NewReader(text))
			if err == nil {
				if l := in.parts[0].layout; l != nil && l.size != nil && l.size.rows > 1000 {
					t.Skip()
				}
				err = new(outcome).read(in, 0, edgeio.Place{})
			}
			if err != nil && (!errors.Is(err, fault.ErrInvalid) || strings.Contains(err.Error(), "\n")) {
				t.Errorf("%q with %+v gave %q", text, options, err)
			}
		}
	})
}
