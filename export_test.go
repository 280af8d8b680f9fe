package ooc

import "github.com/ooc/ooc/storage"

// On returns the least Limits, on a file system.
func On(fs storage.FS) Limits { return Limits{Memory: 64 << 20, Threads: 2, fs: fs} }

// PoseAs makes this executable pass for another build, until the function that it returns is called.
func PoseAs(build string) (undo func()) {
	before := thisBuild
	thisBuild = func() string { return build }
	return func() { thisBuild = before }
}
