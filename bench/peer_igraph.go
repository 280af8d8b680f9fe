package main

import (
	"cmp"
	_ "embed"
	"errors"
	"strconv"
)

const igraphMethod = "igraph: in memory, on one thread, with no budget. The time is that of one call from Python, `coreness` or `connected_components`, " +
	"on a graph already loaded from distinct, renumbered edges. Its peak RSS includes the loading. Every vertex is checked."

//go:embed peer_igraph.py
var igraphDriver string

// igraphRun is for kcore and scc.
func (b *bench) igraphRun(t *task) contender {
	return contender{"igraph", igraphMethod, func() (sample, error) {
		input, err := b.renumbered(cmp.Or(t.loopData, t.data))
		if err != nil {
			return sample{}, err
		}
		args := []string{b.python, "-c", igraphDriver, t.algorithm(), input, strconv.Itoa(len(t.data.graph().IDs))}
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
