package differential

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/slackwater-dev/slackwater/test/differential/observer"
)

// judgeBeside is given a second recording of each seed. In a tight cluster chance decides who stays down, so the hardest count
// of downtimes has no fixed target. The plans must foretell the first run about as well as the second run does.
func (all tally) judgeBeside(t *testing.T, folders []string) {
	var reruns tally
	for i, folder := range folders {
		var second recording
		loadJSON(t, filepath.Join(folder, recordingFile), &second)
		reruns = append(reruns, all[i].foretoldBy(second.Observed))
	}
	t.Logf("the plans:\n%s\na second run in their place:\n%s", all, reruns)
	for _, complaint := range all.checkBeside(reruns) {
		t.Error(complaint)
	}
}

// checkBeside allows for luck at any number of seeds, since the target is itself a sample.
func (all tally) checkBeside(reruns tally) []string {
	planned, _ := all.held(comparison.timedDowntimes)
	repeated, _ := reruns.held(comparison.timedDowntimes)
	goal := target{"downtimes are close by the hardest count", planned, min(0.9, float64(repeated.hits)/float64(repeated.cases))}
	if !goal.missed(false) {
		return nil
	}
	return []string{goal.complaint() + ", the share of a second run"}
}

// foretoldBy puts another run of the seed in the place of its plan.
func (c comparison) foretoldBy(run observer.Outcome) comparison {
	plus := func(seconds float64, skipped time.Duration) *float64 { return new(seconds + skipped.Seconds()) }
	c.plan = plan{Verdict: run.Verdict, Certain: c.plan.Certain}
	if run.Finished {
		c.plan.Seconds = plus(run.Seconds, c.skipped(false))
	}
	for name, w := range run.Workloads {
		row := plannedWorkload{Workload: name, State: w.State, Recovers: w.Recovers}
		if w.Dipped {
			row.ReadyBefore = 1
		}
		if w.DownSeconds != nil {
			row.DownSeconds = plus(*w.DownSeconds, c.skippedBy(c.Observed.Workloads[name]))
		}
		c.plan.Workloads = append(c.plan.Workloads, row)
	}
	return c
}
