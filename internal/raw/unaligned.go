package raw

import "unsafe"

// ValueAt loads the T that starts at an offset, at any alignment.
func ValueAt[T any](data []byte, offset uint) (value T) {
	_ = data[offset+uint(unsafe.Sizeof(value))-1]
	return *(*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(data)), offset))
}

// PutAt stores a T from an offset on, at any alignment.
func PutAt[T any](data []byte, offset uint, value T) {
	_ = data[offset+uint(unsafe.Sizeof(value))-1]
	*(*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(data)), offset)) = value
}
