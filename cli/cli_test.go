package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ooc/ooc/cli"
	"github.com/ooc/ooc/engine"
)

const asCommand = "OOC_TEST_AS_COMMAND"

// TestMain lets the test binary stand in for a user's program.
func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		cli.Main(cli.Algorithm{Name: "scale", Flags: scaleFlags}, cli.Algorithm{Name: "greedy", Flags: func(flags *cli.FlagSet) cli.Build {
			flags.Int("memory", 0, "")
			return scaleFlags(flags)
		}})
	}
	m.Run()
}

func scaleFlags(flags *cli.FlagSet) cli.Build {
	factor := flags.Int("factor", 2, "multiply the degree by this")
	marked := flags.StringArray("mark", nil, "an id whose value is negated")
	return func() (engine.Job, error) {
		if *factor == 0 {
			return nil, errors.New("--factor cannot be 0")
		}
		return engine.Program[int64, engine.None, engine.None]{Name: "scale", Apply: func(v *engine.Vertex[int64, engine.None, engine.None]) {
			v.Value = int64(*factor * v.OutDegree())
			for _, id := range *marked {
				if id == v.ID() {
					v.Value = -v.Value
				}
			}
		}}, nil
	}
}

func TestFlagsBecomeParams(t *testing.T) {
	const odd = "a \"b\"=\xff"
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "edges.csv"), []byte("source,target\n\"a \"\"b\"\"=\xff\",c\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, call := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{"ingest", "store", "edges.csv"}, 0, "2 vertices"},
		{[]string{"run", "scale", "store", "-o", "-"}, 0, "\",2\nc,0\n"},
		{[]string{"run", "scale", "store", "--factor", "02", "--json"}, 0, `"stored":true`},
		{[]string{"run", "scale", "store", "--factor", "3", "--mark", odd, "--name", "job", "-o", "-"}, 0, "\",-3\n"},
		{[]string{"resume", "store", "job", "-o", "-"}, 0, "\",-3\n"},
		{[]string{"run", "scale", "store", "--factor", "3", "--name", "job"}, 2, `other parameters (factor=3 mark="a \"b\"=\xff")`},
		{[]string{"run", "scale", "store", "--factor", "0"}, 2, "--factor cannot be 0"},
		{[]string{"run", "greedy", "store"}, 2, "declares --memory"},
		{[]string{"run", "scale", "--help"}, 0, "cli.test run scale graph.ooc"},
		{[]string{"run", "wcc", "store"}, 0, "components: 1"},
	} {
		cmd := exec.CommandContext(t.Context(), os.Args[0], call.args...)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), asCommand+"=1")
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != call.status || !strings.Contains(string(out), call.want) {
			t.Errorf("%q gave status %d, and no %q in:\n%s", call.args, cmd.ProcessState.ExitCode(), call.want, out)
		}
	}
}
