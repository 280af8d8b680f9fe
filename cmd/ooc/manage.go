package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/cli"
	"github.com/ooc/ooc/internal/human"
)

func (a app) restore() *cobra.Command {
	var checkpoint int
	var name string
	cmd := &cobra.Command{
		Use: "restore STORE RUN --checkpoint N --name NEW", Short: "Make a new run, ready to resume, from a checkpoint of another",
		Example: "  ooc restore graph.ooc ranks --checkpoint 3 --name retry && ooc resume graph.ooc retry",
		Args:    cli.Operands(2, 2), ValidArgsFunction: completeRun,
		RunE: a.onStore(func(cmd *cobra.Command, store *ooc.Store, args []string) error {
			if err := store.Restore(cmd.Context(), args[1], checkpoint, name); err != nil {
				return err
			}
			run, err := store.RunInfo(name)
			if err != nil {
				return err
			}
			return cli.Answer(a.Console, run, func(page *cli.Page) {
				page.Line("Run %s is a copy of checkpoint %d of %s, and is %s.", name, checkpoint, args[1], run.Status)
			})
		}),
	}
	cmd.Flags().IntVar(&checkpoint, "checkpoint", 0, "the id `N` of the checkpoint, which ooc info lists")
	cmd.Flags().StringVar(&name, "name", "", "the `name` of the new run")
	_, _ = cmd.MarkFlagRequired("checkpoint"), cmd.MarkFlagRequired("name")
	return cmd
}

func (a app) remove() *cobra.Command {
	return &cobra.Command{
		Use: "rm STORE RUN", Short: "Remove a run and free its disk space", Example: "  ooc rm graph.ooc nightly",
		Args: cli.Operands(2, 2), ValidArgsFunction: completeRun,
		RunE: a.onStore(func(_ *cobra.Command, store *ooc.Store, args []string) error {
			if err := store.Remove(args[1]); err != nil {
				return err
			}
			answer := struct {
				Removed string `json:"removed"`
			}{args[1]}
			return cli.Answer(a.Console, answer, func(page *cli.Page) { page.Line("Removed run %s.", args[1]) })
		}),
	}
}

// verified is the JSON of verify.
type verified struct {
	Whole  bool     `json:"whole"`
	Damage []string `json:"damage"`
	Runs   []string `json:"runs"`
	Busy   []string `json:"busy,omitempty"`
}

func (a app) verify() *cobra.Command {
	return &cobra.Command{
		Use: "verify STORE", Short: "Read the graph and every checkpoint, and name what is damaged", Example: "  ooc verify graph.ooc",
		Args: cli.Operands(1, 1), ValidArgsFunction: completeStore,
		RunE: a.onStore(func(cmd *cobra.Command, store *ooc.Store, args []string) error {
			verdict, err := store.Verify(cmd.Context(), a.Progress)
			if err != nil && !errors.Is(err, ooc.ErrDamaged) {
				return err
			}
			answer := verified{Whole: err == nil, Damage: []string{}, Runs: append([]string{}, verdict.Runs...), Busy: verdict.Busy}
			for _, damage := range verdict.Damage {
				a.Warn("%v", damage)
				answer.Damage = append(answer.Damage, damage.Error())
			}
			err = cli.Answer(a.Console, answer, func(page *cli.Page) {
				if answer.Whole {
					page.Line("%s is whole: its graph and %s.", args[0], human.Count(len(verdict.Runs), "run", "runs"))
				}
				for _, name := range verdict.Busy {
					page.Line("Run %s was not read, as it is running.", name)
				}
			})
			if err == nil && !answer.Whole {
				return fmt.Errorf("%s has damage in %s: ingest --replace mends a graph, and run --fresh a run",
					args[0], human.Count(len(verdict.Damage), "place", "places"))
			}
			return err
		}),
	}
}
