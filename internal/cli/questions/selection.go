package questions

import (
	"cmp"
	"os"
	"regexp"
	"strings"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/human"
	"github.com/ooc/ooc/internal/input"
)

const selectionHelp = `--only, --only-file, --except-file and --around choose vertices, and the edges among them are kept.
If you give several, a vertex must pass them all. --min-weight then drops light edges.`

// selectionFlags choose a part of the graph.
type selectionFlags struct {
	*call
	only, around                   []string
	onlyFile, exceptFile, idColumn string
	skipMissing                    bool
	hops                           int
	minWeight                      float64

	skipped      int
	firstSkipped string
}

func addSelectionFlags(c *call) *selectionFlags {
	f, flags := &selectionFlags{call: c}, c.cmd.Flags()
	flags.StringArrayVar(&f.only, "only", nil, "keep the vertices that pass a `condition` on a run's first column, such as 'rings=42' or 'cores>=3'")
	flags.StringVar(&f.onlyFile, "only-file", "", "keep the vertices that a `file` lists")
	flags.StringVar(&f.exceptFile, "except-file", "", "leave out the vertices that a `file` lists")
	flags.StringVar(&f.idColumn, "id-column", "", "the `column` of those files that has the ids, by name or number")
	flags.BoolVar(&f.skipMissing, "skip-missing", false, "pass over ids in those files that are not vertices")
	flags.StringArrayVar(&f.around, "around", nil, "keep this `id`, and the vertices within --hops of it; repeat it for more")
	flags.IntVar(&f.hops, "hops", 1, "how many edges away --around reaches")
	flags.Float64Var(&f.minWeight, "min-weight", 0, "drop the edges that weigh less than `W`")
	c.addDirection("which way --around follows edges")
	return f
}

func (f *selectionFlags) check() error {
	flags := f.cmd.Flags()
	for _, name := range []string{"hops", "direction"} {
		if flags.Changed(name) && len(f.around) == 0 {
			return fault.Invalid("--%s goes with --around ID", name)
		}
	}
	if flags.Changed("id-column") && !flags.Changed("only-file") && !flags.Changed("except-file") {
		return fault.Invalid("--id-column goes with --only-file or --except-file")
	}
	if f.onlyFile == "-" && f.exceptFile == "-" {
		return fault.Invalid("--only-file and --except-file cannot both read standard input")
	}
	return app.Positive(flags, "hops", f.hops)
}

func (f *selectionFlags) selection(store *ooc.Store) (ooc.Selection, error) {
	flags := f.cmd.Flags()
	s := ooc.Selection{Around: f.around, Hops: f.hops, Direction: directions[f.direction], Repeats: repeats[f.repeats], TempDir: f.tempDir}
	if flags.Changed("min-weight") {
		s.MinWeight = &f.minWeight
	}
	if flags.Changed("only-file") {
		s.OnlyIDs = input.IDs(f.onlyFile, f.idColumn, os.Stdin)
	}
	if flags.Changed("except-file") {
		s.ExceptIDs = input.IDs(f.exceptFile, f.idColumn, os.Stdin)
	}
	if f.skipMissing {
		s.SkipMissing = func(id string) {
			f.skipped++
			f.firstSkipped = cmp.Or(f.firstSkipped, id)
		}
	}
	for _, text := range f.only {
		condition, err := parseCondition(store, text)
		if err != nil {
			return s, err
		}
		s.Only = append(s.Only, condition)
	}
	return s, f.check()
}

func (f *selectionFlags) noteSkipped() {
	if f.skipped > 0 {
		f.Note("Passed over %s, such as %q.", human.Count(f.skipped, "id that is not a vertex", "ids that are not vertices"), f.firstSkipped)
	}
}

// noteNoEdges explains an empty answer, which most often comes of naming a group by the wrong member.
func (f *selectionFlags) noteNoEdges() {
	if len(f.only) > 0 {
		f.Note("The selection has no edges. In --only, a group goes by the one id that names it, which ooc get STORE RUN ID shows for any member.")
	}
}

var comparison = regexp.MustCompile(`[<>]=?|=`)

// parseCondition splits text at the first comparison that follows the name of a run. Both a name and
// an id may have a "=" of their own.
func parseCondition(store *ooc.Store, text string) (_ ooc.Condition, firstErr error) {
	for _, at := range comparison.FindAllStringIndex(text, -1) {
		name := strings.TrimSpace(text[:at[0]])
		if firstErr == nil && strings.HasSuffix(name, "!") {
			return ooc.Condition{}, fault.Invalid("--only has no !=: use =, >=, <=, > or <, or list what to leave out in --except-file")
		}
		values, err := result(store, name)
		if err == nil {
			return ooc.Condition{Result: values, Comparison: text[at[0]:at[1]], Value: strings.TrimSpace(text[at[1]:])}, nil
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return ooc.Condition{}, cmp.Or(firstErr, fault.Invalid("--only %s is not a condition: write one such as 'RUN=VALUE' or 'RUN>=VALUE', in quotes", text))
}
