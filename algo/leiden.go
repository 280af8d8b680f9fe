package algo

import (
	"errors"
	"fmt"
	"math"

	"github.com/ooc/ooc/algo/internal/modularity"
	"github.com/ooc/ooc/engine"
)

// LeidenOptions are the parameters of [Leiden]. The zero value is ready to use.
type LeidenOptions struct {
	// Resolution is γ below. A greater one gives smaller communities. 0 stands for 1.
	Resolution float64
	// Weighted has two neighbours weigh the sum of all edges between them, and not 1.
	Weighted bool
	// Seed picks the order in which vertices move.
	Seed uint64
}

// Leiden finds communities of high modularity, and gives each vertex the least id in its own as an
// [engine.Rank]. Every community is connected. Direction and self-loops are ignored.
//
// Modularity is the share of the weight that lies inside communities, less γ times the sum of the
// squares of their volumes. A volume is a share of the ends of all edges, by weight.
//
// This is Traag, Waltman and van Eck, "From Louvain to Leiden" (2019). Vertices move to the community
// of a neighbour while that gains. Each community is then refined into connected groups, which are
// contracted into the vertices of the next level, until nothing merges. Refinement is greedy.
// A vertex moves in a turn that the seed gives it, so threads and budget cannot change the result.
func Leiden(options LeidenOptions) engine.Job {
	if options.Resolution == 0 {
		options.Resolution = 1
	}
	if !(options.Resolution > 0) || math.IsInf(options.Resolution, 0) {
		return engine.Refuse(fmt.Errorf("the resolution of leiden must be a number above 0, not %v", options.Resolution))
	}
	l := leiden{LeidenOptions: options}
	if options.Weighted {
		l.weights = engine.TotalWeight
	}
	return engine.Pipeline[engine.Rank]{
		Name: "leiden", Version: 1, TrustVersion: true,
		Params: fmt.Sprintf("resolution=%v weighted=%v seed=%d", options.Resolution, options.Weighted, options.Seed),
		Output: engine.Output{Name: "community"}, Weights: l.weights, NonNegative: options.Weighted,
		Steps: l.steps,
	}
}

type leiden struct {
	LeidenOptions
	weights engine.Weights
	// strengths has the weight at each vertex, and ends is their sum.
	strengths engine.Outcome
	ends      float64
}

// Each iteration starts from the communities of the one before. There is another only if that one
// raised modularity by leastRise of itself, and left more than leastRoom to gain.
const (
	mostIterations = 3
	leastRise      = 0.002
	leastRoom      = 0.05
)

func (l leiden) steps(g engine.Graph) engine.Outcome {
	l.strengths = g.Run("weighing", modularity.Strengths(l.weights))
	l.ends = l.strengths.Fact("ends")
	if math.IsNaN(l.ends) {
		g.Fail(errors.New("the weights add up to more than a float can hold"))
	}
	start := []engine.Input[member]{engine.From(l.strengths, func(m *member, strength float64) {
		m.volume = leastVolume
		if strength > leastVolume*l.ends {
			m.volume = float32(strength / l.ends)
		}
	})}
	var best engine.Outcome
	for iteration, quality := 1, math.Inf(-1); ; iteration++ {
		found := modularity.Measure(g, l.weights, l.Resolution, l.strengths, l.iterate(g, iteration, start))
		rise := found.Fact("modularity") - quality
		if rise > 0 {
			best, quality = found, found.Fact("modularity")
		}
		if iteration == mostIterations || rise <= leastRise*math.Abs(quality) || 1-quality < leastRoom {
			return best
		}
		start = append(start[:1], engine.From(best, func(m *member, least engine.Rank) { m.community = uint32(least) }))
	}
}

// iterate returns the outcome of the last level, in which each vertex is a community.
func (l leiden) iterate(g engine.Graph, iteration int, start []engine.Input[member]) engine.Outcome {
	at := level{leiden: l, start: start, isFirst: iteration == 1, names: g.Vertices()}
	for depth := 1; ; depth++ {
		stage := fmt.Sprintf("iteration %d, level %d: ", iteration, depth)
		at.turns = min(max(turnBudget/g.Vertices(), leastTurns), mostTurns)
		at.salt = scramble(l.Seed, uint64(iteration<<16|depth))
		refined := g.Run(stage+"refining", at.refining(g.Run(stage+"moving", at.moving())))
		if refined.Fact("merges") == 0 {
			return refined
		}
		at.names = g.Vertices()
		g = g.Contract(stage+"contracting", refined, at.weights)
		at.weights = engine.TotalWeight
		at.isFirst = false
		at.start = []engine.Input[member]{engine.From(refined, func(group *member, m member) {
			group.community = m.community
			group.volume += m.volume
		})}
	}
}

// A member is a vertex of a level.
type member struct {
	// Group is what refinement merges it into. It is named by the one member that never moved.
	Group     engine.Position
	community uint32
	// others is the volume of the rest of its community, or in refinement of its group.
	volume, others float32
}

// leastVolume is large enough that no member is lost in the rounding of a sum.
const leastVolume = 0x1p-50

// A level is done in passes, and a pass in turns, which are supersteps. Each vertex has one turn in
// a pass. Those that share a turn do not see each other move, so smaller graphs have more turns.
type level struct {
	leiden
	// start gives the members their volumes and, unless the level isFirst, communities below names.
	start   []engine.Input[member]
	isFirst bool
	names   int64
	turns   int64
	salt    uint64
}

const (
	leastTurns, mostTurns, turnBudget = 4, 32, 8 << 20
	// Moving ends after a pass that adds less than leastGain to modularity, or less than two parts in
	// turns of what the level has added. So a large level leaves more to the next, which costs less.
	leastGain = 1e-4
)

// turn returns the superstep in which a vertex runs in a pass. Superstep 1 comes before pass 1.
func (l *level) turn(vertex engine.Position, pass int64) int64 {
	return 2 + (pass-1)*l.turns + int64(scramble(l.salt, uint64(pass)<<32|uint64(vertex))>>32)*l.turns>>32
}

func (l *level) pass(superstep int64) int64 { return (superstep - 2 + l.turns) / l.turns }

func (l *level) endsPass(superstep int64) bool { return superstep > 1 && (superstep-1)%l.turns == 0 }

// gain is half of what modularity rises by when m, alone, joins a volume by edges of a weight.
func (l *level) gain(m *member, weight float64, volume float32) float64 {
	return weight/l.ends - l.Resolution*float64(m.volume)*float64(volume)
}

// volumes has each member emit what offer makes of the volume of the set that it is in.
func volumes[M any](set func(*member) uint32, offer func(m *member, volume float32) M) engine.Groups[member, M, float64] {
	return engine.Groups[member, M, float64]{
		Give: func(m *member) (uint32, float64) { return set(m), float64(m.volume) },
		Add:  func(total *float64, volume float64) { *total += volume },
		Ask:  set,
		Take: func(m *member, total float64) M {
			m.others = float32(total - float64(m.volume))
			return offer(m, float32(total))
		},
	}
}

// moving has each vertex in turn move to the neighbouring community that gains most.
func (l level) moving() engine.Job {
	type offer struct {
		community uint32
		volume    float32
	}
	type gains struct{ pass, level float64 }
	type vertex = engine.Vertex[member, offer, gains]
	type gather = engine.Gather[member, offer, gains]
	community := func(m *member) uint32 { return m.community }
	await := func(v *vertex) { v.WakeAt(l.turn(v.Position(), l.pass(v.Superstep())+1)) }
	move := func(v *vertex, list *engine.List[offer]) {
		m := &v.Value
		stay, best, most := l.gain(m, 0, m.others), m.community, math.Inf(-1)
		for list.NextSums() {
			for _, sum := range list.Sums {
				o, weight := sum.Value, sum.Weight
				if o.community == m.community {
					stay = l.gain(m, weight, m.others)
				} else if gain := l.gain(m, weight, o.volume); gain > most {
					best, most = o.community, gain
				}
			}
		}
		if most > stay {
			m.community = best
			v.Tally.pass += 2 * (most - stay)
		}
		// One that stays by a wide margin is not asked again.
		if 2*most > stay || stay <= 0 {
			await(v)
		}
	}
	return engine.Program[member, offer, gains]{
		Name: "moving", Weights: l.weights, Inputs: l.start,
		Init: func(v *vertex) {
			v.Value.Group = v.Position()
			if l.isFirst {
				v.Value.community = uint32(v.Position())
			}
		},
		// Each community first takes the name of one of its members on this level.
		Gather: gather{Groups: engine.Groups[member, offer, engine.Position]{
			Count: l.names, Ask: community,
			Give: func(m *member) (uint32, engine.Position) { return m.community, m.Group },
			Add:  func(name *engine.Position, member engine.Position) { *name = member },
			Take: func(m *member, name engine.Position) offer {
				m.community = uint32(name)
				return offer{}
			},
		}},
		Apply: await,
		Phases: []engine.Phase[member, offer, gains]{{ApplyPage: func(*engine.Page[member, offer, gains]) {}, Gather: gather{
			Groups: volumes(community, func(m *member, volume float32) offer { return offer{m.community, volume} }),
			Edges:  modularity.Direction(l.weights), List: move,
		}}},
		Reduce: func(total *gains, part gains) { total.pass += part.pass },
		Between: func(step *engine.Step[gains]) {
			step.Phase = int(min(step.Number, 1))
			step.Global.pass += step.Total.pass
			if l.endsPass(step.Number) {
				step.Change = step.Global.pass
				step.Global = gains{level: step.Global.level + step.Change}
				if step.Change < max(leastGain, 2*step.Global.level/float64(l.turns)) {
					step.Stop(true)
				}
			}
		},
	}
}

// refining has each vertex that is still alone join the neighbouring group in its community that gains
// most. It may not join one whose first member has the same turn and could leave, so groups stay connected.
func (l level) refining(moved engine.Outcome) engine.Job {
	type offer struct {
		group     engine.Position
		community uint32
		volume    float32
	}
	type vertex = engine.Vertex[member, offer, int64]
	await := func(v *vertex) { v.WakeAt(l.turn(v.Position(), l.pass(v.Superstep())+1)) }
	join := func(v *vertex, list *engine.List[offer]) {
		m, now, most, blocked := &v.Value, v.Superstep(), 0.0, false
		if m.others > 0 {
			return
		}
		for list.NextSums() {
			for _, sum := range list.Sums {
				o, weight := sum.Value, sum.Weight
				switch gain := l.gain(m, weight, o.volume); {
				case o.community != m.community || !(gain > most):
				case l.turn(o.group, l.pass(now)) == now:
					blocked = true
				default:
					m.Group, most = o.group, gain
				}
			}
		}
		if most > 0 {
			*v.Tally++
		} else if blocked {
			await(v)
		}
	}
	return engine.Program[member, offer, int64]{
		Name: "refining", Weights: l.weights, Apply: await, Reduce: func(merges *int64, part int64) { *merges += part },
		Inputs: []engine.Input[member]{engine.From(moved, func(m *member, in member) { *m = member{in.Group, in.community, in.volume, 0} })},
		Phases: []engine.Phase[member, offer, int64]{{ApplyPage: func(*engine.Page[member, offer, int64]) {}, Gather: engine.Gather[member, offer, int64]{
			Groups: volumes(func(m *member) uint32 { return uint32(m.Group) }, func(m *member, volume float32) offer { return offer{m.Group, m.community, volume} }),
			Edges:  modularity.Direction(l.weights), List: join,
		}}},
		// One pass is enough, unless it would end the iteration only because vertices shared a turn.
		Between: func(step *engine.Step[int64]) {
			step.Phase = int(min(step.Number, 1))
			step.Global += step.Total
			if l.endsPass(step.Number) && step.Global > 0 {
				step.Stop(true)
			}
		},
		Summary: func(step *engine.Step[int64]) []engine.Fact {
			return []engine.Fact{{Name: "merges", Value: float64(step.Global)}}
		},
	}
}

// scramble is SplitMix64's hash of the n-th number after a seed.
func scramble(seed, n uint64) uint64 {
	x := seed + (n+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
