//go:build !race

package raw

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// Map reserves zeroed memory outside the Go heap. It becomes resident as it is touched.
func Map(size int) ([]byte, error) {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE|windows.MEM_COMMIT, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), size), nil
}

// Unmap gives the result of Map back to the system at once.
func Unmap(data []byte) error {
	return windows.VirtualFree(uintptr(unsafe.Pointer(unsafe.SliceData(data))), 0, windows.MEM_RELEASE)
}
