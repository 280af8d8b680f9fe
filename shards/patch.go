package shards

import (
	"math"

	"github.com/ooc/ooc/cache"
	"github.com/ooc/ooc/internal/packing"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/storage"
)

// A Patch is all that updates have done to a Half since that was written. A patched half reads
// exactly as it would if it were written again: the same lists, blocks, degrees and edge slots.
// Like the half, it holds its edits twice: in order of master, and in order of neighbour.
type Patch struct {
	// Counts take the place of those in the half's Lists.
	Counts Counts

	// Edits counts the edits in Lists. Growth has, for each page, the edges gained before it.
	Edits            int64
	Lists            Pages
	Growth           []int64
	Weights, Repeats []storage.Ref
	// Blocks leaves out the edits that change only a count of repeats.
	Blocks Blocks
	// These have an entry for each page of the half's column: its changed values, or the zero Ref.
	Degrees, Strengths, FirstNeighbors []storage.Ref
}

// Counts sum up a half. Negative is an edge with a weight below zero, if its own Weight is.
type Counts struct {
	Edges, Loops int64
	Negative     WeightedEdge
}

// Counts returns those of the half, with its patch.
func (h *Half) Counts() Counts {
	if h.Patch != nil {
		return h.Patch.Counts
	}
	return Counts{h.Lists.Edges, h.Lists.Loops, h.Lists.Negative}
}

// An Op says what an Edit does to the stored half. It is one more than the edges that it gains.
type Op uint8

// The ops. Delete and Replace name an edge that is stored, and Insert one that is not.
const (
	Delete Op = iota
	Replace
	Insert
)

// A Value is all that is known of an edge: its Weight, and the Extra and Rest of its Repeat.
type Value struct {
	Weight
	Rest  float64
	Extra uint64
}

// An Edit is one edge of a Patch.
type Edit struct {
	Master, Neighbor uint32
	Op               Op
	Value
}

// A page of edits is a count, and that many packed words. A word is the key of an edge, with the Op
// below it. In lists the key is master<<32|neighbour, and in blocks neighbour<<16|master. The master
// counts from the shard's first position.
const (
	opBits    = 2
	opMask    = 1<<opBits - 1
	pageEdits = cache.PageBytes / 16
	// pageEditWeights fit a page of the cache even if every one is repeated.
	pageEditWeights = pageEdits / 2
	// noEdit is greater than any word.
	noEdit = math.MaxUint64
)

// Totals are what the columns of a half hold for one master.
type Totals struct {
	Degree, FirstNeighbor uint32
	Strength              float64
}

// Totals returns those of a master. Its Strength is 0 unless the graph is Weighted.
func (r *Reader) Totals(s Side, master uint32) Totals {
	totals := Totals{Degree: r.Degree(s, master), FirstNeighbor: r.FirstNeighbors(s, master)[0]}
	if r.graph.Weighted {
		totals.Strength = r.Strength(s, master)
	}
	return totals
}

// A PatchWriter writes the Patch of one Half after another: first its lists and totals, then its blocks.
type PatchWriter struct {
	sink
	weighted bool
	patch    Patch
	lo       uint32
	growth   int64

	words                      []uint64
	weights                    weightPacker
	repeats                    *RepeatWriter
	degrees, firsts, strengths changedValues
}

// NewPatchWriter returns a PatchWriter.
func NewPatchWriter(tables *storage.Writer, weighted bool) *PatchWriter {
	return &PatchWriter{sink: sink{tables: tables}, weighted: weighted, repeats: NewRepeatWriter(tables)}
}

// Begin starts the Patch of the shard with positions from lo up to hi.
func (w *PatchWriter) Begin(lo, hi uint32) {
	w.patch, w.lo, w.growth = Patch{}, lo, 0
	w.degrees.begin(hi-lo, wordsPerPage)
	w.firsts.begin(hi-lo, wordsPerPage)
	w.strengths.begin(hi-lo, floatsPerPage)
}

// AddToLists appends an edit, in order of master and then of neighbour.
func (w *PatchWriter) AddToLists(edit Edit) {
	if len(w.words) == 0 {
		w.patch.Growth = append(w.patch.Growth, w.growth)
	}
	w.growth += int64(edit.Op) - 1
	w.words = append(w.words, (uint64(edit.Master-w.lo)<<32|uint64(edit.Neighbor))<<opBits|uint64(edit.Op))
	if edit.Extra > 0 {
		w.repeats.Add(Repeat{Edge: w.patch.Edits, Extra: edit.Extra, Rest: edit.Rest})
	}
	w.patch.Edits++
	if w.weighted {
		w.weights.add(edit.Weight)
	}
	if w.patch.Edits%pageEditWeights == 0 {
		w.flushWeights(&w.patch.Weights)
	}
	if len(w.words) == pageEdits {
		w.flushListPage()
	}
}

func (w *PatchWriter) flushListPage() {
	if len(w.words) > 0 {
		w.patch.Lists.Last = append(w.patch.Lists.Last, w.lo+uint32(w.words[len(w.words)-1]>>(32+opBits)))
		w.flushWords(&w.patch.Lists.Refs)
	}
}

func (w *PatchWriter) flushWords(refs *[]storage.Ref) {
	if len(w.words) > 0 {
		w.put(refs, packing.AppendIntegers(little.AppendUint32(w.buffer[:0], uint32(len(w.words))), w.words))
		w.words = w.words[:0]
	}
}

func (w *PatchWriter) flushWeights(refs *[]storage.Ref) {
	if len(w.weights.least) > 0 {
		w.put(refs, w.weights.drain(w.buffer[:0]))
	}
}

// SetTotals gives the totals of a master that has edits, in order of master.
func (w *PatchWriter) SetTotals(master uint32, totals Totals) {
	w.degrees.add(&w.sink, master-w.lo, uint64(totals.Degree))
	w.firsts.add(&w.sink, master-w.lo, uint64(totals.FirstNeighbor))
	if w.weighted {
		w.strengths.add(&w.sink, master-w.lo, math.Float64bits(totals.Strength))
	}
}

// FinishLists comes between the last AddToLists or SetTotals and the first AddToBlocks.
func (w *PatchWriter) FinishLists() {
	w.flushListPage()
	w.flushWeights(&w.patch.Weights)
	w.patch.Degrees, w.patch.FirstNeighbors = w.degrees.finish(&w.sink), w.firsts.finish(&w.sink)
	w.patch.Strengths = w.strengths.finish(&w.sink)
}

// AddToBlocks appends an edit, in order of neighbour and then of master.
func (w *PatchWriter) AddToBlocks(edit Edit) {
	w.words = append(w.words, (uint64(edit.Neighbor)<<16|uint64(edit.Master-w.lo))<<opBits|uint64(edit.Op))
	if w.weighted {
		w.weights.add(edit.Weight)
	}
	if len(w.words) == pageEdits {
		w.flushBlock()
	}
}

func (w *PatchWriter) flushBlock() {
	w.flushWords(&w.patch.Blocks.Edges)
	w.flushWeights(&w.patch.Blocks.Weights)
}

// Finish ends the Patch. The caller fills in its Counts.
func (w *PatchWriter) Finish() (Patch, error) {
	w.flushBlock()
	var err error
	if w.patch.Repeats, err = w.repeats.Finish(); err != nil {
		return Patch{}, err
	}
	return w.patch, w.err
}

// changedValues writes what changes in each page of one of a half's columns: a count, the packed
// indexes within the page, and the packed values.
type changedValues struct {
	perPage, page   uint32
	indexes, values []uint64
	refs            []storage.Ref
}

func (c *changedValues) begin(masters, perPage uint32) {
	c.perPage, c.page = perPage, 0
	c.refs = make([]storage.Ref, (masters+perPage-1)/perPage)
}

func (c *changedValues) add(to *sink, index uint32, value uint64) {
	if index/c.perPage != c.page {
		c.finish(to)
		c.page = index / c.perPage
	}
	c.indexes, c.values = append(c.indexes, uint64(index%c.perPage)), append(c.values, value)
}

func (c *changedValues) finish(to *sink) []storage.Ref {
	if len(c.indexes) > 0 {
		slot := c.refs[c.page:c.page] // put appends, which fills this page's entry
		to.put(&slot, packing.AppendIntegers(packing.AppendIntegers(little.AppendUint32(to.buffer[:0], uint32(len(c.indexes))), c.indexes), c.values))
		c.indexes, c.values = c.indexes[:0], c.values[:0]
	}
	return c.refs
}

// applyChanges puts changed values into a decoded page.
func applyChanges[T packing.Integer](changes, page []byte) {
	count, values := int(little.Uint32(changes)), raw.View[T](page, len(page)/raw.Size[T]())
	indexes, changed := packing.Open(changes[4:]), packing.Open(packing.After(changes[4:], count))
	for i := range count {
		values[indexes.At(i)] = T(changed.At(i))
	}
}
