// Package rig starts what the tests of a cluster need: real servers on 127.0.0.1, and processes to kill.
// A test is skipped if its server's program is not on PATH.
package rig

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ooc/ooc"
)

const (
	loopback = "127.0.0.1"
	patience = 3 * time.Minute
)

// Isolate keeps this process and its children from the user's own servers and credentials.
func Isolate() {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "TEMPORAL_") {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test-secret", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"TEMPORAL_CONFIG_FILE": os.DevNull, "TEMPORAL_VERSION_CHECK_DISABLED": "true",
	} {
		_ = os.Setenv(name, value)
	}
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Await fails the test unless a condition comes true.
func Await(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for began := time.Now(); !condition(); time.Sleep(50 * time.Millisecond) {
		if time.Since(began) > patience {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// A Process is a child that ends with its test.
type Process struct {
	cmd *exec.Cmd
	log string
	// Wait returns the exit status.
	Wait func() int
}

// Start starts a program, with more environment variables.
func Start(t testing.TB, env []string, program string, args ...string) *Process {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("%s is not on PATH", program)
	}
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	Must(t, err)
	defer log.Close()
	p := &Process{cmd: exec.Command(program, args...), log: log.Name()}
	p.cmd.Env = append(os.Environ(), env...)
	p.cmd.Stdout, p.cmd.Stderr = log, log
	Must(t, p.cmd.Start())
	p.Wait = sync.OnceValue(func() int {
		_ = p.cmd.Wait() // the status says it all
		return p.cmd.ProcessState.ExitCode()
	})
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			output := p.Output()
			t.Logf("%s %v:\n%s", program, args, output[max(0, len(output)-2000):])
		}
	})
	return p
}

// Kill ends the process with no warning.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it may have ended
	p.Wait()
}

// Output returns all that the process has printed.
func (p *Process) Output() string {
	output, _ := os.ReadFile(p.log)
	return string(output)
}

// Says waits until the process has printed some text.
func (p *Process) Says(t testing.TB, text string) {
	t.Helper()
	Await(t, strconv.Quote(text), func() bool { return strings.Contains(p.Output(), text) })
}

// Ports are chosen below the range that the system gives out, so that no other socket is given one
// while its server starts, or is down.
const firstPort, endPort = 20000, 32768

// givenPorts holds those that this process has chosen.
var givenPorts sync.Map

// FreePorts returns ports that nothing listens on, and that it has not returned before.
func FreePorts(t testing.TB, count int) (ports []string) {
	t.Helper()
	for _, offset := range rand.Perm(endPort - firstPort) {
		port := strconv.Itoa(firstPort + offset)
		if _, given := givenPorts.LoadOrStore(port, true); given {
			continue
		}
		listener, err := net.Listen("tcp", loopback+":"+port)
		if err != nil {
			continue
		}
		Must(t, listener.Close())
		ports = append(ports, port)
		if len(ports) == count {
			return ports
		}
	}
	t.Fatal("no port is free")
	return nil
}

// A Temporal is a development server with a database file.
type Temporal struct {
	*Process
	Address        string
	port, database string
}

// StartTemporal starts a new server.
func StartTemporal(t testing.TB) *Temporal {
	port := FreePorts(t, 1)[0]
	server := &Temporal{Address: loopback + ":" + port, port: port, database: filepath.Join(t.TempDir(), "temporal.db")}
	server.Start(t)
	return server
}

// Start starts the server again after Kill.
func (s *Temporal) Start(t testing.TB) {
	t.Helper()
	s.Process = Start(t, nil, "temporal", "server", "start-dev", "--headless", "--ip", loopback, "--port", s.port,
		"--db-filename", s.database, "--dynamic-config-value", "frontend.enableServerVersionCheck=false",
		// As in production, pollers are spread over a queue's partitions. Histories are short, so that runs continue as new.
		"--dynamic-config-value", "matching.numTaskqueueReadPartitions=4", "--dynamic-config-value", "matching.numTaskqueueWritePartitions=4",
		"--dynamic-config-value", "limit.historyCount.suggestContinueAsNew=100")
	Await(t, "Temporal", func() bool {
		return exec.Command("temporal", "operator", "namespace", "describe", "--namespace", "default", "--address", s.Address).Run() == nil
	})
}

// StartS3 starts SeaweedFS, and returns the URL of an empty bucket.
func StartS3(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	args := []string{
		"server", "-dir=" + dir, "-ip=" + loopback, "-ip.bind=" + loopback, "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=64", "-volume.max=32", "-volume.minFreeSpace=0", "-s3", "-s3.port.iceberg=0",
	}
	ports := FreePorts(t, 8)
	for i, service := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, fmt.Sprintf("-%s.port=%s", service, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%s", service, ports[2*i+1]))
	}
	Start(t, nil, "weed", args...) // it takes its credentials from the environment
	Await(t, "SeaweedFS", func() bool {
		response, err := http.Post(fmt.Sprintf("http://%s:%s/buckets/ooc/", loopback, ports[6]), "", nil)
		return err == nil && response.Body.Close() == nil && response.StatusCode < http.StatusMultipleChoices
	})
	Await(t, "S3", func() bool {
		connection, err := net.Dial("tcp", loopback+":"+ports[0])
		return err == nil && connection.Close() == nil
	})
	return fmt.Sprintf("s3://ooc?endpoint=http://%s:%s&region=us-east-1&use_path_style=true", loopback, ports[0])
}

// NewStore makes a store of a skewed, weighted graph whose ids count from 0, and returns its directory.
func NewStore(t testing.TB, vertices, edges int) string {
	t.Helper()
	dir, random := filepath.Join(t.TempDir(), "graph.ooc"), rand.New(rand.NewPCG(1, 2))
	_, err := ooc.IngestEdges(context.Background(), dir, ooc.Stream{Weighted: true, Edges: func(yield func(ooc.Edge, error) bool) {
		for range edges {
			from, to := random.IntN(1+random.IntN(vertices)), random.IntN(vertices)
			if !yield(ooc.Edge{Source: strconv.Itoa(from), Target: strconv.Itoa(to), Weight: 1 + random.Float64()}, nil) {
				return
			}
		}
	}}, ooc.IngestOptions{})
	Must(t, err)
	return dir
}
