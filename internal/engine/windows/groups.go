package windows

import (
	"fmt"
	"slices"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
)

// The streams of a window of groups: the groups and parts that are given, the groups that are asked
// for, and their totals.
const (
	givenGroups = iota
	givenParts
	askedGroups
	askedTotals
	groupStreams
)

// A Grouper adds up the groups of one run.
type Grouper struct {
	run *exec.Run
	// rooms has each worker's buffers, once it has needed them.
	rooms [][]uint64
}

// NewGrouper returns a Grouper.
func NewGrouper(run *exec.Run) *Grouper { return &Grouper{run, make([][]uint64, len(run.Workers))} }

// groupPass is one use of a program.Grouping.
type groupPass struct {
	*Grouper
	grouping program.Grouping
	size     int
	count    uint32
	// table is the window that is in memory, and length the groups in a full one.
	table  program.Table
	length uint32
	// batch is how many vertices are handled at once. No batch crosses a page.
	batch int
	// spills is nil if there is one window. The first has no use for the streams of what is given.
	spills []spill
}

type spill struct {
	columns [groupStreams]*paged.Column
	streams [groupStreams]program.Stream
}

// Group gives every vertex the total of its group, and stores what it emits. It takes no checkpoint.
func (r *Grouper) Group(grouping program.Grouping) {
	run := r.run
	g := &groupPass{Grouper: r, grouping: grouping, size: int(grouping.Total().Size()), count: grouping.Count(run.Graph.Vertices)}
	g.length = windowLength(run, g.count, g.size, groupStreams)
	g.batch = paged.PageLen(max(run.Spec.ValueSize(), run.Spec.MessageSize(), g.size, 4))
	g.table = program.Table{Bytes: run.Lend(raw.Room[byte](int(g.length) * g.size)), Count: g.length}
	g.clearTable()
	if g.length == g.count {
		g.giveInTurns()
		vertices, workers := int64(run.Graph.Vertices), run.WorkersFor(int64(run.Graph.Vertices)/16)
		run.Parallel(workers, func(w *exec.Worker) {
			g.take(w, uint32(vertices*int64(w.Number)/int64(workers)), uint32(vertices*int64(w.Number+1)/int64(workers)))
		})
		return
	}
	g.openSpills()
	run.Parallel(1, func(w *exec.Worker) {
		g.give(w)
		for window := range g.spills {
			g.answer(w, window)
		}
		g.take(w, 0, run.Graph.Vertices)
	})
	for i := range g.spills {
		g.spills[i].discard(askedTotals)
	}
}

func (g *groupPass) clearTable() {
	table, workers := g.table.Bytes, g.run.WorkersFor(int64(len(g.table.Bytes))/paged.PageBytes*8)
	g.run.Parallel(workers, func(w *exec.Worker) { clear(table[len(table)*w.Number/workers : len(table)*(w.Number+1)/workers]) })
}

func (g *groupPass) openSpills() {
	g.spills = make([]spill, (g.count-1)/g.length+1)
	for window := range g.spills {
		s := &g.spills[window]
		for i, size := range [groupStreams]int{4, g.size, 4, g.size} {
			s.columns[i] = g.run.Pool.Column(fmt.Sprint("groups ", window, i, size), size)
			s.streams[i].Cursor = s.columns[i].Cursor(1)
		}
	}
}

func (s *spill) discard(streams ...int) {
	for _, i := range streams {
		s.streams[i].Cursor.Release()
		fault.Throw(s.columns[i].Discard())
	}
}

// rewind returns the length of a stream, and makes it ready to be read.
func (s *spill) rewind(stream int) (length int) {
	length = s.streams[stream].Next
	s.streams[stream].Next = 0
	return length
}

// buffers returns room for the groups of so many vertices, and for their parts or totals.
func (g *groupPass) buffers(w *exec.Worker, count int) (groups []uint32, totals []byte) {
	if words := (raw.Room[uint32](count) + count*g.size + 7) / 8; words > len(g.rooms[w.Number]) {
		g.rooms[w.Number] = make([]uint64, words)
	}
	room := raw.Bytes(g.rooms[w.Number])
	groups = raw.Carve[uint32](&room, count)
	return groups, room
}

// batches calls do for the positions from lo up to hi, a batch at a time.
func (g *groupPass) batches(lo, hi uint32, do func(first uint32, count int)) {
	for lo < hi {
		count := min(g.batch-int(lo)%g.batch, int(hi-lo))
		do(lo, count)
		lo += uint32(count)
	}
}

// at makes a position the one that a panic names, and returns where that is kept.
func at(w *exec.Worker, position uint32) *uint32 {
	current := w.Runner.Current()
	*current = position
	return current
}

// check refuses a group that is out of range. groups are those of the positions from first on.
func (g *groupPass) check(w *exec.Worker, first uint32, groups []uint32) {
	i := slices.IndexFunc(groups, func(group uint32) bool { return group >= g.count && group != engine.NoGroup })
	at(w, first+uint32(max(i, 0)))
	if i >= 0 {
		panic(fmt.Sprintf("there is no group %d among %d", groups[i], g.count))
	}
}

// collect gets the groups and parts of the vertices of a batch.
func (g *groupPass) collect(w *exec.Worker, first uint32, groups []uint32, parts []byte) {
	ranks := w.Reader.AppendRanks(groups[:0], first, len(groups)) // each is read before its group replaces it
	g.grouping.Give(w.Values.Read(int(first)), ranks, groups, parts, at(w, first))
	g.check(w, first, groups)
}

// turnBatches is how many batches a worker collects before it adds them.
const turnBatches = 16

// giveInTurns adds up the only window. Parts are added in order of position, so two workers take turns:
// one collects while the other adds.
func (g *groupPass) giveInTurns() {
	vertices, span := int(g.run.Graph.Vertices), turnBatches*g.batch
	workers := min(2, len(g.run.Workers), 1+vertices/span)
	// A worker that fails closes the other's channel, which then waits no more.
	turns := []chan struct{}{make(chan struct{}, 1), make(chan struct{}, 1)}[:workers]
	turns[0] <- struct{}{}
	g.run.Parallel(workers, func(w *exec.Worker) {
		next := turns[(w.Number+1)%workers]
		defer close(next)
		groups, parts := g.buffers(w, min(span, vertices))
		for lo := w.Number * span; lo < vertices; lo += workers * span {
			hi := min(lo+span, vertices)
			g.batches(uint32(lo), uint32(hi), func(first uint32, count int) {
				g.collect(w, first, groups[int(first)-lo:][:count], parts[(int(first)-lo)*g.size:])
			})
			if _, isOpen := <-turns[w.Number]; !isOpen {
				return
			}
			g.grouping.Add(g.table, groups[:hi-lo], parts)
			next <- struct{}{}
		}
	})
}

// give adds up the first window, and spills what is given to the others, and all that is asked.
func (g *groupPass) give(w *exec.Worker) {
	groups, parts := g.buffers(w, g.batch)
	g.batches(0, g.run.Graph.Vertices, func(first uint32, count int) {
		groups := groups[:count]
		g.collect(w, first, groups, parts)
		g.grouping.Add(g.table, groups, parts)
		for i, group := range groups {
			if group >= g.length && group != engine.NoGroup {
				streams := &g.spills[group/g.length].streams
				streams[givenGroups].Append(raw.BytesOf(&groups[i]))
				streams[givenParts].Append(parts[i*g.size:][:g.size])
			}
		}
		g.grouping.Ask(w.Values.Read(int(first)), groups, at(w, first))
		g.check(w, first, groups)
		for i, group := range groups {
			if group != engine.NoGroup {
				g.spills[group/g.length].streams[askedGroups].Append(raw.BytesOf(&groups[i]))
			}
		}
	})
}

// answer adds up a window, unless it is the first, and spills the totals that are asked of it.
func (g *groupPass) answer(w *exec.Worker, window int) {
	s := &g.spills[window]
	groups, totals := g.buffers(w, g.batch)
	if window > 0 {
		g.table.First = uint32(window) * g.length
		clear(g.table.Bytes)
	}
	s.rewind(givenParts)
	for left := s.rewind(givenGroups); left > 0; left -= g.batch {
		count := min(left, g.batch)
		s.streams[givenGroups].Read(raw.Bytes(groups[:count]), 4)
		s.streams[givenParts].Read(totals[:count*g.size], g.size)
		g.grouping.Add(g.table, groups[:count], totals)
	}
	s.discard(givenGroups, givenParts)
	for done, asked := 0, s.rewind(askedGroups); done < asked; done += g.batch {
		count := min(asked-done, g.batch)
		s.streams[askedGroups].Read(raw.Bytes(groups[:count]), 4)
		g.grouping.Look(g.table, groups[:count], totals)
		_, err := s.columns[askedTotals].WriteAt(totals[:count*g.size], int64(done)*int64(g.size))
		fault.Throw(err)
	}
	s.discard(askedGroups)
}

// take gives the positions from lo up to hi their totals.
func (g *groupPass) take(w *exec.Worker, lo, hi uint32) {
	groups, totals := g.buffers(w, g.batch)
	g.batches(lo, hi, func(first uint32, count int) {
		values, groups := w.Values.Write(int(first)), groups[:count]
		g.grouping.Ask(values, groups, at(w, first))
		g.check(w, first, groups)
		if g.spills == nil {
			g.grouping.Look(g.table, groups, totals)
		} else {
			g.readTotals(groups, totals)
		}
		g.grouping.Take(values, count, totals, w.Mirrors.Write(int(first)), at(w, first))
	})
}

func (g *groupPass) readTotals(groups []uint32, totals []byte) {
	for i, group := range groups {
		if total := totals[i*g.size:][:g.size]; group == engine.NoGroup {
			clear(total)
		} else {
			g.spills[group/g.length].streams[askedTotals].Read(total, g.size)
		}
	}
}
