package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/platform"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// replaysFor returns how often an upgrade or a rolling drain may be played again. It goes by the pods that move, so that the same input gives the same answer.
func replaysFor(j *judgement) int {
	const most, moves = 5, 5_000
	return min(most, moves/(1+len(j.leaving)))
}

// trial is one play of an upgrade, and its end.
type trial struct {
	*judgement
	result.PoolUpgrade
}

// tryChanges plays the upgrade with its obstacles fixed, and then with other settings.
func tryChanges(ctx context.Context, j *judgement, u *upgrade, pool *result.PoolUpgrade) error {
	replays, base := replaysFor(j), trial{j, *pool}
	if replays == 0 {
		pool.Assumptions = append(pool.Assumptions, "So many pods move that no other settings were tried. Try them with the flags.")
		return nil
	}
	try := func(changed upgrade, change string) (trial, error) {
		played, err := j.world.judge(ctx, &changed)
		if replays--; err != nil {
			return trial{}, err
		}
		t := trial{played, poolUpgradeOf(played, &changed)}
		row := result.UpgradeTrial{Fixed: len(changed.Fixed) > 0, Change: change, Settings: t.Settings, UpgradeEnd: t.UpgradeEnd}
		if change != "" {
			row.Worse = worse(base, t)
		}
		pool.Trials = append(pool.Trials, row)
		return t, nil
	}
	fixed := *u
	fixed.Fixed = fixable(j)
	for _, by := range u.Kept {
		fixed.Fixed[by] = true
	}
	if len(fixed.Fixed) > 0 {
		var err error
		if base, err = try(fixed, ""); err != nil {
			return err
		}
		if !pool.Finishes {
			pool.Time = base.Time
		}
	}
	changes := otherSettings(fixed, base)
	for _, c := range changes[:min(replays, len(changes))] {
		if _, err := try(c.upgrade, c.words); err != nil {
			return err
		}
	}
	recommend(pool.Trials, base.UpgradeEnd)
	return nil
}

// fixable returns the budgets and replicas that hold the upgrade through a fault of their own, and not for want of room or time.
func fixable(j *judgement) map[ref.Object]bool {
	fixed := map[ref.Object]bool{}
	for b := range unaskedBudgets(j) {
		fixed[b.Ref] = true
	}
	for _, o := range overdueOf(j) {
		switch r := o.Refusal; {
		case o.Slow:
		case r == nil || len(r.Budgets) != 1:
			fixed[o.Pod.Replica.Name] = true
		case r.Budgets[0].Allowed() == 0: // The play has been undone, so this is as in the snapshot.
			fixed[r.Budgets[0].Ref] = true
		}
	}
	return fixed
}

// change is an upgrade with another setting, and that setting in the platform's words.
type change struct {
	upgrade
	words string
}

// otherSettings has the likeliest first. None takes more than half of a large pool at once, whatever one play says of that.
func otherSettings(u upgrade, base trial) (changes []change) {
	if u.LongerTimeout != "" && slices.ContainsFunc(overdueOf(base.judgement), func(o overdue) bool { return o.Slow }) {
		longer := u
		longer.DrainTimeout = (4*u.DrainTimeout + time.Minute - 1).Truncate(time.Minute)
		changes = append(changes, change{longer, fmt.Sprintf(u.LongerTimeout, int(longer.DrainTimeout.Minutes()))})
	}
	if slices.ContainsFunc(base.leaving, func(d *departure) bool { return platform.StoresReplicas(d.object) }) {
		return changes // No play shows which nodes have copies of the same data.
	}
	now, most := u.Unavailable, min(u.MostAtOnce, len(u.Nodes), max(2, len(u.Nodes)/2))
	if u.PacedBySurge() {
		now = u.Surge
	}
	if u.Procedure == platform.SurgeByZone {
		most = min(most, slices.Max(slice.Map(u.Zones(), func(zone []*corev1.Node) int { return len(zone) })))
	}
	for _, n := range slice.Distinct([]int{(now + most + 1) / 2, most, now + 1, (3*now + most + 3) / 4}) {
		if n <= now || n > most {
			continue
		}
		faster := u
		if u.PacedBySurge() {
			faster.Surge = n
		} else {
			faster.setUnavailable(n)
		}
		changes = append(changes, change{faster, fmt.Sprintf(u.Pace, n)})
	}
	return changes
}

// worse says how a trial does more harm than the play that it changes, or returns "".
func worse(base, t trial) string {
	if !t.Finishes {
		return "it does not finish"
	}
	type harm struct {
		code result.Code
		to   ref.Object
	}
	harmOf := func(f result.Finding) harm { return harm{f.Code, result.Narrowest(f).Object} }
	known := map[harm]bool{}
	for _, f := range base.found {
		known[harmOf(f)] = true
	}
	for _, f := range result.SortFindings(t.found) {
		if (f.Verdict > result.Safe || f.Code == result.WaitsForRoom) && !known[harmOf(f)] {
			return strings.TrimSuffix(f.Message, ".")
		}
	}
	// How often a pod moves is the scheduler's luck, so only the longest outage counts.
	before := map[ref.Object]time.Duration{}
	for _, outage := range base.Outages {
		before[outage.Workload] = longestSpan(outage)
	}
	for _, outage := range t.Outages {
		const slack = 5 * time.Second
		if was, is := before[outage.Workload], longestSpan(outage); base.Finishes && is > was+was/10+slack {
			return fmt.Sprintf("%s is down for %s at a time", outage.Workload, english.About(is))
		}
	}
	if len(t.unsure) > 0 && len(base.unsure) == 0 && base.Finishes {
		return t.unsure[0]
	}
	return ""
}

// longestSpan leaves out one that never ends, which has a finding of its own.
func longestSpan(outage result.WorkloadOutage) (longest time.Duration) {
	for _, span := range outage.Spans {
		longest = max(longest, time.Duration(ptr.Deref(span.ToSeconds, 0)-span.FromSeconds)*time.Second)
	}
	return longest
}

// recommend marks the fastest change that is no more harmful, if it saves a tenth of the time.
func recommend(trials []result.UpgradeTrial, base result.UpgradeEnd) {
	var best *result.UpgradeTrial
	for i, t := range trials {
		gains := t.Change != "" && t.Worse == "" && (!base.Finishes || 10**t.Seconds <= 9*ptr.Deref(base.Seconds, 0))
		if gains && (best == nil || *t.Seconds < *best.Seconds) {
			best = &trials[i]
		}
	}
	if best != nil {
		best.Recommended = true
	}
}
