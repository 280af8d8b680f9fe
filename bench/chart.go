package main

import (
	"errors"
	"fmt"
	"image/color"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/ooc/ooc/bench/internal/measure"
	"github.com/ooc/ooc/internal/outfile"
)

const (
	chartWidth, peersWidth = 13 * vg.Inch, 8.6 * vg.Inch
	// The chart is as tall as its lines need.
	leastHeight, lineHeight = 4.6 * vg.Inch, 0.28 * vg.Inch
	chartMargin             = vg.Inch / 6
)

// Series differ in shape as well as in colour.
var glyphs = []draw.GlyphStyle{
	{Color: color.RGBA{213, 94, 0, 255}, Radius: 5, Shape: draw.CircleGlyph{}},
	{Color: color.RGBA{0, 114, 178, 255}, Radius: 4, Shape: draw.BoxGlyph{}},
	{Color: color.RGBA{0, 158, 115, 255}, Radius: 5, Shape: draw.PyramidGlyph{}},
	{Color: color.RGBA{150, 70, 160, 255}, Radius: 4.5, Shape: draw.RingGlyph{}},
	{Color: color.RGBA{50, 50, 50, 255}, Radius: 5, Shape: draw.CrossGlyph{}},
}

func (b *bench) chart() error {
	var peerRows, budgetRows []row
	if err := errors.Join(measure.ReadJSON(b.resultsPath("main"), &peerRows), measure.ReadJSON(b.resultsPath("budget"), &budgetRows)); err != nil {
		return fmt.Errorf("run main and budget first, with this --dir and --scale: %w", err)
	}
	plot.DefaultFont = font.Font{Typeface: "Liberation", Variant: "Sans"}
	plotter.DefaultFont = plot.DefaultFont
	peers, peersErr := plotPeers(peerRows)
	budgets, budgetsErr := plotBudgets(budgetRows)
	height := max(leastHeight, vg.Length(len(peerRows))*lineHeight)
	canvas, err := draw.NewFormattedCanvas(chartWidth, height, strings.TrimPrefix(filepath.Ext(b.output), "."))
	if err = errors.Join(peersErr, budgetsErr, err); err != nil {
		return err
	}
	page := draw.New(canvas)
	page.SetColor(color.White)
	page.Fill(page.Path())
	page = draw.Crop(page, chartMargin, -chartMargin, chartMargin, -chartMargin)
	peers.Draw(draw.Crop(page, 0, peersWidth-chartWidth, 0, 0))
	budgets.Draw(draw.Crop(page, peersWidth, 0, 0, 0))
	return outfile.Write(b.output, func(to io.Writer) error {
		_, err := canvas.WriteTo(to)
		return err
	})
}

// plotPeers draws a line for each job, with a mark for each contender.
func plotPeers(rows []row) (*plot.Plot, error) {
	p := newPlot("Time against the peers")
	slices.SortFunc(rows, func(a, b row) int { return strings.Compare(b.Job, a.Job) }) // the first line is the lowest
	var stopped plotter.XYLabels
	names := contendersOf(rows)
	for i, who := range names {
		var points plotter.XYs
		lane := (float64(len(names)-1)/2 - float64(i)) / 10 // so that equal times do not hide each other
		for line, r := range rows {
			if s, ok := r.of(who); ok && !s.Failed && s.Seconds > 0 {
				points = append(points, plotter.XY{X: s.Seconds, Y: float64(line) + lane})
				if s.TimedOut {
					stopped.XYs, stopped.Labels = append(stopped.XYs, points[len(points)-1]), append(stopped.Labels, "stopped")
				}
			}
		}
		marks, err := plotter.NewScatter(points)
		if err != nil {
			return nil, err
		}
		marks.GlyphStyle = glyphs[i%len(glyphs)]
		p.Add(marks)
		p.Legend.Add(who, marks)
	}
	labels, err := plotter.NewLabels(stopped)
	if err != nil {
		return nil, err
	}
	labels.Offset = vg.Point{X: 8, Y: -3}
	p.Add(labels)
	var jobs []string
	for _, r := range rows {
		jobs = append(jobs, r.Job)
	}
	p.NominalY(jobs...)
	p.Y.Min, p.Y.Max = -0.5, float64(len(rows))-0.5
	p.X.Label.Text, p.X.Scale, p.X.Tick.Marker = "seconds (less is better)", plot.LogScale{}, plot.TickerFunc(decades)
	p.X.Min, p.X.Max = p.X.Min/1.5, p.X.Max*2
	return p, nil
}

func plotBudgets(rows []row) (*plot.Plot, error) {
	p := newPlot("Time against the memory budget")
	for i, r := range rows {
		var points plotter.XYs
		for at, s := range r.Samples {
			if s.Finished() {
				points = append(points, plotter.XY{X: math.Log2(float64(budgetsMiB[at])), Y: s.Seconds})
			}
		}
		line, marks, err := plotter.NewLinePoints(points)
		if err != nil {
			return nil, err
		}
		marks.GlyphStyle = glyphs[i%len(glyphs)]
		marks.Radius, line.Color, line.Width = 3, marks.Color, 1.5
		p.Add(line, marks)
		p.Legend.Add(r.Job, line, marks)
	}
	var ticks plot.ConstantTicks
	for _, size := range budgetsMiB {
		ticks = append(ticks, plot.Tick{Value: math.Log2(float64(size)), Label: fmt.Sprint(size)})
	}
	p.X.Label.Text, p.X.Scale, p.X.Tick.Marker = "budget, MiB", plot.InvertedScale{Normalizer: plot.LinearScale{}}, ticks
	p.Y.Label.Text, p.Y.Min, p.Y.Max = "seconds", 0, 1.3*p.Y.Max // the legend needs the room
	p.Legend.Top, p.Legend.Left = true, true
	return p, nil
}

func newPlot(title string) *plot.Plot {
	p, grid := plot.New(), plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{225}, color.Gray{225}
	p.Title.Text, p.Title.Padding, p.Legend.TextStyle.Font.Size, p.Legend.Padding = title, chartMargin/2, 10, 2
	p.Add(grid)
	return p
}

// decades puts ticks at the powers of ten, and unlabelled ones at their multiples.
func decades(least, most float64) (ticks []plot.Tick) {
	for power := int(math.Floor(math.Log10(least))); math.Pow10(power) <= most; power++ {
		ticks = append(ticks, plot.Tick{Value: math.Pow10(power), Label: figure(math.Pow10(power))})
		for multiple := 2.0; multiple < 10; multiple++ {
			ticks = append(ticks, plot.Tick{Value: multiple * math.Pow10(power)})
		}
	}
	return slices.DeleteFunc(ticks, func(t plot.Tick) bool { return t.Value < least || t.Value > most })
}
