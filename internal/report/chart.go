package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/history"
	"github.com/ooc/ooc/internal/human"
)

// The size of a chart, and the edges of its plot.
const (
	width, height            = 480, 220
	left, right, top, bottom = 52.0, 456.0, 10.0, 194.0
	mostTicks                = 5
	// letterWidth is about that of a label's characters.
	letterWidth = 6.0
)

// A scale maps values to the range from 0 to 1.
type scale struct {
	place func(value float64) float64
	ticks []float64
}

func (s scale) x(value float64) float64 { return left + (right-left)*s.place(value) }
func (s scale) y(value float64) float64 { return bottom - (bottom-top)*s.place(value) }

// linearScale starts at 0, and has round ticks.
func linearScale(_, greatest float64) scale {
	if greatest <= 0 {
		greatest = 1
	}
	step := math.Pow(10, math.Floor(math.Log10(greatest/mostTicks)))
	for _, factor := range []float64{2, 2.5, 2} {
		if step*mostTicks < greatest {
			step *= factor
		}
	}
	steps := math.Ceil(greatest / step)
	s := scale{place: func(value float64) float64 { return value / (steps * step) }}
	for i := 0.0; i <= steps; i++ {
		s.ticks = append(s.ticks, i*step)
	}
	return s
}

// logScale is for values above 0.
func logScale(least, greatest float64) scale {
	low := math.Floor(math.Log10(least))
	high := max(low+1, math.Ceil(math.Log10(greatest)))
	s := scale{place: func(value float64) float64 { return (math.Log10(value) - low) / (high - low) }}
	for power := high; power >= low; power -= math.Ceil((high - low) / mostTicks) {
		s.ticks = append(s.ticks, math.Pow(10, power))
	}
	return s
}

// beginChart draws the title and the vertical scale.
func (p *page) beginChart(title string, vertical scale) {
	p.printf(`<figure><figcaption>%s</figcaption><svg viewBox="0 0 %d %d" role="img" aria-label="%[1]s">`, text(title), width, height)
	for _, tick := range vertical.ticks {
		p.printf(`<path class="grid" d="M%g %.1fH%g"/><text class="end" x="%g" y="%.1f">%s</text>`,
			left, vertical.y(tick), right, left-6, vertical.y(tick)+4, human.Short(tick))
	}
}

func (p *page) endChart() { p.printf("</svg></figure>") }

func (p *page) underAxis(x float64, label string) {
	p.printf(`<text x="%.1f" y="%g">%s</text>`, x, bottom+20, text(label))
}

// A series gives the value that an event has on a line, if it has one.
type series func(ooc.Event) (float64, bool)

// timeline draws a line, and further ones dashed. It draws nothing if the first has no points.
func (p *page) timeline(title string, events []ooc.Event, scaleOf func(least, greatest float64) scale, lines ...series) {
	least, greatest := math.Inf(1), math.Inf(-1)
	for _, line := range lines {
		for _, event := range events {
			if value, ok := line(event); ok {
				least, greatest = min(least, value), max(greatest, value)
			}
		}
		if least > greatest {
			return
		}
	}
	across, up := linearScale(0, events[len(events)-1].Seconds), scaleOf(least, greatest)
	p.beginChart(title, up)
	for _, tick := range across.ticks {
		p.underAxis(across.x(tick), human.Short(tick)+" s")
	}
	for i, event := range events {
		x := across.x(event.Seconds)
		if event.Kind == history.Checkpointed {
			p.printf(`<path class="checkpoint" d="M%.1f %gv6"/>`, x, bottom)
		} else if event.Kind == history.Started && i > 0 {
			p.printf(`<path class="restart" d="M%.1f %gV%g"/>`, x, top, bottom)
		} else if event.Kind == history.Switched {
			p.printf(`<path class="switch" d="M%.1f %gV%g"><title>%s</title></path>`, x, top, bottom, text("to the "+string(event.Engine)+" engine"))
		}
	}
	class := "line"
	for _, line := range lines {
		p.printf(`<path class="%s" d="%s"/>`, class, trace(events, line, across, up))
		class = "limit"
	}
	p.endChart()
}

// trace lifts the pen between attempts. An attempt with one point shows as a dot.
func trace(events []ooc.Event, line series, across, up scale) string {
	var path strings.Builder
	lifted := true
	for _, event := range events {
		lifted = lifted || event.Kind == history.Started
		if value, ok := line(event); ok {
			point := fmt.Sprintf("%.1f %.1f", across.x(event.Seconds), up.y(value))
			if lifted {
				path.WriteString("M" + point)
			}
			path.WriteString("L" + point)
			lifted = false
		}
	}
	return path.String()
}

// histogram has a logarithmic scale of counts, as a few vertices in the tail often matter most.
func (p *page) histogram(title string, buckets []ooc.Bucket) {
	if len(buckets) == 0 {
		return
	}
	var most int64
	for _, bucket := range buckets {
		most = max(most, bucket.Count)
	}
	up := logScale(0.5, float64(most))
	each := (right - left) / float64(len(buckets))
	if up.ticks[len(up.ticks)-1] < 1 {
		up.ticks = up.ticks[:len(up.ticks)-1]
	}
	var longest int
	for _, bucket := range buckets {
		longest = max(longest, len(Range(bucket, human.Short)))
	}
	every := int(math.Ceil(letterWidth * float64(longest+2) / each))
	if first, last := buckets[0], buckets[len(buckets)-1]; last.High-last.Low > 4*(first.High-first.Low)+1 {
		title += "; the ranges widen"
	}
	p.beginChart(title, up)
	for i, bucket := range buckets {
		x := left + each*float64(i)
		if bucket.Count > 0 {
			y := up.y(float64(bucket.Count))
			p.printf(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f"><title>%s: %s</title></rect>`,
				x+each*0.08, y, each*0.84, bottom-y, text(Range(bucket, human.Number)), human.Int(bucket.Count))
		}
		if i%every == 0 {
			middle := x + each/2
			label := Range(bucket, human.Short)
			half := letterWidth * float64(len(label)) / 2
			p.underAxis(min(max(middle, half), width-half), label)
			p.printf(`<path class="grid" d="M%.1f %gv6"/>`, middle, bottom)
		}
	}
	p.endChart()
}
