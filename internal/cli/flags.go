package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/export"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/outfile"
)

// StandardOutput is the --output that stands for it.
const StandardOutput = "-"

// OutputFlags say where a result goes.
type OutputFlags struct {
	Path string
	Top  int64
}

// Add gives the flags to cmd and its subcommands.
func (f *OutputFlags) Add(cmd *cobra.Command) {
	flags := cmd.PersistentFlags()
	flags.StringVarP(&f.Path, "output", "o", "", "write the result to a `file`: .csv, .tsv or .jsonl (also with .gz or .zst), .parquet, or - for CSV on standard output")
	flags.Int64Var(&f.Top, "top", 0, "give only the `K` greatest rows, or the nearest for distances")
}

// Check refuses an output that could not be written.
func (f *OutputFlags) Check(cmd *cobra.Command, app *App) error {
	switch err := Positive(cmd, "top", f.Top); {
	case err != nil:
		return err
	case app.JSON && (f.Path == StandardOutput || f.Path == "" && f.Top > 0):
		return fault.Invalid("the rows and --json cannot both go to standard output: give --output FILE")
	case f.Path == StandardOutput || f.Path == "" && !cmd.Flags().Changed("output"):
		return nil
	}
	if err := export.CheckName(f.Path); err != nil {
		return err
	}
	return outfile.Check(f.Path)
}

// RunFlags are those of a run that are not its algorithm's.
type RunFlags struct {
	Output  OutputFlags
	Options ooc.RunOptions
}

// AddAttempt gives cmd and its subcommands the flags that may change between attempts at a run.
func (f *RunFlags) AddAttempt(cmd *cobra.Command) {
	f.Output.Add(cmd)
	flags := cmd.PersistentFlags()
	flags.DurationVar(&f.Options.CheckpointEvery, "checkpoint-every", 30*time.Second, "the time between checkpoints")
	flags.IntVar(&f.Options.KeepCheckpoints, "keep-checkpoints", 0, "keep the last `N` checkpoints (default: two, and in the end only the result)")
}

// AddIdentity gives cmd and its subcommands the flags that say which run is meant.
func (f *RunFlags) AddIdentity(cmd *cobra.Command) {
	flags := cmd.PersistentFlags()
	flags.StringVar(&f.Options.Name, "name", "", "the `name` of the run (default: made from the algorithm, its flags and the engine)")
	flags.BoolVar(&f.Options.Fresh, "fresh", false, "start the run again, in place of what is stored")
	f.Options.Engine = engine.Auto
	AddChoice(cmd, &f.Options.Engine, "engine", "the engine", engine.Auto, engine.Sync, engine.Async, engine.Serializable)
	AddChoice(cmd, &f.Options.Scheduler, "scheduler", "the order of the async engines", engine.FIFO, engine.Priority, engine.Sweep)
}

// Check refuses wrong values before any work is done, and notes those that the run is to remember.
func (f *RunFlags) Check(cmd *cobra.Command, app *App) error {
	f.Options.Settings = app.givenSettings(cmd)
	if cmd.Flags().Changed("name") && f.Options.Name == "" {
		return fault.Invalid("--name is empty")
	}
	return cmp.Or(Positive(cmd, "checkpoint-every", f.Options.CheckpointEvery),
		Positive(cmd, "keep-checkpoints", f.Options.KeepCheckpoints), f.Output.Check(cmd, app))
}

// AddChoice gives cmd and its subcommands a flag that takes one of some words, in any case.
func AddChoice[T ~string](cmd *cobra.Command, into *T, flag, usage string, words ...T) {
	value := choice[T]{into: into}
	for _, word := range words {
		value.words = append(value.words, string(word))
	}
	cmd.PersistentFlags().Var(value, flag, usage+": "+strings.Join(value.words, ", "))
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(value.words, cobra.ShellCompDirectiveNoFileComp))
}

type choice[T ~string] struct {
	into  *T
	words []string
}

func (c choice[T]) Type() string   { return "name" }
func (c choice[T]) String() string { return string(*c.into) }

func (c choice[T]) Set(word string) error {
	if word = strings.ToLower(word); !slices.Contains(c.words, word) {
		return fmt.Errorf("choose from %s", strings.Join(c.words, ", "))
	}
	*c.into = T(word)
	return nil
}
