package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// How far the heap may grow between collections. A sweep holds a scheduler for each core, so it has less to spare.
const (
	GCPercent      = 70
	SweepGCPercent = 45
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
