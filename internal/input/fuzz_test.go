package input

import (
	"errors"
	"math/big"
	"strings"
	"testing"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input/fuzzseed"
)

func FuzzParseInteger(f *testing.F) {
	fuzzseed.Add(f, 300, 3, []string{"", "-", "1844674407370955161", "-922337203685477580"}, "0", "5", "6", "8", "9", "+", "-", ".")
	f.Fuzz(func(t *testing.T, text string) {
		want, plain := new(big.Int).SetString(text, 10)
		plain = plain && want.String() == text && (want.IsInt64() || want.IsUint64())
		number, negative, ok := edgeio.ParseInteger([]byte(text))
		if ok != plain || ok && string(edgeio.AppendInteger(nil, number, negative)) != text {
			t.Errorf("%q gave %d, %v, %v", text, number, negative, ok)
		}
	})
}

// Any text is read or refused, in any format.
func FuzzRead(f *testing.F) {
	fuzzseed.Add(f, 200, 25, []string{"", "", "src,dst,weight\n", "%%MatrixMarket matrix coordinate real general\n3 3 1\n", "p sp 3 1\na ", "2 1 1\n", "% bip\n", "sep=;",
		`{"src": 1, "dst": "a"}` + "\n", "[1, 2]\n", "# source target\n", "1 2 {'weight': 1}\n", ":START_ID(A),:END_ID(B)\n", "source,target,cost,reverse_cost,Type\n",
		"source_dataset_l,source_dataset_r,id_l,id_r\n", "\x1f\x8b", "BZh91AY&SY", "\xfd7zXZ\x00", "\x50\x2a\x4d\x18"},
		"1", "2", "1 2", "0.5", "a", "id", "to", " ", " ", ",", ";", "\t", "\n", "\n", "\n", "\r", `"`, "#", `\N`, ":", "\xff",
		"NA", "2.0", "{", "}", "-1", "---", "Undirected")
	f.Fuzz(func(t *testing.T, text string) {
		for _, options := range []Options{{}, {Header: HeaderYes}, {Format: CSV}, {Format: Adjacency}, {Format: METIS}, {Format: SIF}, {Format: JSONLines},
			{Separator: "::", IDs: IDsNumbers}, {SourceColumn: "1,2", TargetColumn: "2", Where: "column1 > 0"}, {Vertices: []string{"-"}, LabelColumn: "2"}} {
			inputs := []string{"-"}[len(options.Vertices):]
			in, err := Open(inputs, options, strings.NewReader(text))
			if err == nil {
				if in.Shape().Vertices > 1000 {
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
