package cluster

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ooc/ooc/cluster/internal/rig"
	"github.com/ooc/ooc/internal/fault"
)

func TestSectionsOfAnyLengthComeBack(t *testing.T) {
	b, err := openBucket(t.Context(), t.TempDir())
	rig.Must(t, err)
	defer b.Close()
	var contents [][]byte
	var writers []func(io.Writer) error
	for _, size := range []int{1, 0, pieceBytes - 200, 1000, 3*pieceBytes + 7, smallSection / 2} {
		content := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(content)
		contents, writers = append(contents, content), append(writers, func(to io.Writer) error { _, err := to.Write(content); return err })
	}
	written, err := b.putBundle(t.Context(), "bundle", writers)
	rig.Must(t, err)
	var sections []section
	for number := range contents {
		sections = append(sections, written.section(number))
	}
	rig.Must(t, b.readSections(t.Context(), sections, func(readers []io.Reader) error {
		for number, want := range contents {
			if got, err := io.ReadAll(readers[number]); err != nil || !bytes.Equal(got, want) {
				t.Errorf("section %d came back as %d bytes, not %d: %v", number, len(got), len(want), err)
			}
		}
		return nil
	}))

	readLong := func() error {
		return b.readSection(t.Context(), sections[4], func(from io.Reader) error { _, err := io.ReadAll(from); return err })
	}
	for name, piece := range map[string][]byte{"short": {1}, "changed": make([]byte, pieceBytes)} {
		if rig.Must(t, b.put(t.Context(), pieceKey("bundle", 2), piece)); !errors.Is(readLong(), fault.ErrDamaged) {
			t.Errorf("a %s piece gave %v", name, readLong())
		}
	}
	if rig.Must(t, b.remove(t.Context(), "bundle", "")); !errors.Is(readLong(), fault.ErrDamaged) {
		t.Errorf("a missing piece gave %v", readLong())
	}
}

func TestBalanceMovesLittle(t *testing.T) {
	for _, c := range []struct {
		homes, workers, want []string
		used                 int
	}{
		{[]string{"", "", ""}, []string{"a", "b", "c", "d"}, []string{"a", "b", "c"}, 3},
		{[]string{"c", "b", "a"}, []string{"a", "c"}, []string{"c", "a", "a"}, 2},
		{[]string{"c", "a", "a"}, []string{"a", "b", "c"}, []string{"c", "a", "b"}, 3},
	} {
		if used := balance(c.homes, c.workers); used != c.used || !slices.Equal(c.homes, c.want) {
			t.Errorf("got %v on %d workers, want %v", c.homes, used, c.want)
		}
	}
}
