package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// How far the heap may grow between collections. At Go's 100, a sweep of 5,000 nodes takes 2.4 GiB.
const (
	GCPercent      = 70
	SweepGCPercent = 55
)

// SpareMemory trades a little time for a lower peak, unless the user has set GOGC.
func SpareMemory(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}

// staySmall is for the parts that mostly wait. Go's memory grows with the
// machine's cores, and these may run on the largest.
func staySmall() {
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(50)
}
