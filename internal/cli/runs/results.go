package runs

import (
	"cmp"
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/cli/algorithms"
	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/report"
)

// A checkpointFlag is --checkpoint: the id of one, or "latest". It is empty unless given.
type checkpointFlag string

const latestCheckpoint = "latest"

func addCheckpointFlag(cmd *cobra.Command) *checkpointFlag {
	flag := new(checkpointFlag)
	cmd.Flags().Var(flag, "checkpoint", "use the checkpoint with the id `N`, which info lists, or \"latest\"; the run may be unfinished, or still running")
	return flag
}

func (f *checkpointFlag) Type() string   { return "N" }
func (f *checkpointFlag) String() string { return string(*f) }

func (f *checkpointFlag) Set(text string) error {
	if _, err := strconv.Atoi(text); err != nil && text != latestCheckpoint {
		return errors.New(`give a checkpoint's number, or "latest"`)
	}
	*f = checkpointFlag(text)
	return nil
}

// use calls attempt with the id of the checkpoint. A running run may drop its latest before attempt
// has opened it, and then the next is tried.
func (f *checkpointFlag) use(store *ooc.Store, run string, attempt func(id int) error) error {
	if id, err := strconv.Atoi(string(*f)); err == nil {
		return attempt(id)
	}
	failure, tried := fault.Invalid("run %s has no checkpoint to read yet", run), 0
	for {
		info, err := store.RunInfo(run)
		if err != nil || len(info.Checkpoints) == 0 || info.Checkpoints[len(info.Checkpoints)-1].ID == tried {
			return cmp.Or(err, failure)
		}
		tried = info.Checkpoints[len(info.Checkpoints)-1].ID
		if failure = attempt(tried); !errors.Is(failure, ooc.ErrInvalid) {
			return failure
		}
	}
}

// results returns the results of the runs that names mean, and warns of any that did not converge.
func (f *checkpointFlag) results(a *app.App, store *ooc.Store, names []string) ([]*ooc.Result, error) {
	if len(names) > 1 && *f != "" && *f != latestCheckpoint {
		return nil, fault.Invalid("each run numbers its own checkpoints, so --checkpoint %s takes one run", *f)
	}
	var results []*ooc.Result
	for _, name := range names {
		result, err := f.result(store, name)
		if err != nil {
			return nil, err
		}
		if result.Final {
			warnUnconverged(a, result)
		}
		if result.GraphVersion < store.Version() && a.Version == 0 {
			a.Warn("run %s is of version %d of the graph, which has since been updated to version %d", result.Run, result.GraphVersion, store.Version())
		}
		results = append(results, result)
	}
	return results, nil
}

func (f *checkpointFlag) result(store *ooc.Store, name string) (result *ooc.Result, err error) {
	if name, err = algorithms.FindRun(store, name); err != nil {
		return nil, err
	}
	if *f == "" {
		return store.Result(name)
	}
	err = f.use(store, name, func(id int) (err error) {
		result, err = store.ResultAt(name, id)
		return err
	})
	return result, err
}

// warnUnconverged is for rows that go out with no summary to say how their run ended.
func warnUnconverged(a *app.App, result *ooc.Result) {
	if !result.Converged {
		a.Warn("run %s %s", result.Run, report.Outcome(result.Checkpoint))
	}
}
