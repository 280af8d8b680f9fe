package raw

import "unsafe"

// SameWord reports whether two values of four or eight bytes have the same bits. For any other size it is false.
func SameWord[T any](a, b *T) bool {
	switch Size[T]() {
	case 4:
		return *First[uint32](BytesOf(a)) == *First[uint32](BytesOf(b))
	case 8:
		return *First[uint64](BytesOf(a)) == *First[uint64](BytesOf(b))
	}
	return false
}

// At views as a T the bytes from an offset on. Both it and the length of data are multiples of T's size.
func At[T any](data []byte, offset uint) *T { return (*T)(unsafe.Pointer(&data[offset])) }

// FirstWord returns the first four bytes of a value, or 0 if it has fewer.
func FirstWord[T any](value *T) uint32 {
	if unsafe.Sizeof(*value) < 4 {
		return 0
	}
	return *(*uint32)(unsafe.Pointer(value))
}
