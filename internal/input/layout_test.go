package input

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ooc/ooc/internal/edgeio"
)

func TestPartitionKeys(t *testing.T) {
	files{
		"by-source/src=a%2Fb/0.csv": "dst\nc\n", "by-source/src=c/0.csv": "dst\nd\n",
		"by-day/day=2026-01-01/0.csv": "caller,callee\n1,2\n", "by-day/day=2026-01-02/0.csv": "caller,callee\n2,3\n",
		"by-user/user_id=1/0.csv": "item,shop\n2,3\n", "by-run/run_id=1/0.csv": "user,item\n2,3\n",
		"null/src=__HIVE_DEFAULT_PARTITION__/0.csv": "dst\n1\n",
		"typed/src=1/0": parquetOf(t, struct{ Dst, Ts int64 }{2, 9}),
	}.enter(t)
	expect(t, "a/b>c c>d", Options{}, "by-source")
	expect(t, "1>2", Options{}, "typed")
	expect(t, "2>3", Options{}, "by-run")
	expect(t, "2>3", Options{Where: `day > "2026-01-01"`}, "by-day")
	expect(t, "!partition key \"user_id\"", Options{}, "by-user")
	expect(t, "1>2", Options{SourceColumn: "user_id", TargetColumn: "item"}, "by-user")
	expect(t, "!source is empty", Options{}, "null")
}

func TestTablesWithDeletedRows(t *testing.T) {
	files{
		"delta/_delta_log/0.json": "", "delta/day=1/0.csv": "1,2\n", "ice/metadata/v1.metadata.json": "", "ice/data/day=1/0.csv": "1,2\n",
		"plain/metadata/notes.json": "", "plain/data/0.csv": "1,2\n",
	}.enter(t)
	for _, path := range []string{"delta", "delta/*/*.csv", "delta/day=1/0.csv", "ice", "ice/data", "ice/data/*/*"} {
		expect(t, "!(Delta|Iceberg) format", Options{}, path)
	}
	expect(t, "1>2", Options{}, "plain/data")
}

func TestAHeaderInAFileOfItsOwn(t *testing.T) {
	files{
		"last/0.csv": "1,x,y,z,2\n", "last/header.csv": ":START_ID(A),p,q,r,:END_ID(B)\n", "books.csv": "title,isbn:ID(B)\nT,7\n",
		"unknown/0.csv": "p,q\n", "unknown/1.csv": "1,2\n", "narrow/0.csv": "src,dst,weight\n", "narrow/1.csv": "a,b\nb,c\n",
	}.enter(t)
	expect(t, "source:1>target:2 target:7", Options{Vertices: []string{"books.csv"}}, "last")
	expect(t, "1>2", Options{}, "unknown")
	expect(t, "!fit", Options{}, "narrow")
}

func TestManyFilesShareAPartAndAPlan(t *testing.T) {
	many := files{}
	for i := range mostParts + 1 {
		many[fmt.Sprintf("g/%04d.csv", i)] = fmt.Sprintf("src,dst\n%d,0\n", i)
	}
	many.enter(t)
	in, whole, err := readAll(Options{}, nil, "g")
	must(t, err)
	if len(whole.rows) != len(many) || len(in.Parts()) > mostParts || in.edges[0].plan != in.edges[mostParts].plan {
		t.Fatalf("%d rows in %d parts", len(whole.rows), len(in.Parts()))
	}
	for i, want := range [][]string{{"1>0"}, nil} {
		var rest outcome
		must(t, rest.read(in, 0, whole.ends[i]))
		if !slices.Equal(rest.rows, want) {
			t.Errorf("%v follow %+v", rest.rows, whole.ends[i])
		}
	}
}

func TestLists(t *testing.T) {
	for content, want := range map[string]string{
		"\ufeff# depots\nid\n\"1\"\n\nNew York\n": "1|New York|", "1\r3\r": "1|3|", "id,name\n7,x\n": "7|", "#go\n#a note\nann\n": "#go|ann|",
		"node\nedge\n": "node|edge|", "node\n1\n#2\n": "1|", parquetOf(t, struct{ ID int32 }{7}): "7|",
		"1\n2\n\"3\n": "ids:3: ", "Ng, Ann\n": "ids:1: the rows have several fields",
	} {
		files{"ids": content}.enter(t)
		var got string
		for id, err := range IDs("ids", "", nil) {
			got += id + "|"
			if err != nil {
				got = err.Error()[:len(want)]
			}
		}
		if got != want {
			t.Errorf("%.40q gave %s, want %s", content, got, want)
		}
	}
	var pairs [][2]string
	for pair, err := range Pairs("-", "1", "2", strings.NewReader("id,component,size\nNA,a,1\n2.0,a,1\n")) {
		must(t, err)
		pairs = append(pairs, pair)
	}
	if fmt.Sprint(pairs) != "[[NA a] [2.0 a]]" {
		t.Errorf("the pairs are %v", pairs)
	}
}

func TestDirectedOverrulesTheFile(t *testing.T) {
	for name, content := range (files{
		"g.txt": "# note\n# Undirected graph: g\n1 2\n", "g.csv": "Source,Target,Type\n1,2,Undirected\n", "g.graph": "2 1\n2\n1\n",
	}) {
		files{name: content}.enter(t)
		for _, directed := range []bool{false, true} {
			in, err := Open([]string{name}, Options{Directed: directed}, nil)
			must(t, err)
			edges, err := in.Preview(5)
			must(t, err)
			if in.Shape().Undirected == directed || slices.Contains(edges, edgeio.Edge{Source: "2", Target: "1"}) != (directed && name == "g.graph") {
				t.Errorf("%s has the shape %+v and the edges %v", name, in.Shape(), edges)
			}
		}
	}
}
