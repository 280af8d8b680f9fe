package export

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const uuid = "ab000000-0000-0000-0000-000000000001"

func everyKind(t *testing.T, name string) []byte {
	var file bytes.Buffer
	w, err := NewWriter(&file, name, []Column{
		{"id", Text, false}, {"signed", Int64, false}, {"big", Uint64, false}, {"rank", Float64, true}, {"flag", Bool, false}, {"key", UUID, false},
	})
	must(t, err)
	for row := range 2 {
		if row == 0 {
			w.Text([]byte("a,\"b\"\n"))
		} else {
			w.Int(-7)
		}
		w.Int(math.MinInt64)
		w.Uint(math.MaxUint64)
		if row == 0 {
			w.Float(1.5e-9)
		} else {
			w.Null()
		}
		w.Bool(true)
		w.Text([]byte(uuid))
		must(t, w.EndRow())
	}
	must(t, w.Close())
	return file.Bytes()
}

func TestText(t *testing.T) {
	for name, want := range map[string]string{
		"-": "id,signed,big,rank,flag,key\n\"a,\"\"b\"\"\n\",-9223372036854775808,18446744073709551615,1.5e-09,true," + uuid +
			"\n-7,-9223372036854775808,18446744073709551615,,true," + uuid + "\n",
		"r.JSONL": `{"id":"a,\"b\"\u000a","signed":-9223372036854775808,"big":18446744073709551615,"rank":1.5e-09,"flag":true,"key":"` + uuid + "\"}\n" +
			`{"id":"-7","signed":-9223372036854775808,"big":18446744073709551615,"rank":null,"flag":true,"key":"` + uuid + "\"}\n",
	} {
		if got := string(everyKind(t, name)); got != want {
			t.Errorf("%s has\n%s", name, got)
		}
	}
}

func TestParquet(t *testing.T) {
	type row struct {
		ID     string   `parquet:"id"`
		Signed int64    `parquet:"signed"`
		Big    uint64   `parquet:"big"`
		Rank   *float64 `parquet:"rank,optional"`
		Flag   bool     `parquet:"flag"`
		Key    [16]byte `parquet:"key,uuid"`
	}
	file := everyKind(t, "r.parquet")
	got, err := parquet.Read[row](bytes.NewReader(file), int64(len(file)))
	must(t, err)
	key := [16]byte{0: 0xab, 15: 1}
	want := []row{{"a,\"b\"\n", math.MinInt64, math.MaxUint64, new(1.5e-9), true, key}, {"-7", math.MinInt64, math.MaxUint64, nil, true, key}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("read back %+v", got)
	}
}

func TestTextThatIsNotUTF8(t *testing.T) {
	if got := string(AppendJSONString(nil, []byte("é\xe9\ufffd"))); got != "\"é\\udce9\ufffd\"" {
		t.Errorf("JSON has %s", got)
	}
	w, err := NewWriter(io.Discard, "r.parquet", []Column{{"id", Text, false}})
	must(t, err)
	w.Text([]byte("\xe9"))
	if err := w.EndRow(); !errors.Is(err, fault.ErrInvalid) {
		t.Errorf("Parquet gave %v", err)
	}
}

func TestReadsBack(t *testing.T) {
	ids := []string{"007", "#a", "%a", " a", "a\t", "a b", "a,b;c|d", `"`, `"a"`, "a\r\nb", `\N`, "\ufeffa", "Zoë", "=1+1"}
	weights := []float64{0.1, 1.125, 1234567, 1e300, 5e-324, -1.0 / 3}
	for _, name := range []string{"r.csv", "r.tsv", "r.csv.gz", "r.tsv.zst", "r.parquet"} {
		var file bytes.Buffer
		w, err := NewWriter(&file, name, []Column{{"from", Text, false}, {"to", Text, false}, {"weight", Float64, false}})
		must(t, err)
		var want []edgeio.Edge
		for i := range 5000 {
			edge := edgeio.Edge{Source: ids[i%len(ids)], Target: ids[i/len(ids)%len(ids)], Weight: weights[i%len(weights)]}
			w.Text([]byte(edge.Source))
			w.Text([]byte(edge.Target))
			w.Float(edge.Weight)
			must(t, w.EndRow())
			want = append(want, edge)
		}
		must(t, w.Close())
		path := filepath.Join(t.TempDir(), name)
		must(t, os.WriteFile(path, file.Bytes(), 0o644))
		in, err := input.Open([]string{path}, input.Options{}, nil)
		must(t, err)
		if got, err := in.Preview(len(want) + 1); !reflect.DeepEqual(got, want) {
			t.Errorf("%s reads back as %d other edges, %v", name, len(got), err)
		}
	}
}

func TestUnknownExtensions(t *testing.T) {
	for _, name := range []string{"r", "r.txt", "r.gz", "r.parquet.gz", "r.json"} {
		if err := CheckName(name); !errors.Is(err, fault.ErrInvalid) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

var (
	rankColumns = []Column{{"id", Int64, false}, {"rank", Float64, true}}
	names       = []string{"r.csv", "r.jsonl", "r.csv.gz", "r.csv.zst", "r.parquet"}
)

func addRank(t testing.TB, w Writer, i int) {
	w.Int(int64(i))
	w.Float(1 / float64(i+3))
	if err := w.EndRow(); err != nil {
		t.Fatal(err)
	}
}

func TestWriteErrorsAreReported(t *testing.T) {
	reader, closed := io.Pipe()
	must(t, reader.Close())
	for _, name := range names {
		w, err := NewWriter(closed, name, rankColumns)
		must(t, err)
		addRank(t, w, 1)
		if err := w.Close(); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestMemoryIsBounded(t *testing.T) {
	for _, name := range []string{"r.csv.zst", "r.parquet"} {
		before := liveBytes()
		w, err := NewWriter(io.Discard, name, rankColumns)
		must(t, err)
		for i := range 780_000 {
			addRank(t, w, i)
		}
		if held := liveBytes() - before; held > WriterBytes {
			t.Errorf("%s holds %d bytes", name, held)
		}
		must(t, w.Close())
	}
}

func BenchmarkWrite(b *testing.B) {
	for _, name := range names {
		b.Run(name, func(b *testing.B) {
			w, err := NewWriter(io.Discard, name, rankColumns)
			must(b, err)
			for i := 0; b.Loop(); i++ {
				addRank(b, w, i)
			}
			must(b, w.Close())
		})
	}
}

// Its groups outgrow the memory of the spool, as those of a very large table do.
func TestParquetGroupsGrow(t *testing.T) {
	const rows = 100_000
	var out bytes.Buffer
	w := newParquetWriter(&out, []Column{{"id", Int64, false}, {"name", Text, true}})
	w.file.groupBytes, w.file.spool.limit, w.file.spool.dir = 1<<18, 1000, t.TempDir()
	type row struct {
		ID   int64   `parquet:"id"`
		Name *string `parquet:"name,optional"`
	}
	var want []row
	for i := range int64(rows) {
		want = append(want, row{ID: i - 5})
		w.Int(i - 5)
		if i%3 == 0 {
			w.Null()
		} else {
			want[i].Name = new(fmt.Sprint(i * i * i))
			w.Text([]byte(*want[i].Name))
		}
		must(t, w.EndRow())
	}
	must(t, w.Close())
	got, err := parquet.Read[row](bytes.NewReader(out.Bytes()), int64(out.Len()))
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("read back %d other rows, %v", len(got), err)
	}
	groups := w.file.footer.RowGroups
	first := groups[0].Columns[0].MetaData.Statistics
	if len(groups) < 2 || int64(little.Uint64(first.MinValue)) != -5 || int64(little.Uint64(first.MaxValue)) != groups[0].NumRows-6 {
		t.Errorf("%d groups, the first with the bounds %+v", len(groups), first)
	}

	w.file.groupBytes = firstGroupBytes
	var size int64
	for len(w.file.footer.RowGroups) < 2000 {
		size += w.file.groupBytes
		must(t, w.file.endGroup())
	}
	if size < 1<<43 {
		t.Errorf("2,000 groups hold only %d bytes", size)
	}
}
