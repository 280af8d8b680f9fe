package runs

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc/internal/catalog"
	"github.com/ooc/ooc/internal/cli/algorithms"
	"github.com/ooc/ooc/internal/fault"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/cli/app"
)

func init() { app.Register(app.Runs, removeCommand) }

// removed is the JSON of rm. Removed has the names of Runs, with spaces between them.
type removed struct {
	Removed string   `json:"removed"`
	Runs    []string `json:"runs"`
}

func removeCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use: "rm STORE RUN...", Short: "Remove runs and free their disk space",
		Long: `Remove runs and free their disk space.

In a name, * stands for any text and ? for one character. Quote such a pattern, to keep it from the shell.`,
		Example: "  ooc rm graph.ooc nightly\n  ooc rm graph.ooc 'bfs-*' 'sssp-*'",
		Args:    app.Operands(2, math.MaxInt), ValidArgsFunction: app.CompleteRun,
		RunE: a.OnStore(func(_ *cobra.Command, store *ooc.Store, args []string) error {
			var names []string
			for _, pattern := range args[1:] {
				matches, err := matchRuns(store, pattern, len(args) == 2)
				if err != nil {
					return err
				}
				names = append(names, matches...)
			}
			names = slices.Compact(slices.Sorted(slices.Values(names)))
			for i, name := range names {
				err := store.Remove(name)
				if err != nil && i > 0 {
					err = fmt.Errorf("%w (already removed: %s)", err, strings.Join(names[:i], ", "))
				}
				if err != nil {
					return err
				}
			}
			return app.Answer(a.Console, removed{strings.Join(names, " "), names}, func(page *app.Page) {
				for _, name := range names {
					page.Line("Removed run %s.", name)
				}
			})
		}),
	}
}

// matchRuns returns the runs that a name or a pattern means. A name that is alone is left for Remove
// to judge, which also clears a run that has lost its status.
func matchRuns(store *ooc.Store, pattern string, alone bool) ([]string, error) {
	runs, err := store.Runs()
	if err != nil {
		return nil, err
	}
	var names, all []string
	for _, run := range runs {
		all = append(all, run.Name)
		if matches, _ := path.Match(pattern, run.Name); matches {
			names = append(names, run.Name)
		}
	}
	if len(names) > 0 {
		return names, nil
	}
	if strings.ContainsAny(pattern, "*?[") {
		return nil, fault.Invalid("no run matches %s; the store's runs: %s", pattern, catalog.Listed(all))
	}
	name, err := algorithms.FindRun(store, pattern)
	if alone && name == pattern {
		return []string{name}, nil
	}
	return []string{name}, err
}
