package peer

import (
	"cmp"
	_ "embed"
	"errors"
	"strconv"

	"github.com/ooc/ooc/bench/internal/measure"
	"github.com/ooc/ooc/bench/internal/workload"
)

const igraphMethod = "igraph: in memory, on one thread, with no budget. The time is that of one call from Python, `coreness` or `connected_components`, " +
	"on a graph already loaded from distinct, renumbered edges. Its peak RSS includes the loading. Every vertex is checked."

//go:embed igraph.py
var igraphDriver string

// IgraphRun is for kcore and scc.
func (p *Set) IgraphRun(t *workload.Task) measure.Contender {
	return measure.Contender{Who: "igraph", Method: igraphMethod, Run: func() (measure.Sample, error) {
		input, err := p.Renumbered(cmp.Or(t.LoopData, t.Data))
		if err != nil {
			return measure.Sample{}, err
		}
		args := []string{p.Python, "-c", igraphDriver, t.Algorithm(), input, strconv.Itoa(len(t.Data.Graph().IDs))}
		s, output, err := p.Measure(measure.Command{Args: args, Timeout: p.Timeout})
		if err != nil {
			return s, err
		}
		numbers := AllPrinted(output, `(\S+)`)
		if len(numbers) == 0 {
			return s, errors.New("it printed nothing")
		}
		s.Seconds = numbers[0]
		return s, t.Check(numbers[1:])
	}}
}
