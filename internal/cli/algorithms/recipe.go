package algorithms

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/fault"
)

// A Recipe is an algorithm with its flags. It is kept with a run, so that the job can be built again.
type Recipe struct {
	Algorithm string `json:"algorithm"`
	// Flags are those that were given, in order, each as --name=value, or --name for a switch.
	// A value is quoted as in Go if it has spaces, quotes or bytes that JSON would change.
	Flags []string `json:"flags,omitempty"`
	// Engine and Scheduler are as they were asked for, not as they were settled.
	Engine    engine.Kind      `json:"engine,omitempty"`
	Scheduler engine.Scheduler `json:"scheduler,omitempty"`
}

func (r *Recipe) add(flag, value string) {
	r.Flags = append(r.Flags, "--"+flag+"="+quoteIfNeeded(value))
}

func (r *Recipe) addSwitch(flag string) { r.Flags = append(r.Flags, "--"+flag) }

func (r *Recipe) drop(flag string) {
	r.Flags = slices.DeleteFunc(r.Flags, func(given string) bool { return strings.HasPrefix(given, "--"+flag+"=") })
}

// ParseRecipe reads a stored Recipe, and reports whether it is of an algorithm that this command has.
func ParseRecipe(stored json.RawMessage) (recipe Recipe, ok bool) {
	var old format1Recipe
	if json.Unmarshal(stored, &recipe) != nil || json.Unmarshal(stored, &old) != nil {
		return recipe, false
	}
	old.addTo(&recipe)
	_, ok = registered[recipe.Algorithm]
	return recipe, ok
}

// A format1Recipe has the fields in which a store of format 1 keeps the flags.
type format1Recipe struct {
	Damping, Tolerance float64
	Iterations         int
	Weighted, Reverse  bool
	Sources            []string
	MinWeight          *float64 `json:"min_weight"`
}

func (old format1Recipe) addTo(r *Recipe) {
	if old.Damping != 0 {
		r.add("damping", fmt.Sprint(old.Damping))
	}
	if old.Iterations != 0 {
		r.add("iterations", fmt.Sprint(old.Iterations))
	} else if old.Tolerance != 0 {
		r.add("tolerance", fmt.Sprint(old.Tolerance))
	}
	if old.Weighted {
		r.addSwitch("weighted")
	}
	if old.Reverse {
		r.addSwitch("reverse")
	}
	if old.MinWeight != nil {
		r.add("min-weight", fmt.Sprint(*old.MinWeight))
	}
	for _, id := range old.Sources {
		r.add("source", id)
	}
}

// describeFlags returns the flags as one might type them, with only the first few values of a repeated one.
func (r Recipe) describeFlags() string {
	const mostRepeats = 5
	var words []string
	given := map[string]int{}
	for _, flag := range r.Flags {
		name, _, _ := strings.Cut(flag, "=")
		given[name]++
		if given[name] <= mostRepeats {
			words = append(words, strings.Replace(flag, "=", " ", 1))
		}
	}
	if left := len(r.Flags) - len(words); left > 0 {
		words = append(words, fmt.Sprintf("and %d more", left))
	}
	return strings.Join(words, " ")
}

// CallWith builds the job of a Recipe that came from ParseRecipe. attachment opens the run's, if it has one.
func (r Recipe) CallWith(attachment func() (io.ReadCloser, error)) (*Call, error) {
	call := newCall(registered[r.Algorithm])
	call.Attachment = attachment
	for _, flag := range r.Flags {
		name, value, hasValue := strings.Cut(strings.TrimPrefix(flag, "--"), "=")
		if !hasValue {
			value = "true"
		} else if strings.HasPrefix(value, `"`) {
			value, _ = strconv.Unquote(value) // add quoted it
		}
		if err := call.flags.Set(name, value); err != nil {
			return nil, fault.Invalid("the run was begun with %s, which %s no longer takes: %w", flag, r.Algorithm, err)
		}
	}
	return call, call.finish()
}

// A Call is an algorithm with the values of its flags.
type Call struct {
	Recipe Recipe
	Job    engine.Job
	// Attachment, if set, opens what the run must keep beside its recipe: a long list of sources.
	Attachment func() (io.ReadCloser, error)
	// Bind, if set, completes the Job and the Recipe once the store is open: for a job that reads another run.
	Bind func(*ooc.Store) error
	// IDsFrom and IDsColumn are those of ooc.RunOptions.
	IDsFrom, IDsColumn string

	flags *pflag.FlagSet
	build build
	// command has all the flags and arguments that were typed. It is nil if the call came from a recipe.
	command *pflag.FlagSet
}

func newCall(a algorithm) *Call {
	call := &Call{Recipe: Recipe{Algorithm: a.name}, flags: pflag.NewFlagSet(a.name, pflag.ContinueOnError)}
	call.build = a.flags(call.flags)
	call.record()
	return call
}

// finish builds the job, once the flags are parsed.
func (c *Call) finish() (err error) {
	c.Job, err = c.build(c)
	return err
}

// record makes the flags add to the recipe as they are parsed.
func (c *Call) record() {
	c.flags.VisitAll(func(flag *pflag.Flag) {
		if flag.DefValue == "[]" || flag.DefValue == "0s" {
			flag.DefValue = "" // --help leaves out a zero default only of the types that it knows
		}
		flag.Value = &recorder{Value: flag.Value, flag: flag.Name, recipe: &c.Recipe}
	})
}

// A recorder is a flag's value that keeps the text that it was given.
type recorder struct {
	pflag.Value
	flag   string
	recipe *Recipe
	given  []string
}

// GetSlice returns each value that the flag was given.
func (r *recorder) GetSlice() []string { return r.given }

func (r *recorder) Set(text string) error {
	r.given = append(r.given, text)
	if r.Type() == "bool" && text == "true" {
		r.recipe.addSwitch(r.flag)
	} else {
		r.recipe.add(r.flag, text)
	}
	return r.Value.Set(text)
}
