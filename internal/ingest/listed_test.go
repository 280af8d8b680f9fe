package ingest

import (
	"slices"
	"testing"

	"github.com/ooc/ooc/internal/edgeio"
)

func listedIDs(rows []row) map[string]bool {
	listed := map[string]bool{}
	for _, r := range rows {
		if r.target == "" {
			listed[r.source] = true
		}
	}
	return listed
}

func TestUnlistedIDsAreCountedOrDropped(t *testing.T) {
	for i, kind := range []string{"dense", "signed", "hosts", "late text", "unlisted text"} {
		name := idKinds[kind]
		if name == nil {
			name = idKinds["dense"]
		}
		source := randomSource(uint64(i), edgeio.Shape{HasList: true, Weighted: i%2 == 0, Labelled: i < 2}, name, 800, 2000)
		if kind == "late text" {
			source.parts = append(source.parts, []row{{source: "x"}})
		}
		if kind == "unlisted text" {
			source.parts[1][7].source, source.parts[1][8].target, source.parts[2][0].source = "x", "x", "007"
		}
		rows := slices.Concat(source.parts...)
		listed := listedIDs(rows)
		var dropped int64
		for _, r := range rows {
			if r.target != "" && (!listed[r.source] || !listed[r.target]) {
				dropped++
			}
		}
		all := buildAndCheck(t, source)
		want := LeftOut{Unlisted: int64(all.Vertices) - int64(len(listed))}
		if all.LeftOut != want || want.Unlisted == 0 {
			t.Errorf("%s: left out %+v, want %+v", kind, all.LeftOut, want)
		}
		source.shape.OnlyListed = true
		want.UnlistedRows = dropped
		if only := buildAndCheck(t, source); only.LeftOut != want || only.Edges+only.Repeats+dropped != 2000 {
			t.Errorf("%s: the summary is %+v, want %+v", kind, only, want)
		}
	}
}

func TestDeclaredVerticesAreCheckedBeforeReading(t *testing.T) {
	for vertices, cause := range map[int64]string{4e9: "the least is", 1<<32 - 1: "the limit is"} {
		source := randomSource(1, edgeio.Shape{Vertices: vertices}, idKinds["dense"], 10, 10)
		refused(t, source, cause)
		if source.rowsRead.Load() > 0 {
			t.Errorf("rows were read before %d vertices were refused", vertices)
		}
	}
}
