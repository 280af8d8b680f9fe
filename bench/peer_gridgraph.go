package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/ooc/ooc/internal/generate"
)

const (
	gridGraphName, gridGraphDir = "GridGraph", "gridgraph"
	gridGraphMethod             = "GridGraph: it has no setting for threads, and takes every core. Its budget is in whole GiB and, if smaller than the edges, " +
		"makes it bypass the OS cache, so it is given more than the edges. Ingest is the whole `preprocess` command, from binary edges that are already distinct " +
		"and renumbered, with no sync, checked by its count of edges. The rest is its own timer, to 0.01 s, and every vertex of the file that it leaves is checked: " +
		"float32 ranks within 1% of a loop that also loses the rank of dead ends, each BFS parent one hop nearer, each component's least vertex. " +
		"Its `wcc` follows edges one way, so it is given both directions."
	// gridGraphPartition is the number of vertices in a partition by GridGraph's default.
	gridGraphPartition = 1 << 20
)

func (b *bench) gridGraphPath(d *dataset) string { return filepath.Join(b.dir, d.name+".gridgraph") }

func (b *bench) gridGraphPreprocess(d *dataset, timeout time.Duration) (s sample, err error) {
	g, input := d.graph(), filepath.Join(b.dir, d.name+".pairs")
	err = writeEdges(input, g.Out.Edges(), func(to []byte, e generate.Edge) []byte {
		return binary.NativeEndian.AppendUint32(binary.NativeEndian.AppendUint32(to, e.Source), e.Target)
	})
	if err != nil {
		return s, err
	}
	err = remake(b.gridGraphPath(d), func(partial string) (err error) {
		var output []byte
		args := []string{filepath.Join(b.peers, gridGraphDir, "preprocess"), "-i", input, "-o", partial, "-t", "0",
			"-v", strconv.Itoa(len(g.IDs)), "-p", strconv.Itoa((len(g.IDs)-1)/gridGraphPartition + 1)}
		if s, output, err = b.measure(command{args: args, reads: input, timeout: timeout}); err != nil {
			return err
		}
		s.Disk, err = diskSize(partial)
		return errors.Join(err, checkPrinted(output, `edges = (\d+)`, g.Out.Len()))
	})
	return s, err
}

func (b *bench) gridGraphIngest(d *dataset) contender {
	return contender{gridGraphName, gridGraphMethod, func() (sample, error) { return b.gridGraphPreprocess(d, b.timeout) }}
}

// gridGraphRun returns no contender for a task that GridGraph has no program for.
func (b *bench) gridGraphRun(t *task) []contender {
	var run func() (sample, error)
	switch t.algorithm() {
	case "pagerank":
		ranks := sync.OnceValue(func() []float64 { return t.data.graph().LeakyPageRank(1, nil, iterations, b.threads) })
		check := func(values []float64) error { return compare(values, ranks(), float32Error) }
		run = gridGraphProgram[float32](b, t.data, "pagerank", check, "pagerank", strconv.Itoa(iterations))
	case "bfs":
		run = gridGraphProgram[int32](b, t.data, "parent", t.checkParents, "bfs", "0")
	case "wcc":
		run = gridGraphProgram[int32](b, t.data.bothWays(), "label", t.check, "wcc")
	default:
		return nil
	}
	return []contender{{gridGraphName, gridGraphMethod, run}}
}

// gridGraphProgram runs a program that leaves a V for each vertex in the file called result.
func gridGraphProgram[V int32 | float32](b *bench, d *dataset, result string, check func([]float64) error, program string, operands ...string) func() (sample, error) {
	return func() (sample, error) {
		dir := b.gridGraphPath(d)
		if !exists(dir) {
			if _, err := b.gridGraphPreprocess(d, 0); err != nil {
				return sample{}, err
			}
		}
		path, gibibytes := filepath.Join(dir, result), 1+8*2*d.rows>>30
		defer os.Remove(path)
		args := slices.Concat([]string{filepath.Join(b.peers, gridGraphDir, program), dir}, operands, []string{fmt.Sprint(gibibytes)})
		s, output, err := b.measure(command{args: args, reads: dir, timeout: b.timeout})
		if err != nil {
			return s, err
		}
		if s.Seconds, err = printed(output, `(?:took| in) (\S+) seconds`); err != nil {
			return s, err
		}
		file, err := os.ReadFile(path)
		if err != nil {
			return s, err
		}
		values := make([]V, len(d.graph().IDs))
		if _, err := binary.Decode(file, binary.NativeEndian, values); err != nil {
			return s, err
		}
		return s, check(floats(values))
	}
}

// checkParents judges a BFS tree, in which a vertex that was not reached has the parent -1.
func (t *task) checkParents(parents []float64) error {
	hops := t.expected()
	for v, parent := range parents {
		right := hops[v] == null
		if parent >= 0 {
			_, joined := slices.BinarySearch(t.data.graph().In.Of(uint32(v)), uint32(parent))
			right = hops[v] == 0 || joined && hops[int(parent)]+1 == hops[v]
		}
		if !right {
			return fmt.Errorf("vertex %d should not have the parent %v", v, parent)
		}
	}
	return nil
}
