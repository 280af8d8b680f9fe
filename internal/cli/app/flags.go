package app

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ooc/ooc/internal/fault"
)

// AddChoice adds a flag that takes one of some words, in any case.
func AddChoice[T ~string](flags *pflag.FlagSet, into *T, flag, usage string, words ...T) {
	value := choice[T]{into: into}
	for _, word := range words {
		value.words = append(value.words, string(word))
	}
	flags.Var(value, flag, usage+": "+strings.Join(value.words, ", "))
	_ = flags.SetAnnotation(flag, choicesKey, value.words) // the flag is there
}

// choicesKey is the annotation that holds the words of a choice.
const choicesKey = "choices"

// completeChoices offers the shell the words of each choice that cmd declares.
func completeChoices(cmd *cobra.Command) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if words := flag.Annotations[choicesKey]; words != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
		}
	})
}

type choice[T ~string] struct {
	into  *T
	words []string
}

func (c choice[T]) Type() string   { return "name" }
func (c choice[T]) String() string { return string(*c.into) }

func (c choice[T]) Set(word string) error {
	word = strings.ToLower(word)
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("choose from %s", strings.Join(c.words, ", "))
	}
	*c.into = T(word)
	return nil
}

// Positive refuses a flag that was given a value that is not above zero.
func Positive[T ~int | ~int64 | ~float64](flags *pflag.FlagSet, flag string, value T) error {
	if value > 0 || !flags.Changed(flag) {
		return nil
	}
	return fault.Invalid("--%s is %s: it must be above 0", flag, flags.Lookup(flag).Value)
}
