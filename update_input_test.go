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

func TestAnUpdateHasNoRowOfCountsIfTheIngestHadNone(t *testing.T) {
	equal(t, add(t, closed(t, file(t, "first.txt", "7 8\n")), "4 3\n1 2\n2 3\n3 4\n").AddedEdges, 4)
}

func TestAShortIDInHexIsNoSpellingOfANumber(t *testing.T) {
	equal(t, add(t, closed(t, file(t, "first.txt", "a ff\nff 100\n1 b\nb c\n2e1 1df\n")), "1df 1e0\n1e2 20\n1df a\n1df b\n1df c\n").AddedVertices, 3)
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

func TestAnIDInAnotherSpellingIsRefused(t *testing.T) {
	const uuid, otherUUID = "0a1b2c3d-0000-4000-8000-00000000abcd", "ffffffff-0000-4000-8000-00000000abcd"
	const splink = "source_dataset_l,unique_id_l,source_dataset_r,unique_id_r\n"
	for _, c := range []struct{ first, id, naming string }{
		{"1.0,2.0\n", "2", `"2.0"`},
		{"1.0,2.0\n", "9", `"2.0"`},
		{"1.0,2.0\n", "2.00", `"2.0"`},
		{"1,2\n", "2.0", `"2"`},
		{"1,2\n2,3\n3,x\n", "2.0", `"2"`},
		{"100000,x\nx,1\n", "1e+05", `"100000"`},
		{"01234,98765\n", "1234", `"01234"`},
		{"1234,98765\n", "01234", `"1234"`},
		{"+4930123,+4930456\n", "4930123", `"+4930123"`},
		{uuid + "," + otherUUID + "\n", "{" + strings.ToUpper(uuid) + "}", uuid},
		{uuid + "," + otherUUID + "\n", strings.ReplaceAll(uuid, "-", ""), uuid},
		{splink + "a,1,b,7\n", "7", `"b:7"`},
	} {
		dir, pair := closed(t, file(t, "first.csv", c.first)), edges(ooc.Edge{Source: c.id, Target: c.id})
		for _, change := range []ooc.StreamChange{{Add: pair}, {Remove: pair}, {Vertices: ids(c.id)}, {RemoveVertices: ids(c.id)}} {
			_, err := ooc.UpdateEdges(t.Context(), dir, change, ooc.UpdateOptions{})
			refused(t, err, ooc.ErrInvalid, c.naming)
		}
		updated, err := ooc.UpdateEdges(t.Context(), dir, ooc.StreamChange{Add: pair, TextIDs: true}, ooc.UpdateOptions{})
		must(t, err)
		equal(t, updated.AddedVertices, 1)
	}
}

func TestFilesAreHeldToFloatsAndToZeros(t *testing.T) {
	dir := closed(t, file(t, "first.csv", "1.0,2.0\n"))
	change := ooc.Change{Add: file(t, "add.csv", "2,3\n").Paths}
	_, err := ooc.Update(t.Context(), dir, change, ooc.UpdateOptions{})
	refused(t, err, ooc.ErrInvalid, `the edges to add have the id "2"`)
	equal(t, add(t, dir, "2.0,3.0\n").AddedVertices, 1)
	change.IDs = "text"
	updated, err := ooc.Update(t.Context(), dir, change, ooc.UpdateOptions{})
	must(t, err)
	equal(t, updated.AddedVertices, 2)

	equal(t, add(t, closed(t, file(t, "first.csv", "01234,98765\n")), "01234,00007\n98765,55555\n").AddedVertices, 2)
}

func TestAnUpdateKeepsTheSidesOfABipartiteGraph(t *testing.T) {
	first := file(t, "first.csv", "1,1\n")
	first.Bipartite = true
	dir := closed(t, first)
	_, err := ooc.Update(t.Context(), dir, ooc.Change{RemoveVertices: file(t, "erase.txt", "1\n").Paths}, ooc.UpdateOptions{})
	refused(t, err, ooc.ErrInvalid, "source:")
	more := edges(ooc.Edge{Source: "1", Target: "2"}, ooc.Edge{Source: "source:1", Target: "target:2"})
	updated, err := ooc.UpdateEdges(t.Context(), dir, ooc.StreamChange{Add: more}, ooc.UpdateOptions{})
	must(t, err)
	equal(t, updated.AddedVertices == 1 && updated.Repeats == 1, true)
}

func TestFilesThatBelieTheIngestsFlagsAreRefused(t *testing.T) {
	for _, c := range []struct {
		ingest      ooc.ReadOptions
		add, naming string
	}{
		{ooc.ReadOptions{Header: "yes"}, "8,9\n9,10\n", "may be an edge"},
		{ooc.ReadOptions{Header: "no"}, "source,target\n8,9\n", "looks like a header"},
		{ooc.ReadOptions{Separator: ","}, "8;9\n", "the ingest's Files.Separator"},
		{ooc.ReadOptions{Format: "csv"}, "PAR1\x00\x00", "the ingest's Files.Format"},
		{ooc.ReadOptions{Header: "yes"}, "1,0\n9,8\n", ""},
		{ooc.ReadOptions{Header: "yes"}, "from,to\n8,9\n", ""},
		{ooc.ReadOptions{Header: "no"}, "source,8\n", ""},
	} {
		first := file(t, "first.csv", "0,1\n5,6\n")
		first.Options = c.ingest
		updated, err := ooc.Update(t.Context(), closed(t, first), ooc.Change{Add: file(t, "add.csv", c.add).Paths}, ooc.UpdateOptions{})
		if c.naming != "" {
			refused(t, err, ooc.ErrInvalid, c.naming)
			continue
		}
		must(t, err)
		equal(t, updated.AddedEdges, 1)
	}
}

func TestAnUpdateNamesTheIDThatTurnsIDsToText(t *testing.T) {
	first := add(t, closed(t, file(t, "first.txt", "1 2\n")), "2 3\n3 x\n").FirstText
	equal(t, first.ID == "x" && first.Line == 2, true)
}
