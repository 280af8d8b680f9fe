package algorithms

import (
	"errors"
	"slices"
	"strings"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/fault"
)

// FindRun returns the name of the run that a user means: the one of that name, or else the only one
// of that algorithm. Runs on the store's own version come before those on others.
func FindRun(store *ooc.Store, name string) (string, error) {
	if _, err := store.RunInfo(name); !errors.Is(err, ooc.ErrInvalid) {
		return name, nil // whoever reads the run reports any other error
	}
	runs, err := store.Runs()
	if err != nil {
		return "", err
	}
	var all, current []string
	for _, run := range runs {
		recipe, _ := ParseRecipe(run.Recipe)
		if run.Program != name && recipe.Algorithm != name && !slices.Contains(registered[recipe.Algorithm].aliases, name) {
			continue
		}
		isLaterMethod := func(other ooc.RunInfo) bool {
			return other.Program == run.Program && other.Params == run.Params && other.GraphVersion == run.GraphVersion &&
				other.Version > run.Version && other.Status == ooc.Finished
		}
		if slices.ContainsFunc(runs, isLaterMethod) {
			continue
		}
		all = append(all, run.Name)
		if run.GraphVersion == store.Version() {
			current = append(current, run.Name)
		}
	}
	switch {
	case len(all) == 0:
		_, err := store.RunInfo(name)
		return name, err
	case len(all) == 1:
		return all[0], nil
	case len(current) == 1:
		return current[0], nil
	}
	return "", fault.Invalid("there are several runs of %s, so name one: %s", name, strings.Join(all, ", "))
}

// Describe spells out what a run computes: its algorithm and flags, or else its program and parameters.
func Describe(run ooc.RunInfo) string {
	if recipe, ok := ParseRecipe(run.Recipe); ok {
		return strings.TrimSpace(recipe.Algorithm + " " + recipe.describeFlags())
	}
	return strings.TrimSpace(run.Program + " " + run.Params)
}
