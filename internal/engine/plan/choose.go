package plan

import (
	"cmp"
	"slices"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/async"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/superstep"
	"github.com/ooc/ooc/internal/engine/switching"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/shards"
)

// chooseEngine checks the engine that was asked for, or picks one and says why.
func (p *Plan) chooseEngine(request Request, reader *shards.Reader) error {
	job := &p.job
	own := engine.Scheduler(job.Spec.Scheduler)
	for _, scheduler := range []engine.Scheduler{request.Scheduler, own} {
		if !slices.Contains([]engine.Scheduler{"", engine.FIFO, engine.Priority, engine.Sweep}, scheduler) {
			return fault.Invalid("there is no scheduler %q: choose fifo, priority or sweep", scheduler)
		}
	}
	switch request.Engine {
	case engine.Sync, engine.Async, engine.Serializable:
		job.Kind = request.Engine
	case engine.Auto, "":
		job.Kind, p.Reason = p.pickEngine(request, reader)
		p.isAuto = request.Scheduler == ""
	default:
		return fault.Invalid("there is no engine %q: choose auto, sync, async or serializable", request.Engine)
	}
	if job.Kind != engine.Sync {
		job.Scheduler = cmp.Or(request.Scheduler, own, engine.FIFO)
	}
	return checkEngine(job.Spec, job.Kind, request.Scheduler)
}

func (p *Plan) pickEngine(request Request, reader *shards.Reader) (kind engine.Kind, reason string) {
	switch spec := p.job.Spec; {
	case spec.Order == program.Exclusive:
		return engine.Serializable, "neighbours must not run together"
	case request.Scheduler != "":
		return engine.Async, "a scheduler was named"
	case spec.Order == program.Lockstep || lacksMerge(spec):
		return engine.Sync, "the algorithm works in rounds"
	case spec.Order == program.Tolerant:
		return engine.Sync, "it gives the same result every time"
	case spec.HasPriority && isLong(p.job.Graph, reader):
		return engine.Async, "the graph is many hops across, and a superstep would do little"
	}
	return engine.Sync, "a few wide supersteps cover the graph"
}

// lacksMerge reports whether a program scatters messages that hold something, and cannot merge them.
func lacksMerge(spec *program.Spec) bool {
	return spec.MessageSize() > 0 && spec.AnyPhase(func(p program.Phase) bool { return p.ScattersValue() && p.Merge == nil })
}

func checkEngine(spec *program.Spec, kind engine.Kind, scheduler engine.Scheduler) error {
	switch {
	case kind != engine.Serializable && spec.Order == program.Exclusive:
		return fault.Invalid("%s needs the serializable engine: in the %s engine neighbours act at once, each on the other's old value", spec.Name, kind)
	case kind != engine.Sync && spec.Order == program.Lockstep:
		return fault.Invalid("%s needs the sync engine: the answer that was asked for is defined by supersteps", spec.Name)
	case kind != engine.Sync && lacksMerge(spec):
		return fault.Invalid("%s needs the sync engine: the async engines merge messages, and it has no Merge", spec.Name)
	case kind == engine.Sync && scheduler != "":
		return fault.Invalid("the sync engine has no scheduler: %s is for async and serializable", scheduler)
	}
	return nil
}

// A graph is long if the ball around some vertex is still this small after so many hops. A grid's is
// about 1,200; a random graph of mean degree two has outgrown it long before.
const (
	probes       = 8
	probeHops    = 24
	probeMembers = 4096
)

// isLong reports whether most of a sample of vertices lie in parts of the graph like a road map.
func isLong(graph *shards.Graph, reader *shards.Reader) bool {
	walker, votes := walk.New(graph, reader, nil), 0
	for i := range uint64(probes) {
		votes += probe(walker, uint32(uint64(graph.Vertices)*(2*i+1)/(2*probes)))
		if left := int(probes - 1 - i); votes+left <= 0 || votes > left {
			break
		}
	}
	return votes > 0
}

// probe returns 1 if a vertex's ball grows slowly, -1 if it grows fast, and 0 if it ends.
func probe(walker *walk.Walker, start uint32) int {
	seen, frontier := map[uint32]bool{start: true}, []uint32{start}
	for range probeHops {
		var next []uint32
		for _, vertex := range frontier {
			for edges := walker.Open(vertex, walk.All); len(seen) < probeMembers && edges.Next(); {
				for _, neighbor := range edges.Neighbors {
					if !seen[neighbor] {
						seen[neighbor] = true
						next = append(next, neighbor)
					}
				}
			}
			walker.Close()
			if len(seen) >= probeMembers {
				return -1
			}
		}
		if len(next) == 0 {
			return 0
		}
		frontier = next
	}
	return 1
}

// divide shares out a budget for the engine that the job starts in, and if wide for the other too.
func (p *Plan) divide(config Config, wide bool) (exec.Shares, error) {
	demand, divide := async.Demand(&p.job), async.Divide
	if p.job.Kind == engine.Sync {
		demand, divide = superstep.Demand(&p.job), exec.Demand.Divide
	}
	if wide {
		demand = switching.Widen(demand, &p.job)
	}
	return divide(demand, config)
}

// shares gives up switching rather than refuse a budget.
func (p *Plan) shares(config Config) (exec.Shares, error) {
	if shares, err := p.divide(config, switching.Applies(&p.job)); err == nil {
		return shares, nil
	}
	return p.divide(config, false)
}

// newDriver throws.
func (p *Plan) newDriver(run *exec.Run) exec.Driver {
	switch {
	case switching.Applies(&p.job):
		_, noRoom := p.divide(run.Config, true)
		return switching.New(run, p.isAuto, noRoom)
	case p.job.Kind == engine.Sync:
		return superstep.New(run)
	}
	return async.New(run)
}
