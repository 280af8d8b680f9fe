// Package msglog holds the messages of a superstep in a log, by the shard that they are for.
//
// A log lives in a column, so it spills and is checkpointed like any other. Its records are typed;
// the sync engine, which does not know their type, works through [Log] and [Client].
//
// It may import kernel and walk, and the packages below the engine.
package msglog

import (
	"cmp"
	"encoding/binary"
	"io"

	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
)

// A Log is buckets of records of any type.
type Log struct {
	*extsort.State
	Column *paged.Column
	spill  interface{ Reset() }
}

// New returns an empty log of records with values of type M, in the column of a name.
func New[M any](pool *paged.Pool, name string, buckets int) *Log {
	column := pool.Column(name, 1)
	spill := extsort.NewSpill[M](column, buckets)
	return &Log{&spill.State, column, spill}
}

// Typed returns the records of a log that New[M] made.
func Typed[M any](l *Log) *extsort.Spill[M] { return l.spill.(*extsort.Spill[M]) }

// IsEmpty reports whether nothing has been written since the last Reset.
func (l *Log) IsEmpty() bool { return l.End == 0 }

// Reset empties the log. It throws.
func (l *Log) Reset() {
	if l.End > paged.PageBytes { // a thin superstep's one page is cheaper to keep
		fault.Throw(l.Column.Discard())
	}
	if !l.IsEmpty() {
		l.spill.Reset()
	}
}

// Next returns the first bucket from this one on that has a record, or the number of buckets.
func (l *Log) Next(bucket int) int {
	for bucket < len(l.Buckets) && l.Buckets[bucket].Count == 0 {
		bucket++
	}
	return bucket
}

// Columns returns the log's column, unless a checkpoint has no need of it.
func (l *Log) Columns() []*paged.Column {
	if l.IsEmpty() {
		return nil
	}
	return []*paged.Column{l.Column}
}

// WriteState writes what a checkpoint needs beside the column.
func (l *Log) WriteState(to io.Writer) error {
	return cmp.Or(binary.Write(to, binary.LittleEndian, l.End), binary.Write(to, binary.LittleEndian, l.Buckets))
}

// ReadState reads what WriteState wrote.
func (l *Log) ReadState(from io.Reader) error {
	return cmp.Or(binary.Read(from, binary.LittleEndian, &l.End), binary.Read(from, binary.LittleEndian, l.Buckets))
}

// A Format describes the records of one type of message.
type Format struct {
	// New is [New] for that type.
	New func(pool *paged.Pool, name string, buckets int) *Log
	// RecordBytes is the size of a record: its message, any padding, and its key.
	RecordBytes int
	// LeastReadBytes is the least buffer in which a bucket of any size can be scanned or sorted.
	LeastReadBytes int
}

// FormatOf returns the Format for messages of type M.
func FormatOf[M any]() Format {
	return Format{New[M], raw.Size[extsort.Record[M]](), raw.Room[extsort.Record[M]](extsort.LeastSorter[M]())}
}

// LeastWriteBytes returns the least buffer for writing to so many buckets at a fair speed.
func (f Format) LeastWriteBytes(buckets int) int {
	return raw.Room[byte](buckets * max(4, 1024/f.RecordBytes) * f.RecordBytes)
}

// A Lane orders messages to one vertex by how they were sent.
type Lane uint64

// The lanes.
const (
	// ApplyLane is for what Apply sends.
	ApplyLane Lane = iota
	// ScatterLane is for Scatter.Func, and for what is scattered over in-edges. The lane after it is
	// for out-edges.
	ScatterLane
)

// Key returns the key of a message: its target's number in the shard, its lane, and its sender's
// position or its sort key. Messages are folded in order of key.
func Key(member uint32, lane Lane, order uint32) uint64 {
	return uint64(member)<<48 | uint64(lane)<<32 | uint64(order)
}

func memberOf(key uint64) uint32 { return uint32(key >> 48) }
