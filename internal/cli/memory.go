package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// GCPercent is below Go's 100, at which a sweep of 5,000 nodes takes 2.4 GiB.
const GCPercent = 55

// SpareMemory trades a little time for a lower peak, unless the user has set GOGC.
func SpareMemory() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(GCPercent)
	}
}

// staySmall is for the parts that mostly wait. Go's memory grows with the
// machine's cores, and these may run on the largest.
func staySmall() {
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(50)
}
