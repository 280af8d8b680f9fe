package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input"
)

// A Recipe is an algorithm with its flags. It is kept with a run, so that the job can be built again.
type Recipe struct {
	Algorithm  string   `json:"algorithm"`
	Damping    float64  `json:"damping,omitempty"`
	Iterations int      `json:"iterations,omitempty"`
	Tolerance  float64  `json:"tolerance,omitempty"`
	Weighted   bool     `json:"weighted,omitempty"`
	Sources    []string `json:"sources,omitempty"`
	Reverse    bool     `json:"reverse,omitempty"`
	MinWeight  *float64 `json:"min_weight,omitempty"`
	// Engine and Scheduler are as they were asked for, not as they were settled.
	Engine    engine.Kind      `json:"engine,omitempty"`
	Scheduler engine.Scheduler `json:"scheduler,omitempty"`

	sourceFile string
}

// ParseRecipe reads a stored Recipe, and reports whether it is one.
func ParseRecipe(stored json.RawMessage) (recipe Recipe, ok bool) {
	return recipe, json.Unmarshal(stored, &recipe) == nil && recipe.find() >= 0
}

func (r *Recipe) find() int {
	return slices.IndexFunc(algorithms, func(a algorithm) bool { return a.name == r.Algorithm })
}

// Job builds the job of a Recipe that came from AddAlgorithms or ParseRecipe.
func (r *Recipe) Job() engine.Job { return algorithms[r.find()].job(*r) }

// AddAlgorithms gives parent a subcommand for each algorithm, which takes arguments such as
// operands and calls run.
func AddAlgorithms(parent *cobra.Command, operands string, run func(*cobra.Command, Recipe, []string) error) {
	var names []string
	for _, a := range algorithms {
		recipe := Recipe{Algorithm: a.name}
		cmd := &cobra.Command{
			Use: a.name + " " + operands, Aliases: a.aliases, Short: a.summary, Args: Operands(1, math.MaxInt),
			Example: strings.TrimRight(fmt.Sprintf("  %s %s graph.ooc %s", parent.CommandPath(), a.name, a.example), " "),
			RunE: func(cmd *cobra.Command, args []string) error {
				if err := recipe.complete(cmd); err != nil {
					return err
				}
				return run(cmd, recipe, args)
			},
		}
		if a.flags != nil {
			a.flags(cmd.Flags(), &recipe)
		}
		parent.AddCommand(cmd)
		declareSwitches(parent, cmd)
		names = append(names, a.name)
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

// declareSwitches tells parent which flags of cmd take no value, or one that came before the name
// of cmd would swallow it.
func declareSwitches(parent, cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.NoOptDefVal != "" && parent.Flags().Lookup(flag.Name) == nil {
			parent.Flags().Bool(flag.Name, false, "")
			_ = parent.Flags().MarkHidden(flag.Name)
		}
	})
}

// Operands refuses a call with too few or too many arguments, and shows what it takes.
func Operands(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("usage: %s", strings.TrimSuffix(cmd.UseLine(), " [flags]"))
		}
		return nil
	}
}

// complete refuses what a job could not tell from a default, and reads --source-file.
func (r *Recipe) complete(cmd *cobra.Command) error {
	flags := cmd.Flags()
	if flags.Changed("iterations") && flags.Changed("tolerance") {
		return fault.Invalid("--iterations and --tolerance are two ways to stop: give one")
	}
	if r.Damping > 1 || math.IsInf(r.Tolerance, 0) {
		return fault.Invalid("--damping cannot be above 1, nor --tolerance infinite")
	}
	err := cmp.Or(Positive(cmd, "damping", r.Damping), Positive(cmd, "iterations", r.Iterations), Positive(cmd, "tolerance", r.Tolerance))
	if err == nil && flags.Changed("source-file") {
		err = r.readSources()
	}
	if err == nil && flags.Lookup("reverse") != nil && len(r.Sources) == 0 {
		return fault.Invalid("%s needs a vertex to start from: give --source ID", r.Algorithm)
	}
	return err
}

func (r *Recipe) readSources() error {
	ids, err := input.ReadIDs(r.sourceFile)
	if err != nil {
		return fmt.Errorf("--source-file: %w", err)
	}
	if len(ids) == 0 {
		return fault.Invalid("%s has no ids", r.sourceFile)
	}
	r.Sources = append(r.Sources, ids...)
	return nil
}

func (r *Recipe) setMinWeight(text string) error {
	weight, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(weight) || math.IsInf(weight, 0) {
		return errors.New("give a finite number")
	}
	r.MinWeight = &weight
	return nil
}
