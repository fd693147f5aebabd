package plan

import (
	"slices"

	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/guard"
	"github.com/slackwater-dev/slackwater/internal/platform"
	"github.com/slackwater-dev/slackwater/internal/sim"
	"github.com/slackwater-dev/slackwater/internal/sim/upgrader"
)

// upgrade is the scenario of one pool's upgrade.
type upgrade struct {
	upgrader.Options
	// names has the pool's nodes, sorted.
	names  []string
	others []removal
	// mixedTimeouts is true if the nodes differ in how long Karpenter drains them.
	mixedTimeouts bool
	// surgeGiven is true if the user set the surge, and scheduled if the NodePool's budget depends on the time.
	surgeGiven, scheduled bool
	prospect              guard.Prospect
}

func (u *upgrade) chosen(node string) bool {
	_, found := slices.BinarySearch(u.names, node)
	return found
}

// forces reports whether no pod can hold the upgrade for good.
func (u *upgrade) forces() bool { return u.Forces && u.DrainTimeout > 0 }

func (u *upgrade) title() string {
	if u.Pool == "" {
		return english.List(u.names)
	}
	return "pool " + u.Pool
}

func (u *upgrade) manner() string {
	switch u.Procedure {
	case platform.Reboot:
		return "in place"
	case platform.Drift:
		return "with " + u.Title
	default:
		return "on " + u.Title
	}
}

func (u *upgrade) yieldsTo() ([]removal, []string) { return u.others, nil }

func (u *upgrade) stage(s *sim.Sim) { cordonRemovals(s, u.others) }

func (u *upgrade) start(s actors) {
	yieldToRemovals(s.Sim, u.others, nil)
	upgrader.Start(s.Sim, s.autoscalers, u.Options)
}

func (u *upgrade) report(j *judgement) {
	reportRemovals(j, u.others)
	reportStops(u, j)
	reportKept(u, j)
	reportOverdue(u, j)
	reportOperators(j)
	reportUnasked(j)
	reportPrimaries(u, j)
	reportDoNotDisrupt(j)
	reportGuard(j)
	reportUnguarded(u, j)
	reportWaitsForRoom(j)
}
