package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// A child's peak RSS starts at its parent's, and this process holds whole graphs. So each command is
// started by a launcher: a fresh copy of this program, which finds its order in launchVariable.
const launchVariable = "OOC_BENCH_LAUNCH"

var errTimeout = errors.New("timed out")

type launchOrder struct {
	Args    []string
	Timeout time.Duration
	// Report is the file for the command's sample.
	Report string
}

// serveLaunch returns only if this process is not a launcher.
func serveLaunch() {
	order, ok := os.LookupEnv(launchVariable)
	if !ok {
		return
	}
	if err := carryOut(order); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func carryOut(text string) error {
	var order launchOrder
	if err := json.Unmarshal([]byte(text), &order); err != nil {
		return err
	}
	ctx := context.Background()
	if order.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, order.Timeout)
		defer cancel()
	}
	cmd := exec.CommandContext(ctx, order.Args[0], order.Args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	began := time.Now()
	err := cmd.Run()
	seconds := time.Since(began).Seconds()
	switch {
	case err == nil:
		return writeJSON(order.Report, sample{Seconds: seconds, RSS: peakRSS(cmd.ProcessState)})
	case ctx.Err() != nil:
		return writeJSON(order.Report, sample{Seconds: order.Timeout.Seconds(), TimedOut: true})
	}
	return err
}

// A command is a child process to measure.
type command struct {
	args []string
	// reads is a file or directory to bring into the OS cache first.
	reads   string
	stdin   io.Reader
	timeout time.Duration
}

// measure returns a command's time, peak RSS and standard output.
func (b *bench) measure(c command) (s sample, output []byte, err error) {
	if c.reads != "" {
		if err := warm(c.reads); err != nil {
			return s, nil, err
		}
	}
	self, err := os.Executable()
	if err != nil {
		return s, nil, err
	}
	report := filepath.Join(b.dir, "launch.json")
	order, err := json.Marshal(launchOrder{c.args, c.timeout, report})
	if err != nil {
		return s, nil, err
	}
	launcher := exec.Command(self)
	launcher.Stdin = c.stdin
	launcher.Env = append(os.Environ(), launchVariable+"="+string(order), "OMP_NUM_THREADS="+strconv.Itoa(b.threads))
	if output, err = outputOf(launcher); err != nil {
		return s, nil, err
	}
	if err = readJSON(report, &s); s.TimedOut {
		err = errTimeout
	}
	return s, output, err
}

// outputOf runs a command, and puts what it complained of into its error.
func outputOf(cmd *exec.Cmd) ([]byte, error) {
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	if err != nil && complaint.Len() > 0 {
		err = errors.New(strings.Join(strings.Fields(complaint.String()), " "))
	}
	return output, err
}
