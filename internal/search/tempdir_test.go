package search

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyAKilledQuestionsFilesAreRemoved(t *testing.T) {
	s := &Space{TempDir: t.TempDir()}
	running, removeRunning := s.makeRunDir()
	defer removeRunning()
	killed := filepath.Join(s.TempDir, dirPrefix+"killed")
	starting := filepath.Join(s.TempDir, dirPrefix+"starting")
	unrelated := filepath.Join(s.TempDir, "unrelated")
	for _, dir := range []string{filepath.Join(killed, runName), starting, filepath.Join(unrelated, runName)} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(killed, lockName), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	next, removeNext := s.makeRunDir()
	removeNext()
	for dir, stays := range map[string]bool{running: true, starting: true, unrelated: true, killed: false, filepath.Dir(next): false} {
		if _, err := os.Stat(dir); (err == nil) != stays {
			t.Errorf("%s should stay: %t, but Stat gives %v", dir, stays, err)
		}
	}
}
