package exec

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/program"
)

const (
	reportEvery = 200 * time.Millisecond
	// reportedSteps is how many supersteps of an attempt are each reported, however quick they are.
	reportedSteps = 256
)

// A Reporter calls Config.Progress. It is safe for many goroutines.
type Reporter struct {
	// Active is Progress.Active, for the engine to keep up to date.
	Active atomic.Int64

	callback func(engine.Progress)
	updates  *atomic.Int64
	pass     atomic.Uint64 // the bits of Progress.Pass
	done     chan struct{}
	ticking  sync.WaitGroup

	mu     sync.Mutex
	latest engine.Progress
	steps  int
}

func startReporter(callback func(engine.Progress), updates *atomic.Int64) *Reporter {
	p := &Reporter{callback: callback, updates: updates, done: make(chan struct{})}
	p.ticking.Go(func() {
		ticks := time.Tick(reportEvery)
		for {
			select {
			case <-ticks:
				p.report(0)
			case <-p.done:
				return
			}
		}
	})
	return p
}

func (p *Reporter) stop() {
	close(p.done)
	p.ticking.Wait()
}

// SetPass sets Progress.Pass.
func (p *Reporter) SetPass(done float64) { p.pass.Store(math.Float64bits(done)) }

func (p *Reporter) step(step *program.Step) {
	p.SetPass(0)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.latest = engine.Progress{Superstep: step.Number, Change: step.Change, Done: step.Done}
	p.steps++
	if p.steps <= reportedSteps {
		p.reportLocked(0)
	}
}

// Switched reports that another engine has taken over the run.
func (p *Reporter) Switched(to engine.Kind) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.latest.Switched = to
	p.reportLocked(0)
	p.latest.Switched = ""
}

// report takes the id of the checkpoint that has just become durable, or 0.
func (p *Reporter) report(checkpoint int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reportLocked(checkpoint)
}

func (p *Reporter) reportLocked(checkpoint int) {
	if p.callback == nil {
		return
	}
	progress := p.latest
	progress.Updates = p.updates.Load()
	progress.Active = p.Active.Load()
	progress.Pass = math.Float64frombits(p.pass.Load())
	progress.Checkpoint = checkpoint
	p.callback(progress)
}
