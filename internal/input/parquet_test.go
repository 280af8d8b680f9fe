package input

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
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

func TestParquetIntegersBesideBadRows(t *testing.T) {
	type edge struct {
		Src    int64
		Dst    *int32 `parquet:"dst,optional,dict"`
		Weight float64
	}
	var edges []edge
	var want []string
	for i := range 9000 {
		e := edge{int64(4000 - i), new(int32(i%7 - 1)), float64(i)}
		switch {
		case i == 5000:
			e.Dst = nil
		case i%2000 == 1:
			e.Weight = math.Inf(1)
		default:
			want = append(want, fmt.Sprintf("%d>%d=%d", e.Src, *e.Dst, i))
		}
		edges = append(edges, e)
	}
	files{"g": parquetOf(t, edges...)}.enter(t)
	_, o, err := readAll(Options{}, nil, "g")
	must(t, err)
	if !slices.Equal(o.rows, want) || o.skipped != 6 || o.bad[1].Line != 2002 {
		t.Errorf("%d rows, and the bad rows %v", len(o.rows), o.bad)
	}
}

func TestParquetTextBesideBadRows(t *testing.T) {
	type edge struct {
		Src    string `parquet:"src,plain"`
		Dst    string `parquet:"dst,plain"`
		Weight float64
	}
	var edges []edge
	var want []string
	for i := range 9000 {
		e := edge{fmt.Sprint("a", i), fmt.Sprint("b", i%7), float64(i)}
		switch {
		case i == 5000 || i == 5001:
			e.Dst = ""
		case i%2000 == 1:
			e.Weight = math.Inf(1)
		default:
			want = append(want, fmt.Sprintf("%s>%s=%d", e.Src, e.Dst, i))
		}
		edges = append(edges, e)
	}
	files{"g": parquetOf(t, edges...), "long": parquetOf(t, edges[0], edges[2], edge{"a", strings.Repeat("b", 5000), 1})}.enter(t)
	_, o, err := readAll(Options{}, nil, "g")
	must(t, err)
	if !slices.Equal(o.rows, want) || o.skipped != 7 || o.bad[1].Line != 2002 || o.bad[4].Line != 5002 {
		t.Errorf("%d rows, and the bad rows %v", len(o.rows), o.bad)
	}
	expect(t, "!long:3: .*limit", Options{}, "long")
}

func TestParquetFilters(t *testing.T) {
	type payment struct {
		From, To [16]byte
		Day      int32     `parquet:"day,date"`
		At       time.Time `parquet:"at,timestamp(microsecond)"`
		Paid     bool
	}
	id := [16]byte([]byte("0123456789abcdef"))
	noon := time.Date(1970, 1, 2, 12, 0, 0, 0, time.UTC)
	files{
		"g":       parquetOf(t, payment{Day: 1, At: noon}, payment{id, id, 1, noon, true}, payment{At: noon, Paid: true}),
		"doubles": parquetOf(t, struct{ U, V float64 }{1, 1e6}), "strings": parquetOf(t, struct{ U, V string }{"1", "2.0"}),
	}.enter(t)
	expect(t, "0123456789abcdef>0123456789abcdef", Options{Where: `paid && day == "1970-01-02" && at == "1970-01-02 12:00"`}, "g")
	expect(t, "1>1000000", Options{IDs: IDsNumbers}, "doubles")
	expect(t, "!--ids numbers", Options{}, "strings")
}

// withFooter returns a Parquet file with its footer changed.
func withFooter(t *testing.T, content string, change func(*format.FileMetaData)) string {
	end := len(content) - 8
	start := end - int(binary.LittleEndian.Uint32([]byte(content[end:])))
	var footer format.FileMetaData
	must(t, thrift.Unmarshal(new(thrift.CompactProtocol), []byte(content[start:end]), &footer))
	change(&footer)
	changed, err := thrift.Marshal(new(thrift.CompactProtocol), &footer)
	must(t, err)
	return content[:start] + string(binary.LittleEndian.AppendUint32(changed, uint32(len(changed)))) + "PAR1"
}

func TestParquetHalvesAndOldLZ4(t *testing.T) {
	type edge struct {
		U, V   int32
		Weight [2]byte
	}
	plain := parquetOf(t, edge{1, 2, [2]byte{0x00, 0x3e}}, edge{2, 3, [2]byte{0x00, 0xb4}})
	files{
		"halves": withFooter(t, plain, func(f *format.FileMetaData) { f.Schema[3].LogicalType.Value = &format.Float16Type{} }),
		"old":    withFooter(t, plain, func(f *format.FileMetaData) { f.RowGroups[0].Columns[0].MetaData.Codec = format.Lz4 }),
	}.enter(t)
	expect(t, "1>2=1.5 2>3=-0.25", Options{}, "halves")
	expect(t, "!old LZ4", Options{}, "old")
}

// The pages have checksums, so the damage is to the codec: bytes that are not LZ4 are said to be.
func TestDamagedLZ4IsRefused(t *testing.T) {
	type edge struct{ U, V int64 }
	for version := 1; version <= 2; version++ {
		var whole, plain bytes.Buffer
		must(t, parquet.Write(&whole, []edge{{-1, 2}}, parquet.Compression(&parquet.Lz4Raw), parquet.DataPageVersion(version)))
		must(t, parquet.Write(&plain, []edge{{-1, 2}}, parquet.Compression(&parquet.Gzip), parquet.DataPageVersion(version)))
		files{
			"whole":   whole.String(),
			"damaged": withFooter(t, plain.String(), func(f *format.FileMetaData) { f.RowGroups[0].Columns[0].MetaData.Codec = format.Lz4Raw }),
		}.enter(t)
		expect(t, "-1>2", Options{}, "whole")
		expect(t, "!damaged.*declared size", Options{}, "damaged")
	}
}

// A file with any byte changed is read or refused.
func FuzzParquet(f *testing.F) {
	whole := linksFile(f, 20)
	for at := 0; at < len(whole); at += 23 {
		f.Add(uint(at), byte(at))
	}
	f.Add(uint(1045), byte(107)) // a negative offset
	f.Fuzz(func(t *testing.T, at uint, to byte) {
		damaged := []byte(whole)
		damaged[at%uint(len(whole))] = to
		path := filepath.Join(t.TempDir(), "g.parquet")
		must(t, os.WriteFile(path, damaged, 0o644))
		if _, _, err := readAll(Options{}, nil, path); err != nil && !errors.Is(err, fault.ErrInvalid) {
			t.Errorf("byte %d as %d gave %v", at, to, err)
		}
	})
}
