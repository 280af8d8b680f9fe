package app

import (
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/human"
)

const (
	// Work that is over before barDelay, or lineEvery where there is no terminal, shows nothing.
	barDelay  = 300 * time.Millisecond
	barEvery  = 100 * time.Millisecond
	lineEvery = 10 * time.Second
	barSteps  = 1000
	barWidth  = 16
)

// A reading is progress of any kind.
type reading struct {
	phase, unit string
	count       int64
	// fraction is the part of the phase that is done, or 0 if that is unknown.
	fraction float64
	// run is set if the phase is a run.
	run *engine.Progress
}

// A meter shows readings: as a bar on a terminal, and elsewhere as a line now and then.
type meter struct {
	to       io.Writer
	animated bool

	first        reading // of the phase
	began, shown time.Time
	container    *mpb.Progress
	bar          *mpb.Bar
	caption      atomic.Pointer[string]
}

// Progress shows how far a phase has come.
func (c *Console) Progress(p ooc.Progress) {
	now := reading{phase: p.Phase, unit: p.Unit, count: p.Done}
	if p.Total > 0 {
		now.fraction = float64(p.Done) / float64(p.Total)
	}
	c.show(now)
}

// RunProgress shows how far a run has come.
func (c *Console) RunProgress(p engine.Progress) {
	if p.Checkpoint == 0 {
		c.show(reading{phase: "running", unit: "updates", count: p.Updates, fraction: p.Done, run: &p})
	}
}

// ClearProgress takes the bar off the terminal.
func (c *Console) ClearProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.meter.clear()
}

func (c *Console) show(now reading) {
	if !c.quiet {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.meter.show(now, time.Now())
	}
}

func (m *meter) show(now reading, at time.Time) {
	if m.shown.IsZero() {
		m.shown = at
	}
	if now.phase != m.first.phase || now.count < m.first.count {
		m.first, m.began = now, at
	}
	waited := at.Sub(m.shown)
	switch {
	case !m.animated && waited >= lineEvery:
		fmt.Fprintln(m.to, m.describe(now, at))
	case m.animated && (waited >= barDelay || m.bar != nil && waited >= barEvery):
		caption := m.describe(now, at)
		m.caption.Store(&caption)
		m.draw(now.fraction)
	default:
		return
	}
	m.shown = at
}

func (m *meter) draw(fraction float64) {
	if m.bar == nil {
		m.container = mpb.New(mpb.WithOutput(m.to))
		m.bar = m.container.AddBar(barSteps+1, mpb.BarWidth(barWidth), // it never completes, as another phase may follow
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return *m.caption.Load() })))
	}
	m.bar.SetCurrent(int64(min(fraction, 1) * barSteps))
}

func (m *meter) clear() {
	if m.bar != nil {
		m.bar.Abort(true)
		m.container.Wait()
		m.container, m.bar = nil, nil
	}
}

// describe puts what matters most first, as a narrow terminal cuts the end off.
func (m *meter) describe(now reading, at time.Time) string {
	parts := []string{now.phase}
	elapsed := at.Sub(m.began).Seconds()
	if now.fraction > 0 {
		parts[0] += fmt.Sprintf(" %.0f%%", 100*min(now.fraction, 1))
	} else if now.count > 0 && now.run == nil {
		parts[0] += " " + amount(float64(now.count), now.unit)
	}
	if gained := now.fraction - m.first.fraction; gained > 0 && now.fraction < 1 {
		left := time.Duration(min(elapsed*(1-now.fraction)/gained, 1e9) * float64(time.Second))
		parts = append(parts, (left+time.Second).Truncate(time.Second).String()+" left")
	}
	if gained := now.count - m.first.count; gained > 0 && elapsed > 0 {
		parts = append(parts, amount(float64(gained)/elapsed, now.unit)+"/s")
	}
	if run := now.run; run != nil {
		if run.Stage != "" {
			parts = append(parts, run.Stage)
		}
		if run.Superstep > 0 {
			parts = append(parts, "superstep "+human.Int(run.Superstep))
		}
		if run.Pass > 0 && run.Pass < 1 {
			parts = append(parts, fmt.Sprintf("%.0f%% through the graph", 100*run.Pass))
		}
		parts = append(parts, human.Short(float64(run.Active))+" active")
		if run.Change != 0 {
			parts = append(parts, fmt.Sprintf("change %.2g", run.Change))
		}
	}
	return strings.Join(parts, ", ")
}

func amount(count float64, unit string) string {
	if unit == "bytes" {
		return human.Bytes(int64(count))
	}
	return human.Short(count) + " " + unit
}
