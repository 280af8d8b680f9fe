package history

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/storage"
)

func TestBoundedAndSurvivesATornLine(t *testing.T) {
	dir := t.TempDir()
	for attempt := range 3 {
		log := Begin(storage.FS{}, dir, 1, engine.Progress{})
		for i := range mostEvents {
			log.Observe(engine.Progress{Checkpoint: 1 + attempt*mostEvents + i})
		}
		log.Close()
		size, _ := storage.FS{}.Size(filepath.Join(dir, fileName))
		if err := os.Truncate(filepath.Join(dir, fileName), size-5); err != nil {
			t.Fatal(err)
		}
	}
	events, starts := Read(storage.FS{}, dir), 0
	for i, event := range events {
		if event.Kind == Started {
			starts++
		}
		if i > 0 && event.Seconds < events[i-1].Seconds {
			t.Fatalf("time goes back at %+v", event)
		}
	}
	if len(events) > mostEvents || starts != 3 || events[1].Checkpoint != 1 || events[len(events)-1].Checkpoint < 3*mostEvents-2 {
		t.Fatalf("%d events with %d starts, from %+v to %+v", len(events), starts, events[1], events[len(events)-1])
	}
}

func TestEstimateGoesByTheLastAttempt(t *testing.T) {
	events := []Event{
		{Kind: Started}, {Kind: Sampled, Seconds: 100, Done: 0.25},
		{Kind: Started, Seconds: 100}, {Kind: Sampled, Seconds: 101, Done: 0.25}, {Kind: Sampled, Seconds: 111, Done: 0.5},
	}
	if done, left := Estimate(events); *done != 0.5 || *left != 20 {
		t.Errorf("%v done, %v left", *done, *left)
	}
	if done, left := Estimate(events[:1]); done != nil || left != nil {
		t.Error("there is an estimate with no sample")
	}
}
