// Package peer runs other engines on a workload, and checks what they give. It may import measure, workload and generate.
package peer

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/ooc/ooc/bench/internal/measure"
	"github.com/ooc/ooc/bench/internal/workload"
)

// A Set is the peers that are at hand, and their limits.
type Set struct {
	workload.Maker
	// Binaries is a directory with a folder for each peer, and Python a Python that has igraph.
	Binaries, Python string
	Memory           int64
	Timeout          time.Duration
}

// HasPeer reports whether Binaries has a peer's folder.
func (p *Set) HasPeer(dir string) bool {
	return p.Binaries != "" && measure.Exists(filepath.Join(p.Binaries, dir))
}

// AllPrinted returns the numbers that a pattern's group matches.
func AllPrinted(output []byte, pattern string) (numbers []float64) {
	for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(output, -1) {
		if number, err := strconv.ParseFloat(string(match[1]), 64); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

func printed(output []byte, pattern string) (float64, error) {
	if numbers := AllPrinted(output, pattern); len(numbers) == 1 {
		return numbers[0], nil
	}
	return 0, fmt.Errorf("it did not print one number like %#q", pattern)
}

func checkPrinted(output []byte, pattern string, want int) error {
	got, err := printed(output, pattern)
	if err == nil && got != float64(want) {
		err = fmt.Errorf("it printed %.0f for %#q, not %d", got, pattern, want)
	}
	return err
}
