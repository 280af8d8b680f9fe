package raw

// All views data as the values that it holds. If they take no room, it holds one.
func All[T any](data []byte) []T {
	if Size[T]() == 0 {
		return View[T](data, 1)
	}
	return View[T](data, len(data)/Size[T]())
}
