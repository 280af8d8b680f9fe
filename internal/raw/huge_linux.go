//go:build !race

package raw

import "golang.org/x/sys/unix"

// preferHugePages saves page faults and TLB misses. It is advice, which the kernel may refuse.
func preferHugePages(data []byte) { _ = unix.Madvise(data, unix.MADV_HUGEPAGE) }
