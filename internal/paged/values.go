package paged

import (
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
)

// ReadValues copies values out of a column of T, from an index on. It throws.
func ReadValues[T any](from *Column, index uint32, into []T) {
	_, err := from.ReadAt(raw.Bytes(into), int64(index)*int64(raw.Size[T]()))
	fault.Throw(err)
}

// WriteValues copies values into a column of T, from an index on. It throws.
func WriteValues[T any](to *Column, index uint32, values []T) {
	_, err := to.WriteAt(raw.Bytes(values), int64(index)*int64(raw.Size[T]()))
	fault.Throw(err)
}
