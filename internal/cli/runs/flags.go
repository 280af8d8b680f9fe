package runs

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ooc/ooc/internal/cli/algorithms"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/fault"
)

// Flags are those of a run that are not its algorithm's.
type Flags struct {
	Output  app.OutputFlags
	Options ooc.RunOptions
}

// AddAttempt gives cmd and its subcommands the flags that may change between attempts at a run.
func (f *Flags) AddAttempt(cmd *cobra.Command) {
	f.Output.Add(cmd)
	flags := cmd.PersistentFlags()
	flags.DurationVar(&f.Options.CheckpointEvery, "checkpoint-every", 30*time.Second, "the time between checkpoints")
	flags.IntVar(&f.Options.KeepCheckpoints, "keep-checkpoints", 0, "keep the last `N` checkpoints (default: two, and in the end only the result)")
	flags.BoolVar(&f.Options.SameCode, "same-code", false, "use a run that another build of this program began, as its code is the same")
	if !algorithms.HasOwn() {
		_ = flags.MarkHidden("same-code") // the built-in algorithms never need it
	}
}

// AddIdentity gives cmd and its subcommands the flags that say which run is meant.
func (f *Flags) AddIdentity(cmd *cobra.Command) {
	flags := cmd.PersistentFlags()
	flags.StringVar(&f.Options.Name, "name", "", "the `name` of the run (default: made from the algorithm, its flags and the engine)")
	flags.BoolVar(&f.Options.Fresh, "fresh", false, "start the run again, in place of what is stored")
	f.Options.Engine = engine.Auto
	app.AddChoice(flags, &f.Options.Engine, "engine", "the engine", engine.Auto, engine.Sync, engine.Async, engine.Serializable)
	app.AddChoice(flags, &f.Options.Scheduler, "scheduler", "the order of the async engines", engine.FIFO, engine.Priority, engine.Sweep)
}

// Check refuses wrong values before any work is done, and notes those that the run is to remember.
func (f *Flags) Check(cmd *cobra.Command, a *app.App) error {
	f.Options.Settings = givenSettings(a, cmd)
	if cmd.Flags().Changed("name") && f.Options.Name == "" {
		return fault.Invalid("--name is empty")
	}
	return cmp.Or(app.Positive(cmd.Flags(), "checkpoint-every", f.Options.CheckpointEvery),
		app.Positive(cmd.Flags(), "keep-checkpoints", f.Options.KeepCheckpoints), f.Output.Check(cmd, a))
}

// keptFlags are those that a run remembers for resume.
var keptFlags = []string{"memory", "threads", "checkpoint-every", "keep-checkpoints"}

func givenSettings(a *app.App, cmd *cobra.Command) ooc.Settings {
	settings := ooc.Settings{}
	for _, name := range keptFlags {
		if cmd.Flags().Changed(name) {
			settings[name] = cmd.Flag(name).Value.String()
		}
	}
	if settings["memory"] != "" {
		settings["memory"] = strconv.FormatInt(a.Limits.Memory, 10) // the flag prints itself rounded
	}
	return settings
}

// inherit gives the flags that this call leaves out the values that earlier attempts gave them.
func inherit(a *app.App, cmd *cobra.Command, settings ooc.Settings) error {
	var taken []string
	for _, name := range keptFlags {
		if value, ok := settings[name]; ok && !cmd.Flags().Changed(name) {
			if err := cmd.Flags().Set(name, value); err != nil {
				return err
			}
			taken = append(taken, fmt.Sprintf("--%s %s", name, cmd.Flag(name).Value))
		}
	}
	if len(taken) == 0 {
		return nil
	}
	a.Note("As before: %s.", strings.Join(taken, ", "))
	return a.SettleMemory(cmd.Flags().Changed("memory"))
}

// resumeLine returns what to type to carry on with a run and write the same output.
func resumeLine(program, dir, run string, output app.OutputFlags) string {
	command := program + " resume " + shellWord(dir) + " " + shellWord(run)
	if output.Path != "" {
		command += " --output " + shellWord(output.Path)
	}
	if output.Top > 0 {
		command += fmt.Sprint(" --top ", output.Top)
	}
	return command
}

var plainWord = regexp.MustCompile(`^[\pL\d_./:=+,@-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
