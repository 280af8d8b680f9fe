package derive

import (
	"errors"
	"math"
	"path/filepath"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// Dropped is what the map has for a vertex that the child lacks.
const Dropped = math.MaxUint32

// The map is a spill with a bucket for each of the parent's shards. The key of a record is a
// position in the parent, shifted above its position in the child.
type mapRecord = extsort.Record[struct{}]

const (
	mapBucketBytes = 16 * budget.KiB
	mapDirName     = "parent-map"
)

// writeMap pairs the file of members with the positions of their vertices.
func (d *deriving) writeMap(positions scratch.File) {
	scope := scratch.Scope{Dir: d.assembly.Scratch()}
	defer scope.Clear()
	layout, file := d.Graph.Layout, scratch.NewFile()
	spill := extsort.NewSpill[struct{}](scope.Device(file), layout.Count())
	bytes := min(d.assembly.Usable()/2, int64(layout.Count())*mapBucketBytes)
	out := spill.Writer(scratch.Make[mapRecord](&scope, int(bytes)/raw.Size[mapRecord]()))

	members, vertices := scope.Open(d.notes.Members), scope.Open(positions)
	var child uint32
	for count := 0; members.More(); count++ {
		code := members.Uvarint()
		if code%2 == 1 {
			child = vertices.Uint32()
		}
		out.Add(layout.Of(uint32(code/2)), mapRecord{Key: code/2<<32 | uint64(child)})
		if count%shards.MaxMasters == 0 {
			fault.Throw(d.ctx.Err())
		}
	}
	fault.Throw(out.Flush())
	d.notes.Members = 0
	d.notes.Map, d.notes.MapState = file, spill.State
	d.notes.Dealt = make([]int, layout.Count())
}

// A mapReader loads parts of the map. It is for one goroutine.
type mapReader struct {
	layout *shards.Layout
	spill  *extsort.Spill[struct{}]
	buffer []mapRecord
}

func (d *deriving) openMap(scope *scratch.Scope) *mapReader {
	spill := extsort.NewSpill[struct{}](scope.Device(d.notes.Map), 0)
	spill.State = d.notes.MapState
	return &mapReader{d.Graph.Layout, spill, scratch.Make[mapRecord](scope, extsort.LeastBuffer[struct{}]())}
}

// load returns the child's positions for the parent's shards from first up to end, in buffer.
func (m *mapReader) load(first, end int, buffer []uint32) []uint32 {
	lo := m.layout.Starts[first]
	positions := buffer[:m.layout.Starts[end]-lo]
	for i := range positions {
		positions[i] = Dropped
	}
	for _, bucket := range m.spill.Buckets[first:end] {
		fault.Throw(m.spill.Scan(bucket, m.buffer, func(records []mapRecord) error {
			for _, record := range records {
				positions[uint32(record.Key>>32)-lo] = uint32(record.Key)
			}
			return nil
		}))
	}
	return positions
}

// keepMap copies the map into the child's directory, as the only file in a directory of its own.
func (d *deriving) keepMap() {
	fs, layout := d.config.FS, d.Graph.Layout
	from := scratch.Scope{Dir: d.assembly.Scratch()}
	defer from.Clear()
	to := scratch.Scope{Dir: mapDir(fs, d.config.Dir)}
	defer to.Clear()
	fault.Throw(fs.RemoveAll(to.Dir.Path))
	fault.Throw(fs.MkdirAll(to.Dir.Path))

	in, out := d.openMap(&from), to.Create()
	buffer := scratch.Make[uint32](&from, layout.Span())
	for shard := range layout.Count() {
		out.Bytes(raw.Bytes(in.load(shard, shard+1, buffer)))
	}
	fault.Throw(to.Dir.Sync(out.Finish()))
	fault.Throw(fs.SyncDir(to.Dir.Path))
}

func mapDir(fs storage.FS, child string) scratch.Dir {
	return scratch.Dir{FS: fs, Path: filepath.Join(child, mapDirName)}
}

// ReadMap reads the map of a child that was built with KeepMap. It passes to visit, in order and a few
// thousand at a time, the child's position for each of the parent's from first on, or Dropped.
// visit may throw.
func ReadMap(fs storage.FS, child string, visit func(first uint32, positions []uint32)) (err error) {
	defer fault.Catch(&err)
	dir := mapDir(fs, child)
	files, err := dir.List()
	if err != nil || len(files) != 1 {
		return fault.Damaged(dir.Path, errors.Join(errors.New("the map is missing"), err))
	}
	var first uint32
	dir.Scan(files[0], func(block []byte) {
		positions := raw.View[uint32](block, len(block)/4)
		visit(first, positions)
		first += uint32(len(positions))
	})
	return nil
}
