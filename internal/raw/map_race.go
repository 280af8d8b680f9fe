//go:build race

package raw

// Map takes from the Go heap, the only memory that the race detector watches.
func Map(size int) ([]byte, error) { return make([]byte, size), nil }

// Unmap leaves data to the collector.
func Unmap([]byte) error { return nil }
