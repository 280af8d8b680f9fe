package distributed

import (
	"math"

	"github.com/ooc/ooc/engine"
)

// A strongMember is the value of SCC.
type strongMember struct {
	// Component is the vertex with the least id in the strong component.
	Component engine.Rank
	// group is the vertex's class while it is open, and the position of its root once it is settled.
	group uint32
	// colour is the greatest ticket that has reached it, and ways counts its edges to open vertices.
	colour, ways uint32
}

// SCC gives each vertex the least id in its strongly connected component.
//
// It works in rounds on the vertices that are still open, which lie in classes that no component
// crosses. A round trims the vertices that no cycle can pass through. Each of the rest draws a ticket,
// and takes as its colour the greatest that reaches it within its class. A vertex whose own ticket
// wins is a root, and its component is all of its colour that can reach it. The colours that are left
// are the next classes. Random tickets halve a vertex's ancestors in its class, on average, so the
// rounds grow only with the logarithm of the longest chain.
//
// In the first round only a hub draws a ticket. That settles the one large component of most graphs,
// and with a single class its messages can be merged.
func SCC() engine.Job {
	type phase = engine.Phase[strongMember, uint64, sccTotals]
	forward := engine.Scatter[strongMember, uint64, sccTotals]{Edges: engine.Out}
	backward := engine.Scatter[strongMember, uint64, sccTotals]{Edges: engine.In}
	sum, greatest := engine.Sum[uint64](), engine.Max[uint64]()
	return engine.Program[strongMember, uint64, sccTotals]{
		Name: "scc", Version: 1, TrustVersion: true,
		Apply: trim, Scatter: forward, Merge: sum,
		Phases: []phase{
			trimmingSinks - 1:    {Apply: trim, Scatter: backward, Merge: sum},
			counting - 1:         {Apply: countOpen},
			colouringFromHub - 1: {Apply: colour, Scatter: forward, Merge: greatest},
			claimingForHub - 1:   {Apply: claim, Scatter: backward, Merge: greatest},
			colouring - 1:        {Apply: colour, Scatter: forward},
			claiming - 1:         {Apply: claim, Scatter: backward},
			enrolling - 1:        {Apply: enrol, SortKey: high},
			naming - 1:           {Apply: nameMembers, Merge: greatest},
		},
		Reduce: func(total *sccTotals, part sccTotals) {
			total.open += part.open
			total.hub = max(total.hub, part.hub)
		},
		Between: nextSCCPhase,
	}
}

const (
	trimmingSources = iota
	trimmingSinks
	counting
	colouringFromHub
	claimingForHub
	colouring
	claiming
	enrolling
	naming
)

type sccTotals struct {
	// open counts the open vertices, and hub is the complement of the least position among them.
	open, hub uint32
	round     uint32
	// fresh says that this is the first superstep of a phase.
	fresh bool
}

type sccVertex = engine.Vertex[strongMember, uint64, sccTotals]

// A message is a pair of numbers.
func pair(high, low uint32) uint64 { return uint64(high)<<32 | uint64(low) }
func high(pair uint64) uint32      { return uint32(pair >> 32) }

func settle(v *sccVertex, root uint32) {
	v.Value = strongMember{group: root}
	v.Retire()
}

// trim settles, alone, a vertex that has no edge left from the side that the phase scatters from.
func trim(v *sccVertex) {
	if v.Global.fresh {
		v.Value.ways = 0
		v.Scatter(1)
		v.Wake()
		return
	}
	v.Value.ways += uint32(v.Message)
	if v.Value.ways == 0 {
		settle(v, uint32(v.Position()))
		v.Scatter(math.MaxUint32) // minus one
	}
}

func countOpen(v *sccVertex) {
	v.Value.group = v.Value.colour
	v.Tally.open++
	v.Tally.hub = max(v.Tally.hub, ^uint32(v.Position()))
}

// ticket is 0 for a vertex that draws none. Every step of the hash can be undone, so no two are alike.
func ticket(v *sccVertex) uint32 {
	position := uint32(v.Position())
	if v.Global.round == 0 && position != ^v.Global.hub {
		return 0
	}
	x := (position + 1) * (2*v.Global.round + 1) * 0x9e3779b1
	x = (x ^ x>>16) * 0x85ebca6b
	x = (x ^ x>>13) * 0xc2b2ae35
	return x ^ x>>16
}

// heard returns the greatest low half among the messages with a given high half, if there are any.
func heard(v *sccVertex, wanted uint32) (low uint32, found bool) {
	if v.Global.round == 0 {
		return uint32(v.Message), v.Signalled && high(v.Message) == wanted
	}
	for message := range v.Messages() {
		if high(message) == wanted {
			low, found = max(low, uint32(message)), true
		}
	}
	return low, found
}

func colour(v *sccVertex) {
	offer, _ := heard(v, v.Value.group)
	if v.Global.fresh {
		v.Value.colour, offer = 0, ticket(v)
	}
	if offer > v.Value.colour {
		v.Value.colour = offer
		v.Scatter(pair(v.Value.group, offer))
	}
}

// claim spreads each root's position against the edges, among the vertices of its colour.
func claim(v *sccVertex) {
	root, claimed := heard(v, v.Value.colour)
	if v.Global.fresh {
		root, claimed = uint32(v.Position()), v.Value.colour != 0 && v.Value.colour == ticket(v)
	}
	if claimed {
		v.Scatter(pair(v.Value.colour, root))
		settle(v, root)
	}
}

func enrol(v *sccVertex) {
	v.Value.Component = v.Rank()
	if root := engine.Position(v.Value.group); root != v.Position() {
		v.Send(root, pair(uint32(v.Value.Component), uint32(v.Position())))
	}
}

// nameMembers has each root, whose members arrive in id order, tell them the least id.
func nameMembers(v *sccVertex) {
	if !v.Global.fresh {
		v.Value.Component = engine.Rank(v.Message)
		return
	}
	for member := range v.Messages() {
		v.Value.Component = min(v.Value.Component, engine.Rank(high(member)))
		v.Send(engine.Position(member), uint64(v.Value.Component))
	}
}

func nextSCCPhase(step *engine.Step[sccTotals]) {
	global := &step.Global
	global.fresh = step.Number == 0 || step.Quiet || step.Phase == enrolling
	if step.Phase == enrolling {
		step.Phase = naming
		return
	}
	if !step.Quiet || step.Phase == naming {
		return
	}
	step.WakeAll()
	switch step.Phase {
	case counting:
		global.hub = step.Total.hub
		step.Done = 1 - float64(step.Total.open)/float64(step.Vertices)
		switch {
		case step.Total.open == 0:
			step.Phase = enrolling
			step.Revive()
		case global.round == 0:
			step.Phase = colouringFromHub
		default:
			step.Phase = colouring
		}
	case claimingForHub, claiming:
		step.Phase = trimmingSources
		global.round++
	default:
		step.Phase++
	}
}
