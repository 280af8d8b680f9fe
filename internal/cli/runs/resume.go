package runs

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/cli/algorithms"
	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/fault"
)

func init() { app.Register(app.Runs, resumeCommand) }

func resumeCommand(a *app.App) *cobra.Command {
	var flags Flags
	cmd := &cobra.Command{
		Use: "resume STORE [RUN]", Short: "Carry on with a run; its name is needed only if several are unfinished",
		Example: "  ooc resume graph.ooc --memory 1GiB --output ranks.csv",
		Args:    app.Operands(1, 2), ValidArgsFunction: app.CompleteRun,
		RunE: func(cmd *cobra.Command, args []string) error { return carryOn(a, cmd, args, &flags) },
	}
	flags.AddAttempt(cmd)
	return cmd
}

// carryOn opens the store twice, since the budget that it is opened with may come from the run.
func carryOn(a *app.App, cmd *cobra.Command, args []string, flags *Flags) error {
	var run ooc.RunInfo
	err := a.WithStore(args[0], func(store *ooc.Store) (err error) {
		run, err = runToResume(store, args)
		return err
	})
	if err != nil {
		return err
	}
	recipe, ok := algorithms.ParseRecipe(run.Recipe)
	if !ok {
		return fault.Invalid("run %s belongs to the program %q, which this command does not have: run that program again", run.Name, run.Program)
	}
	if err := flags.Check(cmd, a); err != nil {
		return err
	}
	if run.SettingsDamage != nil && run.Status != ooc.Finished && !cmd.Flags().Changed("memory") {
		return fmt.Errorf("run %s has lost the budget that it was begun with: %w; give --memory to carry on", run.Name, run.SettingsDamage)
	}
	a.Version = run.GraphVersion
	if err := inherit(a, cmd, run.Settings); err != nil {
		return err
	}
	flags.Options.Name, flags.Options.Engine, flags.Options.Scheduler = run.Name, recipe.Engine, recipe.Scheduler
	return a.WithStore(args[0], func(store *ooc.Store) error {
		call, err := recipe.CallWith(func() (io.ReadCloser, error) { return store.Attachment(run.Name) })
		if err != nil {
			return err
		}
		return Attempt(cmd.Context(), a, store, args[0], call, *flags)
	})
}

// runToResume returns the run that was named, else the only unfinished one, else the only one.
func runToResume(store *ooc.Store, args []string) (ooc.RunInfo, error) {
	if len(args) > 1 {
		name, err := algorithms.FindRun(store, args[1])
		if err != nil {
			return ooc.RunInfo{}, err
		}
		return store.RunInfo(name)
	}
	runs, err := store.Runs()
	if err != nil {
		return ooc.RunInfo{}, err
	}
	var unfinished []string
	for _, run := range runs {
		if run.Status != ooc.Finished || len(runs) == 1 {
			unfinished = append(unfinished, run.Name)
		}
	}
	switch len(unfinished) {
	case 0:
		return ooc.RunInfo{}, fault.Invalid("%s has no unfinished run", args[0])
	case 1:
		return store.RunInfo(unfinished[0])
	}
	return ooc.RunInfo{}, fault.Invalid("%s has several unfinished runs, so name one: %s", args[0], strings.Join(unfinished, ", "))
}
