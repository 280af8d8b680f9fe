// Package cli is what ooc's commands share: flags, algorithms, progress, printing, signals and exit
// statuses. Unlike the library it owns the process, and sets the Go memory limit.
package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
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
	root.SilenceUsage, root.SilenceErrors, root.Version = true, true, version()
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
		if err := Positive(cmd, "threads", a.Limits.Threads); err != nil {
			return err
		}
		return a.settleMemory(cmd.Flags().Changed("memory"))
	}
	return a
}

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

	cmd, err := a.root.ExecuteContextC(ctx)
	a.ClearProgress()
	switch stopped, isStopped := errors.AsType[signalled](context.Cause(ctx)); {
	case err == nil:
		return 0
	case isStopped && (errors.Is(err, context.Canceled) || errors.Is(err, stopped)):
		return stopped.status
	case !a.parsed:
		a.Warn("%v (see %s --help)", err, cmd.CommandPath())
		return invalidStatus
	case errors.Is(err, ooc.ErrInvalid):
		a.Warn("%v", err)
		return invalidStatus
	case errors.Is(err, syscall.ENOSPC):
		a.Warn("%v; try again once there is room", err)
	default:
		a.Warn("%v", err)
	}
	return failedStatus
}

func statusOf(received os.Signal) int {
	number, _ := received.(syscall.Signal)
	return signalStatus + int(number)
}

// Positive refuses a flag that was given a value that is not above zero.
func Positive[T ~int | ~int64 | ~float64](cmd *cobra.Command, flag string, value T) error {
	if value > 0 || !cmd.Flags().Changed(flag) {
		return nil
	}
	return fault.Invalid("--%s is %s: it must be above 0", flag, cmd.Flag(flag).Value)
}
