package ooc

import "github.com/ooc/ooc/storage"

// On returns the least Limits, on a file system.
func On(fs storage.FS) Limits { return Limits{Memory: 64 << 20, Threads: 2, fs: fs} }
