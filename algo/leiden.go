package algo

import (
	"fmt"
	"math"

	"github.com/ooc/ooc/algo/internal/modularity"
	"github.com/ooc/ooc/bitmap"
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
// A vertex moves in a turn that its rank and the seed give it, so nothing else can change the result.
func Leiden(options LeidenOptions) engine.Job {
	if options.Resolution == 0 {
		options.Resolution = 1
	}
	if !(options.Resolution > 0) || math.IsInf(options.Resolution, 0) {
		return engine.Refuse(fmt.Errorf("the resolution of leiden must be a number above 0, not %v", options.Resolution))
	}
	var weights engine.Weights
	if options.Weighted {
		weights = engine.TotalWeight
	}
	return engine.Pipeline[engine.Rank]{
		Name: "leiden", Version: 2, TrustVersion: true,
		Params: fmt.Sprintf("resolution=%v weighted=%v seed=%d", options.Resolution, options.Weighted, options.Seed),
		Output: engine.Output{Name: "community"}, Weights: weights, NonNegative: options.Weighted,
		Steps: func(g engine.Graph) engine.Outcome {
			return level{LeidenOptions: options, Measure: modularity.Weigh(g, weights), names: g.Vertices()}.search(g)
		},
	}
}

// A level is one graph of an iteration: the store's, or a contraction.
type level struct {
	LeidenOptions
	modularity.Measure
	// start gives the members communities below names. Without it each starts alone.
	start []engine.Input[member]
	names int64
	// Moving is done in passes, and a pass in turns, which are supersteps. Each vertex has one turn in
	// a pass. Those that share a turn do not see each other move, so smaller graphs have more turns.
	// Refinement is one pass.
	turns, refiningTurns int64
	salt                 uint64
}

const (
	// Each iteration starts from the communities of the one before. There is another only if that one
	// raised modularity by leastRise of itself, and left more than leastRoom to gain.
	mostIterations       = 3
	leastRise, leastRoom = 0.002, 0.05
	// Luck counts for more in a small graph, so that has several tries.
	mostTries, tryBudget = 6, 100_000

	leastTurns, mostTurns, turnBudget = 3, 32, 2 << 20
	// Moving ends after a pass that adds less than leastGain to modularity, or less than one part in
	// turns of what the level has added, and after at most one more than refiningTurns. So a large level
	// leaves more to the next, which costs less.
	leastGain = 1e-4
)

func (l level) search(g engine.Graph) engine.Outcome {
	best := l.iterate(g, 1)
	for try := 2; try <= min(mostTries, int(tryBudget/(g.Edges()+1))); try++ {
		if found := l.iterate(g, try); found.Fact("modularity") > best.Fact("modularity") {
			best = found
		}
	}
	return best
}

func (l level) iterate(g engine.Graph, try int) (best engine.Outcome) {
	for iteration, quality := 1, math.Inf(-1); ; iteration++ {
		found := l.climb(g, (try-1)*mostIterations+iteration)
		rise := found.Fact("modularity") - quality
		if rise > 0 {
			best, quality = found, found.Fact("modularity")
		}
		if iteration == mostIterations || rise <= leastRise*math.Abs(quality) || 1-quality < leastRoom {
			return best
		}
		l.start = []engine.Input[member]{engine.From(best, func(m *member, least engine.Rank) { m.community = least })}
	}
}

// climb is one iteration. On its last level each vertex is a community.
func (l level) climb(stored engine.Graph, iteration int) engine.Outcome {
	for g, depth := stored, 1; ; depth++ {
		stage := fmt.Sprintf("iteration %d, level %d: ", iteration, depth)
		l.refiningTurns = min(max(turnBudget/g.Vertices(), 1), mostTurns)
		l.turns = max(l.refiningTurns, leastTurns)
		l.salt = scramble(l.Seed, uint64(iteration<<16|depth))
		// The first groups of a large graph are only a start.
		rough := l
		rough.IsRough = l.start == nil && l.refiningTurns == 1
		refined := g.Run(stage+"moving and refining", rough.program())
		if refined.Fact("merges") == 0 {
			return modularity.Name(stored, l.Communities(g, l.Resolution))
		}
		l.names = g.Vertices()
		l.start = []engine.Input[member]{engine.From(refined, func(group *member, m member) { group.community = m.community })}
		g = g.Contract(stage+"contracting", refined, l.Weights)
		l.Measure = l.Contracted()
	}
}

// A member is a vertex of a level. A community or a group is named by one of its members.
type member struct {
	// Group is what refinement merges it into. While vertices move, it is settled once this one has done so for good.
	Group, community engine.Rank
	// volume is a whole number, so sums of volumes are exact in any order.
	volume float32
}

const settled = engine.NoGroup

// An offer is what a member shows its neighbours: the community or group that they can join, and its volume.
type offer struct {
	set, community engine.Rank
	volume         float32
}

// A climb is the state of a level's program.
type climb struct {
	// volume is that of the graph. The gains are of this pass, and of those before it.
	volume, gain, gained float64
	// turn counts the supersteps of the phase. jumps counts the members whose Group changed in the last.
	turn, merges, jumps int64
}

type climber = engine.Vertex[member, offer, climb]

// The phases of a level.
const (
	sizing = iota
	moving
	separating
	refining
	flattening
)

func (l level) program() engine.Job {
	type gather = engine.Gather[member, offer, climb]
	type page = engine.Page[member, offer, climb]
	community := func(m *member) uint32 { return uint32(m.community) }
	group := func(m *member) uint32 { return uint32(m.Group) }
	return engine.Program[member, offer, climb]{
		Name: "level", Weights: l.Weights, Inputs: l.start,
		Gather: gather{Groups: l.renaming(community), Edges: l.Direction(), List: l.size}, ApplyPage: func(*page) {},
		Phases: []engine.Phase[member, offer, climb]{
			moving - 1: {
				Filter: func(v *climber) bool { return v.Value.Group != settled && l.hasTurn(v.Rank(), v.Global.turn, l.turns) },
				Gather: gather{Groups: volumes(community), Edges: l.Direction(), List: l.move}, ApplyPage: func(*page) {},
			},
			separating - 1: {Apply: func(v *climber) { v.Value.Group = v.Rank() }},
			refining - 1: {
				Filter: func(v *climber) bool { return l.hasTurn(v.Rank(), v.Global.turn, l.refiningTurns) },
				Gather: gather{Groups: volumes(group), Edges: l.Direction(), List: l.join}, ApplyPage: func(*page) {},
			},
			flattening - 1: {Gather: gather{Groups: jumping(group)}, ApplyPage: countJumps},
		},
		Reduce: func(total *climb, part climb) {
			total.volume += part.volume
			total.gain += part.gain
			total.merges += part.merges
			total.jumps += part.jumps
		},
		Between: l.between,
		Summary: func(step *engine.Step[climb]) []engine.Fact {
			return []engine.Fact{{Name: "merges", Value: float64(step.Global.merges)}}
		},
	}
}

func (l *level) between(step *engine.Step[climb]) {
	c, phase := &step.Global, step.Phase
	c.volume += step.Total.volume
	c.gain += step.Total.gain
	c.merges += step.Total.merges
	c.turn++
	switch {
	case step.Number == 0:
	case phase == sizing || phase == separating || phase == refining && c.turn == l.refiningTurns:
		step.Phase++
	case phase == moving && c.turn%l.turns == 0:
		step.Change = 2 * c.gain / max(c.volume, 1)
		c.gained += step.Change
		c.gain = 0
		if step.Change < max(leastGain, c.gained/float64(l.turns)) || c.turn/l.turns > l.refiningTurns {
			step.Phase++
		}
	case phase == flattening && step.Total.jumps == 0:
		step.Stop(true)
	}
	if step.Phase != phase {
		c.turn = 0
	}
	step.WakeAll()
}

// hasTurn reports whether a vertex runs in a superstep of a phase whose passes have so many turns.
func (l *level) hasTurn(vertex engine.Rank, superstep, turns int64) bool {
	pass, turn := uint32(superstep)/uint32(turns), uint32(superstep)%uint32(turns)
	return uint32(scramble(l.salt, uint64(pass)<<32|uint64(vertex))>>32*uint64(turns)>>32) == turn
}

// renaming gives each community the name of one of its members on this level.
func (l *level) renaming(community func(*member) uint32) engine.Grouping[member, offer] {
	if l.start == nil {
		return nil
	}
	return engine.Groups[member, offer, engine.Rank]{
		Count: l.names, Ask: community,
		Give: func(rank engine.Rank, m *member) (uint32, engine.Rank) { return uint32(m.community), rank },
		Add:  func(name *engine.Rank, member engine.Rank) { *name = max(*name, member) },
		Take: func(m *member, name engine.Rank) offer {
			m.community = name
			return offer{}
		},
	}
}

func (l *level) size(v *climber, list *engine.List[offer]) {
	if l.start == nil {
		v.Value.community = v.Rank()
	}
	outside, inside := modularity.Ends(&l.Measure, v, list)
	v.Value.volume = float32(math.Ceil(l.InUnits(outside + inside)))
	v.Tally.volume += float64(v.Value.volume)
}

// volumes has each member offer the set that it is in.
func volumes(set func(*member) uint32) engine.Groups[member, offer, float64] {
	return engine.Groups[member, offer, float64]{
		Give: func(_ engine.Rank, m *member) (uint32, float64) { return set(m), float64(m.volume) },
		Add:  func(total *float64, volume float64) { *total += volume },
		Ask:  set,
		Take: func(m *member, total float64) offer {
			volume := float32(total)
			if float64(volume) < total { // rounded up, so that only a member that is alone sees its own volume
				volume = math.Nextafter32(volume, math.MaxFloat32)
			}
			return offer{engine.Rank(set(m)), m.community, volume}
		},
	}
}

// price returns what a vertex pays for each unit of volume that it joins. What it gains is the weight of its
// edges there, less that. Modularity rises by twice the gain, over the volume of the graph.
func (l *level) price(v *climber) float64 {
	return l.Resolution * float64(v.Value.volume) / v.Global.volume
}

func (l *level) gain(price, weight float64, volume float32) float64 {
	return l.InUnits(weight) - float64(price*float64(volume))
}

// move takes a vertex to the neighbouring community that gains most.
func (l *level) move(v *climber, list *engine.List[offer]) {
	m, price := &v.Value, l.price(v)
	var inside float64
	best, most := m.community, math.Inf(-1)
	for list.NextSums() {
		for _, sum := range list.Sums {
			if sum.Value.set == m.community {
				inside = sum.Weight
			} else if gain := l.gain(price, sum.Weight, sum.Value.volume); gain > most || gain == most && l.precedes(sum.Value.set, best) {
				best, most = sum.Value.set, gain
			}
		}
	}
	stay := l.gain(price, inside, v.Emitted().volume-m.volume)
	if most > stay {
		m.community = best
		v.Tally.gain += most - stay
	} else if 2*most <= stay && stay > 0 || m.volume == 0 { // by so wide a margin that it is not asked again
		m.Group = settled
	}
}

// precedes breaks ties at random.
func (l *level) precedes(a, b engine.Rank) bool {
	return (uint32(a)^uint32(l.salt))*0x9e3779b1 < (uint32(b)^uint32(l.salt))*0x9e3779b1
}

// join has a vertex that is still alone join the neighbouring group in its community that gains most. One
// that is named after a vertex of the same turn may be joining another. That must then be the larger, so
// that there is no cycle.
func (l *level) join(v *climber, list *engine.List[offer]) {
	m, own, price, most := &v.Value, v.Value.Group, l.price(v), 0.0
	if v.Emitted().volume > m.volume {
		return
	}
	for list.NextSums() {
		for _, sum := range list.Sums {
			o := sum.Value
			switch gain := l.gain(price, sum.Weight, o.volume); {
			case o.community != m.community || !(gain > most || gain == most && most > 0 && l.precedes(o.set, m.Group)):
			case o.volume > m.volume || o.volume == m.volume && l.precedes(o.set, own) || !l.hasTurn(o.set, v.Global.turn, l.refiningTurns):
				m.Group, most = o.set, gain
			}
		}
	}
	if most > 0 {
		v.Tally.merges++
	}
}

// jumping gives each member the group of the one that names its own, and has it offer the old one.
func jumping(group func(*member) uint32) engine.Groups[member, offer, engine.Rank] {
	return engine.Groups[member, offer, engine.Rank]{
		Give: func(rank engine.Rank, m *member) (uint32, engine.Rank) { return uint32(rank), m.Group },
		Add:  func(total *engine.Rank, group engine.Rank) { *total = group },
		Ask:  group,
		Take: func(m *member, next engine.Rank) offer {
			old := offer{set: m.Group}
			m.Group = next
			return old
		},
	}
}

func countJumps(page *engine.Page[member, offer, climb]) {
	for i, old := range page.Emitted() {
		page.Tally.jumps += int64(bitmap.Bit(old.set != page.Values[i].Group))
	}
}

// scramble is SplitMix64's hash of the n-th number after a seed.
func scramble(seed, n uint64) uint64 { return mix(seed + n*0x9e3779b97f4a7c15) }
