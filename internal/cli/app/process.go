// Package app is what every command shares: the flags that all take, progress, printing, signals and
// exit statuses. Unlike the library it owns the process, and sets the Go memory limit.
// It may import the library, but no other package under internal/cli.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/fault"
)

// The exit statuses. A signal's is signalStatus plus its number.
const (
	failedStatus  = 1
	invalidStatus = 2
	signalStatus  = 128
)

// An App is one call of a command.
type App struct {
	*Console
	// Limits are --memory and --threads.
	Limits ooc.Limits

	// Version is --at, or 0 for the newest.
	Version int

	root *cobra.Command
	// parsed says that cobra has accepted the call, so that a later error is not a wrong one.
	parsed bool
}

// New gives root the flags that every command takes.
func New(root *cobra.Command) *App {
	a := &App{Console: newConsole(root.Name(), os.Stdout, os.Stderr), root: root}
	root.SilenceUsage, root.SilenceErrors = true, true
	root.Version = version()
	flags := root.PersistentFlags()
	flags.Var((*size)(&a.Limits.Memory), "memory", "most memory to use, such as 256MiB or 4G (default: half of the machine's or container's)")
	flags.IntVar(&a.Limits.Threads, "threads", 0, "most workers to use (default: every core)")
	flags.BoolVarP(&a.quiet, "quiet", "q", false, "print no progress and no notes")
	flags.BoolVar(&a.JSON, "json", false, "print one JSON object")
	root.PersistentPreRunE = func(cmd *cobra.Command, args []string) error {
		if err := cmd.ValidateRequiredFlags(); err != nil {
			return err
		}
		a.parsed = true
		flags := cmd.Flags()
		if err := cmp.Or(Positive(flags, "threads", a.Limits.Threads), Positive(flags, "at", a.Version)); err != nil {
			return err
		}
		return cmp.Or(a.SettleMemory(flags.Changed("memory")), protectInputs(cmd, args))
	}
	return a
}

// ProgramName returns the name of one of ooc's commands or, for a user's own program, of its executable.
func ProgramName(builtIn string, own bool) string {
	if own {
		return strings.ReplaceAll(strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe"), " ", "-")
	}
	return builtIn
}

// Name is what the user types to call the command.
func (a *App) Name() string { return a.program }

// version is what the go command recorded: a release's tag, or else the commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

type signalled struct{ status int }

func (signalled) Error() string { return "stopped by a signal" }

// Main runs the command and returns its exit status. The first SIGINT or SIGTERM ends the command's
// context, and a second the process. SIGPIPE keeps its default, so a closed pipe ends it quietly.
func (a *App) Main() int {
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		stop(signalled{statusOf(<-signals)})
		go a.Note("Stopping. A second signal exits at once.") // standard error may be blocked
		os.Exit(statusOf(<-signals))
	}()

	a.prepare(a.root)
	cmd, err := a.root.ExecuteContextC(ctx)
	a.ClearProgress()
	if err == nil {
		return 0
	}
	stopped, isStopped := errors.AsType[signalled](context.Cause(ctx))
	if isStopped && (errors.Is(err, context.Canceled) || errors.Is(err, stopped)) {
		a.answerFailure(failure{stopped.Error(), "stopped"})
		return stopped.status
	}
	failed := failure{fault.ForCommand(err), "other"}
	switch {
	case !a.parsed:
		failed = failure{fmt.Sprintf("%v (see %s --help)", err, cmd.CommandPath()), "invalid"}
		a.JSON = asksForJSON(os.Args[1:]) // parsing may have ended before the flag
	case errors.Is(err, ooc.ErrInvalid):
		failed.Kind = "invalid"
	case errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT):
		failed = failure{failed.Error + "; try again once there is room", "disk_full"}
	case errors.Is(err, ooc.ErrDamaged):
		failed.Kind = "damaged"
	case errors.Is(err, ooc.ErrInUse):
		failed.Kind = "in_use"
	}
	a.Warn("%s", failed.Error)
	a.answerFailure(failed)
	if failed.Kind == "invalid" {
		return invalidStatus
	}
	return failedStatus
}

// A failure is the JSON of a command that failed.
type failure struct {
	Error string `json:"error"`
	Kind  string `json:"kind"`
}

// answerFailure prints nothing if the command has begun an answer, since there is to be only one.
func (a *App) answerFailure(failed failure) {
	if a.JSON && !a.out.used.Load() {
		_ = Answer(a.Console, failed, nil) // the exit status says it too
	}
}

func asksForJSON(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
}

func statusOf(received os.Signal) int {
	number, _ := received.(syscall.Signal)
	return signalStatus + int(number)
}
