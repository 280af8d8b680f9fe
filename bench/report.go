package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/ooc/ooc/bench/internal/measure"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/human"
)

func (b *bench) printHeading() {
	fmt.Fprintf(b.out, "## %s: %s\n\n%s; %s", b.suite.name, b.suite.about, hardware(), human.Count(b.Threads, "thread", "threads"))
	if b.runs > 1 && b.suite.name != "billion" {
		fmt.Fprintf(b.out, ". Each time is the best of %d interleaved runs.\n", b.runs)
	} else {
		fmt.Fprintln(b.out, ". Each time is a single run.")
	}
}

func hardware() string {
	parts := []string{human.Count(runtime.NumCPU(), "core", "cores")}
	if model := procField("cpuinfo", "model name"); model != "" {
		parts[0] += " of " + model
	}
	var kibibytes int64
	if _, err := fmt.Sscan(procField("meminfo", "MemTotal"), &kibibytes); err == nil {
		parts = append(parts, human.Bytes(kibibytes<<10)+" of RAM")
	}
	return strings.Join(append(parts, runtime.GOOS+"/"+runtime.GOARCH, runtime.Version()), ", ")
}

// procField is empty on a system with no /proc.
func procField(file, name string) string {
	text, _ := os.ReadFile("/proc/" + file)
	if match := regexp.MustCompile(name + `\s*:\s*(.*)`).FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return ""
}

func (b *bench) noteMethod(method string) {
	if method != "" && !slices.Contains(b.methods, method) {
		b.methods = append(b.methods, method)
	}
}

func (b *bench) printMethods() {
	fmt.Fprintln(b.out)
	for _, method := range b.methods {
		fmt.Fprintln(b.out, "-", method)
	}
}

// printTable prints a caption and a table, if it has any lines.
func (b *bench) printTable(caption string, header []string, lines [][]string) {
	if len(lines) == 0 {
		return
	}
	fmt.Fprintf(b.out, "\n%s\n\n| %s |\n|---|%s\n", caption, strings.Join(header, " | "), strings.Repeat("--:|", len(header)-1))
	for _, line := range lines {
		fmt.Fprintf(b.out, "| %s |\n", strings.Join(line, " | "))
	}
}

// printGrid prints a line for each row, and a column for each contender that has a cell to show.
func (b *bench) printGrid(caption string, rows []row, cell func(row, measure.Sample) string) {
	names := slices.DeleteFunc(contendersOf(rows), func(who string) bool {
		return !slices.ContainsFunc(rows, func(r row) bool { s, ok := r.of(who); return ok && cell(r, s) != "" })
	})
	var lines [][]string
	for _, r := range rows {
		line := make([]string, len(names))
		for i, who := range names {
			if s, ok := r.of(who); ok {
				line[i] = cell(r, s)
			}
		}
		if strings.Join(line, "") != "" {
			lines = append(lines, append([]string{r.Job}, line...))
		}
	}
	b.printTable(caption, append([]string{""}, names...), lines)
}

func contendersOf(rows []row) (names []string) {
	for _, r := range rows {
		for _, s := range r.Samples {
			if !slices.Contains(names, s.Who) {
				names = append(names, s.Who)
			}
		}
	}
	return names
}

// printComparison prints the times of rows in which ooc is one contender, and their peak RSS.
func (b *bench) printComparison(rows []row) {
	caption := fmt.Sprintf("Seconds, and in brackets as a multiple of ooc's: below 1, ooc loses. ooc has %s unless the job says otherwise.", human.Bytes(b.Memory))
	b.printGrid(caption, rows, func(r row, s measure.Sample) string {
		if own, _ := r.of(oocName); s.Who != oocName && own.Finished() && s.Finished() {
			return fmt.Sprintf("%s (%s×)", b.timeCell(s), figure(s.Seconds/own.Seconds))
		}
		return b.timeCell(s)
	})
	b.printRSS(rows)
}

func (b *bench) printRSS(rows []row) {
	b.printGrid("Peak RSS, MiB: the greatest of the runs, and never less than that of the process that launches them, about 30.", rows, func(_ row, s measure.Sample) string { return mebibytes(s.RSS) })
}

// timeCell marks a time that is the best of fewer runs than the heading says.
func (b *bench) timeCell(s measure.Sample) string {
	if s.Finished() && s.Runs < b.runs {
		b.noteMethod(fmt.Sprintf("† A single run, since it took over %v.", b.onceOver))
		return timeOf(s) + "†"
	}
	return timeOf(s)
}

func timeOf(s measure.Sample) string {
	switch {
	case s.Failed:
		return "failed"
	case s.TimedOut:
		return fmt.Sprintf("stopped at %g", s.Seconds)
	}
	return figure(s.Seconds)
}

// figure spells a number to three digits, or in full from 100 up.
func figure(value float64) string {
	if value >= 100 {
		return human.Int(int64(value + 0.5))
	}
	return fmt.Sprintf("%.3g", value)
}

func mebibytes(bytes int64) string {
	if bytes == 0 {
		return ""
	}
	return figure(float64(bytes) / budget.MiB)
}

func (b *bench) resultsPath(suite string) string {
	return filepath.Join(b.Dir, fmt.Sprintf("%s-%d.json", suite, b.Scale))
}

// save keeps rows for the chart, in place of earlier rows of the same jobs.
func (b *bench) save(rows []row) error {
	var saved []row
	path := b.resultsPath(b.suite.name)
	if err := measure.ReadJSON(path, &saved); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, r := range rows {
		if at := slices.IndexFunc(saved, func(old row) bool { return old.Job == r.Job }); at >= 0 {
			saved[at] = r
		} else {
			saved = append(saved, r)
		}
	}
	return measure.WriteJSON(path, saved)
}
