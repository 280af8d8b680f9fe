package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestMain lets the test binary stand in for the command.
func TestMain(m *testing.M) {
	if os.Getenv("OOC_TEST_AS_COMMAND") != "" {
		main()
	}
	os.Exit(m.Run())
}

// A shell runs commands in a directory of its own.
type shell struct {
	*testing.T
	dir string
}

func newShell(t *testing.T) shell {
	t.Parallel()
	return shell{t, t.TempDir()}
}

func (s shell) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s shell) command(line string) *exec.Cmd {
	self, err := os.Executable()
	s.must(err)
	cmd := exec.CommandContext(s.Context(), self, strings.Fields(line)...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), "OOC_TEST_AS_COMMAND=1", "GORACE=atexit_sleep_ms=0")
	return cmd
}

// call runs a command that must end with a status.
func (s shell) call(status int, line string) (stdout, stderr string) {
	s.Helper()
	var out, errs bytes.Buffer
	cmd := s.command(line)
	cmd.Stdout, cmd.Stderr = &out, &errs
	err := cmd.Run()
	if cmd.ProcessState.ExitCode() != status {
		s.Fatalf("ooc %s: %v, want status %d\n%s", line, err, status, &errs)
	}
	return out.String(), errs.String()
}

func (s shell) ooc(line string) string {
	s.Helper()
	out, _ := s.call(0, line)
	return out
}

// An answer has the keys of any command's JSON that tests look at.
type answer struct {
	Vertices, Edges, Skipped, Supersteps int64
	Run, Status, Engine, Store           string
	Resumed, Stored, Unchanged, Whole    bool
	Checkpoints                          []struct{ ID, Superstep int64 }
	Neighbors, Damage                    []string
}

func (s shell) json(line string) (got answer) {
	s.Helper()
	s.must(json.Unmarshal([]byte(s.ooc(line+" --json")), &got))
	return got
}

func (s shell) write(name, text string) {
	path := filepath.Join(s.dir, name)
	s.must(os.MkdirAll(filepath.Dir(path), 0o755))
	s.must(os.WriteFile(path, []byte(text), 0o644))
}

func (s shell) read(name string) string {
	text, err := os.ReadFile(filepath.Join(s.dir, name))
	s.must(err)
	return string(text)
}

func (s shell) contains(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

func (s shell) equal(got, want string) {
	s.Helper()
	if got != want {
		s.Fatalf("got:\n%.500s\nwant:\n%.500s", got, want)
	}
}

func TestWrongCalls(t *testing.T) {
	s := newShell(t)
	s.write("edges.txt", "1 2\n2 3\n")
	s.ooc("ingest store edges.txt")
	for line, naming := range map[string]string{
		"rank":                                               "unknown command",
		"info":                                               "usage: ooc info STORE",
		"info nowhere":                                       "nowhere",
		"info store --memory 63MiB":                          "64 MiB",
		"info store --memory 0":                              "64 MiB",
		"info store --threads 0":                             "--threads",
		"ingest edges.txt store":                             "edges.txt",
		"ingest new edges.txt --format xml":                  "edgelist",
		"resume store":                                       "no unfinished run",
		"restore store run --name new":                       "checkpoint",
		"neighbors store 9":                                  `"9"`,
		"generate path --scale 3 -o g.parquet":               ".txt",
		"generate path --scale 3 -o g.csv.gz":                ".txt",
		"report store run -o edges.txt":                      ".html",
		"run --weighted pagerank store":                      "weight",
		"generate ring --scale 3":                            "rmat",
		"run pagernak store --iterations 3":                  "pagerank",
		"run pagerank store --iterations 0":                  "--iterations",
		"run pagerank store --damping 0":                     "--damping",
		"run pagerank store --weighted":                      "weight",
		"run bfs store":                                      "--source",
		"run bfs store --source 1 2":                         "repeated",
		"run wcc store --source 1":                           "--source",
		"run wcc store --undirected":                         "--undirected",
		"run wcc edges.txt --output out.xlsx":                ".parquet",
		"run wcc edges.txt --output none/out.csv":            "none/out.csv",
		"run color store --engine sync":                      "serializable",
		"run pagerank store --iterations 3 --tolerance 1e-3": "give one",
	} {
		out, message := s.call(2, line)
		s.contains(message, naming)
		if out != "" || strings.Count(message, "\n") != 1 {
			t.Errorf("ooc %s printed %q and %q", line, out, message)
		}
	}
	if left, _ := os.ReadDir(s.dir); len(left) != 2 {
		t.Errorf("refused calls left %v", left)
	}
}

func TestEveryAlgorithmFromAFile(t *testing.T) {
	s := newShell(t)
	s.write("edges.csv", "from,to,cost\na,b,2\nb,c,0.5\nc,a,1\nd,c,4\n")
	for call, want := range map[string]string{
		"pagerank --iterations 1 --damping 0.5": "rank a,0.25 b,0.25 c,0.375 d,0.125",
		"bfs --source a":                        "hops a,0 b,1 c,2 d,",
		"sssp --source a --reverse":             "distance a,0 b,1.5 c,1 d,5",
		"components --min-weight 2":             "component a,a b,a c,c d,c",
		"scc":                                   "component a,a b,a c,a d,d",
		"lpa --iterations 1":                    "community a,b b,a c,a d,c",
		"lcc --top 1":                           "clustering a,0.5",
		"triangles":                             "triangles a,1 b,1 c,1 d,0",
		"kcore":                                 "core a,2 b,2 c,2 d,1",
		"degree --top 2":                        "out,in a,1,1 b,1,1",
	} {
		s.equal(s.ooc("run "+call+" edges.csv --output -"), "id,"+strings.ReplaceAll(want, " ", "\n")+"\n")
	}
	s.contains(s.ooc("run color edges.csv"), "colors: 3")
	_, message := s.call(2, "run wcc edges.csv --output edges.csv")
	s.contains(message, "is an input")
}

func TestSameCommandTwice(t *testing.T) {
	s := newShell(t)
	s.write("edges.txt", "1 2\n3 4\n")
	first := s.json("run wcc edges.txt")
	again := s.json("run wcc " + first.Store + " edges.txt") // as the shell expands edges*
	if first.Stored || !again.Stored || again.Run != first.Run || !s.json("ingest "+first.Store+" edges.txt").Unchanged {
		t.Fatalf("%+v\n%+v", first, again)
	}
	s.write("edges.txt", "1 2\n2 4\n")
	out, notes := s.call(0, "run wcc edges.txt")
	s.contains(out, "components: 1", "largest: 3 vertices")
	s.contains(notes, first.Store, "directed", "on the sync engine")
	if _, notes = s.call(0, "run wcc edges.txt --fresh --quiet"); notes != "" {
		t.Errorf("--quiet printed %q", notes)
	}
}

func TestLookingAtAStore(t *testing.T) {
	s := newShell(t)
	const hostile = "<b>\x1b[2J"
	s.write("edges.csv", "src,dst\na,"+hostile+"\na,b\nb,\n")
	s.contains(s.ooc("ingest store edges.csv --max-bad-rows 1 --dry-run"), `edges from "src" to "dst"`, `<b>\u001b[2J`)
	s.contains(s.ooc("ingest store edges.csv --max-bad-rows 1"), "3 vertices, 2 edges", "1 bad row", "edges.csv:4")
	s.contains(s.ooc("run pagerank store --name ranks"), `<b>\u001b[2J`)
	s.contains(s.ooc("info store"), "by edges in", "ranks  finished")
	s.contains(s.ooc("info store ranks"), "damping=0.85", "converged")
	s.contains(s.ooc("__complete export store r"), "ranks\tfinished")
	s.contains(s.ooc("__complete run p"), "pagerank")
	s.equal(s.ooc("neighbors store a"), hostile+"\nb\n")
	s.equal(strings.Join(s.json("neighbors store a").Neighbors, " "), hostile+" b")

	s.ooc("report store ranks --output ranks.html")
	page := s.read("ranks.html")
	s.contains(page, `&lt;b&gt;\u001b[2J`, "Change in each step", "<rect")
	if strings.Contains(page, "NaN") || strings.Contains(page, "http:") {
		t.Error(page)
	}

	s.contains(s.ooc("verify store"), "is whole")
	tables, _ := filepath.Glob(filepath.Join(s.dir, "store", "*", "graph", "pebble", "*.sst"))
	for _, table := range tables[:2] {
		s.must(os.Truncate(table, 10))
	}
	_, message := s.call(1, "verify store")
	s.contains(message, "damaged", filepath.Base(tables[0]))
	s.ooc("rm store ranks")
	s.call(2, "info store ranks")
}

func TestIDsInAndOut(t *testing.T) {
	s := newShell(t)
	s.write("edges.csv", "source,target\na,Zo\xeb\n")
	out, notes := s.call(0, "ingest store edges.csv")
	s.equal(notes, "")
	s.contains(out, `Read as csv (comma, header), with edges from "source" to "target".`)
	s.equal(s.ooc("neighbors store a --json"), `{"neighbors":["Zo\udceb"]}`+"\n")
	s.write("sources.txt", "# depots\rid\r\"a\"\r")
	s.equal(s.ooc("run --reverse bfs store --source-file sources.txt -o -"), "id,hops\nZo\xeb,\na,0\n")
}

func TestLostRecords(t *testing.T) {
	s := newShell(t)
	s.write("edges.txt", "1 2\n")
	s.ooc("ingest store edges.txt")
	s.ooc("run wcc store --name job")
	s.must(os.Remove(filepath.Join(s.dir, "store", "generation-1", "runs", "job", "status.json")))
	_, message := s.call(1, "verify store")
	s.contains(message, "run job", "no status", "ooc rm")
	s.ooc("rm store job")
	s.ooc("verify store")

	s.must(os.Remove(filepath.Join(s.dir, "store", "ooc.json")))
	for _, line := range []string{"verify store", "ingest store edges.txt"} {
		_, message = s.call(1, line)
		s.contains(message, "ooc.json", "missing", "--replace")
	}
	s.ooc("ingest store edges.txt --replace")
	s.ooc("verify store")
}

func TestHelpHasExamples(t *testing.T) {
	s := newShell(t)
	for _, command := range []string{"", "ingest", "run", "run sssp", "resume", "restore", "export", "info", "neighbors", "verify", "rm", "report", "generate"} {
		s.contains(s.ooc(command+" --help"), "Examples:\n  ooc "+command)
	}
	s.contains(s.ooc("--version"), "ooc version ")
}
