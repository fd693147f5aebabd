package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// upgrade answers from the top down: whether it finishes, what to fix, who is down, and what takes the time.
func upgrade(p *Printer, plan *result.Plan) {
	p.Linef(VerdictTone(plan.Verdict, plan.Certain), "%s is %s: it %s.", plan.Scenario, Hedged(plan.Verdict, plan.Certain), UpgradeEnd(plan.Upgrade.UpgradeEnd))
	doubts(p, plan.Doubts)
	pools := plan.Upgrade.Pools
	if len(pools) > 1 {
		t := newTable("POOL", "PLATFORM", "VERDICT", "ON ITS OWN, IT")
		for _, pool := range pools {
			t.add(pool.Pool, pool.Platform, cell{Hedged(pool.Verdict, pool.Certain), VerdictTone(pool.Verdict, pool.Certain)}, UpgradeEnd(pool.UpgradeEnd))
		}
		p.table(t)
	}
	// The headline has told where it stops.
	rest := slice.Where(plan.Findings, func(f result.Finding) bool { return f.Code != result.UpgradeFails || f.Remedy != "" })
	fixFirst(p, slice.Where(rest, FixFirst))
	rest = upgradeOutages(p, plan, slices.DeleteFunc(rest, FixFirst))
	if len(rest) > 0 {
		p.heading("Also")
		p.list(rest)
	}
	for _, pool := range pools {
		upgradePool(p, pool, when(len(pools) > 1, " (pool "+cmp.Or(pool.Pool, "with no name")+")"))
	}
	if p.Wide {
		planNewNodes(p, plan)
		planPods(p, plan)
		planWorkloads(p, plan)
	}
}

// UpgradeEnd reads "finishes in about 25 min", or "gives up at n3 after about 21 min".
func UpgradeEnd(end result.UpgradeEnd) string {
	switch {
	case end.Finishes:
		return "finishes in " + about(*end.Seconds)
	case end.Seconds == nil:
		return "waits for ever at " + *end.StopsAt
	default:
		return fmt.Sprintf("gives up at %s after %s", *end.StopsAt, about(*end.Seconds))
	}
}

// FixFirst reports whether an upgrade should not start until the finding is dealt with.
func FixFirst(f result.Finding) bool {
	return f.Verdict >= result.Harmful || f.Code == result.BudgetOverridden
}

func (p *Printer) heading(text string) {
	p.gap()
	p.Linef(Strong, "%s", text)
}

// fixFirst goes by owner if the findings have been given any, and otherwise by namespace.
func fixFirst(p *Printer, findings []result.Finding) {
	lead := "for "
	if !owned(findings) {
		lead = "in namespace "
		for i, f := range findings {
			findings[i].Owners = slice.Distinct(slice.Map(f.Objects, func(o ref.Object) string { return o.Namespace }))
		}
	}
	for _, group := range result.ByOwner(findings) {
		p.heading("Fix first" + when(group.Owner != "", ", "+lead+group.Owner))
		p.list(group.Findings)
	}
}

// upgradeOutages lists the workloads that go down, and returns the findings that say something else.
func upgradeOutages(p *Printer, plan *result.Plan, findings []result.Finding) []result.Finding {
	times, remedies := map[ref.Object]int{}, map[ref.Object]string{}
	for _, pool := range plan.Upgrade.Pools {
		for _, outage := range pool.Outages {
			times[outage.Workload] += len(outage.Spans)
		}
	}
	findings = slices.DeleteFunc(findings, func(f result.Finding) bool {
		i := slices.IndexFunc(f.Objects, func(o ref.Object) bool { return times[o] > 0 })
		if i >= 0 && f.Code == result.Outage {
			remedies[f.Objects[i]] = f.Remedy
		}
		return i >= 0 && f.Code == result.Outage
	})
	t := newTable("GOES DOWN", "IN ALL", "TIMES", "TO AVOID THAT")
	for _, w := range longestFirst(slice.Where(plan.Workloads, func(w result.WorkloadPlan) bool { return remedies[w.Workload] != "" })) {
		t.add(w.Workload, cell{cmp.Or(maybe(w.DownSeconds, about), "stays down"), Bad}, times[w.Workload], remedies[w.Workload])
	}
	p.table(t)
	return findings
}

func upgradePool(p *Printer, pool result.PoolUpgrade, which string) {
	if len(pool.Time) > 0 || slices.ContainsFunc(pool.Trials, func(t result.UpgradeTrial) bool { return p.Wide || t.Change == "" || t.Recommended }) {
		p.heading("Time" + which)
	}
	base := pool.UpgradeEnd
	if len(pool.Trials) > 0 && pool.Trials[0].Change == "" {
		base = pool.Trials[0].UpgradeEnd
		p.Linef(Plain, "Once you fix what blocks it, it %s.", UpgradeEnd(base))
	}
	if shares := slice.Where(pool.Time, func(s result.TimeShare) bool { return p.Wide || 20*s.Seconds >= pool.Time[0].Seconds }); len(shares) > 0 {
		p.Linef(Plain, "%s: %s.", cmp.Or(when(pool.Finishes, "What takes the time"), "What then takes the time"), join(shares, func(s result.TimeShare) string {
			return fmt.Sprintf("%s (%s)", WaitCause(s.Cause, s.Object), about(s.Seconds))
		}))
	}
	upgradeTrials(p, pool.Trials, base)
	p.heading("Assumed" + which)
	for _, assumption := range pool.Assumptions {
		p.Linef(Faint, "%s", assumption)
	}
	if p.Wide {
		upgradeNodes(p, pool.Nodes)
	}
}

// upgradeTrials has the setting to choose, and those that would be faster still but do harm.
func upgradeTrials(p *Printer, trials []result.UpgradeTrial, base result.UpgradeEnd) {
	best := base
	for _, t := range slice.Where(trials, func(t result.UpgradeTrial) bool { return t.Recommended }) {
		best = t.UpgradeEnd
		p.Linef(Good, "With %s%s, it %s%s, with no extra harm.", t.Change, when(t.Fixed, " as well"), UpgradeEnd(best),
			when(base.Finishes, ", not "+strings.TrimPrefix(about(ptr.Deref(base.Seconds, 0)), "about ")))
	}
	for _, t := range trials {
		if len(t.Saves) > 0 {
			p.Linef(Plain, "With %s%s, it %s, and %s %s serving.", t.Change, when(t.Fixed, " as well"), UpgradeEnd(t.UpgradeEnd),
				english.List(t.Saves), english.Agree(len(t.Saves), "keeps", "keep"))
		} else if t.Change != "" && !t.Recommended && (p.Wide || t.Finishes && t.Worse != "" && best.Finishes && *t.Seconds < *best.Seconds) {
			p.Linef(Plain, "With %s, it %s%s.", t.Change, UpgradeEnd(t.UpgradeEnd), when(t.Finishes && t.Worse != "", ", but is worse: "+t.Worse))
		}
	}
}

// WaitCause names what an upgrade waits for.
func WaitCause(cause result.WaitCause, object ref.Object) string {
	return map[result.WaitCause]string{
		result.WaitNewNode: "starting new nodes", result.WaitEviction: "waiting for " + object.String(), result.WaitPodsStop: "stopping pods",
		result.WaitPause: "pauses after drains", result.WaitReboot: "reboots",
	}[cause]
}

func upgradeNodes(p *Printer, nodes []result.NodeUpgrade) {
	t := newTable("NODE", "ZONE", "DRAINED AFTER", "TAKES", "WAITS FOR", "IN THE END")
	for _, n := range nodes {
		takes := maybe(n.Drain.ToSeconds, func(to int) string { return about(to - n.Drain.FromSeconds) })
		holders := slice.Distinct(slice.Map(n.Waits, func(w result.UpgradeWait) ref.Object { return w.Object }))
		t.add(n.Node, n.Zone, when(n.Drain.FromSeconds > 0, about(n.Drain.FromSeconds)), cmp.Or(takes, "for ever"), english.List(holders),
			string(n.Fate)+when(n.Forced, ", by force")+when(n.AfterStop, " (not reached)"))
	}
	p.table(t)
}
