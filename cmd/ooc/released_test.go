package main

import (
	"archive/tar"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Each archive in testdata has stores that a release wrote, and what it exported from them:
// expected/STORE/RUN.csv is a run's result, and RUN@N.csv the values at checkpoint N of a run that
// was stopped there. The archives never change.

func TestReleasedStoresOpenWhole(t *testing.T) {
	archives, err := filepath.Glob("testdata/format-*.tar.gz")
	if err != nil || len(archives) == 0 {
		t.Fatal("there are no archives", err)
	}
	for _, archive := range archives {
		for _, store := range []string{"numbers.ooc", "words.ooc"} {
			t.Run(filepath.Base(archive)+"/"+store, func(t *testing.T) {
				s := newShell(t)
				s.unpack(archive)
				s.checkReleased(store)
			})
		}
	}
}

func (s shell) unpack(archive string) {
	file, err := os.Open(archive)
	s.must(err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	s.must(err)
	entries := tar.NewReader(unzipped)
	for {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		s.must(err)
		if entry.Typeflag == tar.TypeReg {
			data, err := io.ReadAll(entries)
			s.must(err)
			s.write(entry.Name, string(data))
		}
	}
}

func (s shell) checkReleased(store string) {
	expected := func(name string) string { return s.read(filepath.Join("expected", store, name+".csv")) }
	files, err := os.ReadDir(filepath.Join(s.dir, "expected", store))
	s.must(err)
	marker := s.read(store + "/ooc.json")
	s.ooc("verify " + store)
	var stopped []string
	for _, file := range files {
		name := strings.TrimSuffix(file.Name(), ".csv")
		if run, checkpoint, found := strings.Cut(name, "@"); found {
			s.equal(s.ooc("export "+store+" "+run+" --checkpoint "+checkpoint), expected(name))
			stopped = append(stopped, run)
		} else if strings.HasPrefix(name, "done-") {
			s.equal(s.ooc("export "+store+" "+name), expected(name))
			s.equal(s.ooc("resume "+store+" "+name+" --output -"), expected(name))
		}
	}
	s.equal(s.read(store+"/ooc.json"), marker) // reading changes nothing
	if len(stopped) < 2 {
		s.Fatalf("the stopped runs are %v", stopped)
	}
	// The stopped runs carry on at their own version, after an update.
	version := s.updateReleased(store, !strings.Contains(marker, `"versions"`))
	for _, run := range stopped {
		resumed := s.json("resume " + store + " " + run + " --output got.csv").Resumed
		// These have changed their method since format 1, so they may start again.
		if !resumed && !slices.Contains([]string{"wcc", "scc", "cdlp"}, run) {
			s.Errorf("%s started again", run)
		}
		if run == "color" {
			s.checkGreedyColors(store+" --at "+version, s.read("got.csv"))
		} else {
			s.equal(s.read("got.csv"), expected(run))
		}
	}
	s.ooc("run degree " + store)
	s.ooc("verify " + store)
}

// updateReleased adds a few edges, checks that patches read as a compaction does, and returns the version before.
func (s shell) updateReleased(store string, isFirstFormat bool) string {
	var before struct {
		Version  int
		Weighted bool
		Repeats  int64
	}
	s.must(json.Unmarshal([]byte(s.ooc("info "+store+" --json")), &before))
	rows := strings.SplitAfter(s.ooc("edges "+store), "\n")
	s.write("remove.csv", rows[0]+rows[1]+rows[len(rows)/3]+rows[len(rows)/2])
	s.write("add.csv", rows[0]+rows[1]+rows[2]+"77777777,"+strings.SplitN(rows[3], ",", 2)[1])
	flags := " --header --source-column source --target-column target"
	if before.Weighted {
		flags += " --weight-column weight"
	}
	s.contains(s.ooc("update "+store+" --add add.csv --remove remove.csv"+flags), "Removed: 3 edges", "Added: 1 vertex and 2 edges", "repeated: 1 edge")
	// Format 1 did not record which edges were repeated, so any of its repeats may have been removed.
	var after struct {
		Repeats  int64
		Possible int64 `json:"possible_repeats"`
	}
	s.must(json.Unmarshal([]byte(s.ooc("info "+store+" --json")), &after))
	if isFirstFormat && (after.Repeats != 1 || after.Possible != before.Repeats) || !isFirstFormat && after.Possible != 0 {
		s.Errorf("%d repeats became %+v", before.Repeats, after)
	}
	answers := func() string {
		return s.ooc("edges "+store) + s.ooc("run cdlp "+store+" --iterations 2 --output -") + s.ooc("run wcc "+store+" --output -")
	}
	patched := answers()
	s.ooc("compact " + store)
	s.equal(patched, answers())
	return strconv.Itoa(before.Version)
}

// checkGreedyColors checks that some vertices have the least colour that none of their neighbours has.
func (s shell) checkGreedyColors(store, exported string) {
	rows, err := csv.NewReader(strings.NewReader(exported)).ReadAll()
	s.must(err)
	column, colors := slices.Index(rows[0], "color"), map[string]string{}
	for _, row := range rows[1:] {
		colors[row[0]] = row[column]
	}
	for i := 1; i < len(rows); i += len(rows) / 8 {
		cmd := s.command("neighbors " + store + " --")
		cmd.Args = append(cmd.Args, rows[i][0])
		out, err := cmd.Output()
		s.must(err)
		taken := map[string]bool{}
		for line := range strings.Lines(string(out)) {
			if neighbor := strings.TrimSuffix(line, "\n"); neighbor != rows[i][0] {
				taken[colors[neighbor]] = true
			}
		}
		least := 0
		for taken[strconv.Itoa(least)] {
			least++
		}
		s.equal(rows[i][column], strconv.Itoa(least))
	}
}
