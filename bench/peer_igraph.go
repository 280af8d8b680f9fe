package main

import (
	_ "embed"
	"errors"
	"path/filepath"
	"strconv"

	"github.com/ooc/ooc/internal/generate"
)

const igraphMethod = "igraph: in memory, on one thread, with no budget. The time is that of one call from Python, `coreness` or `connected_components`, " +
	"on a graph already loaded from distinct, renumbered edges. Its peak RSS includes the loading. Every vertex is checked."

//go:embed peer_igraph.py
var igraphDriver string

// igraphRun is for kcore and scc.
func (b *bench) igraphRun(t *task) contender {
	return contender{"igraph", igraphMethod, func() (sample, error) {
		g, input := t.data.graph(), filepath.Join(b.dir, t.data.name+".igraph")
		err := writeEdges(input, g.Out.Edges(), func(to []byte, e generate.Edge) []byte {
			if t.data.undirected && e.Source > e.Target {
				return to
			}
			to = append(strconv.AppendUint(to, uint64(e.Source), 10), ' ')
			return append(strconv.AppendUint(to, uint64(e.Target), 10), '\n')
		})
		if err != nil {
			return sample{}, err
		}
		args := []string{b.python, "-c", igraphDriver, t.algorithm(), input, strconv.Itoa(len(g.IDs))}
		s, output, err := b.measure(command{args: args, timeout: b.timeout})
		if err != nil {
			return s, err
		}
		numbers := allPrinted(output, `(\S+)`)
		if len(numbers) == 0 {
			return s, errors.New("it printed nothing")
		}
		s.Seconds = numbers[0]
		return s, t.check(numbers[1:])
	}}
}
