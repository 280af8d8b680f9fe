//go:build unix && !linux && !race

package raw

func preferHugePages([]byte) {}
