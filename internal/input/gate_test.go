package input

import (
	"fmt"
	"strings"
	"testing"
)

// late returns more rows of integers than are sampled.
func late(format string) string {
	return lines(5000, func(i int) string { return fmt.Sprintf(format, i, i+1) })
}

func TestIDsThatToolsRespell(t *testing.T) {
	numbers, text := Options{IDs: IDsNumbers}, Options{IDs: IDsText}
	try(t, []example{
		{"pandas g.csv", "u,v\n1,2.0\n2,3.0\n", `!g.csv:2: .*"2.0".*--ids numbers`, Options{}},
		{"as numbers g.csv", "u,v\n1,2.0\n1e+05,-3.00\n007,7.5\n", "1>2 100000>-3 007>7.5", numbers},
		{"thousands g.csv", "u,v\n1004,\"1,004\"\n", "!1,004.*--ids numbers", Options{}},
		{"thousands as numbers g.csv", "u,v\n1\u00a0000,\"1,004\"\n", "1000>1004", numbers},
		{"as text g.csv", "u,v\n1,2.0\n2,NA\n", "1>2.0 2>NA", text},
		{"a decimal comma g.csv", "u;v\n1;2,0\n", "1>2", numbers},
		{"a spreadsheet g.csv", "u,v\n1,1.23457E+11\n", "!lost digits", numbers},
		{"only a spreadsheet g.csv", "u,v\n1.23457E+17,1.23457E+17\n", "!lost digits", Options{}},
		{"past 2^53 g.csv", "u,v\n1,9007199254740993.0\n", "!lost digits", numbers},
		{"a late float g.txt", late("%d %d") + "1e+05 7\n", `!g.txt:5001: .*1e\+05`, Options{}},
		{"a late integer g.txt", late("%d.0 %d.0") + late("%d %d"), `!g.txt:5001: .*plain integer`, Options{}},
		{"a late NaN g.txt", late("%d %d") + "7 nan\n", "!g.txt:5001: .*--max-bad-rows", Options{}},
		{"a failed lookup g.csv", "u,v\n1,2\n#N/A,3\n3,4\n", "!g.csv:3: .*#N/A", Options{}},
		{"a failed formula g.txt", late("%d %d") + "#REF! 7\n", "!g.txt:5001: .*#REF!", Options{}},
		{"in a list g.adj", "1 2 3\n2 NA\n", "!g.adj:2: .*NA", Options{}},
		{"versions g.csv", "u,v\n1.1,1.10\n2.0,3.0\n", "1.1>1.10 2.0>3.0", Options{}},
		{"countries g.csv", "user,country\n1,NA\n2,ZA\n", "1>NA 2>ZA", Options{}},
		{"hexadecimal g.txt", "a3f9 12e3\n1234 ff00\nbeef c0de\n", "a3f9>12e3 1234>ff00 beef>c0de", Options{}},
		{"some text g.txt", "1 2\n2 007\n+7 7.5\n", "1>2 2>007 +7>7.5", Options{}},
	})
	files{"parts/0.csv": "u,v\n1.0,2.0\n", "parts/1.csv": "u,v\n1,2\n", "v.csv": "id\n1.0\n"}.enter(t)
	expect(t, "!0.csv:2: ", Options{}, "parts")
	expect(t, "!v.csv:2: ", Options{Vertices: []string{"v.csv"}}, "parts/1.csv")
}

func TestTheGate(t *testing.T) {
	try(t, []example{
		{"triples g.tsv", "1\tcites\t2\n2\tcites\t3\n", "!cites.*--target-column", Options{}},
		{"triples chosen g.tsv", "1\tcites\t2\n", "1>2", Options{TargetColumn: "3"}},
		{"many relations g.txt", "a likes b\nb knows c\nc owns a\n", "!likes", Options{}},
		{"two relations g.txt", "1 cites 2\n2 extends 3\n3 cites 1\n", "!cites", Options{}},
		{"Wikidata g.txt", "Q1 P31 Q5\nQ2 P21 Q5\n", "!P31", Options{}},
		{"a typed star g.txt", "a hub friend\nb hub friend\nc hub foe\n", "a>hub b>hub c>hub", Options{}},
		{"a total g.csv", "src,dst\n1,2\n2,3\nTotal,2\n", "!g.csv:4: .*total", Options{}},
		{"an arrow g.txt", "a -> b\n", "!->", Options{}},
		{"named triples g.csv", "head,relation,tail\na,r,b\n", "a>b", Options{}},
		{"a star g.txt", "a hub 1\nb hub 2\nc hub 3\n", "a>hub=1 b>hub=2 c>hub=3", Options{}},
		{"a dated star g.txt", "a hub 2026-01-01\nb hub 2026-01-02\n", "a>hub b>hub", Options{}},
		{"typed edges g.txt", "a b friend\nb c foe\n", "a>b b>c", Options{}},
		{"tuples g.txt", "(1, 2)\n(2, 3)\n", "!bracket", Options{}},
		{"statements g.txt", "1: 2\n2: 3\n", "!1:", Options{}},
		{"brackets in ids g.txt", "<http://a> <http://b>\n[x] f(y)\n", "<http://a>><http://b> [x]>f(y)", Options{}},
		{"vertices g.csv", "id,name\n1,Ann\n", "!list of vertices", Options{}},
		{"events g.csv", "user,timestamp\n1,1700000000\n", "!a time", Options{}},
		{"a rule g.txt", "src | dst\n----+----\n 1 | 2\n", "1>2", Options{}},
		{"types g.csv", "src,dst\nstring,string\na,b\n", "!g.csv:2: .*units", Options{}},
		{"a second header g.csv", "src,dst\nSender,Receiver\n" + late("%d,%d"), "!g.csv:2: .*Sender", Options{}},
		{"numbered columns g.csv", "0,1\na,b\nb,c\nc,d\n", "!--header", Options{}},
		{"a bare matrix g.txt", "3 3 3\n1 2 5\n2 3 5\n3 1 5\n", "!size line", Options{}},
		{"no matrix g.txt", "3 3 3\n1 2 5\n2 3 5\n3 4 5\n", "3>3=3 1>2=5 2>3=5 3>4=5", Options{}},
		{"a bare matrix g.mtx", "3 3 1\n1 2\n", "!no banner: put a line", Options{}},
		{"counts g.txt", "4 3\n1 2\n2 3\n3 4\n", "!g.txt:1: .*counts.*--header", Options{}},
		{"counts skipped g.txt", "4 3\n1 2\n2 3\n3 4\n", "1>2 2>3 3>4", Options{Header: HeaderYes}},
		{"counts kept g.txt", "4 3\n1 2\n2 3\n3 4\n", "4>3 1>2 2>3 3>4", Options{Header: HeaderNo}},
		{"too few for counts g.txt", "4 4\n1 2\n2 3\n3 4\n", "4>4 1>2 2>3 3>4", Options{}},
		{"beyond the counts g.txt", "4 3\n1 2\n2 3\n3 5\n", "4>3 1>2 2>3 3>5", Options{}},
		{"one vertex beyond the counts g.txt", "4 3\n0 1\n1 4\n2 3\n", "4>3 0>1 1>4 2>3", Options{}},
		{"a path downwards g.txt", "4 3\n3 2\n2 1\n1 0\n", "4>3 3>2 2>1 1>0", Options{}},
		{"a list of neighbours g.txt", "100 3\n100 5\n100 7\n100 9\n", "100>3 100>5 100>7 100>9", Options{}},
		{"large counts g.txt", "# a graph\n9 40000\n" + strings.Repeat("1 2\n", 40000) + "\n", "!g.txt:2: .*counts", Options{}},
		{"a dense matrix g.txt", "0 1 1\n1 0 0\n0 1 0\n", "!dense", Options{}},
		{"distances g.csv", "0,5,2,1.5\n5,0,1,3\n2,1,0,4\n1.5,3,4,0\n", "!dense", Options{}},
		{"a matrix from pandas g.csv", ",0,1,2\n0,0,1,1\n1,1,0,0\n2,1,0,0\n", "!dense", Options{}},
		{"a wide matrix g.txt", strings.Repeat(strings.Repeat("0 1 ", 150)+"\n", 300), "!dense", Options{}},
		{"a square of edges g.txt", "0 1 1\n1 2 1\n2 0 1\n", "0>1=1 1>2=1 2>0=1", Options{}},
		{"a matrix insisted on g.txt", "0 1 1\n1 0 1\n1 1 0\n", "0>1=1 1>0=1 1>1=0", Options{SourceColumn: "1", TargetColumn: "2"}},
		{"words and colons g.txt", "a: b\nb: c\n", "!a:", Options{}},
		{"addresses g.txt", "fe80:: ::1\n2001:db8:: ::1\n", "fe80::>::1 2001:db8::>::1", Options{}},
		{"dynamic out.g", "% asym dynamic\n1 2 +1 5\n1 2 -1 6\n", "!removes", Options{}},
		{"backslashes g.csv", "src,dst\n\"a \\\"b\\\" c\",d\n", "!backslash", Options{}},
	})
}

func TestForeignFormatsAreNamed(t *testing.T) {
	for content, name := range map[string]string{
		"<!DOCTYPE html>\n<p>a b": "HTML", "<?xml version=\"1.0\"?>\n<!-- a > b -->\n<graphml>": "GraphML", "<gexf xmlns=\"x\">": "GEXF",
		"<?xml version=\"1.0\"?><a/>": "XML", "Creator \"x\"\ngraph\n[\n": "GML", "% note\n*Vertices 3\n": "Pajek", "// note\nstrict digraph \"a b\" {\n": "DOT",
		"nodedef>name\n": "GDF", "{\n \"links\": []\n}": "JSON document", "[[1,2],[2,3]]": "JSON document", "version https://git-lfs.github.com/spec/v1\n": "LFS",
		`{"directed": true, "links": [{"source": 1, "target": 2}]}`: "JSON document", "SQLite format 3\x00": "SQLite",
		"1 Ann Lee\n2 Bob\n#\n1 2\n": "Trivial Graph",
	} {
		files{"g": content}.enter(t)
		expect(t, "!"+name, Options{}, "g")
	}
	try(t, []example{
		{"words g.txt", "graph theory\ndl n\n", "graph>theory dl>n", Options{}},
		{"attributes g.txt", "graph theory {}\n", "graph>theory", Options{}},
		{"wiki links g.txt", "[[A]] [[B]]\n", "[[A]]>[[B]]", Options{}},
		{"sections g.txt", "1 2\n#\n2 3\n", "1>2 2>3", Options{}},
		{"by its name g.tgf", "a Ann\nb Bob\n#\na b\n", "!Trivial Graph", Options{}},
		{"insisted g.txt", "*Vertices 2\n", "*Vertices>2", Options{Format: EdgeList}},
	})
}

func TestHeadersOfOtherTools(t *testing.T) {
	const splink = "source_dataset_l,source_dataset_r,unique_id_l,unique_id_r\n"
	const ways = "source,target,cost,reverse_cost\n1,2,5,6\n2,3,4,-1\n3,4,-1,2\n"
	try(t, []example{
		{"Splink g.csv", splink + "crm,web,1,1\n", "crm:1>web:1", Options{}},
		{"Splink overruled g.csv", splink + "crm,web,1,1\n", "1>1", Options{SharedIDs: true}},
		{"keys g.csv", "a,b,c\nx:y,z,x\nx,y:z,\\\n", `x\:y:z>x:z x:y\:z>\\:y\:z`, Options{SourceColumn: "a,b", TargetColumn: "c, b"}},
		{"half a key g.csv", "a,b,c\n,1,2\n", "!source is empty", Options{SourceColumn: "a,b", TargetColumn: "c"}},
		{"Neo4j g.csv", ":END_ID(Book),cost:float,:START_ID(Author)\n1,5,2\n", "source:2>target:1=5", Options{}},
		{"LDBC g.csv", "creationDate|Person.id|Tag.id\n9|1|1\n", "source:1>target:1", Options{}},
		{"LDBC of one kind g.csv", "Person1.id|Person2.id|since\n1|1|9\n", "1>1", Options{}},
		{"pgRouting g.csv", ways, "1>2=5 2>1=6 2>3=4 4>3=2", Options{}},
		{"pgRouting unweighted g.csv", ways, "1>2 2>1 2>3 4>3", Options{NoWeights: true}},
		{"pgRouting undirected g.csv", ways, "1>2=5 2>3=4 4>3=2", Options{Undirected: true}},
		{"pgRouting overruled g.csv", ways, "1>2=5 2>3=4 3>4=-1", Options{Directed: true}},
		{"Gephi mixed g.csv", "Source,Target,Type\na,b,Undirected\nb,c,Directed\n", "!g.csv:3: .*--directed", Options{}},
		{"STRING g.txt", "protein1 protein2 fusion combined_score\np q 0 150\n", "p>q=150", Options{}},
		{"payments g.csv", "from_date,to_date,to_account,from_account\n1,2,b,a\n", "a>b", Options{}},
		{"R g.txt", "\"from\" \"to\" \"weight\"\n\"7\" 1 2 0.5\n\"9\" 2 3 1\n", "1>2=0.5 2>3=1", Options{}},
		{"behind a hash g.txt", "# Columns: src dst year\n1 2 2001\n", "1>2", Options{}},
		{"a sign behind a hash g.txt", "# FromNodeId\tToNodeId\tSign\n1\t2\t-1\n", "1>2=-1", Options{}},
		{"a sentence g.txt", "# edges from to\n# weight of edges\n1 2 3\n", "1>2=3", Options{}},
		{"networkx g.txt", "1 2 {'c': 'a, b', 'weight': np.float64(0.5)}\n2 3 {'weight': 2, 'c': 1}\n", "1>2=0.5 2>3=2", Options{}},
		{"another attribute g.csv", "1,2,{'km': 7}\n", "1>2=7", Options{WeightColumn: "km"}},
		{"a late attribute g.txt", late("%d %d {}") + "1 2 {'weight': 2}\n", "!g.txt:5001: .*--no-weights", Options{}},
		{"hashtags g.csv", "tag,user_id,weight\n#go,1,1\n# a, note, here\n#zig,2,1\n", "#go>1=1 #zig>2=1", Options{}},
		{"hashtags at both ends g.txt", "#a #b\nc #a\n", "#a>#b c>#a", Options{}},
		{"only hashtags g.csv", "#go,#zig\n#zig,#c\n", "#go>#zig #zig>#c", Options{}},
		{"only hashtags as sources g.txt", "# tags\n#go 1\n#zig 2\n#go 3\n", "!put a header", Options{}},
		{"only comments g.txt", "# no edges\n#src dst\n", "", Options{}},
		{"below a hash g.csv", "#source,target\n#a,b\nb,c\n#c,d\n", "#a>b b>c #c>d", Options{}},
		{"commented out g.csv", "src,dst\n1,2\n#2,3\n", "1>2", Options{}},
		{"any separator g.dat", "a::b:c::1\n\"d::e\" :: f::2\n", "a>b:c=1 d::e>f=2", Options{Separator: "::"}},
		{"Hive's separator g", "1\x012\n", "1>2", Options{Separator: `\x01`}},
		{"SIF g.sif", "a b\tpp\tc\td e\nf\n", "a b>c a b>d e f", Options{}},
		{"JSON g", `{"at":[1,{"x":2}],"source":{"id":9007199254740993},"target":{"id":"\u00e9"}}` + "\n\n", "9007199254740993>é", Options{}},
		{"JSON arrays g", "[1, 2, 0.5]\n[2, null, 1]\n", "!g:2: the target is empty", Options{}},
		{"JSON cut off g", `{"u":1,"v":2}` + "\n" + `{"u":1,"v":2`, "!g:2: .*JSON", Options{}},
		{"a late key g", late(`{"u":%d,"v":%d}`) + `{"u":1,"v":2,"weight":3}`, "!g:5001: .*--no-weights", Options{}},
	})
}

func TestASecondDatasetIsFoundAnywhere(t *testing.T) {
	links := "source_dataset_l,source_dataset_r,unique_id_l,unique_id_r\n" + late("crm,crm,%d,%d") + "crm,web,1,1\n"
	files{"links.csv": links, "records.csv": "source_dataset,name,unique_id\nweb,Ann,5\n", "bare.csv": "id\n5\n"}.enter(t)
	_, o, err := readAll(Options{Vertices: []string{"records.csv"}}, nil, "links.csv")
	must(t, err)
	if got := fmt.Sprint(o.rows[:1], o.rows[5000:]); got != "[crm:0>crm:1] [crm:1>web:1 web:5]" {
		t.Errorf("read %s", got)
	}
	expect(t, "!--id-column", Options{Vertices: []string{"bare.csv"}}, "links.csv")
	if _, _, err := readAll(Options{}, strings.NewReader(links), "-"); err == nil || !strings.Contains(err.Error(), ":5002: ") {
		t.Errorf("a pipe gave %v", err)
	}
}

func TestNotes(t *testing.T) {
	for content, want := range map[string]string{
		"user_id,item_id\n1,2\n2,3\n": "{true }", "user_id,item_id\n1,8\n2,9\n": "{false }", "follower_id,followee_id\n1,2\n2,3\n": "{false }",
		"user_id,other_user_id\n1,2\n2,3\n": "{false }", "src,dst,year,amount\n1,2,3,4\n": "{false amount}",
	} {
		files{"g/g.csv": content, "g/_old.csv": "1,2\n", "g/_SUCCESS": ""}.enter(t)
		in, err := Open([]string{"g"}, Options{}, nil)
		must(t, err)
		if notes := in.Description().Notes; fmt.Sprint(notes.Notes) != want || notes.SkippedFiles != 1 {
			t.Errorf("%q has the notes %+v, want %s", content, notes, want)
		}
	}
}

func TestWhere(t *testing.T) {
	const pay = "src,dst,amount,day\na,b,10,2026-11-30\nb,c,NA,2026-12-01\nc,,20,2026-12-02\n"
	try(t, []example{
		{"before any check g.csv", pay, "a>b=10", Options{WeightColumn: "amount", Where: `amount > 5 && day < "2026-12-02"`}},
		{"by role and place g.txt", "1 2 5 7\n2 3 6 8\n3 4 1 9\n", "2>3=6", Options{Where: "weight > 1 and column4 > 7"}},
		{"in a matrix g.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 0\n2 1 3\n", "1 2 2>1=3", Options{Where: "weight != 0"}},
		{"no number g.csv", pay, "!g.csv:2: .*a number.*\"a\"", Options{Where: "src > 1"}},
		{"no such column g.csv", pay, "!amuont", Options{Where: "amuont > 1"}},
		{"no rows g.adj", "1 2\n", "!--where", Options{Where: "source > 1"}},
	})
}

func TestRevisedReadingsAreFound(t *testing.T) {
	for content, want := range map[string]bool{
		"src,dst\n" + late("a%d,b%d") + "#go,ann\n": true, "src,dst\n" + late("%d,%d") + "SRC,DST\n": true,
		"src,dst\n---,---\n1,2\n": true, late("%d,%d") + "1,NA\n": true, late("%d,%d") + "1,2.0\n": true,
		"src,dst\n# a, note\n\"#go\",ann\nann,#go\n": false, "src,dst\n1,2\nsrc,dst\n#2,3\n": false,
	} {
		files{"g.csv": content}.enter(t)
		in, err := Open([]string{"g.csv"}, Options{}, nil)
		must(t, err)
		if got, err := in.IsRevised(t.Context(), 0); got != want || err != nil {
			t.Errorf("a file that ends in %q gave %v, %v", content[len(content)-12:], got, err)
		}
	}
}

func TestAMissingColumnOfAListNamesNoOption(t *testing.T) {
	files{"ids.csv": "id,cluster\n1,2\n"}.enter(t)
	var last error
	for _, err := range IDs("ids.csv", "component", nil) {
		last = err
	}
	if last == nil || !strings.Contains(last.Error(), `has no column "component": `) {
		t.Errorf("got %v", last)
	}
}
