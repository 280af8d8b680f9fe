package algorithms

import (
	"fmt"
	"path/filepath"

	"github.com/ooc/ooc/internal/input"

	"github.com/spf13/pflag"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/fault"
)

// keepingNames adds --ids-from to the flags of an algorithm that finds components or communities.
func keepingNames(declare func(*pflag.FlagSet) build) func(*pflag.FlagSet) build {
	return func(flags *pflag.FlagSet) build {
		buildJob := declare(flags)
		path := flags.String("ids-from", "", "the `file` of an earlier export: clusters keep the names that they had there")
		column := flags.String("ids-column", "", "the `column` of names in --ids-from (default: the one named as this run's)")
		return func(call *Call) (engine.Job, error) {
			if *path == "" && (flags.Changed("ids-from") || flags.Changed("ids-column")) {
				return nil, fault.Invalid("give --ids-from the file of an earlier export")
			}
			call.IDsFrom, call.IDsColumn = *path, *column
			if call.command != nil && *path != "" && *path != "-" {
				if _, err := input.Expand([]string{*path}); err != nil {
					return nil, fmt.Errorf("--ids-from: %w", err)
				}
				// resume may be given in another directory.
				absolute, err := filepath.Abs(*path)
				if err != nil {
					return nil, err
				}
				call.Recipe.drop("ids-from")
				call.Recipe.add("ids-from", absolute)
			}
			return buildJob(call)
		}
	}
}
