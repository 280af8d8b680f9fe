package stores

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/human"
)

func init() { app.Register(app.Stores, verifyCommand) }

// verified is the JSON of verify.
type verified struct {
	Whole  bool     `json:"whole"`
	Damage []string `json:"damage"`
	Runs   []string `json:"runs"`
	Busy   []string `json:"busy,omitempty"`
	// Error and Kind are those of any command that fails.
	Error string `json:"error,omitempty"`
	Kind  string `json:"kind,omitempty"`
}

func verifyCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use: "verify STORE", Short: "Read the graph and every checkpoint, and name what is damaged", Example: "  ooc verify graph.ooc",
		Args: app.Operands(1, 1), ValidArgsFunction: app.CompleteStore,
		RunE: a.OnStore(func(cmd *cobra.Command, store *ooc.Store, args []string) error {
			verdict, err := store.Verify(cmd.Context(), a.Progress)
			if err != nil && !errors.Is(err, ooc.ErrDamaged) {
				return err
			}
			answer := verified{Whole: err == nil, Damage: []string{}, Runs: append([]string{}, verdict.Runs...), Busy: verdict.Busy}
			for _, damage := range verdict.Damage {
				a.Warn("%s", fault.ForCommand(damage))
				answer.Damage = append(answer.Damage, fault.ForCommand(damage))
			}
			failure := fmt.Errorf("%s has damage in %s: ingest --replace mends a graph, and run --fresh a run",
				args[0], human.Count(len(verdict.Damage), "place", "places"))
			if !answer.Whole {
				answer.Error, answer.Kind = failure.Error(), "damaged"
			}
			err = app.Answer(a.Console, answer, func(page *app.Page) {
				if answer.Whole {
					page.Line("%s is whole: its graph and %s.", args[0], human.Count(len(verdict.Runs), "run", "runs"))
				}
				for _, name := range verdict.Busy {
					page.Line("Run %s was not read, as it is running.", name)
				}
			})
			if err == nil && !answer.Whole {
				return failure
			}
			return err
		}),
	}
}
