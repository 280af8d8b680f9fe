//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"syscall"
	"testing"
)

// startUntil starts a command, and waits for the run "job" to be running with a checkpoint past after.
func (s shell) startUntil(line string, after int64) (*exec.Cmd, int64) {
	cmd := s.command(line)
	cmd.Stderr = new(bytes.Buffer)
	s.must(cmd.Start())
	for {
		var job answer
		out, _ := s.command("info store job --json").Output()
		_ = json.Unmarshal(out, &job) // the run may not exist yet
		if job.Status == "finished" {
			s.Fatal("the run finished too soon")
		}
		if count := len(job.Checkpoints); job.Status == "running" && count > 0 && job.Checkpoints[count-1].Superstep > after {
			return cmd, job.Checkpoints[count-1].Superstep
		}
	}
}

func TestKillsAndSignals(t *testing.T) {
	s := newShell(t)
	s.ooc("generate path --scale 10 --output path.txt")
	s.ooc("ingest store path.txt --undirected")
	// It never ends, so the test is not a race, and its state at a superstep is compared instead.
	const run = "run pagerank store --damping 0.9999999 --iterations 1000000000 --name job --checkpoint-every 5ms"
	var step int64
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT, syscall.SIGKILL, syscall.SIGTERM} {
		line := run
		if signal == syscall.SIGINT {
			line = "resume store --checkpoint-every 5ms"
		}
		var cmd *exec.Cmd
		cmd, step = s.startUntil(line, step)
		if signal == syscall.SIGTERM {
			s.must(cmd.Process.Signal(syscall.SIGSTOP))
			_, message := s.call(1, run)
			s.contains(message, "in use")
			s.must(cmd.Process.Signal(syscall.SIGCONT))
			s.contains(s.ooc("get store job 7 --checkpoint latest"), "id,rank\n7,0.")
			s.contains(s.ooc("export store job --checkpoint latest"), "\n1023,0.")
			s.contains(s.ooc("info store job --json"), `"status":"running"`, `"seconds_left":`)
		}
		s.must(cmd.Process.Signal(signal))
		err := cmd.Wait()
		if signal != syscall.SIGKILL && cmd.ProcessState.ExitCode() != 128+int(signal) {
			t.Fatalf("%v: %v", signal, err)
		}
	}
	job := s.json("info store job")
	last := job.Checkpoints[len(job.Checkpoints)-1]
	s.equal(job.Status, "stopped")
	s.ooc(fmt.Sprintf("restore store job --checkpoint %d --name copy", last.ID))
	got := s.ooc(fmt.Sprintf("export store copy --checkpoint %d", last.ID))

	// A checkpoint may fall inside a superstep, where each rank is that of one side or the other.
	undisturbed := func(steps int64) [][]byte {
		return bytes.Fields([]byte(s.ooc(fmt.Sprintf("run pagerank store --damping 0.9999999 --iterations %d --output -", steps))))
	}
	before, after := undisturbed(last.Superstep), undisturbed(last.Superstep+1)
	for i, row := range bytes.Fields([]byte(got)) {
		if !bytes.Equal(row, before[i]) && !bytes.Equal(row, after[i]) {
			t.Fatalf("row %s, want %s or %s", row, before[i], after[i])
		}
	}
	s.contains(s.ooc("report store job --output -"), `class="restart"`, "unfinished")
}

func TestResumeRemembersFlags(t *testing.T) {
	s := newShell(t)
	s.ooc("generate path --scale 10 --output path.txt")
	s.ooc("ingest store path.txt --undirected")
	var step int64
	stop := func(line string) string {
		var cmd *exec.Cmd
		cmd, step = s.startUntil(line, step)
		s.must(cmd.Process.Signal(syscall.SIGTERM))
		_ = cmd.Wait()
		return fmt.Sprint(cmd.Stderr)
	}
	s.contains(stop("run pagerank store --damping 0.9999999 --iterations 1000000000 --name job -o a&b.csv --top 3 "+
		"--checkpoint-every 5ms --keep-checkpoints 9999 --memory 100MiB --threads 1"), "ooc resume store job --output 'a&b.csv' --top 3\n")
	s.contains(stop("resume store --threads 2"), "As before: --memory 100 MiB, --checkpoint-every 5ms, --keep-checkpoints 9999.")
	s.contains(stop("resume store"), "--threads 2")
	if kept := s.json("info store job").Checkpoints; kept[0].ID != 1 {
		t.Errorf("the oldest checkpoint is %d", kept[0].ID)
	}
}

func TestPipes(t *testing.T) {
	s := newShell(t)
	generate, ingest := s.command("generate grid --scale 8"), s.command("ingest store -")
	var err error
	ingest.Stdin, err = generate.StdoutPipe()
	s.must(err)
	s.must(generate.Start())
	out, err := ingest.Output()
	s.must(err)
	s.must(generate.Wait())
	s.contains(string(out), "256 vertices, 480 edges")

	var message bytes.Buffer
	endless := s.command("generate rmat --scale 30")
	endless.Stderr = &message
	pipe, err := endless.StdoutPipe()
	s.must(err)
	s.must(endless.Start())
	s.must(pipe.Close())
	if err := endless.Wait(); err == nil || message.Len() > 0 {
		t.Fatalf("a closed pipe gave %v and %q", err, &message)
	}
}
