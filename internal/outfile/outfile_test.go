package outfile

import (
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestTwoWritersOfOnePath(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "out.csv")
	if err := os.WriteFile(filepath.Join(dir, partialPrefix(path)+"KILLED"+partialSuffix), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	err := Write(path, func(first io.Writer) error {
		if _, err := io.WriteString(first, "first"); err != nil {
			return err
		}
		return Write(path, func(second io.Writer) error {
			_, err := io.WriteString(second, "second")
			return err
		})
	})
	text, _ := os.ReadFile(path)
	left, _ := os.ReadDir(dir)
	if err != nil || string(text) != "first" || len(left) != 1 {
		t.Fatalf("%v: the file has %q, among %v", err, text, left)
	}
}
