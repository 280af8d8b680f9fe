package report

import (
	"strings"
	"testing"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/history"
)

func TestChartsSayWhatTheyShow(t *testing.T) {
	const resident, budget = 50 << 20, 8 << 30
	var p page
	p.progress([]ooc.Event{
		{Kind: history.Started, Resident: resident, Budget: budget},
		{Kind: history.Switched, Seconds: 1.5, Engine: engine.Async, Resident: resident, Budget: budget},
		{Kind: history.Sampled, Seconds: 2, Change: 0.1, Resident: resident, Budget: budget},
	})
	p.histogram("Sizes", []ooc.Bucket{{Low: 1, High: 1, Count: 9}, {Low: 2, High: 3, Count: 1}})
	// The memory's axis ends at 50 MiB, and not at the budget.
	for _, want := range []string{"to async at 1.5 s", `class="switch"`, "(log scale)", "far under the budget of 8.0 GiB", ">50</text>", ">2 to 3</text>"} {
		if !strings.Contains(p.String(), want) {
			t.Errorf("%q is not in:\n%s", want, p.String())
		}
	}
}
