package storage

import (
	"errors"
	"runtime"
	"syscall"
	"time"
)

// Windows refuses to replace or remove a file that another process has open, and to open one that
// is being replaced. These are its ERROR_ACCESS_DENIED and ERROR_SHARING_VIOLATION.
const accessDenied, sharingViolation = syscall.Errno(5), syscall.Errno(32)

// onWindows is a variable for the sake of tests.
var onWindows = runtime.GOOS == "windows"

func isOpenElsewhere(err error) bool {
	return onWindows && (errors.Is(err, accessDenied) || errors.Is(err, sharingViolation))
}

// whenClosedElsewhere repeats an operation that another process's open file holds up. A reader has
// a record open for a moment only.
func whenClosedElsewhere(operation func() error) error {
	err := operation()
	for pause := time.Millisecond; isOpenElsewhere(err) && pause < 2*time.Second; pause += pause / 4 {
		time.Sleep(pause)
		err = operation()
	}
	return err
}
