package bucket

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ooc/ooc/cluster/internal/rig"
	"github.com/ooc/ooc/internal/fault"
)

func newBucket(t *testing.T) *Bucket {
	b, err := Open(t.Context(), filepath.Join(t.TempDir(), "bucket"))
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, b.Close()) })
	return b
}

func TestSectionsOfAnyLengthComeBack(t *testing.T) {
	b := newBucket(t)
	var contents [][]byte
	var writers []func(io.Writer) error
	for _, size := range []int{1, 0, PieceBytes - 200, 1000, aheadBytes + PieceBytes + 7, 20_000} {
		content := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(content)
		contents = append(contents, content)
		writers = append(writers, func(to io.Writer) error { _, err := to.Write(content); return err })
	}
	written, err := b.PutBundle(t.Context(), "bundle", writers...)
	rig.Must(t, err)
	var sections []Section
	for number := range contents {
		sections = append(sections, written.Section(number))
	}
	for _, limit := range []int{1 << 30, 10} { // the rest of a section may be left unread
		rig.Must(t, b.ReadSections(t.Context(), sections, func(readers []io.Reader) error {
			for number, want := range contents {
				got, err := io.ReadAll(io.LimitReader(readers[number], int64(limit)))
				if err != nil || !bytes.Equal(got, want[:min(limit, len(want))]) {
					t.Errorf("section %d came back as %d bytes, of %d: %v", number, len(got), len(want), err)
				}
			}
			return nil
		}))
	}

	mustBeDamaged := func(how string) {
		err := b.ReadSection(t.Context(), sections[4], func(from io.Reader) error { _, err := io.ReadAll(from); return err })
		if _, inBundle := errors.AsType[BundleError](err); !inBundle || !errors.Is(err, fault.ErrDamaged) {
			t.Errorf("a %s piece gave %v", how, err)
		}
	}
	for how, piece := range map[string][]byte{"short": {1}, "changed": make([]byte, PieceBytes)} {
		rig.Must(t, b.Put(t.Context(), PieceKey("bundle", 2), piece))
		mustBeDamaged(how)
	}
	rig.Must(t, b.Remove(t.Context(), "bundle", ""))
	mustBeDamaged("missing")
}

func TestABucketThatIsAwayHasLostNothing(t *testing.T) {
	b := newBucket(t)
	rig.Must(t, PutRecord(t.Context(), b, "runs/old", 7))
	rig.Must(t, os.Rename(b.dir, b.dir+".away"))
	if b.Lacks(t.Context(), "runs/old") || b.Remove(t.Context(), "runs/", "") == nil {
		t.Error("it passed for an empty one")
	}
	back, written := make(chan error, 1), make(chan error, 1)
	time.AfterFunc(4*retryEvery, func() { back <- os.Rename(b.dir+".away", b.dir) })
	go func() { written <- PutRecord(t.Context(), b, "runs/new", 8) }()
	old, err := GetRecord[int](t.Context(), b, "runs/old")
	rig.Must(t, errors.Join(err, <-back, <-written))
	if added, err := GetRecord[int](t.Context(), b, "runs/new"); old != 7 || added != 8 {
		t.Errorf("got %d and %d: %v", old, added, err)
	}
}
