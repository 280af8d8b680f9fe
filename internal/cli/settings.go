package cli

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
)

// keptFlags are those that a run remembers for resume.
var keptFlags = []string{"memory", "threads", "checkpoint-every", "keep-checkpoints"}

func (a *App) givenSettings(cmd *cobra.Command) ooc.Settings {
	settings := ooc.Settings{}
	for _, name := range keptFlags {
		if cmd.Flags().Changed(name) {
			settings[name] = cmd.Flag(name).Value.String()
		}
	}
	if settings["memory"] != "" {
		settings["memory"] = strconv.FormatInt(a.Limits.Memory, 10) // the flag prints itself rounded
	}
	return settings
}

// Inherit gives the flags that this call leaves out the values that earlier attempts gave them.
func (a *App) Inherit(cmd *cobra.Command, settings ooc.Settings) error {
	var taken []string
	for _, name := range keptFlags {
		if value, ok := settings[name]; ok && !cmd.Flags().Changed(name) {
			if err := cmd.Flags().Set(name, value); err != nil {
				return err
			}
			taken = append(taken, fmt.Sprintf("--%s %s", name, cmd.Flag(name).Value))
		}
	}
	if len(taken) == 0 {
		return nil
	}
	a.Note("As before: %s.", strings.Join(taken, ", "))
	return a.settleMemory(cmd.Flags().Changed("memory"))
}

// resumeCommand returns what to type to carry on with a run and write the same output.
func resumeCommand(dir, run string, output OutputFlags) string {
	command := "ooc resume " + shellWord(dir) + " " + shellWord(run)
	if output.Path != "" {
		command += " --output " + shellWord(output.Path)
	}
	if output.Top > 0 {
		command += fmt.Sprint(" --top ", output.Top)
	}
	return command
}

var plainWord = regexp.MustCompile(`^[\pL\d_./:=+,@-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
