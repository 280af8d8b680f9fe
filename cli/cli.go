// Package cli is the ooc command as a library. A program that calls [Main] has every command of ooc,
// with its own algorithms beside the built-in ones:
//
//	func main() { cli.Main(cli.Algorithm{Name: "layers", Job: layers}) }
//
// docs/cli.md is the reference of the commands. They are in the packages under internal/cli, which
// only this package and clustercli import.
package cli

import (
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/cli/algorithms"
	"github.com/ooc/ooc/internal/cli/app"

	// Each file of these packages registers its command.
	_ "github.com/ooc/ooc/internal/cli/questions"
	_ "github.com/ooc/ooc/internal/cli/runs"
	_ "github.com/ooc/ooc/internal/cli/stores"
)

// An Algorithm is a subcommand of run. Set Job, or Flags if the job has parameters.
type Algorithm struct {
	// Name is what follows "run". It takes the place of a built-in algorithm of that name.
	Name string
	// Summary is its line in --help.
	Summary string
	// Job is the job of an algorithm that has no flags.
	Job engine.Job
	// Flags declares the algorithm's flags, and returns the function that builds its job once they
	// are parsed. Their values are added to the job's Params, and are kept with the run for resume.
	// Of a flag that names a file, only the name counts: the job must cover the contents itself.
	// It may be called more than once, so each call needs variables of its own.
	Flags func(flags *FlagSet) Build
}

// A FlagSet declares flags, as that of the standard library does.
type FlagSet = pflag.FlagSet

// A Build makes a job. Its error is reported as a wrong call, before any work is done.
type Build = func() (engine.Job, error)

// Main runs the command that the process was given, and exits. It owns the process: it handles
// signals, and sets the Go memory limit from --memory.
func Main(own ...Algorithm) {
	for _, algorithm := range own {
		algorithms.RegisterOwn(algorithms.Own(algorithm))
	}
	name := app.ProgramName("ooc", len(own) > 0)
	first := "pagerank"
	if len(own) > 0 {
		first = own[0].Name
	}
	a := app.New(&cobra.Command{
		Use:   name,
		Short: "Compute on graphs that are larger than memory",
		Long: name + ` computes on graphs that are larger than memory.

It stays within --memory, and if it is stopped or killed, the same command carries on.`,
		Example: "  ooc run " + first + ` edges.csv
  ooc ingest graph.ooc parts/ && ooc run wcc graph.ooc --output components.parquet`,
	})
	a.AddRegistered()
	os.Exit(a.Main())
}
