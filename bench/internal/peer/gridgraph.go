package peer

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

	"github.com/ooc/ooc/bench/internal/measure"
	"github.com/ooc/ooc/bench/internal/workload"
	"github.com/ooc/ooc/internal/generate"
)

const (
	gridGraphName = "GridGraph"
	// GridGraphDir is the folder of its binaries.
	GridGraphDir    = "gridgraph"
	gridGraphMethod = "GridGraph: it has no setting for threads, and takes every core. Its budget is in whole GiB and, if smaller than the edges, " +
		"makes it bypass the OS cache, so it is given more than the edges. Ingest is the whole `preprocess` command, from binary edges that are already distinct " +
		"and renumbered, with no sync, checked by its count of edges. The rest is its own timer, to 0.01 s, and every vertex of the file that it leaves is checked: " +
		"float32 ranks within 1% of a loop that also loses the rank of dead ends, each BFS parent one hop nearer, each component's least vertex. " +
		"Its `wcc` follows edges one way, so it is given both directions."
	// gridGraphPartition is the number of vertices in a partition by GridGraph's default.
	gridGraphPartition = 1 << 20
)

func (p *Set) gridGraphPath(d *workload.Dataset) string {
	return filepath.Join(p.Dir, d.Name+".gridgraph")
}

func (p *Set) gridGraphPreprocess(d *workload.Dataset, timeout time.Duration) (s measure.Sample, err error) {
	g, input := d.Graph(), filepath.Join(p.Dir, d.Name+".pairs")
	err = workload.WriteEdges(input, g.Out.Edges(), func(to []byte, e generate.Edge) []byte {
		return binary.NativeEndian.AppendUint32(binary.NativeEndian.AppendUint32(to, e.Source), e.Target)
	})
	if err != nil {
		return s, err
	}
	err = measure.Remake(p.gridGraphPath(d), func(partial string) (err error) {
		var output []byte
		args := []string{filepath.Join(p.Binaries, GridGraphDir, "preprocess"), "-i", input, "-o", partial, "-t", "0",
			"-v", strconv.Itoa(len(g.IDs)), "-p", strconv.Itoa((len(g.IDs)-1)/gridGraphPartition + 1)}
		if s, output, err = p.Measure(measure.Command{Args: args, Reads: input, Timeout: timeout}); err != nil {
			return err
		}
		s.Disk, err = measure.DiskSize(partial)
		return errors.Join(err, checkPrinted(output, `edges = (\d+)`, g.Out.Len()))
	})
	return s, err
}

// GridGraphIngest preprocesses binary edges.
func (p *Set) GridGraphIngest(d *workload.Dataset) measure.Contender {
	return measure.Contender{Who: gridGraphName, Method: gridGraphMethod, Run: func() (measure.Sample, error) { return p.gridGraphPreprocess(d, p.Timeout) }}
}

// GridGraphRun returns no contender for a task that GridGraph has no program for.
func (p *Set) GridGraphRun(t *workload.Task) []measure.Contender {
	var run func() (measure.Sample, error)
	switch t.Algorithm() {
	case "pagerank":
		ranks := sync.OnceValue(func() []float64 { return t.Data.Graph().LeakyPageRank(1, nil, workload.Iterations, p.Threads) })
		check := func(values []float64) error { return workload.Compare(values, ranks(), float32Error) }
		run = gridGraphProgram[float32](p, t.Data, "pagerank", check, "pagerank", strconv.Itoa(workload.Iterations))
	case "bfs":
		run = gridGraphProgram[int32](p, t.Data, "parent", t.CheckParents, "bfs", "0")
	case "wcc":
		run = gridGraphProgram[int32](p, t.Data.BothWays(), "label", t.Check, "wcc")
	default:
		return nil
	}
	return []measure.Contender{{Who: gridGraphName, Method: gridGraphMethod, Run: run}}
}

// gridGraphProgram runs a program that leaves a V for each vertex in the file called result.
func gridGraphProgram[V int32 | float32](p *Set, d *workload.Dataset, result string, check func([]float64) error, program string, operands ...string) func() (measure.Sample, error) {
	return func() (measure.Sample, error) {
		dir := p.gridGraphPath(d)
		if !measure.Exists(dir) {
			if _, err := p.gridGraphPreprocess(d, 0); err != nil {
				return measure.Sample{}, err
			}
		}
		path, gibibytes := filepath.Join(dir, result), 1+8*2*d.Rows>>30
		defer os.Remove(path)
		args := slices.Concat([]string{filepath.Join(p.Binaries, GridGraphDir, program), dir}, operands, []string{fmt.Sprint(gibibytes)})
		s, output, err := p.Measure(measure.Command{Args: args, Reads: dir, Timeout: p.Timeout})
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
		values := make([]V, len(d.Graph().IDs))
		if _, err := binary.Decode(file, binary.NativeEndian, values); err != nil {
			return s, err
		}
		return s, check(workload.Floats(values))
	}
}
