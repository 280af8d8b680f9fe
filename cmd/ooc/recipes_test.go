package main

import (
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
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
		s.ooc(strings.TrimPrefix(line, "ooc "))
	}
}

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
		ID        int64 `parquet:"id"`
		Component int64 `parquet:"component,optional"`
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
	s.equal(clusters("clusters-90.parquet"), fmt.Sprint([]cluster{{large, large}, {2, large}, {3, large}, {4, 4}, {5, 5}}))
	s.equal(clusters("clusters-99.parquet"), fmt.Sprint([]cluster{{large, large}, {2, large}, {3, 3}, {4, 4}, {5, 5}}))

	s.must(os.Remove(filepath.Join(s.dir, "pairs/part-0.parquet")))
	s.writeGzip("pairs/part-0.csv.gz", "match_probability,unique_id_l,unique_id_r,city\n0.95,5,4,Oslo\n")
	s.follow("Entity resolution")
	s.equal(clusters("clusters-90.parquet"), fmt.Sprint([]cluster{{large, large}, {2, 2}, {3, 3}, {4, 4}, {5, 4}}))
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

func TestDistancesToDepots(t *testing.T) {
	s := newShell(t)
	const junctions = 503
	roads, depots, want := fmt.Sprintf("p sp %d %d\n", junctions, junctions-1), "\ufeff", "id,distance\n"
	for id := 1; id <= junctions; id++ {
		if id < junctions {
			roads += fmt.Sprintf("a %d %d 3\n", id, id+1)
		}
		if id%10 == 0 {
			depots += fmt.Sprintf("%d\r\n", id)
		}
		if id <= 500 {
			want += fmt.Sprintf("%d,%d\n", id, (10-id%10)%10*3)
		} else {
			want += fmt.Sprintf("%d,\n", id)
		}
	}
	s.writeGzip("roads.gr.gz", roads)
	s.write("depots.txt", depots)
	s.follow("Distances to the nearest depot")
	s.equal(s.read("to-depot.csv"), want)
}
