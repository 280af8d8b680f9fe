package workload

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/ooc/ooc/bench/plain"
)

// Compare allows each value a relative error of slack.
func Compare(values, expected []float64, slack float64) error {
	if err := Same("vertices", len(values), len(expected)); err != nil {
		return err
	}
	for v, want := range expected {
		if !(math.Abs(values[v]-want) <= slack*want) {
			return fmt.Errorf("vertex %d has %v, not %v", v, values[v], want)
		}
	}
	return nil
}

// Same returns an error unless two counts agree.
func Same[N int | int64](what string, got, want N) error {
	if got != want {
		return fmt.Errorf("there are %d %s, not %d", got, what, want)
	}
	return nil
}

// verifyColors demands that each vertex has the least colour that none of its neighbours has.
func verifyColors(g *plain.Graph, values []float64) error {
	colors, takenBy := make([]uint32, len(values)), make([]int, len(values)+1)
	for v, value := range values {
		colors[v] = uint32(min(value, float64(len(values))))
	}
	for v, value := range values {
		for _, u := range g.Out.Of(uint32(v)) {
			takenBy[colors[u]] = v + 1
		}
		if least := slices.IndexFunc(takenBy, func(by int) bool { return by != v+1 }); value != float64(least) {
			return fmt.Errorf("vertex %d has the colour %v, and its least free one is %d", v, value, least)
		}
	}
	return nil
}

// EachRow reads CSV with a header, and uses the id and the first value of each row.
func EachRow(from io.Reader, use func(id uint32, value float64) error) error {
	lines := bufio.NewScanner(from)
	for lines.Scan(); lines.Scan(); {
		first, rest, _ := bytes.Cut(lines.Bytes(), []byte(","))
		second, _, _ := bytes.Cut(rest, []byte(","))
		id, err := strconv.ParseUint(string(first), 10, 32)
		value := float64(null)
		if err == nil && len(second) > 0 {
			value, err = strconv.ParseFloat(string(second), 64)
		}
		if err == nil {
			err = use(uint32(id), value)
		}
		if err != nil {
			return err
		}
	}
	return lines.Err()
}

// CheckCSV judges a result that has a row for each vertex, in the order of their ids.
func (t *Task) CheckCSV(text []byte) error {
	ids := t.Data.Graph().IDs
	values := make([]float64, 0, len(ids))
	err := EachRow(bytes.NewReader(text), func(id uint32, value float64) error {
		if len(values) == len(ids) || ids[len(values)] != id {
			return fmt.Errorf("row %d should not have the id %d", len(values)+1, id)
		}
		if slices.Contains([]string{"wcc", "scc", "cdlp"}, t.Algorithm()) { // their values are ids, and the loops' are vertices
			v, found := slices.BinarySearch(ids, uint32(value))
			if !found {
				return fmt.Errorf("the component of %d is %v, which is no id", id, value)
			}
			value = float64(v)
		}
		values = append(values, value)
		return nil
	})
	if err == nil {
		err = Same("rows", len(values), len(ids))
	}
	if err != nil {
		return err
	}
	return t.Check(values)
}

func countIf(values []float64, test func(v int, value float64) bool) (count int) {
	for v, value := range values {
		if test(v, value) {
			count++
		}
	}
	return count
}

// Groups counts the components of the right answer.
func (t *Task) Groups() int {
	return countIf(t.Expected(), func(v int, least float64) bool { return float64(v) == least })
}

// TriangleCount counts the triangles of the right answer.
func (t *Task) TriangleCount() (corners int) {
	for _, count := range t.Expected() {
		corners += int(count)
	}
	return corners / 3
}

// Reached counts the vertices that a search must reach.
func (t *Task) Reached() int {
	return countIf(t.Expected(), func(_ int, distance float64) bool { return distance != null })
}

// CheckParents judges a BFS tree, in which a vertex that was not reached has the parent -1.
func (t *Task) CheckParents(parents []float64) error {
	hops := t.Expected()
	for v, parent := range parents {
		right := hops[v] == null
		if parent >= 0 {
			_, joined := slices.BinarySearch(t.Data.Graph().In.Of(uint32(v)), uint32(parent))
			right = hops[v] == 0 || joined && hops[int(parent)]+1 == hops[v]
		}
		if !right {
			return fmt.Errorf("vertex %d should not have the parent %v", v, parent)
		}
	}
	return nil
}
