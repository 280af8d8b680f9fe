package ooc_test

import (
	"strings"
	"testing"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/algo"
)

func TestAnUpdateFollowsWhatTheIngestDetected(t *testing.T) {
	for _, c := range []struct{ name, first, add, want string }{
		{"ends in another order", "a,b,weight\n1,2,1\n", "b,a,weight\n3,2,1\n", "1,0 2,1 3,2"},
		{"a likelier weight", "source,target,cost\n1,2,5\n", "source,target,weight,cost\n2,3,77,1\n", "1,0 2,5 3,6"},
		{"other names", "source,target,cost\n1,2,5\n", "from,to,weight\n2,3,1\n", "1,0 2,5 3,6"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := closed(t, file(t, "first.csv", c.first))
			piped := ooc.Change{Add: []string{"-"}, Stdin: strings.NewReader(c.add)}
			_, err := ooc.Update(t.Context(), dir, piped, ooc.UpdateOptions{})
			must(t, err)
			result := run(t, open(t, dir, ooc.Limits{}), algo.SSSP(algo.Search{Sources: []string{"1"}}), ooc.RunOptions{})
			equal(t, strings.Join(strings.Fields(exported(t, result, 0))[1:], " "), c.want)
		})
	}
}

func TestAnUpdateHasNoHeaderIfTheIngestHadNone(t *testing.T) {
	dir := closed(t, file(t, "first.csv", "ann,bob\nbob,ann\n"))
	updated, err := ooc.Update(t.Context(), dir, ooc.Change{Add: file(t, "add.csv", "cat,dan\n").Paths}, ooc.UpdateOptions{})
	must(t, err)
	equal(t, updated.AddedVertices, 2)
}

func TestAnUpdateHoldsIDsToTheGraphsSpelling(t *testing.T) {
	first := file(t, "first.csv", "1,2\n2,3\n")
	_, err := ooc.Update(t.Context(), closed(t, first), ooc.Change{Add: file(t, "add.csv", "2.0,3.0\n").Paths}, ooc.UpdateOptions{})
	refused(t, err, ooc.ErrInvalid, "another spelling")

	first.IDs = "numbers"
	updated, err := ooc.Update(t.Context(), closed(t, first), ooc.Change{RemoveVertices: file(t, "erase.txt", "3.0\n").Paths}, ooc.UpdateOptions{})
	must(t, err)
	equal(t, updated.RemovedVertices, 1)
}
