package fingerprint

import (
	"crypto/rand"
	"io"
	"os"
	"sync"

	"github.com/zeebo/xxh3"
)

// Executable returns a digest of the running program's file, which it reads once. If that cannot be
// read, the digest is one that no other process has.
func Executable() string { return executable() }

var executable = sync.OnceValue(func() string {
	// Linux keeps this name for the running file, even once a deployment has replaced that.
	file, err := os.Open("/proc/self/exe")
	if err != nil {
		path, _ := os.Executable()
		if file, err = os.Open(path); err != nil {
			return rand.Text()
		}
	}
	defer file.Close()
	hash := xxh3.New()
	if _, err := io.Copy(hash, file); err != nil {
		return rand.Text()
	}
	return digest(nil, hash.Sum(nil))
})
