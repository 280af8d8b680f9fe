//go:build unix && !race

package raw

import "golang.org/x/sys/unix"

// Map reserves zeroed memory outside the Go heap. It becomes resident as it is touched.
func Map(size int) ([]byte, error) {
	data, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err == nil {
		preferHugePages(data)
	}
	return data, err
}

// Unmap gives the result of Map back to the system at once.
func Unmap(data []byte) error { return unix.Munmap(data) }
