package partition

import (
	"strings"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/fault"
)

// Check refuses, with the reason, a program that cannot run in partitions on any engine.
func Check(spec *program.Spec) error {
	switch {
	case spec.Edge != nil:
		return fault.Invalid("%s does not run on a cluster: it keeps data on edges, whose two ends may be on different workers", spec.Name)
	case spec.Gathers(program.TrianglesGather):
		return fault.Invalid("%s does not run on a cluster: counting triangles reads the lists of every shard", spec.Name)
	case spec.AnyPhase(func(p program.Phase) bool { return p.Gather.Groups != nil }):
		return fault.Invalid("%s does not run on a cluster: adding up groups reads the values of every shard", spec.Name)
	case spec.ScattersFlags:
		return fault.Invalid("%s does not run on a cluster: it scatters flags, which workers do not exchange", spec.Name)
	case spec.Gathers(program.ComponentsGather):
		return fault.Invalid("%s does not run on a cluster: gathering components reads the edges of every shard", spec.Name)
	}
	return nil
}

// splittableGather returns a program's only gather of emitted values, if it is by a declared fold. Else
// it returns nil: partial results are made before Between says which phase is next.
func splittableGather(spec *program.Spec) (only *program.Gather) {
	for i := range spec.Phases {
		gather := &spec.Phases[i].Gather
		if gather.Edges == 0 {
			continue
		}
		if only != nil || gather.Kind != program.FoldGather || !gather.Fold.Declared || gather.Edges == walk.Neighbors {
			return nil
		}
		only = gather
	}
	return only
}

// gatherToSplit returns the splittableGather if no bit depends on its order, or the program allows that.
func gatherToSplit(spec *program.Spec) *program.Gather {
	if gather := splittableGather(spec); gather != nil && (gather.Fold.AnyOrder || spec.SplitGathers) {
		return gather
	}
	return nil
}

// SplitGathers returns job with Spec.SplitGathers set, and its Params changed, if that makes a difference.
func SplitGathers(job engine.Job) engine.Job { return splitJob{job} }

type splitJob struct{ engine.Job }

func (s splitJob) Compile(target program.Target) (*program.Spec, error) {
	spec, err := s.Job.Compile(target)
	if err != nil {
		return nil, err
	}
	if gather := splittableGather(spec); target.Partitioned && gather != nil && !gather.Fold.AnyOrder {
		spec.SplitGathers = true
		spec.Params = strings.TrimSpace(spec.Params + " split-gathers")
	}
	return spec, nil
}
