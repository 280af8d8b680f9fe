package raw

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
