package kernel

import (
	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// Untyped is a Fold for code that does not know the type of its values.
type Untyped struct {
	Loops
	Laws
	// Declared says that Sweep, Mask and MarkFilled may be called, and Pushes that Push may.
	Declared, Pushes bool
	// Weighted says that the fold reads the weight of each edge.
	Weighted bool
	AnyOrder bool
}

// Values are so many values of a Fold's type, as bytes.
type Values struct {
	Bytes []byte
	Count int
}

// An UntypedWindow is a [Window] of Values.
type UntypedWindow struct {
	First   uint32
	Values  Values
	Senders []uint64
}

// Loops are those of [Fold] and [Declared], over bytes. Each call does a block, a list or a shard.
type Loops interface {
	PartialLoops
	Sweep(block *shards.Block, window UntypedWindow, accumulators Values)
	Call(block *shards.Block, window UntypedWindow, accumulators Values, marks []uint64, lo uint32, current *uint32)
	Push(targets []uint32, value []byte, into *Pushed)
	Mask(values Values, keep []uint64) bool
	MarkFilled(accumulators Values, marks []uint64)
	// Empty sets each accumulator to the fold of no values.
	Empty(accumulators Values)
	// Deliver folds a message into the inbox of each member of the shard that starts at lo, and marks
	// it as signalled. messages has one for each vertex of the shard, and those that are
	// delivered are left empty. If it is nil, each gets the uniform message.
	Deliver(inbox *paged.Cursor, lo uint32, members []uint32, messages, uniform []byte, signalled *bitmap.Marks)
}

// Untyped returns nil for a Fold that is not set.
func (f *Fold[M]) Untyped() *Untyped {
	if f.Combine == nil {
		return nil
	}
	untyped := &Untyped{Loops: loops[M]{f}, Weighted: f.Along != nil, AnyOrder: f.AnyOrder}
	if f.Declared != nil {
		untyped.Declared = true
		untyped.Laws = f.Declared.Laws
		untyped.Pushes = f.Declared.Push != nil
	}
	return untyped
}

type loops[M any] struct{ fold *Fold[M] }

func typed[M any](values Values) []M { return raw.View[M](values.Bytes, values.Count) }

func typedWindow[M any](window UntypedWindow) Window[M] {
	return Window[M]{window.First, typed[M](window.Values), window.Senders}
}

// Sweep needs the bytes of the accumulators to run on to the length of a full shard.
func (l loops[M]) Sweep(block *shards.Block, window UntypedWindow, accumulators Values) {
	l.fold.Declared.Sweep(block, typedWindow[M](window), raw.View[M](accumulators.Bytes, shards.MaxMasters)[:accumulators.Count])
}

func (l loops[M]) Call(block *shards.Block, window UntypedWindow, accumulators Values, marks []uint64, lo uint32, current *uint32) {
	l.fold.Call(block, typedWindow[M](window), typed[M](accumulators), marks, lo, current)
}

func (l loops[M]) Push(targets []uint32, value []byte, into *Pushed) {
	l.fold.Declared.Push(targets, *raw.First[M](value), into)
}

func (l loops[M]) Mask(values Values, keep []uint64) bool {
	return l.fold.Declared.Mask(typed[M](values), keep)
}

func (l loops[M]) MarkFilled(accumulators Values, marks []uint64) {
	l.fold.Declared.MarkFilled(typed[M](accumulators), marks)
}

func (l loops[M]) Empty(accumulators Values) {
	all := typed[M](accumulators)
	all[0] = l.fold.Empty
	for filled := 1; filled < len(all); filled *= 2 {
		copy(all[filled:], all[:filled])
	}
}

func (l loops[M]) Deliver(inbox *paged.Cursor, lo uint32, members []uint32, messages, uniform []byte, signalled *bitmap.Marks) {
	from := raw.All[M](messages)
	var page []M
	var first uint32
	for _, member := range members {
		if member-first >= uint32(len(page)) {
			first = member
			page = raw.All[M](inbox.Write(int(lo + member)))
		}
		var message M
		if messages == nil {
			message = *raw.First[M](uniform)
		} else {
			message = from[member]
			from[member] = l.fold.Empty
		}
		if signalled.Has(member) {
			message = l.fold.Combine(page[member-first], message)
		} else {
			signalled.Mark(member)
		}
		page[member-first] = message
	}
}

// WithoutValues returns the window for a loop that needs only its senders.
func (w UntypedWindow) WithoutValues() Window[struct{}] {
	return Window[struct{}]{w.First, make([]struct{}, w.Values.Count), w.Senders}
}
