package plan

import (
	"cmp"
	"reflect"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// storedBytes is the pool through which a checkpoint is read in order.
const storedBytes = budget.MiB / 2

// ReadStored calls use with a function that returns the values of a checkpoint by position, as a type.
// That function throws, is fast for ascending positions, and returns bytes that last until its next call.
func ReadStored(run *checkpoint.Run, at *checkpoint.Checkpoint, schema engine.Schema, as reflect.Type, use func(value func(position uint32) []byte)) (err error) {
	defer fault.Catch(&err)
	convert, err := Converter(schema, as)
	if err != nil {
		return err
	}
	pool, err := run.NewPool(storedBytes, at)
	if err != nil {
		return err
	}
	defer pool.Close()
	values, converted := pool.Column(ValuesColumn, schema.Size).Cursor(1), raw.Bytes(make([]uint64, as.Size()/8+1))[:as.Size()]
	use(func(position uint32) []byte {
		convert(converted, values.Read(int(position)))
		return converted
	})
	return nil
}

// ReadEdges yields the edge data of a checkpoint whose values have a size, until yield returns false. The cache, for
// the ids of the ends, takes so many bytes. An undirected edge has its lesser id first.
func ReadEdges(graph *shards.Graph, run *checkpoint.Run, at *checkpoint.Checkpoint, size int, cacheBytes int64, yield func(source, target string, value []byte) bool) (err error) {
	defer fault.Catch(&err)
	pool, err := run.NewPool(storedBytes, at)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, pool.Close()) }()
	pages, err := graph.NewCache(cacheBytes, 1)
	if err != nil {
		return err
	}
	defer pages.Close()
	reader, values := graph.NewReader(pages), pool.Column(exec.EdgesColumn, size).Cursor(2)
	walker, more := walk.New(graph, reader, nil), true
	for vertex := uint32(0); more && vertex < graph.Vertices; vertex++ {
		exec.EachHome(walker, vertex, func(side shards.Side, neighbor uint32, slot int) {
			source, target := reader.Rank(neighbor), reader.Rank(vertex)
			if side == shards.Out || !graph.Directed && source > target {
				source, target = target, source
			}
			more = more && yield(string(reader.AppendID(nil, source)), string(reader.AppendID(nil, target)), values.Read(slot)[:size])
		})
	}
	return nil
}
