package plan

import (
	"math"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/placeholder"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/sim"
	"github.com/slackwater-dev/slackwater/internal/sim/scheduler"
	"github.com/slackwater-dev/slackwater/internal/sim/webhook"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// review bounds the two things that only a drain has: budgets that may or may
// not recover, and replacements that may or may not be Ready in time.
func (d *drain) review(j *judgement) {
	if d.revisits() {
		riskRepeats(d, j)
	}
	underBudgets := slice.GroupBy(j.leaving, (*departure).onlyBudget)
	switch j.verdict() {
	case result.Blocked:
		growth := sync.OnceValue(func() string { return mayGrow(j) })
		held := func(pods []*departure) bool { return surelyHeld(d, j, pods, growth) }
		returns := func(e *departure) bool { return surelyReturns(d, j, e) }
		if j.floor < result.Blocked && (slices.ContainsFunc(underBudgets, held) || slices.ContainsFunc(j.leaving, returns)) {
			j.floor = result.Blocked
		}
	case result.Harmful:
		riskHolds(d, j, underBudgets)
		surged := slice.Where(j.leaving, func(e *departure) bool { return e.surge.First })
		if len(surged) > 0 && d.Policy.Deadline.IsZero() && !allFit(j, surged) {
			j.risk(result.Blocked, "a surged replacement may find no room, and then its old pod stays")
		}
	default:
		// Every pod that counts is shown to fit, and then its budget recovers.
		riskHolds(d, j, slice.Where(underBudgets, func(pods []*departure) bool {
			return slices.ContainsFunc(pods, func(e *departure) bool { return e.replica.Excused })
		}))
		riskOutages(d, j)
		riskSlowStarts(d, j)
	}
	riskLateChanges(d, j)
	riskLongWaits(d, j)
	riskIntruders(d, j)
	riskUnseen(j)
}

// riskHolds is given the leaving pods of each budget.
func riskHolds(d *drain, j *judgement, underBudgets [][]*departure) {
	left := 10 // Each takes a proof over all the pods, and one is enough for a doubt.
	for _, pods := range underBudgets {
		if left > 0 && d.Policy.Deadline.IsZero() && !d.Policy.DisableEviction && mayBeHeld(d, j, pods) {
			left--
			j.risk(result.Blocked, "PodDisruptionBudget %s may be left without a pod that it needs, and then holds the drain", pods[0].onlyBudget().Ref.Short())
		}
	}
}

// riskIntruders looks elsewhere for a pod that tolerates the cordon, and that is or may come to
// be in search of a node. Once on a drained one, it has nowhere else to go.
func riskIntruders(d *drain, j *judgement) {
	strongest := strongestArrival(j)
	harmful := j.verdict() == result.Harmful
	for _, pod := range j.Snapshot.Pods {
		// In a plan that is not harmful, only a placeholder can be preempted.
		seeks := pod.Spec.NodeName == "" || cluster.Priority(pod) < strongest && (harmful || placeholder.Is(pod)) && !d.chosen(pod.Spec.NodeName)
		if seeks && cluster.Active(pod) && cluster.ToleratesCordon(pod) && d.treatmentOf(j, pod).Leaves && admitsBack(d, j, pod) {
			j.risk(result.Blocked, "pods of %s tolerate the cordon, and may land on a drained node", j.Snapshot.WorkloadOf(pod))
		}
	}
}

// strongestArrival returns the highest priority of any new pod that may preempt.
func strongestArrival(j *judgement) int32 {
	strongest := int32(math.MinInt32)
	for _, p := range j.arrivals {
		if cluster.MayPreempt(p.Pod) {
			strongest = max(strongest, cluster.Priority(p.Pod))
		}
	}
	return strongest
}

// admitsBack reports whether a pod that tolerates the cordon could use one of the drained nodes.
func admitsBack(d *drain, j *judgement, pod *corev1.Pod) bool {
	open := j.Starts.Open(pod)
	return slices.ContainsFunc(d.Nodes, func(name string) bool { return open(j.Snapshot.Node(name)) })
}

// surelyReturns reports whether a replacement that came back has nowhere else to go, even at best.
// Whatever could take its room there tolerates the cordon too, and blocks the drain in its place.
func surelyReturns(d *drain, j *judgement, e *departure) bool {
	if e.replica.Reason != returnsReason || d.revisits() || e.Next == nil || e.surge.First {
		return false
	}
	// After other events, such a pod might never be created.
	elsewhere := *e.Next.Unbound
	if e.replica.Workload.Kind != "Deployment" || len(j.Snapshot.Quotas.In(e.Namespace)) > 0 || len(j.Webhooks.For(webhook.Create(&elsewhere, ""))) > 0 {
		return false
	}
	if rules := j.Scheduler.RulesOf(&elsewhere); len(rules.Spreads) > 0 || rules.FollowsAny() || slices.ContainsFunc(rules.Excludes(rules),
		scheduler.BeyondNode) {
		return false
	}
	defer j.Scheduler.Mark()()
	problem, _ := bestCase(j, j.moves, j.leaving)
	for _, name := range d.Nodes {
		full := *j.Scheduler.Node(name)
		full.Status.Allocatable = nil
		j.Scheduler.SetNode(&full)
	}
	return problem.Capacity(&elsewhere, 1) == 0 && mayGrow(j) == ""
}

// allFit reports whether these pods' replacements start, and no real pod is preempted, whatever happens.
func allFit(j *judgement, pods []*departure) bool {
	replicas := replicasOf(pods)
	if slices.ContainsFunc(j.replicas, func(r *replica) bool { return r.Outcome == result.Refused && r.Name.Namespace == pods[0].Namespace }) {
		return false // Which pod a quota refuses is a race.
	}
	return mayNotFit(j, func(p *sim.Pod) bool { return slices.Contains(replicas, j.of(p)) }).IsZero()
}
