package drain

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/evacuate"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// approval holds each plan of a run against what the user accepts, and against the first plan, which the user saw.
type approval struct {
	Request
	targets []*target
	// shown has the verdicts of the first plan, and shownCounts its Ready pods. They are nil if a deadline left no choice.
	shown       map[harm]result.Verdict
	shownCounts map[ref.Object]result.WorkloadPlan
}

// judge refuses a plan that reaches the threshold, or is worse than the first.
func (a *approval) judge(cp *clusterPlan) error {
	p := cp.plan.Plan
	objections := a.Threshold.Refusals(p.Findings, p.Certain)
	if len(objections) == 0 {
		return a.refuseWorse(cp)
	}
	reason := fmt.Errorf("the plan is %s", p.Verdict)
	if !p.Certain && p.Verdict < a.Threshold.FailOn {
		reason = errors.New("the plan is not certain")
	}
	if a.shown != nil {
		reason = fmt.Errorf("%w now, which is worse than the one that was shown at the start", reason)
	}
	if p.Verdict < a.Threshold.FailOn && a.Threshold.RequireCertain && len(p.NewNodes) > 0 {
		reason = fmt.Errorf("%w: it needs %s, which the cloud may not be able to provide", reason, english.Count(len(p.NewNodes), "new node"))
	}
	return refusal{reason: reason, objections: objections, plan: p}
}

// unsettled names a pod on its way that would make for a better plan, or returns "".
func (a *approval) unsettled(cp *clusterPlan) string {
	switch {
	case len(cp.plan.StartingBackends) > 0:
		return fmt.Sprintf("%s to be Ready, because the pods that move need its webhook", cp.plan.StartingBackends[0])
	case len(cp.plan.Behind) > 0 && a.judge(cp) != nil:
		return fmt.Sprintf("%s to create a missing pod, because until then a PodDisruptionBudget allows no eviction", cp.plan.Behind[0])
	}
	for _, f := range a.worse(cp) {
		for _, owner := range f.Objects {
			for _, pod := range cp.snapshot.PodsOf(owner) {
				if cluster.Arriving(pod, cp.snapshot.TakenAt) && owner.Kind != "Job" && owner.Kind != "Pod" {
					return fmt.Sprintf("%s to be Ready, because until then the plan is worse", ref.To(pod))
				}
			}
			if f.Code == result.Outage && a.shown == nil && slice.Count(cp.snapshot.PodsOf(owner), cluster.Active) < a.owed(owner) {
				return fmt.Sprintf("%s to create a replacement, because until then the plan is worse", owner)
			}
		}
	}
	return ""
}

// accepts reports whether the user has agreed to a finding, whichever plan has it.
func (a *approval) accepts(f result.Finding) bool {
	return a.Threshold.Allows(f) || a.Threshold.FailOn == result.Never
}

// harm is a finding as two plans can share it, although its pods have been replaced in between.
type harm struct {
	code    result.Code
	subject ref.Object
}

func harmsOf(snapshot *cluster.Snapshot, f result.Finding) []harm {
	subjects := slice.Where(f.Objects, func(o ref.Object) bool { return o.Kind != "Pod" && o.Kind != "Node" })
	if len(subjects) == 0 {
		subjects = f.Objects
	}
	var harms []harm
	for _, subject := range subjects {
		// Each run of a CronJob has a new name.
		if job := snapshot.Jobs.Get(subject.Namespace, subject.Name); subject.Kind == "Job" && job != nil {
			subject = cmp.Or(cluster.ControllerOf(job), subject)
		}
		harms = append(harms, harm{f.Code, subject})
	}
	return harms
}

// verdicts gives the worst verdict for each harm in the plan.
func (cp *clusterPlan) verdicts() map[harm]result.Verdict {
	verdicts := map[harm]result.Verdict{}
	for _, f := range cp.plan.Findings {
		for _, h := range harmsOf(cp.snapshot, f) {
			verdicts[h] = max(verdicts[h], f.Verdict)
		}
	}
	return verdicts
}

// worse returns the findings that the user has neither accepted, nor seen in the first plan.
// In a resume, that is at first the earlier run's plan, of which the marks record only who stays up.
func (a *approval) worse(cp *clusterPlan) []result.Finding {
	return slice.Where(cp.plan.Findings, func(f result.Finding) bool {
		switch {
		case a.accepts(f):
			return false
		case a.shown == nil:
			return f.Code == result.Outage && slices.ContainsFunc(f.Objects, func(o ref.Object) bool { return a.keptUp(cp.snapshot, o) })
		}
		return slices.ContainsFunc(harmsOf(cp.snapshot, f), func(h harm) bool { return f.Verdict > a.shown[h] })
	})
}

// refuseWorse applies below --fail-on too. The user let the drain start because of the first plan, and nobody may read a resume's.
func (a *approval) refuseWorse(cp *clusterPlan) error {
	worse := a.worse(cp)
	if len(worse) == 0 {
		return nil
	}
	reason := "the plan is now worse than the one that was shown at the start"
	if a.shown == nil {
		reason = "resuming now would cause an outage that the earlier run avoided"
	}
	return refusal{
		reason:     fmt.Errorf("%s: %s", reason, strings.TrimSuffix(worse[0].Message, ".")),
		objections: result.Threshold{FailOn: result.Disruptive}.Refusals(worse, true), plan: cp.plan.Plan,
	}
}

// counts returns the plan's row for each workload.
func (cp *clusterPlan) counts() map[ref.Object]result.WorkloadPlan {
	rows := map[ref.Object]result.WorkloadPlan{}
	for _, row := range cp.plan.Workloads {
		rows[row.Workload] = row
	}
	return rows
}

// keeps returns what a node's mark records of the first plan: the lowest count of each workload that has a pod there.
func (cp *clusterPlan) keeps(node string, lowest map[ref.Object]result.WorkloadPlan) map[string]int {
	counts := map[string]int{}
	for _, pod := range cp.snapshot.PodsOn(node) {
		owner := workloadOf(cp.snapshot, pod)
		if row, planned := lowest[owner]; planned && evacuate.Awaited(owner, pod) {
			counts[owner.String()] = row.ReadyLowest
		}
	}
	return counts
}

// owed returns how many Ready pods a workload had before an earlier run moved some, or 0.
func (a *approval) owed(workload ref.Object) (n int) {
	for _, t := range a.targets {
		if t.begun {
			n = max(n, t.found.Awaits[workload.String()])
		}
	}
	return n
}

// keptUp reports whether the run that is being resumed was to leave the workload a Ready pod throughout.
func (a *approval) keptUp(snapshot *cluster.Snapshot, workload ref.Object) bool {
	for _, t := range a.targets {
		if !t.begun {
			continue
		}
		if lowest, recorded := t.found.Keeps[workload.String()]; recorded {
			return lowest > 0
		}
	}
	// A mark may have no plan, as under a deadline. A workload that still lacks Ready pods then has to stay up.
	return slice.Count(snapshot.PodsOf(workload), cluster.Ready) < a.owed(workload)
}
