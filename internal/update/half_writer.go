package update

import (
	"math"

	"github.com/ooc/ooc/internal/exact"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// A halfWriter is a worker that merges one bucket after another with the base's lists.
type halfWriter[P payload] struct {
	*updater
	owner      scratch.Scope
	freeReader func()
	reader     *shards.Reader
	list       listCursor
	tables     *storage.Writer
	spill      *extsort.Spill[P]
	sorter     *extsort.Sorter[P]
	// turned sorts edits for the blocks. A key is neighbour<<32 | master within the shard<<16 | Op.
	turned   *extsort.Collector[P]
	temps    []scratch.File
	patcher  patcher[P]
	rewriter rewriter[P]

	// done and total are not yet in the state.
	done  []writtenHalf
	total tally
}

// A tally counts what happened to edges. An undirected one counts once, but twice in drift.
type tally struct {
	added, repeated, found, repeats, drift int64
	// misplaced says that a vertex has outgrown its position.
	misplaced bool
}

// A listSink is given the new lists of a half, in order. It hears of each master that has a change.
type listSink interface {
	beginMaster(master uint32)
	// keep takes the run of edges that the halfWriter's list stands at.
	keep(master uint32)
	// change takes an edge that was there or is there now, or both, and is not kept.
	change(master, neighbor uint32, before, after edge)
	endMaster(master uint32)
}

// An edge is a Value, if it is present.
type edge struct {
	shards.Value
	present bool
}

func newHalfWriter[P payload](u *updater, sortBytes int64) *halfWriter[P] {
	w := &halfWriter[P]{updater: u, owner: scratch.Scope{Dir: u.scratch}}
	w.reader, w.freeReader = newReader(u.base)
	w.list = listCursor{graph: u.base, list: w.reader.NewList()}
	w.tables = u.newTableWriter(u.Dir)
	w.spill = extsort.NewSpill[P](w.owner.Device(u.state.SpillFile), 0)
	records := max(int(sortBytes/2)/raw.Size[extsort.Record[P]](), extsort.LeastSorter[P]())
	w.sorter = extsort.NewSorter(scratch.Make[extsort.Record[P]](&w.owner, records), w.tempFile())
	w.turned = extsort.NewCollector[P](sortBytes/2, func() (extsort.File, error) { return unclosed{w.tempFile()}, nil })
	w.turned.InOrder = math.MaxUint32 // edits come in order of master
	w.patcher = patcher[P]{halfWriter: w, out: shards.NewPatchWriter(w.tables, u.base.Weighted)}
	w.rewriter = newRewriter(w)
	return w
}

func (w *halfWriter[P]) tempFile() extsort.Device {
	w.temps = append(w.temps, scratch.NewFile())
	return w.owner.Device(w.temps[len(w.temps)-1])
}

// unclosed is a file that its owner closes.
type unclosed struct{ extsort.Device }

func (unclosed) Close() error { return nil }

func (w *halfWriter[P]) free() {
	w.turned.Close()
	w.tables.Abort()
	w.freeReader()
	w.owner.Clear()
	for _, file := range w.temps {
		_ = w.scratch.Remove(file) // else it goes with the scratch
	}
}

// settle puts what the worker has written into the state.
func (w *halfWriter[P]) settle() {
	if len(w.done) == 0 {
		return
	}
	file, tables := scratch.Put(w.scratch, w.done), w.finishTables(w.tables, w.Dir)
	w.mu.Lock()
	defer w.mu.Unlock()
	s := w.state
	s.Halves = append(s.Halves, file)
	s.Tables = append(s.Tables, tables...)
	s.AddedEdges += w.total.added
	s.RepeatedEdges += w.total.repeated
	s.FoundEdges += w.total.found
	s.Repeats += w.total.repeats
	s.Drift += w.total.drift
	s.Compact = s.Compact || w.total.misplaced
}

func (w *halfWriter[P]) write(t task) {
	var half shards.Half
	before := w.total
	if !t.rewrite {
		half, t.rewrite = w.patcher.write(t)
	}
	if t.rewrite {
		w.total = before
		half = w.rewriter.write(t)
	}
	w.done = append(w.done, writtenHalf{t.bucket, half})
}

// merge sorts a bucket, and takes the steps of each of its edges in turn.
func (w *halfWriter[P]) merge(t task, sink listSink) {
	m := merger{list: &w.list, sink: sink, side: t.side, lo: t.lo, key: math.MaxUint64, master: nowhere, tally: &w.total, longestLower: longestLower(w.base.Edges)}
	fault.Throw(w.sorter.Sort(w.spill, w.state.Spill.Buckets[t.bucket], func(batch, _ []extsort.Record[P]) error {
		for _, record := range batch {
			m.add(record.Key, valueOf(record.Value))
		}
		return nil
	}))
	m.endEdge()
	m.endMaster()
}

// turn keeps an edit for the blocks, unless it changes nothing that they hold. lo starts its shard.
func (w *halfWriter[P]) turn(lo uint32, edit shards.Edit) {
	if edit.Op != shards.Replace || w.base.Weighted {
		key := uint64(edit.Neighbor)<<32 | uint64(edit.Master-lo)<<16 | uint64(edit.Op)
		w.turned.Add(extsort.Record[P]{Key: key, Value: payloadOf[P](edit.Value)})
	}
}

// eachTurned yields the edits that turn kept, in order of neighbour, and forgets them.
func (w *halfWriter[P]) eachTurned(t task, yield func(shards.Edit)) {
	for batch := range w.turned.Drain() {
		for _, record := range batch {
			master := t.lo + uint32(uint16(record.Key>>16))
			yield(shards.Edit{Master: master, Neighbor: uint32(record.Key >> 32), Op: shards.Op(record.Key), Value: valueOf(record.Value)})
		}
	}
}

// editOf returns the edit that makes an edge of one that is stored, or is not.
func editOf(master, neighbor uint32, stored bool, after edge) shards.Edit {
	edit := shards.Edit{Master: master, Neighbor: neighbor, Op: shards.Replace, Value: after.Value}
	if !stored {
		edit.Op = shards.Insert
	} else if !after.present {
		edit.Op = shards.Delete
	}
	return edit
}

// A merger joins the sorted records of one half with the base's lists.
type merger struct {
	list  *listCursor
	sink  listSink
	side  shards.Side
	lo    uint32
	tally *tally

	// The current edge, whose key lacks the tag. counted says that this entry is the one that
	// stands for it, and added that a record has added it.
	key              uint64
	master, neighbor uint32
	before, after    edge
	counted, added   bool

	// lower counts the master's neighbours of lesser position in the base, and lowerGained the change.
	lower, lowerGained, longestLower int64
}

func (m *merger) add(key uint64, value shards.Value) {
	if key>>tagBits != m.key {
		m.endEdge()
		m.beginEdge(key >> tagBits)
	}
	rows := key & mostRows
	value.Extra = rows - 1
	switch step(key >> rowBits & 3) {
	case stepClear:
		m.after = edge{}
	case stepMove:
		m.after = combine(m.after, value)
	case stepRemove:
		if m.counted && m.after.present {
			m.tally.found++
			m.tally.repeats -= int64(m.after.Extra)
		}
		m.after = edge{}
	case stepAdd:
		if m.counted {
			m.countAdded(int64(rows))
		}
		m.after, m.added = combine(m.after, value), true
	}
}

func (m *merger) countAdded(rows int64) {
	m.tally.repeats += rows
	if !m.after.present {
		m.tally.added++
		m.tally.repeats--
	} else if !m.added {
		m.tally.repeated++
	}
}

// combine returns an edge with further rows, as if all had been in one ingest.
func combine(e edge, more shards.Value) edge {
	if !e.present {
		return edge{more, true}
	}
	sum := exact.SumOf(e.Sum)
	sum.Add(more.Sum)
	sum.Add(e.Rest)
	sum.Add(more.Rest)
	e.Sum, e.Rest = sum.Round()
	e.Least, e.Greatest = min(e.Least, more.Least), max(e.Greatest, more.Greatest)
	e.Extra += more.Extra + 1
	if math.IsInf(e.Sum, 0) {
		fault.Throw(fault.Invalid("the weights of a repeated edge, from %g to %g, add up to more than a 64-bit float holds", e.Least, e.Greatest))
	}
	return e
}

func (m *merger) beginEdge(key uint64) {
	m.key, m.neighbor = key, uint32(key)
	if master := m.lo + uint32(key>>32); master != m.master {
		m.endMaster()
		m.master, m.lower, m.lowerGained = master, 0, 0
		m.sink.beginMaster(master)
		m.list.open(m.side, master)
	}
	m.keepBelow(m.neighbor)
	m.before.Value, m.before.present = m.list.take(m.neighbor)
	m.after, m.added = m.before, false
	m.counted = m.side == shards.In && (m.list.graph.Directed || m.neighbor <= m.master)
}

func (m *merger) keepBelow(limit uint32) {
	for m.list.nextRun(min(limit, m.master)) {
		m.lower += int64(len(m.list.neighbors()))
		m.sink.keep(m.master)
	}
	for limit > m.master && m.list.nextRun(limit) {
		m.sink.keep(m.master)
	}
}

func (m *merger) endEdge() {
	if !m.before.present && !m.after.present {
		return
	}
	gained := oneIf(m.after.present) - oneIf(m.before.present)
	m.tally.drift += gained * gained
	if m.neighbor < m.master {
		m.lower += oneIf(m.before.present)
		m.lowerGained += gained
	}
	m.sink.change(m.master, m.neighbor, m.before, m.after)
}

func (m *merger) endMaster() {
	if m.master == nowhere {
		return
	}
	m.keepBelow(noNeighbor)
	m.sink.endMaster(m.master)
	if m.lower <= m.longestLower && m.lower+m.lowerGained > m.longestLower {
		m.tally.misplaced = true
	}
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}
