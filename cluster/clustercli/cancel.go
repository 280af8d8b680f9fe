package clustercli

import (
	"github.com/spf13/cobra"

	"github.com/ooc/ooc/cluster"
	"github.com/ooc/ooc/internal/catalog"
	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/human"
)

func (a *command) cancel() *cobra.Command {
	var abandon bool
	cmd := &cobra.Command{
		Use: "cancel STORE RUN", Short: "End an unfinished run for good, and delete its data from the bucket",
		Args: app.Operands(2, 2), ValidArgsFunction: app.CompleteRun,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if abandon {
				err = cluster.Abandon(args[0], args[1])
			} else {
				err = a.connected(cmd, func(c *cluster.Cluster) error { return c.Cancel(cmd.Context(), args[0], args[1]) })
			}
			if err != nil {
				return err
			}
			return app.Answer(a.Console, map[string]string{"cancelled": args[1]}, func(page *app.Page) {
				page.Line("Run %s is no longer on the cluster.", args[1])
			})
		},
	}
	cmd.Flags().BoolVar(&abandon, "abandon", false, "only free the run in the store, because its cluster is gone")
	return cmd
}

func (a *command) clear() *cobra.Command {
	return &cobra.Command{
		Use: "clear", Short: "Delete the graphs that no run uses, from the bucket and the workers", Args: app.Operands(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.connected(cmd, func(c *cluster.Cluster) error {
				cleared, err := c.Clear(cmd.Context())
				if err != nil {
					return err
				}
				return app.Answer(a.Console, cleared, func(page *app.Page) {
					page.Line("Deleted %s, %s in all.", human.Count(cleared.Graphs, "graph or update", "graphs and updates"), human.Bytes(cleared.Bytes))
					if len(cleared.Runs) > 0 {
						page.Line("Kept those of the unfinished workflows %s.", catalog.Listed(cleared.Runs))
					}
				})
			})
		},
	}
}
