package plan

import (
	"fmt"
	"io"
	"math"
	"path/filepath"
	"reflect"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/derive"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/shards"
)

// An outcome is the finished run of a pipeline's step. It implements program.Outcome.
type outcome struct {
	*level
	runDir string
	schema engine.Schema
	marker checkpoint.Marker
}

func (o *outcome) Fact(name string) float64 {
	for _, fact := range o.marker.Facts {
		if fact.Name == name {
			return fact.Value
		}
	}
	return math.NaN()
}

func (o *outcome) Identify(_ *shards.Graph, as reflect.Type) (string, error) {
	if target := o.running; target == nil || target.parent != o.level && !o.descendsFrom(target) {
		return "", fault.Invalid("an Outcome can be read only by a step of its pipeline, on its own graph, on one that its graph was contracted from, or on one contracted straight from it")
	}
	_, err := Converter(o.schema, as)
	return filepath.Base(o.runDir), err
}

// descendsFrom reports whether v is ancestor, or was contracted from it in any number of steps.
func (v *level) descendsFrom(ancestor *level) bool {
	return v != nil && (v == ancestor || v.parent.descendsFrom(ancestor))
}

func (o *outcome) withRun(use func(run *checkpoint.Run)) {
	run, err := checkpoint.OpenReadOnly(o.fs, o.runDir)
	fault.Throw(err)
	defer run.Close()
	use(run)
}

func (o *outcome) withValues(use func(values *paged.Column)) {
	o.withRun(func(run *checkpoint.Run) {
		pool, err := run.NewPool(storedBytes, run.Status().Latest())
		fault.Throw(err)
		defer pool.Close()
		use(pool.Column(ValuesColumn, o.schema.Size))
	})
}

func (o *outcome) copyTo(to *paged.Column) {
	o.withValues(func(values *paged.Column) {
		_, err := io.Copy(io.NewOffsetWriter(to, 0), io.NewSectionReader(values, 0, o.Vertices()*int64(o.schema.Size)))
		fault.Throw(err)
	})
}

func (o *outcome) Feed(to *program.Feeding) (err error) {
	defer fault.Catch(&err)
	o.withRun(func(run *checkpoint.Run) {
		fault.Throw(ReadStored(run, run.Status().Latest(), o.schema, to.As, func(value func(uint32) []byte) {
			if o.running.parent == o.level {
				o.running.feedGroups(value, to)
			} else {
				o.feedMembers(value, to, 0)
			}
		}))
	})
	return nil
}

// eachMember visits, in order, the positions of the parent whose groups are among count from first on.
func (v *level) eachMember(first, count int64, visit func(member, group uint32)) {
	fault.Throw(derive.ReadMap(v.fs, v.graphDir, func(member uint32, groups []uint32) {
		for i, group := range groups {
			if uint64(int64(group)-first) < uint64(count) {
				visit(member+uint32(i), group)
			}
		}
	}))
}

// feedGroups gives each vertex the values of its members in the parent.
func (v *level) feedGroups(value func(uint32) []byte, to *program.Feeding) {
	for first := int64(0); first < v.Vertices(); first += int64(to.Window) {
		v.eachMember(first, int64(to.Window), func(member, group uint32) { to.Set(group, value(member)) })
	}
}

// feedMembers passes the level's values down, a level at a time, to the one that is running.
func (v *level) feedMembers(value func(uint32) []byte, to *program.Feeding, depth int) {
	if v == v.running {
		for position := range v.info.Vertices {
			to.Set(position, value(position))
		}
		return
	}
	size := int(to.As.Size())
	temporary := func(name string, pins int) (*paged.Cursor, func()) {
		column := to.Pool.Column(fmt.Sprint(name, depth, " ", size), size)
		cursor := column.Cursor(pins)
		return cursor, func() {
			cursor.Release()
			fault.Throw(column.Discard())
		}
	}
	// A copy in the run's pool can be read at random, as far as its pins reach.
	groups, dropGroups := temporary("input groups ", to.Pins)
	for position := range v.info.Vertices {
		copy(groups.Write(int(position)), value(position))
	}
	members, dropMembers := temporary("input members ", 1)
	window := int64(to.Pins) * int64(paged.PageLen(size))
	for first := int64(0); first < v.Vertices(); first += window {
		v.eachMember(first, window, func(member, group uint32) { copy(members.Write(int(member)), groups.Read(int(group))[:size]) })
	}
	dropGroups()
	v.parent.feedMembers(func(position uint32) []byte { return members.Read(int(position))[:size] }, to, depth+1)
	dropMembers()
}
