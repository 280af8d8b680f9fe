package main

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/cli"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/human"
	"github.com/ooc/ooc/internal/input"
)

func (a app) addRun(root *cobra.Command) {
	cmd := &cobra.Command{
		Use: "run ALGORITHM GRAPH", Short: "Run an algorithm on a store, or on an input that is ingested first",
		Long: `Run an algorithm on a store, or on an input that is ingested first.

An input takes the flags of ingest, and its store is kept in the working directory.
A run that was stopped carries on, and one that had finished gives its stored result.`,
		Example: `  ooc run pagerank edges.csv
  ooc run sssp roads.ooc --source 42 --memory 256MiB --output distances.csv`,
	}
	root.AddCommand(cmd)
	var flags cli.RunFlags
	flags.AddIdentity(cmd)
	flags.AddAttempt(cmd)
	reading := addIngestFlags(cmd)
	cli.AddAlgorithms(cmd, "GRAPH", func(cmd *cobra.Command, recipe cli.Recipe, args []string) error {
		if err := flags.Check(cmd, a.App); err != nil {
			return err
		}
		dir, err := a.storeFor(cmd.Context(), args, reading, flags.Output.Path)
		if err != nil || reading.dryRun {
			return err
		}
		return a.onStore(func(cmd *cobra.Command, store *ooc.Store, _ []string) error {
			return a.Run(cmd.Context(), store, dir, recipe, flags)
		})(cmd, []string{dir})
	})
}

// storeFor returns the store that the arguments name, or ingests them into one.
func (a app) storeFor(ctx context.Context, args []string, reading *ingestFlags, output string) (string, error) {
	if inputs := slices.DeleteFunc(slices.Clone(args), isKeptStore); len(inputs) > 0 {
		args = inputs
	}
	if ooc.IsStore(args[0]) {
		if len(args) > 1 {
			return "", fault.Invalid("%s is a store, so %q is one argument too many: a flag takes one value, and can be repeated", args[0], args[1])
		}
		if flag := reading.given(); flag != "" {
			return "", fault.Invalid("--%s says how to read an input, and %s is already a store: give it to ooc ingest", flag, args[0])
		}
		return args[0], nil
	}
	files, err := reading.files(args)
	if err != nil {
		return "", err
	}
	if reading.dryRun {
		return "", a.dryRun(ctx, files)
	}
	if isInput(output, files) {
		return "", fault.Invalid("%s is an input, so it cannot be the output", output)
	}
	ingested, err := ooc.IngestUnder(ctx, ".", files, a.ingestOptions(reading))
	if err != nil {
		return "", err
	}
	a.noteIngest(ingested)
	describeGraph(a.Note, ingested.Dir, ingested.Info)
	if older := ingested.Older; len(older) > 0 {
		a.Note("%s of this name can be deleted if no longer needed: %s", human.Count(len(older), "other store", "other stores"), strings.Join(older, " "))
	}
	return ingested.Dir, nil
}

var keptName = regexp.MustCompile(`-[0-9a-z]{12}\.ooc$`)

// isKeptStore reports a store that an earlier run made of its input, which a shell's glob can match.
func isKeptStore(path string) bool { return keptName.MatchString(path) && ooc.IsStore(path) }

func isInput(output string, files ooc.Files) bool {
	written, err := os.Stat(output)
	if err != nil {
		return false
	}
	paths, _ := input.Expand(slices.Concat(files.Paths, files.Vertices))
	return slices.ContainsFunc(paths, func(path string) bool {
		read, err := os.Stat(path)
		return err == nil && os.SameFile(read, written)
	})
}

func (a app) resume() *cobra.Command {
	var flags cli.RunFlags
	cmd := &cobra.Command{
		Use: "resume STORE [RUN]", Short: "Carry on with a run; its name is needed only if several are unfinished",
		Example: "  ooc resume graph.ooc --memory 1GiB --output ranks.csv",
		Args:    cli.Operands(1, 2), ValidArgsFunction: completeRun,
		RunE: func(cmd *cobra.Command, args []string) error { return a.carryOn(cmd, args, &flags) },
	}
	flags.AddAttempt(cmd)
	return cmd
}

// carryOn opens the store twice, since the budget that it is opened with may come from the run.
func (a app) carryOn(cmd *cobra.Command, args []string, flags *cli.RunFlags) error {
	var run ooc.RunInfo
	err := a.onStore(func(_ *cobra.Command, store *ooc.Store, _ []string) (err error) {
		run, err = runToResume(store, args)
		return err
	})(cmd, args)
	if err != nil {
		return err
	}
	recipe, ok := cli.ParseRecipe(run.Recipe)
	if !ok {
		return fault.Invalid("run %s belongs to the program %q, which this command does not have: run that program again", run.Name, run.Program)
	}
	if err := flags.Check(cmd, a.App); err != nil {
		return err
	}
	if err := a.Inherit(cmd, run.Settings); err != nil {
		return err
	}
	flags.Options.Name, flags.Options.Engine, flags.Options.Scheduler = run.Name, recipe.Engine, recipe.Scheduler
	return a.onStore(func(cmd *cobra.Command, store *ooc.Store, _ []string) error {
		return a.Run(cmd.Context(), store, args[0], recipe, *flags)
	})(cmd, args)
}

// runToResume returns the run that was named, else the only unfinished one, else the only one.
func runToResume(store *ooc.Store, args []string) (ooc.RunInfo, error) {
	if len(args) > 1 {
		return store.RunInfo(args[1])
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
