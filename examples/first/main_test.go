package main

import (
	"os"
	"strings"
	"testing"
)

func TestLayers(t *testing.T) {
	t.Chdir(t.TempDir())
	edges := "source,target\napp,db\napp,log\ndb,log\negg,hen\nhen,egg\n"
	if err := os.WriteFile("needs.csv", []byte(edges), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := run(t.Context(), []string{"needs.csv"}, &out); err != nil {
		t.Fatal(err)
	}
	if want := "id,layer,waiting\napp,2,0\ndb,1,0\negg,0,1\nhen,0,1\nlog,0,0\n"; out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

func TestTheGuideShowsThisProgram(t *testing.T) {
	source, err := os.ReadFile("main.go")
	if err != nil {
		t.Fatal(err)
	}
	guide, err := os.ReadFile("../../docs/programs.md")
	if err != nil {
		t.Fatal(err)
	}
	if _, code, _ := strings.Cut(string(source), "package main"); !strings.Contains(string(guide), code) {
		t.Error("docs/programs.md has drifted from main.go")
	}
}
