// Package raw holds all of ooc's unsafe code: typed views of bytes, and memory outside the Go heap.
//
// Every T here must be free of pointers. Views have the machine's byte order, so stores are
// little-endian because every supported machine is. The package imports nothing of ooc.
package raw

import (
	"sync/atomic"
	"unsafe"
)

// Size returns the bytes that one T takes.
func Size[T any]() int {
	var value T
	return int(unsafe.Sizeof(value))
}

// Bytes views values as their bytes.
func Bytes[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*Size[T]())
}

// BytesOf views one value as its bytes.
func BytesOf[T any](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}

// View views the start of data as count values.
func View[T any](data []byte, count int) []T {
	_ = data[: count*Size[T]() : len(data)]
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), count)
}

// First views the start of data as one value.
func First[T any](data []byte) *T {
	_ = data[:Size[T]():len(data)]
	return (*T)(unsafe.Pointer(unsafe.SliceData(data)))
}

// WordAt loads the eight bytes from an offset on, at any alignment. It is encoding/binary's
// function in a third of the instructions.
func WordAt(data []byte, offset uint32) uint64 {
	_ = data[uint(offset)+7]
	return *(*uint64)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(data)), offset))
}

// A Page is 16 KiB, and room for a word that starts at its last byte.
type Page [16<<10 + 8]byte

// WordAtBit is WordAt for an offset in bits, of which 57 or more are then valid. The offset wraps
// round, so it needs no bounds check.
func (p *Page) WordAtBit(bit uint) uint64 {
	return *(*uint64)(unsafe.Add(unsafe.Pointer(p), bit/8%(16<<10))) >> (bit % 8)
}

// Carve takes count values from the front of *space, and leaves the rest aligned to a cache line.
func Carve[T any](space *[]byte, count int) []T {
	values := View[T](*space, count)
	*space = (*space)[min(Room[T](count), len(*space)):]
	return values
}

// Room returns the bytes that Carve takes for count values.
func Room[T any](count int) int { return (count*Size[T]() + 63) &^ 63 }

// IsWord reports whether Load and Store can move a T.
func IsWord[T any]() bool { return Size[T]() == 4 || Size[T]() == 8 }

// Load reads an aligned value of four or eight bytes atomically.
func Load[T any](from *T) (value T) {
	if unsafe.Sizeof(value) == 4 {
		*(*uint32)(unsafe.Pointer(&value)) = atomic.LoadUint32((*uint32)(unsafe.Pointer(from)))
	} else {
		*(*uint64)(unsafe.Pointer(&value)) = atomic.LoadUint64((*uint64)(unsafe.Pointer(from)))
	}
	return value
}

// Store writes an aligned value of four or eight bytes atomically.
func Store[T any](to *T, value T) {
	if unsafe.Sizeof(value) == 4 {
		atomic.StoreUint32((*uint32)(unsafe.Pointer(to)), *(*uint32)(unsafe.Pointer(&value)))
	} else {
		atomic.StoreUint64((*uint64)(unsafe.Pointer(to)), *(*uint64)(unsafe.Pointer(&value)))
	}
}
