package main

import (
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

// follow runs the commands under a heading of docs/recipes.md.
func (s shell) follow(heading string) {
	s.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", "docs", "recipes.md"))
	s.must(err)
	_, section, _ := strings.Cut(string(text), "## "+heading)
	_, block, _ := strings.Cut(section, "```sh")
	block, _, _ = strings.Cut(block, "```")
	for line := range strings.Lines(strings.TrimSpace(block)) {
		cmd := s.command("")
		for _, word := range shellWords.FindAllString(line, -1)[1:] {
			cmd.Args = append(cmd.Args, strings.Trim(word, "'"))
		}
		if out, err := cmd.CombinedOutput(); err != nil {
			s.Fatalf("%s: %v\n%s", line, err, out)
		}
	}
}

var shellWords = regexp.MustCompile(`'[^']*'|\S+`)

func (s shell) writeGzip(name, text string) {
	var packed strings.Builder
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write([]byte(text))
	s.must(err)
	s.must(writer.Close())
	s.write(name, packed.String())
}

func TestEntityResolution(t *testing.T) {
	s := newShell(t)
	type pair struct {
		Weight      float64 `parquet:"match_weight"`
		Probability float32 `parquet:"match_probability"`
		Left        int64   `parquet:"unique_id_l"`
		Right       int64   `parquet:"unique_id_r"`
	}
	type record struct {
		Name string `parquet:"name"`
		ID   int64  `parquet:"unique_id"`
	}
	type cluster struct {
		ID         int64 `parquet:"id"`
		Loose      int64 `parquet:"component_0.9,optional"`
		LooseSize  int64 `parquet:"size_0.9,optional"`
		Strict     int64 `parquet:"component_0.99,optional"`
		StrictSize int64 `parquet:"size_0.99,optional"`
	}
	clusters := func(name string) string {
		rows, err := parquet.ReadFile[cluster](filepath.Join(s.dir, name))
		s.must(err)
		return fmt.Sprint(rows)
	}
	const large = -1<<62 - 1
	s.write("pairs/_SUCCESS", "")
	s.must(parquet.WriteFile(filepath.Join(s.dir, "records.parquet"), []record{{"a", large}, {"b", 2}, {"c", 3}, {"d", 4}, {"e", 5}}))
	s.must(parquet.WriteFile(filepath.Join(s.dir, "pairs/part-0.parquet"), []pair{{9, 0.995, 2, large}, {3, 0.9, 2, 3}, {1, 0.5, 3, 4}}))
	s.follow("Entity resolution")
	s.equal(clusters("monday.parquet"), fmt.Sprint([]cluster{
		{large, large, 3, large, 2}, {2, large, 3, large, 2}, {3, large, 3, 3, 1}, {4, 4, 1, 4, 1}, {5, 5, 1, 5, 1},
	}))

	// The new record 1 joins 5, and 3 now matches 2 closely.
	s.writeGzip("tonight/part-0.csv.gz", "match_probability,unique_id_l,unique_id_r,city\n0.995,5,1,Oslo\n0.999,2,3,Bergen\n")
	s.must(parquet.WriteFile(filepath.Join(s.dir, "new-records.parquet"), []record{{"f", 1}, {"g", 6}}))
	for range 2 {
		s.follow("The next night")
		s.equal(clusters("tuesday.parquet"), fmt.Sprint([]cluster{
			{large, large, 3, large, 3}, {1, 5, 2, 5, 2}, {2, large, 3, large, 3}, {3, large, 3, large, 3}, {4, 4, 1, 4, 1}, {5, 5, 2, 5, 2}, {6, 6, 1, 6, 1},
		}))
	}
}

func TestFraud(t *testing.T) {
	s := newShell(t)
	type transfer struct {
		Amount float64 `parquet:"amount"`
		Status string  `parquet:"status"`
		Payee  string  `parquet:"payee"`
		Payer  string  `parquet:"payer"`
	}
	type account struct {
		Name string `parquet:"name"`
		ID   string `parquet:"account"`
	}
	paid := func(payer, payee string, amount float64) transfer { return transfer{amount, "settled", payee, payer} }
	s.must(parquet.WriteFile(filepath.Join(s.dir, "transfers.parquet"), []transfer{
		paid("A1", "A2", 900), paid("A1", "A2", 100), paid("A2", "A3", 800), paid("A3", "A1", 700), paid("A4", "A3", 250),
		paid("A2", "M", 300), paid("A5", "M", 150), paid("A1", "A4", 99), {500, "declined", "A6", "A2"},
	}))
	s.must(parquet.WriteFile(filepath.Join(s.dir, "accounts.parquet"), []account{
		{"Ann & Co", "A1"}, {"Bo", "A2"}, {"Cy", "A3"}, {"Di", "A4"}, {"Ed", "A5"}, {"Fay", "A6"}, {"Shop", "M"},
	}))
	s.write("watchlist.csv", "account\nA2\nA99\n")
	s.write("merchants.csv", "account\nM\nM99\n")
	s.follow("Fraud")
	const near = "id,hops,source,parent,label\nA1,1,A2,A2,Ann & Co\nA2,0,A2,,Bo\nA3,1,A2,A2,Cy\nA4,2,A2,A3,Di\n"
	s.equal(s.read("near.csv"), near+"A5,2,A2,M,Ed\nA6,,,,Fay\nM,1,A2,A2,Shop\n")
	s.equal(s.read("near-people.csv"), near+"A5,,,,Ed\nA6,,,,Fay\n")
	s.equal(s.read("trail.csv"), "id,distance,weight,label\nA1,0,,Ann & Co\nA3,1,700,Cy\nA4,2,250,Di\n")
	s.contains(s.read("rings.csv"), "component,size,label\nA1,3,Ann & Co\nA4,1,Di\n")
	ring := s.read("ring.graphml")
	s.contains(ring, "Ann &amp; Co", "watch_hops", "flow_rank", ">1000<")
	if strings.Count(ring, "<edge ") != 3 || strings.Count(ring, "<node ") != 3 {
		t.Errorf("the ring is\n%s", ring)
	}

	s.follow("Communities")
	s.contains(s.read("communities.csv"), "id,community,label\nA1,A1,", "\nA6,A6,Fay\n")
	s.contains(s.read("sizes.csv"), "community,size,label\n", "\nA6,1,Fay\n")
	communities := strings.Count(s.read("sizes.csv"), "\n") - 1
	if groups := s.read("groups.graphml"); communities < 3 || strings.Count(groups, "<node ") != communities {
		t.Errorf("%d communities make the graph\n%s", communities, groups)
	}

	// The same communities, named as in an export in which the shop named one.
	s.write("earlier.csv", "id,community\nA5,M\nM,M\n")
	s.contains(s.ooc("run leiden pay.ooc --weighted --ids-from earlier.csv --output -"), "\nA5,M,Ed\n", "\nM,M,Shop\n")
	s.contains(s.ooc("run forest pay.ooc --top 1"), "source  target  weight\n")
}

func TestRankingACrawl(t *testing.T) {
	s := newShell(t)
	for part := range 3 {
		var edges, hosts strings.Builder
		for id := 500 * part; id < 500*(part+1); id++ {
			fmt.Fprintf(&edges, "%d\t7\n%d\t%d\n", id, id, (id+1)%1500)
			fmt.Fprintf(&hosts, "%d\torg.example.host%d\n", id, id)
		}
		s.writeGzip(fmt.Sprintf("edges/part-%d.txt.gz", part), edges.String())
		s.writeGzip(fmt.Sprintf("vertices/part-%d.txt.gz", part), hosts.String())
	}
	s.follow("Ranking a web crawl")
	rows := strings.Fields(s.read("top-hosts.csv"))
	if len(rows) != 1001 || rows[0] != "id,rank,label" || !strings.HasSuffix(rows[1], ",org.example.host7") || !strings.HasPrefix(rows[2], "8,") {
		t.Fatalf("%d rows: %v", len(rows), rows[:3])
	}
	_, message := s.call(2, "ingest mixed.ooc edges/ vertices/part-1.txt.gz")
	s.contains(message, "part-1.txt.gz")
}

func TestRoads(t *testing.T) {
	s := newShell(t)
	const junctions, length = 503, 1000
	roads, depots := fmt.Sprintf("p sp %d %d\n", junctions, junctions-1), "\ufeff"
	want := "id,distance,source,parent\n"
	for id := 1; id <= junctions; id++ {
		if id < junctions {
			roads += fmt.Sprintf("a %d %d %d\n", id, id+1, length)
		}
		switch depot := (id + 9) / 10 * 10; {
		case depot > junctions:
			want += fmt.Sprintf("%d,,,\n", id)
		case depot == id:
			depots += fmt.Sprintf("%d\r\n", id)
			want += fmt.Sprintf("%d,0,%[1]d,\n", id)
		default:
			want += fmt.Sprintf("%d,%d,%d,%d\n", id, (depot-id)*length, depot, id+1)
		}
	}
	s.writeGzip("roads.gr.gz", roads)
	s.write("depots.txt", depots)
	s.write("trips.csv", "from,to\n5,9\n5,1\n")
	s.follow("Roads")
	s.equal(s.read("to-depot.csv"), want)
	s.equal(s.read("nearest.csv"), "id,distance,source,parent\n17,3000,20,18\n")
	s.equal(s.read("route.csv"), "id,distance,weight\n17,0,\n18,1000,1000\n19,2000,1000\n20,3000,1000\n")
	s.equal(s.read("matrix.csv"), "from,to,distance\n5,9,4000\n5,1,\n")
	s.contains(s.read("within.csv"), "\n16,\n17,0\n", "\n22,5000\n23,\n")
}
