package engine

import (
	"fmt"
	"time"
)

// Progress is a glimpse of a run.
type Progress struct {
	Superstep, Updates int64
	// Active is the vertices that ran in the last superstep, or that are queued.
	Active int64
	// Change and Done are the program's: see Step. They are 0 if it does not say.
	Change, Done float64
	// Pass is how far the engine has come in its pass over the graph, from 0 to 1. It shows that a
	// long superstep advances.
	Pass float64
	// Stage names the step that a Pipeline is at, and is empty for a Program.
	Stage string
	// Checkpoint is the id of the one that has just become durable, or 0.
	Checkpoint int
	// Switched is the engine that has just taken over the run, under Auto, or empty.
	Switched Kind
}

// Stats are the figures of one attempt. The checkpoints have those of the whole run.
type Stats struct {
	Workers int `json:"workers"`
	// Stalls counts the times a vertex was parked to wait for a neighbour, and LockWait the time
	// that workers had only parked vertices left.
	Stalls   int64         `json:"stalls"`
	LockWait time.Duration `json:"lock_wait_ns"`
	// Switches counts the times that one engine took over from the other.
	Switches int `json:"switches"`
	// CacheHits and CacheMisses count pages of the graph. BytesRead includes sweeps and columns.
	CacheHits   int64 `json:"cache_hits"`
	CacheMisses int64 `json:"cache_misses"`
	BytesRead   int64 `json:"bytes_read"`
	// Checkpoints counts those taken, and Paused the time that they kept the workers waiting.
	Checkpoints int           `json:"checkpoints"`
	Paused      time.Duration `json:"paused_ns"`
	// ResumedSteps counts the steps of a Pipeline in which work of an earlier attempt was kept.
	ResumedSteps int `json:"resumed_steps,omitempty"`
}

// A PanicError is a panic in a program's function. The run's last checkpoint is still good.
type PanicError struct {
	// Where names the vertex, Value is what was given to panic, and Stack is the goroutine's.
	Where, Value string
	Stack        []byte
}

func (e *PanicError) Error() string {
	return fmt.Sprintf("the program panicked %s: %s", e.Where, e.Value)
}

// A Schema says how to read a run's values without its program.
type Schema struct {
	// Layout spells out the type of a value, as it lies in memory.
	Layout string `json:"layout"`
	// Size is the bytes in one value.
	Size   int     `json:"size"`
	Fields []Field `json:"fields"`
	// Distance is Output.Distance.
	Distance bool `json:"distance"`
	// EdgeLayout is the Layout of the edge data that the result keeps, if it does.
	EdgeLayout string `json:"edge_layout,omitempty"`
	// Edges is Output.Edges.
	Edges bool `json:"edges,omitempty"`
}

// A Field is one column of a result: Size little-endian bytes, at Offset in each value.
type Field struct {
	Name   string    `json:"name"`
	Kind   FieldKind `json:"kind"`
	Offset int       `json:"offset"`
	Size   int       `json:"size"`
}

// A FieldKind says what a Field's bytes mean.
type FieldKind string

// The kinds of field.
const (
	BoolField     FieldKind = "bool"
	IntField      FieldKind = "int"
	UintField     FieldKind = "uint"
	FloatField    FieldKind = "float"
	RankField     FieldKind = "rank"
	PositionField FieldKind = "position"
)
