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
// contracted into the vertices of the next level, until nothing merges. That is one iteration, and the
// next starts from its communities.
//
// It departs from the paper in three ways. Refinement is greedy. Vertices move in turns that their ranks
// and the seed give them, so nothing else can change the result. And a small graph has several tries.
func Leiden(options LeidenOptions) engine.Job {
	if options.Resolution == 0 {
		options.Resolution = 1
	}
	if !(options.Resolution > 0 && options.Resolution <= mostResolution) {
		return engine.Refuse(fmt.Errorf("the resolution of leiden must be above 0 and at most %v, not %v", mostResolution, options.Resolution))
	}
	var weights engine.Weights
	if options.Weighted {
		weights = engine.TotalWeight
	}
	return engine.Pipeline[engine.Rank]{
		Name: "leiden", Version: 4, TrustVersion: true,
		Params: fmt.Sprintf("resolution=%v weighted=%v seed=%d", options.Resolution, options.Weighted, options.Seed),
		Output: engine.Output{Name: "community"}, Weights: weights, NonNegative: options.Weighted,
		Steps: func(g engine.Graph) engine.Outcome {
			return level{LeidenOptions: options, Measure: modularity.Weigh(g, weights), names: g.Vertices()}.bestTry(g)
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
	// a pass. Those that share a turn do not see each other move. Refinement is one pass.
	turns, refiningTurns int64
	// isHasty is for the first iteration on a large graph, which leaves most moves to the smaller levels.
	isHasty bool
	salt    uint64
}

const (
	// mostResolution keeps modularity finite.
	mostResolution = 1e100
	// Modularities that differ by less than closeness of themselves are as good as each other, and one
	// of highModularity leaves too little to gain for another iteration.
	closeness, highModularity = 0.002, 0.95
	mostIterations            = 3
	// Luck counts for more in a small graph. It has tries until two agree, or they come to triedEdges.
	mostTries, triedEdges = 6, 400_000
	// A graph of more than hastyEdges starts hastily. A hasty level has as many turns as come to
	// hastyVertices, since each is a pass over its vertices.
	hastyEdges, hastyVertices = 1 << 20, 2 << 20
	leastTurns, mostTurns     = 3, 8
	// Below weakModularity, later iterations cannot mend a hasty start, so it is made again with care.
	weakModularity = 0.2
	// Moving ends after a pass that adds less than leastGain to modularity.
	leastGain, mostPasses = 3e-5, 200
)

func quality(found engine.Outcome) float64 { return found.Fact("modularity") }

// better returns the better of two outcomes, and reports whether they differ by much.
func better(old, found engine.Outcome) (best engine.Outcome, differ bool) {
	differ = math.Abs(quality(found)-quality(old)) > closeness*math.Abs(quality(old))
	if quality(found) > quality(old) {
		return found, differ
	}
	return old, differ
}

func (l level) bestTry(g engine.Graph) engine.Outcome {
	tries := min(mostTries, int(triedEdges/(g.Edges()+1)))
	best, differ := l.iterate(g, 1), true
	for try := 1; try < tries && differ; try++ {
		best, differ = better(best, l.iterate(g, 1+try*mostIterations))
	}
	return best
}

// iterate is one try. Its iterations are numbered from first.
func (l level) iterate(g engine.Graph, first int) engine.Outcome {
	l.isHasty = g.Edges() > hastyEdges
	best, differ := l.climb(g, first), true
	l.isHasty = false
	if g.Edges() > hastyEdges && quality(best) < weakModularity {
		best, _ = better(best, l.climb(g, first))
	}
	for more := 1; more < mostIterations && differ && quality(best) < highModularity; more++ {
		l.start = []engine.Input[member]{engine.From(best, func(m *member, least engine.Rank) { m.community = least })}
		best, differ = better(best, l.climb(g, first+more))
	}
	return best
}

// climb is one iteration. On its last level each vertex is a community.
func (l level) climb(stored engine.Graph, iteration int) engine.Outcome {
	for g, depth := stored, 1; ; depth++ {
		stage := fmt.Sprintf("iteration %d, level %d: ", iteration, depth)
		l.salt = scramble(l.Seed, uint64(iteration<<16|depth))
		refined := g.Run(stage+"moving and refining", l.paced(g.Vertices()).program())
		if refined.Fact("merges") == 0 {
			return modularity.Name(stored, l.Communities(g, l.Resolution))
		}
		l.names = g.Vertices()
		l.start = []engine.Input[member]{engine.From(refined, func(group *member, m member) { group.community = m.community })}
		g = g.Contract(stage+"contracting", refined, l.Weights)
		l.Measure = l.Contracted()
	}
}

// paced returns the level with the turns that suit so many vertices.
func (l level) paced(vertices int64) level {
	l.refiningTurns = mostTurns
	if l.isHasty {
		l.refiningTurns = min(max(hastyVertices/vertices, 1), mostTurns)
	}
	l.turns = max(l.refiningTurns, leastTurns)
	// The first groups of a very large graph are only a start.
	l.IsRough = l.start == nil && l.refiningTurns == 1
	return l
}

// hasMovedEnough is asked after each pass, with what that one and all so far have added to modularity.
func (l *level) hasMovedEnough(passes int64, gain, gained float64) bool {
	if l.isHasty && (gain < gained/float64(l.turns) || passes > l.refiningTurns) {
		return true
	}
	return gain < leastGain || passes == mostPasses
}

// A member is a vertex of a level. A community or a group is named by one of its members.
type member struct {
	// Group is what refinement merges it into. Until then it has room for the mark settled.
	Group, community engine.Rank
	// volume is a whole number, so sums of volumes are exact in any order.
	volume float32
}

// settled marks a member that is so firmly in its community that it has no more turns on this level.
const settled = engine.NoGroup

// An offer is what a member shows its neighbours: the community or group that they can join, and its volume.
type offer struct {
	set, community engine.Rank
	volume         float32
}

// levelTotals is the aggregate of a level's program.
type levelTotals struct {
	// volume is that of the graph. The gains are of this pass, and of those before it.
	volume, gain, gained float64
	// turn counts the supersteps of the phase. jumps counts the members whose Group changed in the last.
	turn, merges, jumps int64
}

type levelVertex = engine.Vertex[member, offer, levelTotals]

// The phases of a level.
const (
	sizing = iota
	moving
	separating
	refining
	flattening
)

func (l level) program() engine.Job {
	type gather = engine.Gather[member, offer, levelTotals]
	community := func(m *member) uint32 { return uint32(m.community) }
	group := func(m *member) uint32 { return uint32(m.Group) }
	return engine.Program[member, offer, levelTotals]{
		Name: "level", Weights: l.Weights, Inputs: l.start,
		Gather: gather{Groups: l.renaming(community), Edges: l.Direction(), List: l.size},
		Phases: []engine.Phase[member, offer, levelTotals]{
			moving - 1: {
				Filter: func(v *levelVertex) bool {
					return v.Value.Group != settled && l.hasTurn(v.Rank(), v.Global.turn, l.turns)
				},
				Gather: gather{Groups: volumes(community), Edges: l.Direction(), List: l.move},
			},
			separating - 1: {Apply: func(v *levelVertex) { v.Value.Group = v.Rank() }},
			refining - 1: {
				Filter: func(v *levelVertex) bool { return l.hasTurn(v.Rank(), v.Global.turn, l.refiningTurns) },
				Gather: gather{Groups: volumes(group), Edges: l.Direction(), List: l.join},
			},
			flattening - 1: {Gather: gather{Groups: jumping(group)}, ApplyPage: countJumps},
		},
		Reduce: func(total *levelTotals, part levelTotals) {
			total.volume += part.volume
			total.gain += part.gain
			total.merges += part.merges
			total.jumps += part.jumps
		},
		Between: l.between,
		Summary: func(step *engine.Step[levelTotals]) []engine.Fact {
			return []engine.Fact{{Name: "merges", Value: float64(step.Global.merges)}}
		},
	}
}

func (l *level) between(step *engine.Step[levelTotals]) {
	c, phase := &step.Global, step.Phase
	c.volume += step.Total.volume
	c.gain += step.Total.gain
	c.merges += step.Total.merges
	c.turn++
	switch {
	case phase == sizing && step.Number > 0 || phase == separating || phase == refining && c.turn == l.refiningTurns:
		step.Phase++
	case phase == moving && c.turn%l.turns == 0:
		step.Change = 2 * c.gain / max(c.volume, 1)
		c.gained += step.Change
		c.gain = 0
		if l.hasMovedEnough(c.turn/l.turns, step.Change, c.gained) {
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

func (l *level) size(v *levelVertex, list *engine.List[offer]) {
	if l.start == nil {
		v.Value.community = v.Rank()
	}
	outside, inside := modularity.Ends(&l.Measure, v, list)
	v.Value.volume = float32(math.Ceil(l.InUnits(outside + inside)))
	v.Tally.volume += float64(v.Value.volume)
}

// volumes has each member offer the community or group that it is in, with the volume of that.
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
func (l *level) price(v *levelVertex) float64 {
	return l.Resolution * float64(v.Value.volume) / v.Global.volume
}

func (l *level) gain(price, weight float64, volume float32) float64 {
	return l.InUnits(weight) - float64(price*float64(volume))
}

// move takes a vertex to the neighbouring community that gains most.
func (l *level) move(v *levelVertex, list *engine.List[offer]) {
	m, price := &v.Value, l.price(v)
	var inside, all float64
	best, most := m.community, math.Inf(-1)
	for list.NextSums() {
		for _, sum := range list.Sums {
			all += sum.Weight
			if sum.Value.set == m.community {
				inside = sum.Weight
			} else if gain := l.gain(price, sum.Weight, sum.Value.volume); gain > most || gain == most && l.precedes(sum.Value.set, best) {
				best, most = sum.Value.set, gain
			}
		}
	}
	stay := l.gain(price, inside, v.Emitted().volume-m.volume)
	switch {
	case most > stay:
		m.community = best
		v.Tally.gain += most - stay
	case m.volume == 0, stay > 0 && stay >= 2*most && (l.isHasty || 2*inside > all):
		m.Group = settled
	}
}

// precedes breaks ties at random.
func (l *level) precedes(a, b engine.Rank) bool {
	return (uint32(a)^uint32(l.salt))*0x9e3779b1 < (uint32(b)^uint32(l.salt))*0x9e3779b1
}

// join has a vertex that is still alone join the neighbouring group in its community that gains most.
func (l *level) join(v *levelVertex, list *engine.List[offer]) {
	m := &v.Value
	if v.Emitted().volume > m.volume {
		return
	}
	own, price, most := offer{m.Group, m.community, m.volume}, l.price(v), 0.0
	for list.NextSums() {
		for _, sum := range list.Sums {
			other := sum.Value
			gain := l.gain(price, sum.Weight, other.volume)
			isBest := gain > most || gain == most && most > 0 && l.precedes(other.set, m.Group)
			if isBest && other.community == own.community && l.mayJoin(own, other, v.Global.turn) {
				m.Group, most = other.set, gain
			}
		}
	}
	if most > 0 {
		v.Tally.merges++
	}
}

// mayJoin rules out cycles: a vertex that may be joining another in this same turn must be the larger.
func (l *level) mayJoin(own, other offer, turn int64) bool {
	isLarger := other.volume > own.volume || other.volume == own.volume && l.precedes(other.set, own.set)
	return isLarger || !l.hasTurn(other.set, turn, l.refiningTurns)
}

// jumping is a step of pointer jumping along chains of joins. A member offers its old group, for countJumps.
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

func countJumps(page *engine.Page[member, offer, levelTotals]) {
	for i, old := range page.Emitted() {
		page.Tally.jumps += int64(bitmap.Bit(old.set != page.Values[i].Group))
	}
}

// scramble is SplitMix64's hash of the n-th number after a seed.
func scramble(seed, n uint64) uint64 { return mix(seed + n*0x9e3779b97f4a7c15) }
