package differential

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/slackwater-dev/slackwater/internal/slice"
	"github.com/slackwater-dev/slackwater/test/differential/observer"
	"github.com/slackwater-dev/slackwater/test/differential/scenario"
)

// claim is one thing that a plan said, beside what happened.
type claim struct {
	holds bool
	text  string
	// said and took are for a claim about a time. Either may be for ever.
	said, took float64
}

var forEver = math.Inf(1)

// timed is false if both sides say 0, or both say "for ever".
func (c claim) timed() bool { return c.said != c.took || c.took > 0 && c.took < forEver }

// finite is true if neither side says 0 or "for ever", so that the claim is only about the clock.
func (c claim) finite() bool { return min(c.said, c.took) > 0 && max(c.said, c.took) < forEver }

// timeClaim makes a claim of two times, where nil is for ever.
// skipped is a wait that the plan counts and the bench leaves out.
func (c comparison) timeClaim(what string, planned, observed *float64, skipped time.Duration) []claim {
	said, took := forEver, forEver
	if planned != nil {
		said = max(0, *planned-skipped.Seconds())
	}
	if observed != nil {
		took = *observed
	}
	near := said == took || observed != nil && math.Abs(said-took) <= max(3, took/4)
	return []claim{{near, fmt.Sprintf("seed %s: %s was planned as %.0f s, and was %.1f s", c.seed, what, said, took), said, took}}
}

// Kubernetes' own waits in a loss, which the bench shortens or leaves out.
const (
	nodeMonitorGrace = 50 * time.Second
	taintInterval    = 10 * time.Second
	podCollection    = time.Minute
	forcedDetach     = 6 * time.Minute
)

// skipped is how much sooner than in Kubernetes a lost pod, with a disk or without, is replaced on the bench.
func (c comparison) skipped(disk bool) time.Duration {
	switch {
	case c.kubeletsStop():
		// A zone's dead nodes are tainted one after another, so on average each waits for half of the others.
		return nodeMonitorGrace - benchGrace + time.Duration(max(0, c.MostInAZone-1))*taintInterval/2
	case c.nodesDeleted() && disk:
		return podCollection + forcedDetach
	case c.nodesDeleted():
		return podCollection
	default:
		return 0
	}
}

func (c comparison) duration() []claim {
	workloads := slices.Collect(maps.Values(c.Observed.Workloads))
	lostDisk := slices.ContainsFunc(workloads, func(w observer.Workload) bool { return w.LostDisk })
	switch what := "the " + c.Command[0]; {
	case !c.Observed.Finished:
		return slice.Where(c.timeClaim(what, c.plan.Seconds, nil, 0), claim.timed)
	case c.heldByJob():
		return nil
	case c.skipped(false) > 0 && c.Observed.Seconds == 0:
		return nil // no pod moved, so nothing marks the end of the loss
	case c.nodesDeleted() && lostDisk:
		return nil // pods with and without disks skip different waits, so another may be the last
	case slices.ContainsFunc(workloads, func(w observer.Workload) bool { return w.AwaitedQuota }):
		return nil // the observer brings the count forward, so the time is its own
	default:
		return slice.Where(c.timeClaim(what, c.plan.Seconds, &c.Observed.Seconds, c.skipped(false)), claim.timed)
	}
}

func (c comparison) heldByJob() bool {
	return c.Observed.HeldByJob && c.Command[0] == string(scenario.Drain)
}

// workloads names those that can be compared. The plan of a blocked drain goes on to show the rest, which never happens.
func (c comparison) workloads() []string {
	if c.right() && c.plan.Verdict == observer.Blocked {
		return nil
	}
	return slices.Sorted(maps.Keys(c.Observed.Workloads))
}

// downtimes has a claim for each workload that loses a Ready pod, in the plan or on the bench.
func (c comparison) downtimes() (claims []claim) {
	for _, name := range c.workloads() {
		planned, seen := c.plan.workload(name), c.Observed.Workloads[name]
		if (seen.Dipped || planned.ReadyLowest < planned.ReadyBefore) && !seen.AwaitedQuota && !c.heldByJob() {
			claims = append(claims, c.timeClaim("the downtime of "+name, planned.DownSeconds, seen.DownSeconds, c.skippedBy(seen))...)
		}
	}
	return claims
}

func (c comparison) skippedBy(w observer.Workload) time.Duration {
	if !w.LostAll {
		return 0
	}
	return c.skipped(w.LostDisk)
}

// outages are the downtimes that begin and end, on both sides.
func (c comparison) outages() []claim { return slice.Where(c.downtimes(), claim.finite) }

// timedDowntimes is the hardest count: it has every miss, but no hit of 0 or "for ever".
func (c comparison) timedDowntimes() []claim { return slice.Where(c.downtimes(), claim.timed) }

// touched names the workloads of a certain plan that lose a Ready pod, in the plan or on the bench.
func (c comparison) touched() []string {
	return slices.DeleteFunc(c.workloads(), func(name string) bool {
		planned := c.plan.workload(name)
		return !c.certain() || !c.Observed.Workloads[name].Dipped && planned.State == observer.Serves && planned.Recovers
	})
}

func (c comparison) states() (claims []claim) {
	for _, name := range c.touched() {
		said, was := c.plan.workload(name).State, c.Observed.Workloads[name].State
		text := fmt.Sprintf("seed %s: the state of %s was planned as %q, and was %q", c.seed, name, said, was)
		claims = append(claims, claim{holds: said == was, text: text})
	}
	return claims
}

func (c comparison) recoveries() (claims []claim) {
	for _, name := range c.touched() {
		said, was := c.plan.workload(name).Recovers, c.Observed.Workloads[name].Recovers
		text := fmt.Sprintf("seed %s: recovers of %s was planned as %t, and was %t", c.seed, name, said, was)
		claims = append(claims, claim{holds: said == was, text: text})
	}
	return claims
}
