package engine

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	reportEvery = 200 * time.Millisecond
	// reportedSteps is how many supersteps of an attempt are each reported, however quick they are.
	reportedSteps = 256
)

// A reporter calls Config.Progress.
type reporter struct {
	report  func(Progress)
	updates *atomic.Int64
	active  atomic.Int64
	done    chan struct{}
	ticking sync.WaitGroup

	mu     sync.Mutex
	latest Progress
	steps  int
}

func startReporter(report func(Progress), updates *atomic.Int64) *reporter {
	p := &reporter{report: report, updates: updates, done: make(chan struct{})}
	p.ticking.Go(func() {
		for ticks := time.Tick(reportEvery); ; {
			select {
			case <-ticks:
				p.checkpoint(0)
			case <-p.done:
				return
			}
		}
	})
	return p
}

func (p *reporter) stop() {
	close(p.done)
	p.ticking.Wait()
}

func (p *reporter) step(number int64, change, done float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.latest = Progress{Superstep: number, Change: change, Done: done}
	if p.steps++; p.steps <= reportedSteps {
		p.reportLocked(0)
	}
}

func (p *reporter) checkpoint(id int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reportLocked(id)
}

func (p *reporter) reportLocked(checkpoint int) {
	if p.report != nil {
		progress := p.latest
		progress.Updates, progress.Active, progress.Checkpoint = p.updates.Load(), p.active.Load(), checkpoint
		p.report(progress)
	}
}
