package realnode

import (
	"slices"

	"github.com/slackwater-dev/slackwater/test/lab/internal/proc"
)

// machine is the node's PID 1, with which all its processes die, and what was made for it.
type machine struct {
	*proc.Process
	cleanups []func()
}

func (m *machine) stop() {
	for _, cleanup := range slices.Backward(m.cleanups) {
		cleanup()
	}
}
