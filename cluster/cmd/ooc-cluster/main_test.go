package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/cluster/internal/rig"
)

// asCommand makes the test binary the command.
const asCommand = "OOC_TEST_COMMAND"

func TestMain(m *testing.M) {
	if rig.Isolate(); os.Getenv(asCommand) != "" {
		main()
	}
	m.Run()
}

func command(t *testing.T, temporal string, args ...string) *rig.Process {
	return rig.Start(t, []string{asCommand + "=1"}, os.Args[0], append(args, "--temporal", temporal)...)
}

func TestTheSameCommandCarriesOnAfterAKill(t *testing.T) {
	temporal, bucket, dir := rig.StartTemporal(t).Address, "file://"+filepath.ToSlash(t.TempDir()), rig.NewStore(t, 2000, 20_000)
	output := filepath.Join(t.TempDir(), "ranks.csv")
	run := []string{"run", "pagerank", dir, "--iterations", "12", "--partitions", "2", "--bucket", bucket, "--output", output, "--json"}
	first := command(t, temporal, run...)
	first.Says(t, "Started the workflow")
	first.Kill()

	work := []string{"worker", "--dir", t.TempDir(), "--bucket", bucket, "--memory", "128MiB"}
	command(t, temporal, work...).Says(t, "superstep 3")
	if twin := command(t, temporal, work...); twin.Wait() != 1 || !strings.Contains(twin.Output(), "in use by another worker") {
		t.Errorf("a second worker in one directory said: %s", twin.Output())
	}
	if second := command(t, temporal, run...); second.Wait() != 0 || !strings.Contains(second.Output(), `"resumed":true`) {
		t.Fatalf("the second command said: %s", second.Output())
	}

	store, err := ooc.Open(dir, ooc.Limits{})
	rig.Must(t, err)
	defer store.Close()
	alone, err := store.Run(t.Context(), algo.PageRank(algo.PageRankOptions{Iterations: 12}), ooc.RunOptions{Name: "alone"})
	rig.Must(t, err)
	var want bytes.Buffer
	rig.Must(t, alone.ExportTo(t.Context(), &want, ".csv", ooc.ExportOptions{}))
	if got, err := os.ReadFile(output); err != nil || !bytes.Equal(got, want.Bytes()) {
		t.Errorf("the output differs from one machine's: %v", err)
	}
}

func TestWrongCallsAreRefused(t *testing.T) {
	unused, bucket := "127.0.0.1:"+rig.FreePorts(t, 1)[0], t.TempDir()
	for text, args := range map[string][]string{
		"give --bucket":        {"run", "wcc", "graph.ooc"},
		"cannot be opened":     {"run", "wcc", "graph.ooc", "--bucket", "nonsense://name"},
		"must be above 0":      {"run", "wcc", "graph.ooc", "--bucket", bucket, "--partitions", "0"},
		"the least is 112 MiB": {"worker", "--dir", t.TempDir(), "--bucket", bucket, "--memory", "64MiB"},
		`"dir" not set`:        {"worker", "--bucket", bucket},
	} {
		if call := command(t, unused, args...); call.Wait() != 2 || !strings.Contains(call.Output(), text) {
			t.Errorf("%v: status %d, and %s", args, call.Wait(), call.Output())
		}
	}
}
