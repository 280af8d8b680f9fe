package main

import (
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
	m.Run()
}

func TestLayers(t *testing.T) {
	dir := t.TempDir()
	edges := "source,target\napp,db\napp,log\ndb,log\negg,hen\nhen,egg\n"
	if err := os.WriteFile(filepath.Join(dir, "needs.csv"), []byte(edges), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "run", "layers", "needs.csv", "--output", "-")
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "OOC_TEST_AS_COMMAND=1")
	out, err := cmd.Output()
	if want := "id,layer,waiting\napp,2,0\ndb,1,0\negg,0,1\nhen,0,1\nlog,0,0\n"; err != nil || string(out) != want {
		t.Errorf("%v: got\n%swant\n%s", err, out, want)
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
