package input

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/input/stream"
)

func TestParts(t *testing.T) {
	files{
		"good/a/0.csv.gz": gzipped("src,dst\n1,2\n"), "good/a/1.csv": "DST,src\n3,2\n", "good/b/2.csv": "src,dst\n", "good/b/3.csv": "",
		"good/_SUCCESS": "", "good/.0.crc": "\x00", "busy/0.csv": "1,2\n", "busy/_temporary/1.csv": "",
		"crawl/edges.txt": "0\t1\n", "crawl/vertices.txt": "0\tcom.a\n1\tcom b\n",
		"busy/day=1/0.csv": "1,2\n", "hosts.txt": "0\tcom.a\n1\t163\n2\tcom.b\n",
		"weights/0": "1 2\n", "weights/1": "1 2 3\n", "doubt/0.csv": "p,q\n", "doubt/1.csv": "p,q\n1,2\n", "none/_SUCCESS": "",
	}.enter(t)
	expect(t, "1>2 2>3", Options{}, "good")
	expect(t, "1>2 2>3", Options{}, "good/*", "./good/a/1.csv")
	expect(t, "1>2", Options{}, "doubt")
	expect(t, "!busy is still being written", Options{}, "busy")
	expect(t, "!busy is still being written", Options{}, "busy/*")
	for _, parts := range []string{"busy/*.csv", "busy/0.csv", "busy/day=1/*.csv", "busy/day=1/", "busy/_temporary/1.csv"} {
		expect(t, "!^busy is still being written", Options{}, parts)
	}
	expect(t, "!disagree.*hosts.txt", Options{}, "crawl/edges.txt", "hosts.txt")
	expect(t, "!disagree.*vertices.txt", Options{}, "crawl")
	expect(t, "!disagree.*weighted", Options{}, "weights")
	expect(t, "!none: no files", Options{}, "none")
	expect(t, "!missing", Options{}, "missing")
	in := expect(t, "0>1 0:com.a 1:com b", Options{Vertices: []string{"crawl/vertices.txt"}, LabelColumn: "2"}, "crawl/edges.txt")
	want := "edgelist (tab, no header), with edges from column 1 to column 2, vertices in column 1, labels in column 2"
	if got := in.Description().String(); got != want || in.Shape() != (edgeio.Shape{Labelled: true, HasList: true}) {
		t.Errorf("described as %q and %+v", got, in.Shape())
	}
}

func TestARowOfCountsIsAnEdgeIfOtherPartsHaveNone(t *testing.T) {
	const counted = "4 3\n1 2\n2 3\n3 4\n"
	files{"a": counted, "b": counted, "plain": "1 2\n1 3\n2 4\n3 4\n"}.enter(t)
	expect(t, "!a:1: .*counts", Options{}, "a", "b")
	expect(t, "4>3 1>2 2>3 3>4 1>2 1>3 2>4 3>4", Options{}, "a", "plain")
	expect(t, "1>2 1>3 2>4 3>4 4>3 1>2 2>3 3>4", Options{}, "plain", "a")
}

func TestARowOfCountsIsHeldToTheLinesOfAShortPipe(t *testing.T) {
	rows := strings.Repeat("1 2\n", 300)
	for first, refused := range map[string]bool{"200 300\n": true, "200 999\n": false} {
		_, _, err := readAll(Options{}, strings.NewReader(first+rows), "-")
		if (err != nil) != refused {
			t.Errorf("under %q: %v", first, err)
		}
	}
}

func TestALatePartAmongManyIsReadAsItWouldBeAlone(t *testing.T) {
	for _, c := range []struct{ row, late, want string }{
		{"u%d\tv\n", "ann\t#go\n#go\tbob\n", "#go>bob"},
		{"%d;7;1\n", "1;2;2.5\n3;4;1.500\n", "3>4=1.5"},
	} {
		rows := ""
		for i := range 2 * glanceLines {
			rows += fmt.Sprintf(c.row, 10*i)
		}
		parts := files{"late": rows + c.late}
		for i := range manyAlike + 2 {
			parts[fmt.Sprint("parts/", i)] = rows
		}
		parts.enter(t)
		_, o, err := readAll(Options{}, nil, "parts", "late")
		must(t, err)
		if last := o.rows[len(o.rows)-1]; last != c.want || o.skipped > 0 {
			t.Errorf("the last row is %s, not %s; the bad rows are %v", last, c.want, o.bad)
		}
	}
}

func TestAnOddPartAmongManyIsNoticed(t *testing.T) {
	rows := lines(2*glanceLines, func(i int) string { return fmt.Sprint(i, " ", i+1) })
	parts := files{"z/weights": strings.ReplaceAll(rows, "\n", " 5\n"), "z/late": rows + "1 2 3\n", "z/commented": "# more\n" + rows}
	for i := range manyAlike + 2 {
		parts[fmt.Sprint("parts/", i)] = rows
	}
	parts.enter(t)
	_, o, err := readAll(Options{}, nil, "parts", "z/commented", "z/late")
	must(t, err)
	if len(o.rows) != (manyAlike+4)*2*glanceLines || o.skipped != 1 {
		t.Errorf("%d rows, and the bad rows %v", len(o.rows), o.bad)
	}
	expect(t, "!disagree.*weights", Options{}, "parts", "z/weights")
}

func TestVertices(t *testing.T) {
	files{
		"words.csv": "src,dst\na,b\n", "numbers.txt": "1 2\n", "records.csv": "unique_id,name\nalone,A\n7,\n",
		"places.txt": "New York\n7\n", "mixed.txt": "alone\n7\n", "keys.csv": "title,key\nA,x\n",
	}.enter(t)
	list := func(name string) Options { return Options{Vertices: []string{name}} }
	expect(t, "a>b alone 7", list("records.csv"), "words.csv")
	expect(t, "a>b New York 7", list("places.txt"), "words.csv")
	expect(t, "a>b alone 7", list("mixed.txt"), "words.csv")
	expect(t, "1>2 7", list("mixed.txt"), "numbers.txt")
	expect(t, "a>b x:A", Options{Vertices: []string{"keys.csv"}, IDColumn: "key", LabelColumn: "title"}, "words.csv")
	expect(t, "!records.csv:2: .*source:", Options{Vertices: []string{"records.csv"}, Bipartite: true}, "words.csv")
}

func TestHeadersOfVertices(t *testing.T) {
	for _, c := range []example{
		{"v.csv", "email,id\na@x,1\n", "1", Options{IDColumn: "2"}},
		{"v.csv", "email,key\na@x,1\n", "1", Options{IDColumn: "2"}},
		{"v.csv", "Our customers\nid\n1\n9\n", "1 9", Options{}},
		{"v.txt", "Our customers\nid\n1\n9\n", "1 9", Options{}},
		{"v.csv", "Our customers\ncustomer\n1\n9\n", "1 9", Options{}},
		{"v.csv", "Our customers\nuser_id\na\nb\n", "a b", Options{}},
		{"v.csv", "New York\nOslo\nRome\n", "New York Oslo Rome", Options{}},
		{"v.csv", "Host,Label\na,x\n", "a:x", Options{LabelColumn: "2"}},
		{"v.csv", "Host,Owner\na,x\n", "a:x", Options{LabelColumn: "2", Header: HeaderYes}},
		{"v.csv", "7,x\n8,y\n", "7:x 8:y", Options{LabelColumn: "2", Header: HeaderYes}},
	} {
		files{"g.txt": "src dst\n1 2\n", c.title: c.content}.enter(t)
		c.options.Vertices = []string{c.title}
		expect(t, "1>2 "+c.want, c.options, "g.txt")
	}
}

func TestUndirectedByItsOwnWord(t *testing.T) {
	for name, content := range (files{
		"out.g": "% sym unweighted\n1 2\n", "g.mtx": "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n",
		"g.col": "p edge 2 1\ne 1 2\n", "g.graph": "2 1\n2\n1\n",
	}) {
		files{name: content}.enter(t)
		in, err := Open([]string{name}, Options{}, nil)
		must(t, err)
		edges, err := in.Preview(5)
		if !in.Shape().Undirected || len(edges) != 1 || err != nil {
			t.Errorf("%s has the shape %+v and the preview %v, %v", name, in.Shape(), edges, err)
		}
	}
}

func lines(count int, line func(i int) string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

func TestStandardInput(t *testing.T) {
	text := "from,to\n" + lines(30000, func(i int) string { return fmt.Sprint(i, ",", i+1) })
	in, o, err := readAll(Options{}, iotest.HalfReader(strings.NewReader(text)), "-")
	must(t, err)
	if len(o.rows) != 30000 || o.rows[0] != "0>1" || o.bytes != int64(len(text)) || !in.Parts()[0].Once {
		t.Errorf("read %d rows in %d bytes of %+v", len(o.rows), o.bytes, in.Parts())
	}
	if _, err := in.Open(0, edgeio.Place{}); err == nil {
		t.Error("opened standard input twice")
	}
}

func TestBadRowsAreCountedAndPlaced(t *testing.T) {
	files{"g": lines(60000, func(i int) string {
		switch {
		case i%10000 == 9999:
			return "1"
		case i == 41233:
			return "5 x"
		}
		return fmt.Sprint("1 ", i)
	})}.enter(t)
	_, o, err := readAll(Options{}, nil, "g")
	must(t, err)
	if o.skipped != 6 || len(o.rows) != 59994 || o.bad[4].Line != 50000 || o.firstText != (edgeio.TextID{File: "g", Line: 41234, ID: "x"}) {
		t.Errorf("%d rows, %d skipped: %v, first text %v", len(o.rows), o.skipped, o.bad, o.firstText)
	}
}

// Reading on from the end of any chunk gives the rest of the rows, and passes the checks of counts.
func TestResume(t *testing.T) {
	const n = 30000
	pairs := lines(n, func(i int) string { return fmt.Sprint(i+1, " ", n-i) })
	hub := strings.ReplaceAll(lines(n, func(i int) string { return fmt.Sprint(i+2, " 7") }), "\n", " ")
	inputs := files{
		"g.txt": "\ufeff" + pairs, "g.gz": gzipped(pairs), "g.adj": "1 " + hub + "\n5\n6 7\n",
		"g.csv":     "src,dst\n" + lines(n, func(i int) string { return fmt.Sprintf("\"a\n\"\"%d\",\"\n\"", i) }),
		"g.mtx":     fmt.Sprintln("%%MatrixMarket matrix coordinate pattern general\n", n, n, n) + pairs,
		"g.graph":   fmt.Sprintln(n+1, n, 1) + hub + "\n" + lines(n, func(int) string { return "1 7" }),
		"g.parquet": linksFile(t, n),
	}
	inputs.enter(t)
	for name, content := range inputs {
		in, whole, err := readAll(Options{}, nil, name)
		must(t, err)
		if len(whole.ends) < 2 || len(whole.rows) < n || whole.skipped > 0 || whole.bytes != int64(len(content)) {
			t.Fatalf("%s: %d chunks, %d rows, %v, %d bytes", name, len(whole.ends), len(whole.rows), whole.bad, whole.bytes)
		}
		for i, end := range whole.ends {
			saved, err := json.Marshal(end)
			must(t, err)
			var from edgeio.Place
			must(t, json.Unmarshal(saved, &from))
			var rest outcome
			must(t, rest.read(in, 0, from))
			if !slices.Equal(rest.rows, whole.rows[whole.rowsBefore[i]:]) || end.Seekable == (name == "g.gz") {
				t.Errorf("%s: %d rows follow %s", name, len(rest.rows), saved)
			}
		}
	}
}

func held(b *edgeio.Batch) int {
	return 8*(cap(b.Numbers)+cap(b.Weights)) + cap(b.Negative) + cap(b.Text.Bytes) + cap(b.Labels.Bytes) +
		4*(cap(b.Text.Ends)+cap(b.Labels.Ends))
}

func TestChunksAreBounded(t *testing.T) {
	long := strings.Repeat("x", edgeio.MaxIDBytes-len(edgeio.SourcePrefix))
	inputs := files{
		"a.txt": strings.Repeat("1 2\n", 70000) + "-1 2\n", "b.txt": strings.Repeat("1 2 3\n", 70000),
		"c.csv": "u,v,note\n1,2," + strings.Repeat("x", stream.MaxLineBytes-9) + "\n", "d.adj": long + strings.Repeat(" 1", 3000),
		"e.mtx": "%%MatrixMarket matrix coordinate pattern general\n99999 99999 0\n",
	}
	inputs.enter(t)
	var chunk edgeio.Chunk
	var batch edgeio.Batch
	for name := range inputs {
		for _, bipartite := range []bool{false, true} {
			in, err := Open([]string{name}, Options{Bipartite: bipartite}, nil)
			must(t, err)
			reader, err := in.Open(0, edgeio.Place{})
			must(t, err)
			for reader.Next(&chunk) == nil {
				must(t, chunk.Parse(&batch))
			}
			must(t, reader.Close())
		}
	}
	if total := cap(chunk.Text) + held(chunk.Decoded()) + held(&batch); total > edgeio.ChunkBytes || total < stream.MaxLineBytes {
		t.Errorf("a chunk and its batch hold %d bytes", total)
	}
}

var rowShapes = []struct{ name, format string }{
	{"integers", "%d %d\n"}, {"weights", "%d,%d,0.25\r\n"}, {"long integers", "1000000000%d\t1000000000%d\n"},
	{"text", "com.example.some-host.%d com.example.some-host.%d\n"}, {"quoted", "\"Ng, %d\",\"B\"\"%d\",1e-3\n"},
}

func chunkOf(t testing.TB, format string) *edgeio.Chunk {
	random := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for len(text) < stream.ChunkBytes {
		text = fmt.Appendf(text, format, random.IntN(1<<22), random.IntN(1<<22))
	}
	in, err := Open([]string{"-"}, Options{}, strings.NewReader(string(text)))
	must(t, err)
	reader, err := in.Open(0, edgeio.Place{})
	must(t, err)
	chunk := new(edgeio.Chunk)
	must(t, reader.Next(chunk))
	return chunk
}

func TestParseAllocatesNothingPerRow(t *testing.T) {
	for _, shape := range rowShapes {
		chunk, batch := chunkOf(t, shape.format), new(edgeio.Batch)
		if count := testing.AllocsPerRun(2, func() { must(t, chunk.Parse(batch)) }); count > 8 || batch.Edges < 1000 {
			t.Errorf("%s: %v allocations for %d edges", shape.name, count, batch.Edges)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	for _, shape := range rowShapes {
		b.Run(shape.name, func(b *testing.B) {
			chunk, batch := chunkOf(b, shape.format), new(edgeio.Batch)
			b.SetBytes(int64(len(chunk.Text)))
			for b.Loop() {
				must(b, chunk.Parse(batch))
			}
		})
	}
}
