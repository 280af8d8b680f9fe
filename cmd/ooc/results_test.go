package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestResultsThatJoin(t *testing.T) {
	s := newShell(t)
	s.write("edges.txt", "5 6\n6 7\n8 9\n")
	s.ooc("ingest store edges.txt")
	s.ooc("run components store --name c")
	s.ooc("run kcore store --name k")
	s.contains(s.ooc("export store c k --sizes"), "id,c_component,c_size,k_core\n5,5,3,1\n", "9,8,2,1\n")
	s.equal(s.ooc("export store components --groups"), "component,size\n5,3\n8,2\n")
	s.equal(s.ooc("get store wcc 9 5"), "id,component\n9,8\n5,5\n")
	s.equal(s.ooc("get store k 9 --json"), `{"run":"k","checkpoint":1,"rows":[{"id":9,"core":1}]}`+"\n")
	_, note := s.call(0, "export store c --top 1")
	s.contains(note, "ooc export store c --groups --top 1")
	s.contains(s.ooc("info store kcore --json"), `"done":1,"seconds_left":0`)

	s.ooc("run bfs store --source 5")
	s.ooc("run bfs store --source 8 --reverse")
	s.contains(s.ooc("info store"), "bfs --source 5\n", "bfs --source 8 --reverse\n")
	_, message := s.call(2, "export store bfs")
	s.contains(message, "several runs of bfs")
	s.call(2, "rm store c absent")
	if out := s.ooc("rm store bfs-* kcore"); strings.Count(out, "Removed") != 3 {
		t.Errorf("rm said %s", out)
	}
	s.ooc("export store c")
}

func TestFailuresAsJSON(t *testing.T) {
	s := newShell(t)
	s.write("edges.txt", "1 2\n")
	s.ooc("ingest store edges.txt")
	s.ooc("run wcc store")
	for line, naming := range map[string]string{
		"get store wcc 9":             `"9"`,
		"get store absent 1":          "absent",
		"export store wcc --output -": "--json",
		"info store --misspelt":       "--misspelt",
	} {
		var failure struct{ Error, Kind string }
		out, message := s.call(2, line+" --json")
		s.must(json.Unmarshal([]byte(out), &failure))
		s.equal(failure.Kind, "invalid")
		s.contains(failure.Error, naming)
		s.contains(message, failure.Error)
	}
}

func TestRowsNeverHideThatARunDidNotConverge(t *testing.T) {
	s := newShell(t)
	s.write("star.txt", "0 1\n0 2\n0 3\n")
	s.ooc("ingest store star.txt")
	for _, line := range []string{"run cdlp store --output - --quiet", "export store cdlp", "get store cdlp 0"} {
		_, warning := s.call(0, line)
		s.contains(warning, "without having converged")
	}
}

func TestAnOutputReplacesNoInput(t *testing.T) {
	s := newShell(t)
	s.write("parts/edges.csv", "source,target\n1,2\n")
	s.write("ids.csv", "id\n1\n")
	s.ooc("ingest store parts")
	for line, naming := range map[string]string{
		"run wcc parts -o parts/edges.csv":                 "is an input",
		"run wcc parts --vertices ids.csv -o ./ids.csv":    "is an input",
		"run bfs store --source-file ids.csv -o ids.csv":   "is an input",
		"run wcc store -o store/out.csv":                   "inside the store",
		"generate path --scale 3 -o store/generation-1/el": "inside the store",
	} {
		_, message := s.call(2, line)
		s.contains(message, naming)
	}
	s.equal(s.read("ids.csv")+s.read("parts/edges.csv"), "id\n1\nsource,target\n1,2\n")
}

func TestALongListOfSources(t *testing.T) {
	s := newShell(t)
	var edges, sources strings.Builder
	sources.WriteString("note,account\nunknown,nobody\n")
	for i := range 3000 {
		fmt.Fprintf(&edges, "from-%d to-%[1]d\n", i)
		fmt.Fprintf(&sources, "listed,from-%d\n", i)
	}
	s.write("edges.txt", edges.String())
	s.ooc("ingest store edges.txt --no-header")
	run := s.command("run bfs store --source-file - --id-column account --skip-missing --paths --name job")
	run.Stdin = strings.NewReader(sources.String())
	out, err := run.Output()
	s.must(err)
	s.contains(string(out), "reached: 6,000 vertices", "missing sources: 1")
	if info := s.ooc("info store job --json"); len(info) > 2000 {
		t.Errorf("the run's record has %d bytes", len(info))
	}
	s.contains(s.ooc("resume store job --output -"), "id,hops,source,parent\nfrom-0,0,from-0,\n", "\nto-2999,1,from-2999,from-2999\n")
}
