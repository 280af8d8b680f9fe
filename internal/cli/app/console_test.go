package app

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
)

func TestSizes(t *testing.T) {
	for text, want := range map[string]size{"64MiB": 64 << 20, "64m": 64 << 20, "1.5G": 3 << 29, "2 GB": 2e9, "1000": 1000, "lots": 0, "-1G": 0, "": 0} {
		var got size
		if err := got.Set(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q is %d (%v), want %d", text, got, err, want)
		}
	}
}

func TestTerminalGetsNoControlCodes(t *testing.T) {
	const id = "Zoë\x1b[2J\u009b\u202e\r"
	var shown strings.Builder
	if _, err := (tamed{&shown}).Write([]byte(id + "\x9b\t1\n")); err != nil || shown.String() != `Zoë\u001b[2J\u009b\u202e\u000d\x9b`+"\t1\n" {
		t.Errorf("%q, %v", shown.String(), err)
	}
	shown.Reset()
	var back string
	if json.NewEncoder(tamed{&shown}).Encode(id) != nil || json.Unmarshal([]byte(shown.String()), &back) != nil || back != id {
		t.Errorf("JSON came back as %q", back)
	}
}

func TestPlainLineNowAndThen(t *testing.T) {
	var lines strings.Builder
	m, began := meter{to: &lines}, time.Now()
	for second := range int64(25) {
		m.show(reading{phase: "reading", unit: "bytes", count: second << 25, fraction: float64(second) / 32}, began.Add(time.Duration(second)*time.Second))
	}
	if want := "reading 31%, 23s left, 32 MiB/s\nreading 62%, 13s left, 32 MiB/s\n"; lines.String() != want {
		t.Errorf("got %q", lines.String())
	}
}
