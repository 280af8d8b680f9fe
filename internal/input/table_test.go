package input

import (
	"strings"
	"testing"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/input/stream"
)

func TestSeparators(t *testing.T) {
	try(t, []example{
		{"spaces g.txt", "# note\n1 2\n\n 2   3 \r\n% note\n3\t1", "1>2 2>3 3>1", Options{}},
		{"tabs keep spaces g.txt", "New York\tSan José\nSan José\tOslo\n", "New York>San José San José>Oslo", Options{}},
		{"tabs and spaces g.txt", "1 2\t5\n2 3\t6\n", "1>2=5 2>3=6", Options{}},
		{"tab or space g.txt", "a\tb\nb c\n", "a>b b>c", Options{}},
		{"padded commas g.txt", "1, 2\n2 ,3\n", "1>2 2>3", Options{}},
		{"comma and tab g.txt", "1,\t2\n2,\t3\n", "1>2 2>3", Options{}},
		{"names with spaces g.txt", "Ann Ng,Bo Li\nBo Li,Cy Oz\n", "Ann Ng>Bo Li Bo Li>Cy Oz", Options{}},
		{"bars g.csv", "src|dst\na|b\n", "a>b", Options{}},
		{"bars in ids g.txt", "gi|1 gi|2\ngi|2 gi|3\n", "gi|1>gi|2 gi|2>gi|3", Options{}},
		{"commas in ids g.txt", "a,b c\nd,e c\n", "a,b>c d,e>c", Options{Format: EdgeList}},
		{"decimal commas g.txt", "1 2 0,5\n2 3 1,5\n", "1>2=0.5 2>3=1.5", Options{}},
		{"semicolons g.csv", "a;b;1,5\nb;c;1.234,5\nc;d;1,125\n", "a>b=1.5 b>c=1234.5 c>d=1.125", Options{}},
		{"named separator g.csv", "sep=;\n1;2\n", "1>2", Options{}},
		{"returns alone g.csv", "u,v\r1,2\r2,3\r", "1>2 2>3", Options{}},
		{"byte order mark g.csv", "\ufeff1,2\n\ufeff2,3\n", "1>2 2>3", Options{}},
		{"UTF-16 g.txt", "\xff\xfe1\x00\t\x00\xeb\x00\r\x00\n\x00", "1>ë", Options{}},
		{"gzip g", gzipped("1 2\n") + gzipped("2 3\n"), "1>2 2>3", Options{}},
		{"zstd g", zstandard("1 2\n") + zstandard("2 3\n"), "1>2 2>3", Options{}},
		{"nothing g.txt", "# nothing\n", "", Options{}},
	})
}

func TestIDsComeBack(t *testing.T) {
	try(t, []example{
		{"not plain g.txt", "7 007\n+7 1e3\n-0 7.0\n", "7>007 +7>1e3 -0>7.0", Options{IDs: IDsText}},
		{"extremes g.txt", "-9223372036854775808 18446744073709551615\n0 -1\n", "-9223372036854775808>18446744073709551615 0>-1", Options{}},
		{"past the extremes g.txt", "-1 1\n-9223372036854775809 18446744073709551616\n", "-1>1 -9223372036854775809>18446744073709551616", Options{}},
		{"hashes g.txt", "a#b #c\n%20 a#b\n", "a#b>#c %20>a#b", Options{}},
		{"quotes g.csv", "from,to\n\"Ng, Ann\", \"Bo \"\"B\"\" Li\" \n\"#a\",\"two\n#lines\"\n\" b \",\"\\N\"\n", "Ng, Ann>Bo \"B\" Li #a>two\n#lines  b >\\N", Options{}},
		{"stray quotes g.tsv", "from\tto\n\"Al\" Y\t5\"\n", `"Al" Y>5"`, Options{}},
		{"quotes among spaces g.txt", "\"from\" \"to\"\n\"1\" \"a b\" \"c\"\n\"2\" \"c\" \"d\"\n", "a b>c c>d", Options{}},
		{"a padded hash g.csv", "src,dst\n #go,rust\n# note,x\n", "#go>rust", Options{}},
		{"percent first g.csv", "%41,b\n%zz,b\n% note\nb,c\n", "%41>b %zz>b b>c", Options{}},
		{"percent first g.txt", "%41 b\n%42 b\n", "%41>b %42>b", Options{}},
		{"counts first g.txt", "%41 2\n%note\n1 2\n", "1>2", Options{}},
		{"lines in quotes g.tsv", "from\tto\n\"a\nb\"\t\"c\td\"\n", "a\nb>c\td", Options{}},
		{"Latin-1 g.txt", "Zo\xeb 1\n", "Zo\xeb>1", Options{}},
		{"bipartite g.csv", "user_id,item_id\n1,1\n", "source:1>target:1", Options{Bipartite: true}},
		{"KONECT out.g", "% bip unweighted\n%1 1 1\n1 1 \n", "source:1>target:1", Options{}},
	})
}

func TestHeaders(t *testing.T) {
	try(t, []example{
		{"in any order g.csv", ",Weight,DST,src\n0,2,b,a\n", "a>b=2", Options{}},
		{"under a title g.csv", "Contacts, in March\r\n\r\nsource,target\r\na,b\r\n,\r\n", "a>b", Options{}},
		{"under a padded title g.csv", "Contacts,,\nfoo,bar,cost\n1,2,3\n", "1>2=3", Options{}},
		{"in two rows g.csv", "Ends,,Values\nsource,target,weight\na,b,3\n", "a>b=3", Options{}},
		{"a title alone g.csv", "Our contacts,\n1,2\n2,3\n", "1>2 2>3", Options{}},
		{"unknown names g.csv", "caller,callee\n1,2\n", "1>2", Options{}},
		{"only a header g.csv", "source,target,length\n", "", Options{}},
		{"repeated g.csv", "p,q\n1,2\np,q\n2,3\n", "1>2 2>3", Options{}},
		{"repeated or an edge g.csv", "src,dst\na,b\nsrc,dst\n", "!g.csv:3: .*repeats", Options{}},
		{"of a data frame g.csv", ",0,1\n0,5,6\n1,6,7\n", "5>6 6>7", Options{}},
		{"record linkage g.csv", "match_probability,source_dataset_l,source_dataset_r,unique_id_l,unique_id_r,name_l,name_r\n0.9,x,x,a,b,c,d\n", "a>b=0.9", Options{}},
		{"dates are no ends g.csv", "user,item,valid_from,valid_to\n1,2,3,4\n", "!valid_from.*--source-column", Options{}},
		{"two weights g.csv", "u,v,length,cost\n1,2,3,4\n", "!--weight-column", Options{}},
		{"weight by name g.csv", "u,v,length,cost\n1,2,3,4\n", "1>2=4", Options{WeightColumn: "COST"}},
		{"no such column g.csv", "u,v\n1,2\n", `!no column "x"`, Options{SourceColumn: "x"}},
		{"reversed by flag g.txt", "1 2 3\n", "2>1=3", Options{SourceColumn: "2"}},
		{"in doubt g.csv", "ann,bo\ncy,di\n", "!g.csv:1: .*--header or --no-header", Options{}},
		{"doubt settled g.csv", "ann,bo\ncy,di\n", "cy>di", Options{Header: HeaderYes}},
		{"doubt settled otherwise g.csv", "u,v\ncy,di\n", "u>v cy>di", Options{Header: HeaderNo}},
		{"ids that recur g.csv", "ann,bo\nbo,di\n", "ann>bo bo>di", Options{}},
		{"host names g.csv", "com.example.1,com.example.2\norg.a,org.b\n", "com.example.1>com.example.2 org.a>org.b", Options{}},
		{"words g.txt", "ann bo\ncy di\n", "ann>bo cy>di", Options{}},
		{"words that are names g.txt", "go to\nfrom to\n", "go>to from>to", Options{}},
		{"letters that are names g.txt", "u v\nv w\n", "u>v v>w", Options{}},
		{"numbered names g.csv", "node1,node2\nnode3,node4\n", "node1>node2 node3>node4", Options{}},
		{"a third column of text g.csv", "1,2,friend\n", "1>2", Options{}},
		{"five columns g.csv", "1,2,3,4,5\n", "!--source-column", Options{}},
		{"one column g.txt", "1\n2\n", "!only one column", Options{}},
	})
}

func TestBadInput(t *testing.T) {
	try(t, []example{
		{"a short row g.txt", "1 2\n2 3\n4\n5 6\n", "!g.txt:3: ", Options{}},
		{"a first short row g.txt", "4\n1 2\n2 3\n", "!g.txt:1: ", Options{}},
		{"a long row g.csv", "src,dst\na,b\nNg, Ann,c\n", "!g.csv:3: .*3 fields", Options{}},
		{"lines inside quotes count g.csv", "src,dst\n\"a\nb\",c\nd,\n", "!g.csv:4: the target is empty", Options{}},
		{"a null g.tsv", "1\t2\n\\N\t\\N\n", "!g.tsv:2: the source is empty or null", Options{}},
		{"weights stop g.txt", "1 2 5\n2 3 6\n3 4\n", "!g.txt:3: .*--no-weights", Options{}},
		{"weights start g.txt", "1 2\n2 3\n3 4 5\n", "!g.txt:3: ", Options{}},
		{"weights ignored g.txt", "1 2\n2 3\n3 4 5\n", "1>2 2>3 3>4", Options{NoWeights: true}},
		{"weights in braces g.txt", "1 2 {'weight': 3}\n2 3 {}\n", "!g.txt:2: .*weight", Options{}},
		{"not finite g.csv", "1,2,NaN\n2,3,1\n", "!g.csv:1: .*NaN", Options{}},
		{"too large g.csv", "1,2,1\n2,3,1e999\n", "!g.csv:2: .*1e999", Options{}},
		{"thousands or decimals g.tsv", "1\t2\t1,234\n", "!g.tsv:1: .*thousands", Options{}},
		{"an open quote g.csv", "src,dst\na,\"b\nc,d\n", "!g.csv:2: .*quote", Options{}},
		{"an open quote at the start g.csv", "\"1,2\n2,3\n3,4\n", "!g.csv:1: .*quote", Options{}},
		{"two stray quotes g.tsv", "0\t\"Weird Al\n1\tfoo\n2\t12\"\n", "!g.tsv:1: .*quote", Options{}},
		{"mostly no weights g.csv", "u,v,length\n1,2,n/a\n2,3,n/a\n3,4,5\n", "!g.csv:2: .*n/a.*--no-weights", Options{}},
		{"mostly no weights in metres g.csv", "u,v,length_m\n1,2,\n2,3,n/a\n3,4,?\n", "!g.csv:2: ", Options{}},
		{"mostly missing weights g.csv", "1,2,NA\n2,3,NA\n3,4,5\n", "!g.csv:1: .*NA", Options{}},
		{"a unit is no weight g.csv", "u,v,length_unit,length_x\n1,2,m,5\n", "1>2=5", Options{}},
		{"a tail of zeros g.txt", "1 2\n3 4\x00\x00\x00\x00", "!g.txt:2: .*zero byte", Options{}},
		{"a tail of zeros g.adj", "1 2\n3 4\x00\x00\x00\x00", "!g.adj:2: .*zero byte", Options{}},
		{"cut UTF-16 g.txt", "\xff\xfe1\x00 \x002\x00\n\x003\x00 \x004\x005", "!g.txt:2: .*cut off", Options{}},
		{"a cut last row g.csv", "src,dst,note\na,b,x\nc,d", "!g.csv:3: .*cut off", Options{}},
		{"a short row that is whole g.csv", "src,dst,note\na,b,x\nc,d\n", "a>b c>d", Options{}},
		{"cut gzip g.gz", gzipped("1 2\n")[:20], "!g.gz:.*cut off", Options{}},
		{"cut zstd g.zst", zstandard(strings.Repeat("1 2\n", 99))[:16], "!g.zst:.*cut off", Options{}},
		{"empty gzip g.gz", "", "!g.gz:.*cut off", Options{}},
		{"binary g.bin", "\x03\x04\x14\x00", "!not text", Options{}},
		{"a long id g.txt", "1 2\n1 " + strings.Repeat("x", edgeio.MaxIDBytes+1), "!g.txt:2: .*limit", Options{}},
		{"a long first line g.txt", strings.Repeat("x", 3*stream.MaxLineBytes), "!g.txt:1: .*too long", Options{}},
		{"a long later line g.txt", strings.Repeat("1 2\n", 99) + strings.Repeat("x", 2*stream.MaxLineBytes), "!g.txt:100: .*too long", Options{}},
		{"a long unused field g.csv", "src,dst,note\n1,2," + strings.Repeat("x", stream.MaxLineBytes-9) + "\n2,3,\n", "1>2 2>3", Options{}},
	})
}
