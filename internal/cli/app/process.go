// Package app is what every command shares: the flags that all take, progress, printing, signals and
// exit statuses. Unlike the library it owns the process, and sets the Go memory limit.
// It may import the library, but no other package under internal/cli.
package app

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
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
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := cmd.ValidateRequiredFlags(); err != nil {
			return err
		}
		a.parsed = true
		if err := Positive(cmd.Flags(), "threads", a.Limits.Threads); err != nil {
			return err
		}
		return a.SettleMemory(cmd.Flags().Changed("memory"))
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
	stopped, isStopped := errors.AsType[signalled](context.Cause(ctx))
	switch {
	case err == nil:
		return 0
	case isStopped && (errors.Is(err, context.Canceled) || errors.Is(err, stopped)):
		return stopped.status
	case !a.parsed:
		a.Warn("%v (see %s --help)", err, cmd.CommandPath())
		return invalidStatus
	case errors.Is(err, ooc.ErrInvalid):
		a.Warn("%s", fault.ForCommand(err))
		return invalidStatus
	case errors.Is(err, syscall.ENOSPC):
		a.Warn("%s; try again once there is room", fault.ForCommand(err))
	default:
		a.Warn("%s", fault.ForCommand(err))
	}
	return failedStatus
}

func statusOf(received os.Signal) int {
	number, _ := received.(syscall.Signal)
	return signalStatus + int(number)
}
