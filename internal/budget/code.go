package budget

import (
	"debug/elf"
	"os"
	"sync"
	"sync/atomic"
)

// plainProgram is the size of the largest program that Code covers. Some of it is never touched.
const plainProgram = 26 * MiB

var counted atomic.Int64

// CountCode says that so many more bytes of the program's file are paid for already. A package that
// sets memory aside for its own large dependencies calls it once.
func CountCode(bytes int64) { counted.Add(bytes) }

// extraCode returns what a program that is larger than ooc itself may keep resident beyond Code.
func extraCode() int64 { return max(0, programBytes()-plainProgram-counted.Load()) }

// programBytes returns how much of the program's file is mapped, or 0 if that cannot be told.
var programBytes = sync.OnceValue(func() int64 {
	path, err := os.Executable()
	if err != nil {
		return 0
	}
	return mappedBytes(path)
})

func mappedBytes(path string) (size int64) {
	program, err := elf.Open(path)
	if err != nil {
		// In the other formats about a third of a Go program is for debuggers.
		if info, err := os.Stat(path); err == nil {
			size = info.Size() * 2 / 3
		}
		return size
	}
	defer program.Close()
	for _, segment := range program.Progs {
		if segment.Type == elf.PT_LOAD {
			size += int64(segment.Filesz)
		}
	}
	return size
}
