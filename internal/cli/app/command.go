package app

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
)

// A Group is a heading of --help.
type Group string

// The groups, each of which has a package of commands.
const (
	Stores    Group = "Making and keeping stores:"
	Runs      Group = "Running algorithms, and reading their results:"
	Questions Group = "Asking questions, which store nothing:"
)

type registration struct {
	group Group
	build func(*App) *cobra.Command
}

var registered []registration

// Register adds a command to ooc. The command's file calls it from init.
func Register(group Group, build func(*App) *cobra.Command) {
	registered = append(registered, registration{group, build})
}

// AddRegistered gives the App every command that has been registered.
func (a *App) AddRegistered() {
	for _, group := range []Group{Stores, Runs, Questions} {
		a.root.AddGroup(&cobra.Group{ID: string(group), Title: string(group)})
	}
	for _, command := range registered {
		cmd := command.build(a)
		cmd.GroupID = string(command.group)
		if command.group == Questions {
			a.AddAt(cmd)
		}
		a.root.AddCommand(cmd)
	}
}

// prepare gives cmd and its subcommands their completions, and puts the program's name in their examples.
func (a *App) prepare(cmd *cobra.Command) {
	completeChoices(cmd)
	cmd.Example = strings.ReplaceAll(cmd.Example, " ooc ", " "+a.program+" ")
	for _, sub := range cmd.Commands() {
		a.prepare(sub)
	}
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

// An Action is the work of a command whose first argument is a store.
type Action func(cmd *cobra.Command, store *ooc.Store, args []string) error

// OnStore makes a command's RunE, which opens the store for an action.
func (a *App) OnStore(act Action) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return a.WithStore(args[0], func(store *ooc.Store) error { return act(cmd, store, args) })
	}
}

// AddAt gives cmd and its subcommands --at, which WithStore obeys. Every question has it.
func (a *App) AddAt(cmd *cobra.Command) {
	if cmd.PersistentFlags().Lookup("at") == nil {
		cmd.PersistentFlags().IntVar(&a.Version, "at", 0, "use version `N` of the graph, which info lists (default: the newest)")
	}
}

// WithStore opens the store at dir, at a.Version, calls use, and closes it.
func (a *App) WithStore(dir string, use func(*ooc.Store) error) error {
	store, err := ooc.Open(dir, a.Limits)
	if err != nil {
		return err
	}
	at := store
	if a.Version != 0 {
		if at, err = store.At(a.Version); err != nil {
			return cmp.Or(err, store.Close())
		}
	}
	return cmp.Or(use(at), store.Close())
}

// CompleteStore offers directories for the first argument, and nothing after it.
func CompleteStore(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return nil, cobra.ShellCompDirectiveFilterDirs
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}

// CompleteRun also offers the store's runs for the second, and for the rest if the command takes several.
func CompleteRun(cmd *cobra.Command, args []string, typed string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	takesSeveral := strings.Contains(cmd.Use, "RUN...")
	if len(args) == 0 || len(args) > 1 && !takesSeveral {
		return CompleteStore(cmd, args, typed)
	}
	if store, err := ooc.Open(args[0], ooc.Limits{}); err == nil {
		defer store.Close()
		runs, _ := store.Runs()
		for _, run := range runs {
			names = append(names, cobra.CompletionWithDesc(run.Name, string(run.Status)))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
