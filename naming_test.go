package ooc_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
)

func TestGroupsKeepTheirNames(t *testing.T) {
	const vertices, members = 5000, 7
	random := rand.New(rand.NewPCG(1, 2))
	store := inMemory(t, file(t, "edges.txt", chain(vertices)))
	earlier, sizes := []byte("id,cluster\n"), map[int]int{}
	for row := range 3000 {
		name := random.IntN(vertices/5)*6 - 20 // some are no longer vertices
		earlier = fmt.Appendf(earlier, "%d,%d\n", row, name)
		sizes[name]++
	}
	want := []byte("id,group\n")
	for rank := range vertices {
		first := rank - rank%members
		name := first
		for member := first; member < min(vertices, first+members); member++ {
			if sizes[member] > sizes[name] {
				name = member
			}
		}
		want = fmt.Appendf(want, "%d,%d\n", rank, name)
	}
	job := assign(engine.Output{Name: "group"}, func(rank int) engine.Rank { return engine.Rank(rank - rank%members) })
	options := ooc.RunOptions{IDsFrom: file(t, "earlier.csv", string(earlier)).Paths[0]}
	_, err := store.Run(t.Context(), job, options)
	refused(t, err, ooc.ErrInvalid, "IDsColumn")
	options.IDsColumn = "cluster"
	if exported(t, run(t, store, job, options), 0) != string(want) {
		t.Error("the names are wrong")
	}
	_, err = store.Run(t.Context(), algo.Degree(), options)
	refused(t, err, ooc.ErrInvalid, "components")
}

func TestARunIsUnfinishedUntilItHasItsNames(t *testing.T) {
	store := inMemory(t, file(t, "edges.txt", "source target\na b\nc d\n"))
	const monday = "id,component\nb,b\n"
	path := file(t, "monday.csv", monday).Paths[0]
	write := func(text string) { must(t, os.WriteFile(path, []byte(text), 0o600)) }
	options := ooc.RunOptions{Name: "job", IDsFrom: path, Started: func(ooc.Attempt) { write(monday + "d,d\n") }}
	_, err := store.Run(t.Context(), algo.WCC(algo.WCCOptions{}), options)
	refused(t, err, ooc.ErrInvalid, "changed")
	_, err = store.Result("job")
	refused(t, err, ooc.ErrInvalid, "not finished")

	options.Started = nil
	_, err = store.Run(t.Context(), algo.WCC(algo.WCCOptions{}), options)
	refused(t, err, ooc.ErrInvalid, "other parameters")
	write(monday)
	result := run(t, store, algo.WCC(algo.WCCOptions{}), options)
	equal(t, exported(t, result, 0), "id,component\na,b\nb,b\nc,c\nd,c\n")
	equal(t, fmt.Sprint(result.Facts), "[{kept_names 1}]")
}
