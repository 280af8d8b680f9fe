package async

import (
	"errors"
	"math"
	"runtime"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
)

var errAbandoned = errors.New("another worker failed")

// flush posts the worker's signals, and tells the board.
func (w *worker) flush() {
	w.Runner.Flush()
	w.notify()
}

func (w *worker) notify() {
	if len(w.notices) > 0 {
		w.engine.board.Notify(w.notices)
		w.notices = w.notices[:0]
	}
}

// post sends signals to a shard. While the mail is full, it merges some into inboxes.
func (w *worker) post(shard int, signals []byte, best float64) {
	e := w.engine
	if !e.run.Own.Has(shard) {
		e.Remote(w.Worker, signals)
		return
	}
	for {
		var isNews bool
		signals, isNews = e.mail.Post(shard, signals, best)
		if isNews {
			w.notices = append(w.notices, shard)
		}
		if len(w.notices) >= len(e.shards) || len(signals) > 0 {
			w.notify()
		}
		if len(signals) == 0 {
			return
		}
		w.collect(w.shard)
		if !w.mergeFullest() {
			if e.run.Failed() {
				fault.Throw(errAbandoned)
			}
			runtime.Gosched() // the rest is for shards whose own workers will collect it
		}
	}
}

// collect delivers the mail of a shard that the worker has taken.
func (w *worker) collect(shard int) {
	e := w.engine
	if e.mail.Count(shard) == 0 {
		return
	}
	w.port.Queue.Distant = true
	e.mail.Collect(shard, func(signals []byte) { w.Runner.Deliver(signals, e.run.Step.Phase) })
	w.port.Queue.Distant = false
	if !w.port.IsRunning(e.run.Layout.Starts[shard]) {
		w.noteQueued(shard)
	}
}

// mergeFullest delivers the mail of the free shard that has the most, if any has some.
func (w *worker) mergeFullest() bool {
	e := w.engine
	shard, priority, ok := e.board.TakeFullest()
	if ok {
		w.collect(shard)
		e.board.GiveBack(shard, e.shards[shard].queued > 0, priority, true)
	}
	return ok
}

func (w *worker) mergeAllMail() {
	for w.mergeFullest() {
	}
}

// receive delivers signals for any shards. It runs alone.
func (w *worker) receive(signals []byte) {
	e, size := w.engine, w.engine.run.Spec.SignalBytes
	var targets []uint32
	for len(signals) > 0 {
		shard := e.run.Layout.Of(*raw.First[uint32](signals))
		targets = targets[:0]
		for rest := signals; len(rest) > 0 && len(targets) < reportUpdates; rest = rest[size:] {
			to := *raw.First[uint32](rest)
			if e.run.Layout.Of(to) != shard {
				break
			}
			targets = append(targets, to)
		}
		w.Runner.Deliver(signals[:len(targets)*size], e.run.Step.Phase)
		signals = signals[len(targets)*size:]
		w.announce(shard, targets)
	}
}

// announce tells the board of vertices that may have been queued in a free shard. It runs alone.
func (w *worker) announce(shard int, positions []uint32) {
	if len(positions) == 0 {
		return
	}
	w.noteQueued(shard)
	best := math.Inf(1)
	for _, position := range positions {
		if w.port.Queued.Has(position) {
			best = min(best, w.priorityOf(position))
		}
	}
	if w.engine.shards[shard].queued > 0 {
		w.engine.board.Announce(shard, best)
	}
}
