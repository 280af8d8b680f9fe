// Als fits a recommender to made-up ratings by alternating least squares, with a gather that takes
// its neighbours a list at a time. It prints the error on the ratings after each number of iterations.
//
//	go run ./examples/als
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"strconv"

	"github.com/ooc/ooc"
)

type rating struct {
	user, item int
	stars      float64
}

// madeUp returns ratings that hidden factors explain, in order of user. Items are numbered from 0,
// and users after them. A few items have most of the ratings.
func madeUp(users, items, each int) (ratings []rating) {
	random := rand.New(rand.NewPCG(1, 2))
	hidden := make([]factors, items)
	for item := range hidden {
		hidden[item] = randomFactors(random.Uint64())
	}
	for user := items; user < items+users; user++ {
		taste, rated := randomFactors(random.Uint64()), map[int]bool{}
		for len(rated) < each {
			if item := random.IntN(1 + random.IntN(items)); !rated[item] {
				rated[item] = true
				ratings = append(ratings, rating{user, item, math.Round(3 + taste.predict(&hidden[item]))})
			}
		}
	}
	return ratings
}

func ingest(ctx context.Context, dir string, ratings []rating) error {
	edges := func(yield func(ooc.Edge, error) bool) {
		for _, r := range ratings {
			if !yield(ooc.Edge{Source: strconv.Itoa(r.user), Target: strconv.Itoa(r.item), Weight: r.stars}, nil) {
				return
			}
		}
	}
	_, err := ooc.IngestEdges(ctx, dir, ooc.Stream{Edges: edges, Weighted: true}, ooc.IngestOptions{})
	return err
}

// factorsOf returns a result by id.
func factorsOf(ctx context.Context, result *ooc.Result) (map[int]factors, error) {
	all := map[int]factors{}
	for row, err := range ooc.Values[factors](ctx, result) {
		if err != nil {
			return nil, err
		}
		id, err := strconv.Atoi(row.ID)
		if err != nil {
			return nil, err
		}
		all[id] = row.Value
	}
	return all, nil
}

func rootMeanSquare(ratings []rating, fitted map[int]factors) float64 {
	var squares float64
	for _, r := range ratings {
		user, item := fitted[r.user], fitted[r.item]
		squares += math.Pow(user.predict(&item)-r.stars, 2)
	}
	return math.Sqrt(squares / float64(len(ratings)))
}

func fit(ctx context.Context, dir string, ratings []rating, out io.Writer) error {
	if err := ingest(ctx, dir, ratings); err != nil {
		return err
	}
	store, err := ooc.Open(dir, ooc.Limits{})
	if err != nil {
		return err
	}
	defer store.Close()
	fmt.Fprintln(out, "iterations  error, stars")
	for _, iterations := range []int64{1, 3, 10} {
		result, err := store.Run(ctx, alternating(iterations), ooc.RunOptions{})
		if err != nil {
			return err
		}
		fitted, err := factorsOf(ctx, result)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%10d  %.3f\n", iterations, rootMeanSquare(ratings, fitted))
	}
	return nil
}

func main() {
	dir, err := os.MkdirTemp("", "als")
	if err == nil {
		err = errors.Join(fit(context.Background(), dir, madeUp(20_000, 1000, 50), os.Stdout), os.RemoveAll(dir))
	}
	if err != nil {
		log.Fatal(err)
	}
}
