package engine

import (
	"fmt"
	"iter"
	"reflect"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/ooc/ooc/internal/engine/kernel"
	"github.com/ooc/ooc/internal/engine/msglog"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/scheduler"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

var rules = map[Weights]*shards.Rule{LeastWeight: new(shards.Least), GreatestWeight: new(shards.Greatest), TotalWeight: new(shards.Sum)}

// Compile implements [Job].
func (p Program[V, M, A]) Compile(program.Target) (*program.Spec, error) {
	phases := append([]Phase[V, M, A]{{p.Filter, p.Gather, p.Apply, p.ApplyPage, p.Scatter, p.Merge, p.SortKey}}, p.Phases...)
	spec := &program.Spec{
		Name: p.Name, Version: p.Version, Params: p.Params, TrustVersion: p.TrustVersion, SameResultsSince: p.SameResultsSince,
		Value: reflect.TypeFor[V](), Message: reflect.TypeFor[M](), Aggregate: reflect.TypeFor[A](),
		Output: program.Output{Name: p.Output.Name, Columns: p.ColumnNames, Distance: p.Output.Distance, Edges: p.Output.Edges},
		Order:  program.Order(p.Order), Scheduler: string(p.Scheduler),
		Weights: rules[p.Weights], NonNegative: p.NonNegative,
		Sources: allSources(p.Sources, p.SourceIDs), SkipMissing: p.SkipMissing,
		HasInit: p.Init != nil || p.InitPage != nil, HasCheck: p.Check != nil, HasPriority: p.Priority != nil,
		Log: msglog.FormatOf[M](), SignalBytes: raw.Size[scheduler.Signal[M]](),
	}
	spec.ScattersFlags = slices.ContainsFunc(phases, func(p Phase[V, M, A]) bool { return p.Scatter.Flags })
	if spec.ScattersFlags {
		spec.Log = msglog.FormatOf[uint8]()
	}
	spec.NewInstance = func() program.Instance {
		return &instance[V, M, A]{program: &p, phases: phases, scattersFlags: spec.ScattersFlags}
	}
	if p.EdgeData != nil {
		spec.Edge, spec.EdgeData = p.EdgeData.describe()
	}
	if p.Values != nil {
		spec.Values = startingValues(p.Values)
	}
	for _, input := range p.Inputs {
		spec.Inputs = append(spec.Inputs, input.input)
	}
	if p.InitPage != nil && (p.Init != nil || p.Order != Lockstep) {
		return nil, fault.Invalid("%s has an InitPage, which takes the place of Init and needs the Order Lockstep", p.Name)
	}
	if err := checkSettings(spec, p.Weights); err != nil {
		return nil, err
	}
	for i := range phases {
		outline := phases[i].outline()
		if problem := outline.problem(spec); problem != "" {
			return nil, fault.Invalid("phase %d of %s %s", i, p.Name, problem)
		}
		if outline.hasFlags {
			outline.Merge = new(kernel.Or()).Untyped()
		}
		spec.Phases = append(spec.Phases, outline.Phase)
	}
	return spec, nil
}

func checkSettings(spec *program.Spec, weights Weights) error {
	switch {
	case spec.Name == "":
		return fault.Invalid("the program has no Name")
	case spec.Order > program.Exclusive:
		return fault.Invalid("the Order of %s is %d, which is none of the orders", spec.Name, spec.Order)
	case spec.EdgeData.FromWeight != nil && weights == 0:
		return fault.Invalid("the EdgeData of %s starts from weights, but Program.Weights is not set", spec.Name)
	case weights > TotalWeight:
		return fault.Invalid("the Weights of %s is %d, which is none of the choices", spec.Name, weights)
	}
	return nil
}

// allSources returns nil if there are none.
func allSources(listed []string, more iter.Seq2[string, error]) iter.Seq2[string, error] {
	if len(listed) == 0 {
		return more
	}
	return func(yield func(string, error) bool) {
		for _, id := range listed {
			if !yield(id, nil) {
				return
			}
		}
		if more != nil {
			more(yield)
		}
	}
}

func startingValues[V any](values iter.Seq2[string, V]) iter.Seq[program.StartingValue] {
	return func(yield func(program.StartingValue) bool) {
		var text []byte
		var held V
		values(func(id string, value V) bool {
			held = value
			text = fmt.Appendf(text[:0], "%q %#v", id, value)
			return yield(program.StartingValue{ID: id, Bytes: raw.BytesOf(&held), Hash: xxh3.Hash(text)})
		})
	}
}

// An outline says which fields of a Phase are set, so that the checks need not know its types.
type outline struct {
	program.Phase
	gathers                            int
	hasApply, hasApplyPage, hasSortKey bool
	hasGroups, hasFlags                bool
}

func (p *Phase[V, M, A]) outline() outline {
	gather := &p.Gather
	o := outline{hasApply: p.Apply != nil, hasApplyPage: p.ApplyPage != nil, hasSortKey: p.SortKey != nil, hasFlags: p.Scatter.Flags}
	o.Phase = program.Phase{
		Gather: program.Gather{
			Edges: walk.Direction(gather.Edges), Fold: gather.Fold.fold.Untyped(),
			Joining: program.Joining{Strong: gather.Components.Strong, MinWeight: gather.Components.MinWeight},
		},
		ScatterEdges: walk.Direction(p.Scatter.Edges), HasScatterFunc: p.Scatter.Func != nil,
		Merge: p.Merge.fold.Untyped(), HasFilter: p.Filter != nil,
	}
	o.noteGather(program.FoldGather, gather.Fold.isSet())
	o.noteGather(program.ListGather, gather.List != nil)
	o.noteGather(program.FuncGather, gather.Func != nil)
	o.noteGather(program.TrianglesGather, gather.Triangles != nil)
	o.noteGather(program.ComponentsGather, gather.Components.Func != nil)
	if gather.Groups != nil {
		o.hasGroups = true
		o.Gather.Groups = gather.Groups.grouping(nil, nil)
	}
	return o
}

func (o *outline) noteGather(kind program.GatherKind, isSet bool) {
	if isSet {
		o.Gather.Kind = kind
		o.gathers++
	}
}

// problem completes the sentence "phase N of the program", or is empty.
func (o *outline) problem(spec *program.Spec) string {
	gather, lockstep := &o.Gather, spec.Order == program.Lockstep
	applies := o.hasApply || o.hasApplyPage
	switch {
	case !applies && gather.Kind != program.ListGather && (!o.hasGroups || gather.HasResult() || o.ScatterEdges != 0):
		return "has no Apply"
	case !applies && !lockstep:
		return "has no Apply, which it needs unless the Order is Lockstep"
	case o.hasApply && o.hasApplyPage:
		return "sets both Apply and ApplyPage"
	case o.hasApplyPage && !lockstep:
		return "has an ApplyPage, which needs the Order Lockstep"
	case o.hasApplyPage && o.ScatterEdges != 0 && gather.Kind != program.ListGather:
		return "has an ApplyPage, which cannot scatter"
	case gather.Edges > walk.Neighbors || o.ScatterEdges > walk.Neighbors:
		return "has Edges that are none of the directions"
	case o.gathers > 1:
		return "sets more than one kind of Gather"
	case (gather.Edges != 0) != (gather.Kind == program.FoldGather || gather.Kind == program.ListGather):
		return "must set Gather.Edges and Gather.Fold together, or Gather.Edges and Gather.List"
	case o.hasGroups && gather.Groups == nil:
		return "has Groups that lack one of Give, Add, Ask and Take"
	case o.hasGroups && !lockstep:
		return "has Groups, which need the Order Lockstep"
	case gather.Joining != program.Joining{} && gather.Kind != program.ComponentsGather:
		return "has Gather.Components with no Func"
	case gather.Kind == program.TrianglesGather && !lockstep:
		return "gathers triangles, which needs the Order Lockstep"
	case gather.Kind == program.ComponentsGather && !lockstep:
		return "gathers components, which needs the Order Lockstep"
	case o.HasScatterFunc && o.ScatterEdges == 0:
		return "has a Scatter.Func but no Scatter.Edges"
	case o.HasFilter && !lockstep:
		return "has a Filter, which needs the Order Lockstep"
	case o.hasFlags && (!lockstep || o.ScatterEdges == 0):
		return "scatters flags, which needs Scatter.Edges and the Order Lockstep"
	case spec.ScattersFlags && (o.Merge != nil || o.HasScatterFunc || o.ScatterEdges != 0 && !o.hasFlags):
		return "sends values, in a program that scatters flags"
	case o.hasSortKey && o.Merge != nil:
		return "sets both Merge and SortKey"
	case spec.Weights == nil && o.readsWeights():
		return "reads weights, but Program.Weights is not set"
	}
	return ""
}

func (o *outline) readsWeights() bool {
	return o.Gather.Fold != nil && o.Gather.Fold.Weighted || o.Merge != nil && o.Merge.Weighted || o.Gather.Joining.MinWeight != nil
}
