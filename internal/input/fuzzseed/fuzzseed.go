// Package fuzzseed makes the first inputs of the readers' fuzz tests. It imports nothing of ooc.
package fuzzseed

import (
	"math/rand/v2"
	"testing"
)

// Add adds count texts to the corpus. Each is one of starts, and then fewer than length of pieces.
func Add(f *testing.F, count, length int, starts []string, pieces ...string) {
	random := rand.New(rand.NewPCG(1, 2))
	for range count {
		text := starts[random.IntN(len(starts))]
		for range random.IntN(length) {
			text += pieces[random.IntN(len(pieces))]
		}
		f.Add(text)
	}
}
