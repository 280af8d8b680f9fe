//go:build !unix

package measure

import "os"

// peakRSS is 0, which the tables leave blank: these systems do not report it for a process that has ended.
func peakRSS(*os.ProcessState) int64 { return 0 }
