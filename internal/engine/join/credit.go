package join

import (
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/shards"
)

// A credit is triangles that are yet to be added to a vertex's count. Its key is the vertex's position.
type credit = extsort.Record[program.Triangles]

// The least and the most credits that a worker merges in memory.
const (
	leastMerged = 1 << 10
	mostMerged  = 1 << 21
)

// A creditMerger merges one worker's credits by vertex, and logs those that it has no room for.
type creditMerger struct {
	layout *shards.Layout
	recent []credit // a power of two of them, by position
	log    *extsort.Writer[program.Triangles]
}

func (m *creditMerger) add(position uint32, found program.Triangles) {
	entry := &m.recent[int(position)&(len(m.recent)-1)]
	if entry.Key != uint64(position) {
		m.evict(entry)
		entry.Key = uint64(position)
	}
	entry.Value.Add(found)
}

func (m *creditMerger) evict(entry *credit) {
	if entry.Value.Count > 0 {
		m.log.Add(m.layout.Of(uint32(entry.Key)), *entry)
		entry.Value = program.Triangles{}
	}
}

func (m *creditMerger) flush() {
	for i := range m.recent {
		m.evict(&m.recent[i])
	}
	fault.Throw(m.log.Flush())
}
