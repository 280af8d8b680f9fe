package fingerprint

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

// take prints a file as if it had been left alone for long enough, and says whether it was read.
func take(t *testing.T, path string, settled bool, known ...Print) (print Print, read bool) {
	t.Helper()
	survey, err := Look([]string{path})
	if err == nil {
		survey.settled = survey.settled || settled
		print, err = survey.Print(t.Context(), nil, known, 2, func(int64) { read = true })
	}
	if err != nil {
		t.Fatal(err)
	}
	return print, read
}

func TestStampsSaveReadingAndHideNoChange(t *testing.T) {
	path, then := filepath.Join(t.TempDir(), "large"), time.Now()
	write := func(last byte) {
		file, err := os.Create(path)
		if err == nil {
			_, err = file.WriteAt([]byte{last}, alwaysRead)
		}
		if err != nil || file.Close() != nil || os.Chtimes(path, then, then) != nil {
			t.Fatal("cannot write the file", err)
		}
	}
	write(1)
	if survey, _ := Look([]string{path}); survey.settled && time.Since(then) < tick/2 {
		t.Error("a file that was just written counts as settled")
	}
	first, _ := take(t, path, true)
	if again, read := take(t, path, true, first); read || again != first {
		t.Errorf("an untouched file was read (%t), and gave %v", read, again)
	}
	if runtime.GOOS == "windows" {
		then = then.Add(time.Second)
	}
	write(1)
	if touched, _ := take(t, path, false, first); !touched.Equal(first) {
		t.Error("the same contents differ")
	}
	time.Sleep(20 * time.Millisecond) // past a tick of the kernel's clock
	write(2)
	if changed, _ := take(t, path, true, first); changed.Equal(first) {
		t.Error("a change that kept the size and the time was missed")
	}
}

func TestStreamIsNeverTheSame(t *testing.T) {
	if print, _ := take(t, "-", true); print.Equal(print) || len(print.Short()) != ShortLen {
		t.Error(print)
	}
}
