// Package clustercli is the ooc-cluster command as a library, as package cli is the ooc command.
// docs/cluster.md is its guide. It may import cli and the packages under it.
package clustercli

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/cli"
	"github.com/ooc/ooc/cluster"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/cli/algorithms"
	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/cli/runs"
	"github.com/ooc/ooc/internal/fault"
)

// Main runs the command, with the built-in algorithms and those given, and exits.
// The workers must be the same program.
func Main(own ...cli.Algorithm) {
	for _, algorithm := range own {
		algorithms.RegisterOwn(algorithms.Own(algorithm))
	}
	root := &cobra.Command{
		Use:   app.ProgramName("ooc-cluster", len(own) > 0),
		Short: "Run ooc's algorithms on a Temporal cluster",
		Example: `  ooc worker --dir /var/tmp/ooc --temporal temporal:7233 --bucket s3://graphs
  ooc run pagerank graph.ooc --temporal temporal:7233 --bucket s3://graphs`,
	}
	a := &command{App: app.New(root)}
	flags := root.PersistentFlags()
	flags.StringVar(&a.config.Temporal, "temporal", "", "the Temporal server's `HOST:PORT` (default: from TEMPORAL_ADDRESS or temporal.toml, else localhost:7233)")
	flags.StringVar(&a.config.Bucket, "bucket", "", "a shared directory, or a `URL` such as s3://name?region=eu-west-1")
	flags.StringVar(&a.config.Queue, "queue", cluster.DefaultQueue, "the `name` of the workers' task queue")
	root.AddCommand(a.worker(), a.cancel(), a.clear())
	a.addRun(root)
	os.Exit(a.Main())
}

type command struct {
	*app.App
	config cluster.Config
}

// connected calls use with a connection to the cluster.
func (a *command) connected(cmd *cobra.Command, use func(*cluster.Cluster) error) error {
	if least := int64(budget.Least + cluster.Overhead); a.Limits.Memory < least {
		return budget.TooSmall(a.Limits.Memory, least)
	}
	if a.config.Bucket == "" {
		return fault.Invalid("give --bucket: a directory that all machines share, or a URL such as s3://name")
	}
	// This Block is never touched. It keeps the Go heap out of the room that the larger program takes.
	code, err := budget.Alloc(cluster.Code)
	if err != nil {
		return err
	}
	defer code.Free()
	a.config.Note = a.Note
	c, err := cluster.Connect(cmd.Context(), a.config)
	if err != nil {
		return err
	}
	return cmp.Or(use(c), c.Close())
}

func (a *command) worker() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use: "worker --dir DIR", Short: "Work on partitions until stopped", Args: app.Operands(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.connected(cmd, func(c *cluster.Cluster) error {
				return c.Work(cmd.Context(), cluster.WorkerOptions{Dir: dir, Limits: a.Limits, JobWithAttachment: buildJob})
			})
		},
	}
	cmd.Flags().StringVar(&dir, "dir", "", "the worker's own `directory`, for its shards and its scratch files")
	_ = cmd.MarkFlagRequired("dir") // it fails only for a flag that is not there
	return cmd
}

func buildJob(stored json.RawMessage, attachment func() (io.ReadCloser, error)) (engine.Job, error) {
	recipe, ok := algorithms.ParseRecipe(stored)
	if !ok {
		return nil, errors.New("it is not one of the algorithms of this worker")
	}
	call, err := recipe.CallWith(attachment)
	if err != nil {
		return nil, err
	}
	return call.Job, nil
}

func (a *command) addRun(root *cobra.Command) {
	cmd := &cobra.Command{
		Use: "run ALGORITHM STORE", Short: "Run an algorithm on the workers, and keep its result in the store",
		Long: `Run an algorithm on the workers, and keep its result in the store.

The run goes on if this command is stopped, and the same command picks it up again.`,
	}
	root.AddCommand(cmd)
	var flags runs.Flags
	flags.AddIdentity(cmd)
	flags.AddAttempt(cmd)
	a.AddAt(cmd)
	_ = cmd.PersistentFlags().MarkHidden("keep-checkpoints") // it is refused, with the reason
	partitions := cmd.PersistentFlags().Int("partitions", 0, "cut a new run into `N` partitions (default: one for each worker that is up)")
	split := cmd.PersistentFlags().Bool("split-gathers", false, "exchange less by adding up partial sums, which changes the last digits of pagerank")
	algorithms.AddCommands(cmd, "STORE", func(cmd *cobra.Command, call *algorithms.Call, args []string) error {
		if len(args) > 1 {
			return fault.Invalid("%q is one argument too many: a flag takes one value, and can be repeated", args[1])
		}
		if err := cmp.Or(flags.Check(cmd, a.App), app.Positive(cmd.Flags(), "partitions", *partitions)); err != nil {
			return err
		}
		if _, err := call.Recipe.CallWith(call.Attachment); err != nil {
			return err // as every worker would, once the graph had been published
		}
		return a.connected(cmd, func(c *cluster.Cluster) error {
			if *split {
				call.Job = cluster.SplitGathers(call.Job)
			}
			a.Limits.Memory -= cluster.Overhead
			flags.Options = c.Options(flags.Options, *partitions)
			return a.WithStore(args[0], func(store *ooc.Store) error { return runs.Attempt(cmd.Context(), a.App, store, args[0], call, flags) })
		})
	})
}
