package main

import (
	"bytes"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/cluster/internal/rig"
	"github.com/ooc/ooc/engine"
)

// asCommand makes the test binary the command.
const asCommand = "OOC_TEST_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main() // with the environment of the test, which is isolated
	}
	rig.Isolate()
	m.Run()
}

func command(t *testing.T, temporal string, args ...string) *rig.Process {
	return rig.Start(t, []string{asCommand + "=1"}, os.Args[0], append(args, "--temporal", temporal)...)
}

func TestTheSameCommandCarriesOnAfterAKill(t *testing.T) {
	t.Parallel()
	temporal, bucket, dir := rig.StartTemporal(t).Address, "file://"+filepath.ToSlash(t.TempDir()), rig.NewStore(t, 2000, 20_000)
	output := filepath.Join(t.TempDir(), "ranks.csv")
	run := []string{"run", "pagerank", dir, "--iterations", "12", "--partitions", "2", "--bucket", bucket, "--output", output, "--json"}
	first := command(t, temporal, run...)
	first.Says(t, "Started the workflow")
	first.Kill()

	work := []string{"worker", "--dir", t.TempDir(), "--bucket", bucket, "--memory", "128MiB"}
	command(t, temporal, work...).Says(t, "round 3")
	if twin := command(t, temporal, work...); twin.Wait() != 1 || !strings.Contains(twin.Output(), "in use by another worker") {
		t.Errorf("a second worker in one directory said: %s", twin.Output())
	}
	if second := command(t, temporal, run...); second.Wait() != 0 || !strings.Contains(second.Output(), `"resumed":true`) {
		t.Fatalf("the second command said: %s", second.Output())
	}

	sameAsAlone(t, dir, algo.PageRank(algo.PageRankOptions{Iterations: 12}), output)
}

func sameAsAlone(t *testing.T, dir string, job engine.Job, output string) {
	t.Helper()
	store, err := ooc.Open(dir, ooc.Limits{})
	rig.Must(t, err)
	defer store.Close()
	alone, err := store.Run(t.Context(), job, ooc.RunOptions{Name: "alone"})
	rig.Must(t, err)
	var want bytes.Buffer
	rig.Must(t, alone.ExportTo(t.Context(), &want, ".csv", ooc.ExportOptions{}))
	if got, err := os.ReadFile(output); err != nil || !bytes.Equal(got, want.Bytes()) {
		t.Errorf("the output differs from one machine's: %v", err)
	}
}

func TestALongListOfSourcesOverTLS(t *testing.T) {
	t.Parallel()
	front, dir := rig.NewTLS(t), rig.NewStore(t, 10_000, 100_000)
	temporal := front.Proxy(t, rig.StartTemporal(t).Address, true)
	address, err := url.Parse(rig.StartS3(t))
	rig.Must(t, err)
	query := address.Query()
	query.Set("endpoint", "https://"+front.Proxy(t, strings.TrimPrefix(query.Get("endpoint"), "http://"), false))
	address.RawQuery = query.Encode()
	trustsBucket, trustsTemporal := "AWS_CA_BUNDLE="+front.Certificate, "TEMPORAL_TLS_SERVER_CA_CERT_PATH="+front.Certificate
	secure := []string{trustsBucket, trustsTemporal, "TEMPORAL_TLS_CLIENT_CERT_PATH=" + front.Certificate, "TEMPORAL_TLS_CLIENT_KEY_PATH=" + front.Key}
	start := func(env []string, args ...string) *rig.Process {
		return rig.Start(t, append(env, asCommand+"=1"), os.Args[0], append(args, "--temporal", temporal, "--bucket", address.String())...)
	}
	for _, wrong := range []struct {
		env  []string
		text string
	}{
		{secure[1:], "unknown authority"},
		{[]string{trustsBucket, "TEMPORAL_TLS=true"}, "unknown authority"},
		{[]string{trustsBucket, trustsTemporal}, "reaching Temporal"},
	} {
		if call := start(wrong.env, "clear"); call.Wait() != 1 || !strings.Contains(call.Output(), wrong.text) {
			t.Errorf("with %v: status %d, and %s", wrong.env, call.Wait(), call.Output())
		}
	}

	var sources []string
	for id := range 3000 {
		sources = append(sources, strconv.Itoa(id))
	}
	list, output := filepath.Join(t.TempDir(), "sources.txt"), filepath.Join(t.TempDir(), "hops.csv")
	rig.Must(t, os.WriteFile(list, []byte(strings.Join(sources, "\n")), 0o644))
	start(secure, "worker", "--dir", t.TempDir())
	if run := start(secure, "run", "bfs", dir, "--source-file", list, "--partitions", "2", "--output", output); run.Wait() != 0 {
		t.Fatal(run.Output())
	}
	sameAsAlone(t, dir, algo.BFS(algo.Search{Sources: sources}), output)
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
