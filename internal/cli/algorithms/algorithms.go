// Package algorithms turns the flags of "run ALGORITHM" into a job, and keeps them as a recipe so
// that resume, or a worker of the cluster, can build the job again. Each other file registers the
// flags of some of package algo's algorithms. It may import the library and app.
package algorithms

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/fault"
)

// An algorithm is one subcommand of run.
type algorithm struct {
	name    string
	aliases []string
	summary string
	// example is the flags of a typical call.
	example string
	// flags declares the flags, with new variables each time, and returns what builds the job from them.
	flags func(*pflag.FlagSet) build
	isOwn bool
}

// A build checks the parsed flags and makes the job. It is called before any input is ingested.
type build func(*Call) (engine.Job, error)

var registered = map[string]algorithm{}

// register adds an algorithm to ooc and ooc-cluster. Its file calls it from init.
func register(a algorithm) { registered[a.name] = a }

// noFlags is the flags of an algorithm that has none.
func noFlags(job func() engine.Job) func(*pflag.FlagSet) build {
	return func(*pflag.FlagSet) build {
		return func(*Call) (engine.Job, error) { return job(), nil }
	}
}

// Own is a user's algorithm. It has the fields of cli.Algorithm.
type Own struct {
	Name    string
	Summary string
	Job     engine.Job
	Flags   func(*pflag.FlagSet) func() (engine.Job, error)
}

// RegisterOwn adds a user's algorithm. It panics if that is not well formed.
func RegisterOwn(own Own) {
	if own.Name == "" || strings.Contains(own.Name, " ") || (own.Job == nil) == (own.Flags == nil) {
		panic(fmt.Sprintf("the cli.Algorithm %q needs a Name of one word, and either a Job or Flags", own.Name))
	}
	a := algorithm{name: own.Name, summary: own.Summary, flags: own.declare, isOwn: true}
	if own.Job != nil {
		a.flags = noFlags(func() engine.Job { return own.Job })
	}
	register(a)
}

// HasOwn reports whether a user's algorithm is registered.
func HasOwn() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(registered)), func(a algorithm) bool { return a.isOwn })
}

func (own Own) declare(flags *pflag.FlagSet) build {
	buildOwn := own.Flags(flags)
	return func(*Call) (engine.Job, error) {
		job, err := buildOwn()
		if err != nil {
			return nil, fault.Invalid("%w", err)
		}
		if job == nil {
			return nil, fault.Invalid("%s built no job", own.Name)
		}
		return engine.WithParams(job, params(flags)), nil
	}
}

// params spells out every flag, given or not, in order of name.
func params(flags *pflag.FlagSet) string {
	var pairs []string
	flags.VisitAll(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		// Only the plain types are known to print all that they hold.
		if recorded := flag.Value.(*recorder); len(recorded.given) > 0 && !plainTypes[flag.Value.Type()] {
			values = recorded.given
		}
		for _, value := range values {
			pairs = append(pairs, flag.Name+"="+quoteIfNeeded(value))
		}
	})
	return strings.Join(pairs, " ")
}

var plainTypes = map[string]bool{"bool": true, "int": true, "int64": true, "uint": true, "uint64": true, "float64": true, "string": true, "duration": true}

func quoteIfNeeded(value string) string {
	if quoted := strconv.Quote(value); value == "" || strings.Contains(value, " ") || len(quoted) != len(value)+2 {
		return quoted
	}
	return value
}

// AddCommands gives parent a subcommand for each algorithm, which takes arguments such as operands
// and calls run. Give parent its own flags first.
func AddCommands(parent *cobra.Command, operands string, run func(*cobra.Command, *Call, []string) error) {
	if parent.PersistentFlags().Lookup("id-column") == nil {
		parent.PersistentFlags().String("id-column", "", "the `column` of ids in --source-file (default: the first)")
	}
	names := slices.Sorted(maps.Keys(registered))
	for _, name := range names {
		a := registered[name]
		call := newCall(a)
		cmd := &cobra.Command{
			Use: name + " " + operands, Short: a.summary, Args: app.Operands(1, math.MaxInt),
			Aliases: slices.DeleteFunc(slices.Clone(a.aliases), func(alias string) bool { return slices.Contains(names, alias) }),
			Example: strings.TrimRight(fmt.Sprintf("  ooc run %s graph.ooc %s", name, a.example), " "),
			RunE: func(cmd *cobra.Command, args []string) error {
				call.command = cmd.Flags()
				if err := cmp.Or(checkNames(parent, call), call.finish()); err != nil {
					return err
				}
				return run(cmd, call, args)
			},
		}
		cmd.Flags().AddFlagSet(call.flags)
		parent.AddCommand(cmd)
		declareSwitches(parent, cmd)
	}
	// Flags of a misspelt algorithm must not hide the misspelling.
	parent.FParseErrWhitelist.UnknownFlags = true
	parent.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fault.Invalid("name an algorithm: %s", strings.Join(names, ", "))
		}
		return fault.Invalid("%q is not an algorithm: there are %s", args[0], strings.Join(names, ", "))
	}
}

// checkNames refuses an algorithm's flag that would hide one of the command's, such as --memory.
func checkNames(parent *cobra.Command, call *Call) (err error) {
	call.flags.VisitAll(func(flag *pflag.Flag) {
		if parent.PersistentFlags().Lookup(flag.Name) != nil || parent.Root().PersistentFlags().Lookup(flag.Name) != nil {
			err = fault.Invalid("%s declares --%s, which the command already has: give its flag another name", call.Recipe.Algorithm, flag.Name)
		}
	})
	return err
}

// declareSwitches tells parent which flags of cmd take no value. Otherwise such a flag, given before
// the name of cmd, would take that name as its value.
func declareSwitches(parent, cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.NoOptDefVal != "" && parent.Flags().Lookup(flag.Name) == nil && parent.PersistentFlags().Lookup(flag.Name) == nil {
			parent.Flags().Bool(flag.Name, false, "")
			_ = parent.Flags().MarkHidden(flag.Name)
		}
	})
}
