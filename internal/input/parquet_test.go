package input

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/ooc/ooc/internal/edgeio"
)

func parquetOf[Row any](t testing.TB, rows ...Row) string {
	var file bytes.Buffer
	must(t, parquet.Write(&file, rows, parquet.MaxRowsPerRowGroup(7000), parquet.PageBufferSize(4096)))
	return file.String()
}

type link struct {
	Tags   []string `parquet:"tags"`
	Target string   `parquet:"dst,dict"`
	Source *int64   `parquet:"src,optional"`
	Weight float32  `parquet:"weight"`
}

func linksFile(t testing.TB, count int) string {
	links := make([]link, count)
	for i := range links {
		links[i] = link{[]string{"a", "b"}, fmt.Sprint("n", i), new(int64(-i)), 0.9}
	}
	return parquetOf(t, links...)
}

func TestParquet(t *testing.T) {
	type pair[ID any] struct{ From, To ID }
	type priced struct {
		U, V int32
		Cost int64 `parquet:"cost,decimal(2:10)"`
	}
	type uuids struct {
		From [16]byte `parquet:"from,uuid"`
		To   [16]byte `parquet:"to,uuid"`
	}
	type record struct {
		ID   string
		Name *string `parquet:"name,optional"`
	}
	whole := linksFile(t, 2)
	files{
		"links": whole, "cut.parquet": whole[:len(whole)-9], "empty": linksFile(t, 0),
		"null":     parquetOf(t, link{nil, "a", new(int64(1)), 1}, link{Target: "b"}),
		"nan":      parquetOf(t, link{nil, "a", new(int64(1)), float32(math.NaN())}),
		"unsigned": parquetOf(t, pair[uint64]{math.MaxUint64, 1}), "small": parquetOf(t, pair[uint32]{math.MaxUint32, 1}),
		"digits": parquetOf(t, pair[string]{"7", "8"}), "floats": parquetOf(t, pair[float64]{1, 2}),
		"uuid": parquetOf(t, uuids{To: [16]byte{0: 0xab, 15: 1}}), "priced": parquetOf(t, priced{-1, 2, -1050}),
		"records": parquetOf(t, record{"7", new("Ann")}, record{"9", nil}),
	}.enter(t)
	for _, c := range []struct {
		name, want string
		ids        edgeio.IDType
	}{
		{"links", "0>n0=0.9 -1>n1=0.9", edgeio.IDString}, {"unsigned", "18446744073709551615>1", edgeio.IDInteger},
		{"small", "4294967295>1", edgeio.IDInteger}, {"digits", "7>8", edgeio.IDString}, {"priced", "-1>2=-10.5", edgeio.IDInteger},
		{"uuid", "00000000-0000-0000-0000-000000000000>ab000000-0000-0000-0000-000000000001", edgeio.IDUUID},
	} {
		if in := expect(t, c.want, Options{}, "empty", c.name); in != nil && in.Description().IDType != c.ids {
			t.Errorf("%s declares ids of type %q", c.name, in.Description().IDType)
		}
	}
	expect(t, "7>8 7:Ann 9:", Options{Vertices: []string{"records"}, LabelColumn: "name"}, "digits")
	for _, options := range []Options{{Vertices: []string{"records"}}, {Vertices: []string{"records"}, WeightColumn: "weight"}} {
		if in := expect(t, "7 9", options, "empty"); in != nil && (!in.Shape().Weighted || in.Description().IDType != edgeio.IDString) {
			t.Errorf("with no edges, the graph is %+v and %+v", in.Shape(), in.Description())
		}
	}
	expect(t, "!null:2: the source is empty or null", Options{}, "null")
	expect(t, "!nan:1: .*NaN", Options{}, "nan")
	expect(t, "!cut.parquet is cut off", Options{}, "cut.parquet")
	expect(t, "!DOUBLE", Options{}, "floats")
	expect(t, "!list", Options{SourceColumn: "tags"}, "links")
	if _, _, err := readAll(Options{}, strings.NewReader(whole), "-"); err == nil || !strings.Contains(err.Error(), "pipe") {
		t.Errorf("Parquet on standard input gave %v", err)
	}
}
