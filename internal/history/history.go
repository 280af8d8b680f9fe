// Package history keeps a bounded log of what happened to a run, over all its attempts.
//
// The log is for people to look at, so it never fails a run and is not synced. It is appended to a
// line at a time, which survives a kill, and a torn line is passed over. It may import engine and storage.
package history

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/storage"
)

const (
	fileName = "history.jsonl"
	// At mostEvents, every other event of the commonest kind is dropped.
	mostEvents = 1024
	// After firstSamples, samples are spaced by a part of the time that the run has worked.
	firstSamples, spacing = 128, 256
)

// A Kind says what an Event records.
type Kind string

// The kinds of event.
const (
	Started      Kind = "started"
	Sampled      Kind = "sampled"
	Checkpointed Kind = "checkpointed"
	Switched     Kind = "switched"
	Finished     Kind = "finished"
)

// An Event is a moment in a run.
type Event struct {
	Kind Kind `json:"kind"`
	// Seconds is the time that the run had worked, in all attempts.
	Seconds    float64 `json:"seconds"`
	Superstep  int64   `json:"superstep,omitempty"`
	Updates    int64   `json:"updates,omitempty"`
	Active     int64   `json:"active,omitempty"`
	Change     float64 `json:"change,omitempty"`
	Done       float64 `json:"done,omitempty"`
	Checkpoint int     `json:"checkpoint,omitempty"`
	// Engine is the one that took over, if the Kind is Switched.
	Engine engine.Kind `json:"engine,omitempty"`
	// Resident is the memory of the process, where the system tells it, and Budget the attempt's.
	Resident int64 `json:"resident,omitempty"`
	Budget   int64 `json:"budget"`
}

// Read returns the events of the run in dir, oldest first.
func Read(fs storage.FS, dir string) (events []Event) {
	data, _ := fs.ReadFile(filepath.Join(dir, fileName))
	for line := range bytes.Lines(data) {
		var event Event
		if json.Unmarshal(line, &event) == nil {
			events = append(events, event)
		}
	}
	return events
}

// Estimate returns the part of a run that was done at its last sample, and the seconds that the rest
// would take at the pace of that attempt. Each is nil if it is not known.
func Estimate(events []Event) (done, secondsLeft *float64) {
	var first, last Event
	isNewAttempt := true
	for _, event := range events {
		switch {
		case event.Kind == Started:
			isNewAttempt = true
		case event.Kind == Sampled && event.Done > 0:
			if isNewAttempt {
				first = event
			}
			isNewAttempt = false
			last = event
		}
	}
	if last.Done == 0 {
		return nil, nil
	}
	if last.Done <= first.Done { // with no pace of its own yet, take that of the whole run
		first = Event{}
	}
	part := min(last.Done, 1)
	return &part, new((1 - part) * (last.Seconds - first.Seconds) / (last.Done - first.Done))
}

// Clear forgets the events of the run in dir.
func Clear(fs storage.FS, dir string) error { return fs.RemoveAll(filepath.Join(dir, fileName)) }

// A Log adds the events of one attempt. It is for one goroutine at a time.
type Log struct {
	fs     storage.FS
	path   string
	file   storage.File // nil if it cannot be written
	size   int64
	events []Event
	origin time.Time // when the run would have begun, had it never stopped
	budget int64
}

// Begin records the start of an attempt.
func Begin(fs storage.FS, dir string, budget int64, from engine.Progress) *Log {
	l := &Log{fs: fs, path: filepath.Join(dir, fileName), events: Read(fs, dir), origin: time.Now(), budget: budget}
	if len(l.events) > 0 {
		l.origin = l.origin.Add(-time.Duration(l.events[len(l.events)-1].Seconds * float64(time.Second)))
	}
	l.open()
	l.Add(Started, from)
	return l
}

func (l *Log) open() {
	file, err := l.fs.OpenReadWrite(l.path)
	if err == nil {
		l.file = file
		l.size, _ = l.fs.Size(l.path)
	}
}

// Observe records a checkpoint, a switch of engines, or a sample if one is due.
func (l *Log) Observe(progress engine.Progress) {
	if progress.Checkpoint != 0 {
		l.Add(Checkpointed, progress)
	} else if progress.Switched != "" {
		l.Add(Switched, progress)
	} else if now := time.Since(l.origin).Seconds(); len(l.events) < firstSamples || now-l.lastSample() > now/spacing {
		l.Add(Sampled, progress)
	}
}

func (l *Log) lastSample() float64 {
	for i := len(l.events) - 1; i >= 0; i-- {
		if l.events[i].Kind == Sampled {
			return l.events[i].Seconds
		}
	}
	return 0
}

// Add records an event.
func (l *Log) Add(kind Kind, p engine.Progress) {
	event := Event{
		Kind: kind, Seconds: time.Since(l.origin).Seconds(), Superstep: p.Superstep, Updates: p.Updates, Active: p.Active,
		Change: p.Change, Done: p.Done, Checkpoint: p.Checkpoint, Engine: p.Switched, Resident: resident(), Budget: l.budget,
	}
	l.events = append(l.events, event)
	if len(l.events) >= mostEvents {
		l.thin()
	} else if l.file != nil {
		written, _ := l.file.WriteAt(appendLine(nil, event), l.size)
		l.size += int64(written)
	}
}

// appendLine starts with the newline, which ends any torn line before it.
func appendLine(text []byte, event Event) []byte {
	line, _ := json.Marshal(event) // an infinite Change leaves the line empty
	return append(append(text, '\n'), line...)
}

func (l *Log) thin() {
	counts := map[Kind]int{}
	commonest := Sampled
	for _, event := range l.events {
		counts[event.Kind]++
		if counts[event.Kind] > counts[commonest] {
			commonest = event.Kind
		}
	}
	var text []byte
	kept := l.events[:0]
	drop := true
	for _, event := range l.events {
		if event.Kind == commonest {
			drop = !drop
			if drop {
				continue
			}
		}
		kept = append(kept, event)
		text = appendLine(text, event)
	}
	l.events = kept
	l.Close()
	if l.fs.WriteFile(l.path, text) == nil {
		l.open()
	}
}

// Close closes the log.
func (l *Log) Close() {
	if l.file != nil {
		_ = l.file.Close()
		l.file = nil
	}
}

func resident() int64 {
	var size, pages int64
	text, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(text), &size, &pages)
	return pages * int64(os.Getpagesize())
}
