package measure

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

// ErrTimeout is the error of a command that was stopped.
var ErrTimeout = errors.New("timed out")

type launchOrder struct {
	Args    []string
	Timeout time.Duration
	// Report is the file for the command's sample.
	Report string
}

// ServeLaunch returns only if this process is not a launcher.
func ServeLaunch() {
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
		return WriteJSON(order.Report, Sample{Seconds: seconds, RSS: peakRSS(cmd.ProcessState)})
	case ctx.Err() != nil:
		return WriteJSON(order.Report, Sample{Seconds: order.Timeout.Seconds(), TimedOut: true})
	}
	return err
}

// A Command is a child process to measure.
type Command struct {
	Args []string
	// Reads is a file or directory to bring into the OS cache first.
	Reads   string
	Stdin   io.Reader
	Timeout time.Duration
}

// Measure returns a command's time, peak RSS and standard output.
func (m *Meter) Measure(c Command) (s Sample, output []byte, err error) {
	if c.Reads != "" {
		if err := Warm(c.Reads); err != nil {
			return s, nil, err
		}
	}
	self, err := os.Executable()
	if err != nil {
		return s, nil, err
	}
	report := filepath.Join(m.Dir, "launch.json")
	order, err := json.Marshal(launchOrder{c.Args, c.Timeout, report})
	if err != nil {
		return s, nil, err
	}
	launcher := exec.Command(self)
	launcher.Stdin = c.Stdin
	launcher.Env = append(os.Environ(), launchVariable+"="+string(order), "OMP_NUM_THREADS="+strconv.Itoa(m.Threads))
	if output, err = OutputOf(launcher); err != nil {
		return s, nil, err
	}
	err = ReadJSON(report, &s)
	if s.TimedOut {
		err = ErrTimeout
	}
	return s, output, err
}

// OutputOf runs a command, and puts what it complained of into its error.
func OutputOf(cmd *exec.Cmd) ([]byte, error) {
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	if err != nil && complaint.Len() > 0 {
		err = errors.New(strings.Join(strings.Fields(complaint.String()), " "))
	}
	return output, err
}
