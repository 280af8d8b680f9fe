package ooc_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
)

func add(t *testing.T, dir, text string) ooc.Updated {
	t.Helper()
	updated, err := ooc.Update(t.Context(), dir, ooc.Change{Add: file(t, "day.txt", text).Paths}, ooc.UpdateOptions{})
	must(t, err)
	return updated
}

func versions(t *testing.T, dir string) string {
	t.Helper()
	store := open(t, dir, ooc.Limits{})
	defer store.Close()
	info, err := store.Info()
	must(t, err)
	var numbers []int
	for _, version := range info.Versions {
		numbers = append(numbers, version.Version)
	}
	return fmt.Sprint(numbers)
}

func closed(t *testing.T, files ooc.Files) string {
	t.Helper()
	store, dir := onDisk(t, files)
	must(t, store.Close())
	return dir
}

func TestAnUpdateIsKnownByItsContents(t *testing.T) {
	first := file(t, "first.txt", "1 2 1\n")
	dir := closed(t, first)
	equal(t, add(t, dir, "1 2 2\n2 3 1\n").RepeatedEdges, 1)
	piped := ooc.Change{Add: []string{"-"}, Stdin: strings.NewReader("2,3,1\n1,2,2\n")}
	retried, err := ooc.Update(t.Context(), dir, piped, ooc.UpdateOptions{})
	must(t, err)
	equal(t, retried.Unchanged && retried.Version == 2 && retried.Repeats == 1, true)
	equal(t, add(t, dir, "").Empty, true)
	equal(t, add(t, dir, "3 4 1\n").Version, 3)

	earlier := ooc.StreamChange{Add: edges(ooc.Edge{Source: "1", Target: "2", Weight: 2}, ooc.Edge{Source: "2", Target: "3", Weight: 1})}
	_, err = ooc.UpdateEdges(t.Context(), dir, earlier, ooc.UpdateOptions{})
	refused(t, err, ooc.ErrInvalid, "Again")
	again, err := ooc.UpdateEdges(t.Context(), dir, earlier, ooc.UpdateOptions{Again: true})
	must(t, err)
	equal(t, again.Repeats, 3)
	equal(t, add(t, dir, "4 5 1\n").Version, 5)
	_, err = ooc.Rollback(dir, ooc.Limits{})
	must(t, err)
	equal(t, add(t, dir, "4 5 1\n").Unchanged, false)
	_, err = ooc.Ingest(t.Context(), dir, first, ooc.IngestOptions{})
	refused(t, err, ooc.ErrInvalid, "updated")
}

func TestARefusedUpdateChangesNothing(t *testing.T) {
	dir := closed(t, file(t, "first.txt", "1 2 1\n"))
	state := func() string {
		marker, err := os.ReadFile(filepath.Join(dir, "ooc.json"))
		must(t, err)
		return names(t, dir) + names(t, filepath.Join(dir, "generation-1")) + string(marker)
	}
	before := state()
	for naming, change := range map[string]ooc.Change{
		"bad.txt:2":    {Add: file(t, "bad.txt", "3 4 1\n5\n").Paths},
		"has weights":  {Add: file(t, "plain.txt", "3 4\n").Paths},
		"every vertex": {RemoveVertices: file(t, "all.txt", "1\n2\n").Paths},
		"add up":       {Add: file(t, "huge.txt", "1 2 1e308\n1 2 1e308\n").Paths},
		"is a store":   {Remove: []string{dir}},
		"directed":     {Add: file(t, "both.txt", "3 4 1\n").Paths, Options: ooc.ReadOptions{Undirected: true}},
		"nothing":      {},
	} {
		_, err := ooc.Update(t.Context(), dir, change, ooc.UpdateOptions{})
		refused(t, err, ooc.ErrInvalid, naming)
		equal(t, state(), before)
	}
	_, err := ooc.Rollback(dir, ooc.Limits{})
	refused(t, err, ooc.ErrInvalid, "no earlier")
}

func TestAnUpdateReadsAsTheIngestDid(t *testing.T) {
	first := file(t, "first.csv", "amount,payee,payer\n9,b,a\n9,x,a\n")
	first.Options = ooc.ReadOptions{
		SourceColumn: "payer", TargetColumn: "payee", WeightColumn: "amount", Where: "amount > 5",
		Vertices: file(t, "people.csv", "name,account\nAnn,a\nBob,b\nEve,e\n").Paths, IDColumn: "account", LabelColumn: "name", OnlyListed: true,
	}
	dir := closed(t, first)
	updated, err := ooc.Update(t.Context(), dir, ooc.Change{
		Add:            file(t, "add.csv", "payer,payee,amount\nb,c,7\nb,a,1\nb,y,8\nb,b,6\n").Paths,
		Remove:         file(t, "remove.csv", "payee,payer\nb,a\nz,a\n").Paths,
		RemoveVertices: file(t, "erase.txt", "e\n").Paths,
		Options:        ooc.ReadOptions{Vertices: file(t, "more.csv", "name,account\nCat,c\nAnna,a\n").Paths},
	}, ooc.UpdateOptions{})
	must(t, err)
	equal(t, fmt.Sprint(updated.AddedEdges, updated.RemovedEdges, updated.MissingEdges, updated.Filtered, updated.UnlistedRows), "2 1 1 1 1")
	result := run(t, open(t, dir, ooc.Limits{}), algo.BFS(algo.Search{Sources: []string{"b"}}), ooc.RunOptions{})
	equal(t, exported(t, result, 0), "id,hops,label\na,,Anna\nb,0,Bob\nc,1,Cat\n")
}

func TestRunsBelongToTheirVersion(t *testing.T) {
	old, dir := onDisk(t, file(t, "first.txt", "1 2\n3 4\n"))
	nightly := ooc.RunOptions{Name: "nightly"}
	first := exported(t, run(t, old, churn(nil), nightly), 0)
	stopMidway(t, old, "slow")
	add(t, dir, "0 1\n")
	equal(t, exported(t, run(t, old, churn(nil), nightly), 0), first) // an open store stays at its version
	must(t, old.Close())
	add(t, dir, "5 6\n")
	add(t, dir, "7 8\n")
	equal(t, versions(t, dir), "[1 3 4]")

	store := open(t, dir, ooc.Limits{})
	named := func() string {
		result, err := store.Result("nightly")
		must(t, err)
		return exported(t, result, 0)
	}
	_, err := store.Run(t.Context(), algo.Degree(), nightly)
	refused(t, err, ooc.ErrInvalid, "another program")
	stopMidway(t, store, "nightly")
	equal(t, named(), first)
	latest := exported(t, run(t, store, churn(nil), nightly), 0)
	equal(t, named() == latest && latest != first, true)
	equal(t, strings.HasSuffix(run(t, store, algo.Degree(), ooc.RunOptions{}).Run, "-v4"), true)

	_, err = store.Run(t.Context(), churn(nil), ooc.RunOptions{Name: "slow"})
	refused(t, err, ooc.ErrInvalid, "unfinished on version 1")
	_, err = store.At(2)
	refused(t, err, ooc.ErrInvalid, "1, 3, 4")
	at, err := store.At(1)
	must(t, err)
	equal(t, exported(t, run(t, at, churn(nil), ooc.RunOptions{Name: "slow"}), 0), first)
	_, err = ooc.Rollback(dir, ooc.Limits{})
	refused(t, err, ooc.ErrInUse, "version 4")
	must(t, store.Close())

	store = open(t, dir, ooc.Limits{})
	must(t, store.Remove("slow"))
	must(t, store.Close())
	_, err = ooc.Rollback(dir, ooc.Limits{})
	must(t, err)
	equal(t, versions(t, dir), "[3]")
	runs, err := open(t, dir, ooc.Limits{}).Runs()
	must(t, err)
	equal(t, len(runs), 0)
}

func TestAnUpdateReadsIDsAsTheIngestDid(t *testing.T) {
	const splink = "source_dataset_l,unique_id_l,source_dataset_r,unique_id_r\n"
	for _, c := range []struct{ first, add, vertices, want string }{
		{"source,target\nNew York,Rome\n", "source,target\nRome,Oslo\n", "San Jose\n", "New York|Oslo|Rome|San Jose"},
		{splink + "a,1,b,1\n", splink + "a,1,a,2\n", "source_dataset,unique_id\nb,7\n", "a:1|a:2|b:1|b:7"},
		{"1 2\n", "2 3\n", "account\n7\n", "1|2|3|7"},
	} {
		dir := closed(t, file(t, "first.csv", c.first))
		change := ooc.Change{Add: file(t, "add.csv", c.add).Paths, Options: ooc.ReadOptions{Vertices: file(t, "vertices.txt", c.vertices).Paths}}
		updated, err := ooc.Update(t.Context(), dir, change, ooc.UpdateOptions{})
		must(t, err)
		store, got := open(t, dir, ooc.Limits{}), make([]string, updated.Vertices)
		for rank := range got {
			got[rank], err = store.ID(engine.Rank(rank))
			must(t, err)
		}
		equal(t, strings.Join(got, "|"), c.want)
	}
}

func TestPageRankStartsFromAnEarlierVersion(t *testing.T) {
	// Rank goes slowly round a ring, and the vertex that feeds it makes the ranks uneven.
	store, dir := onDisk(t, file(t, "first.txt", chain(300)+"299 0\n1000 0\n1000 2000\n2000 2000\n"))
	yesterday := run(t, store, algo.PageRank(algo.PageRankOptions{}), ooc.RunOptions{Engine: engine.Sync})
	_, err := ooc.UpdateEdges(t.Context(), dir, ooc.StreamChange{Add: edges(ooc.Edge{Source: "-5", Target: "2000"})}, ooc.UpdateOptions{})
	must(t, err)
	today, err := store.At(0)
	must(t, err)
	cold := run(t, today, algo.PageRank(algo.PageRankOptions{}), ooc.RunOptions{Engine: engine.Sync})
	warm := run(t, today, algo.PageRank(algo.PageRankOptions{StartFrom: yesterday}), ooc.RunOptions{})
	if warm.Superstep >= cold.Superstep || !warm.Converged {
		t.Errorf("it took %d iterations, and %d from the start", warm.Superstep, cold.Superstep)
	}
	var distance float64
	for row, err := range ooc.Values[float64](t.Context(), warm) {
		must(t, err)
		want, err := ooc.Value[float64](cold, row.ID)
		must(t, err)
		distance += math.Abs(row.Value - want)
	}
	if distance > 2e-5 {
		t.Errorf("the ranks differ by %v", distance)
	}
}
