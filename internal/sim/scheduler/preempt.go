package scheduler

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/kubernetes/pkg/scheduler/framework/preemption"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/budget"
)

// SampledAbove is the number of candidate nodes beyond which the real scheduler
// looks at only some, from a random start, and so may miss the best victims.
const SampledAbove = 100

// Preemption is one way to make room: these pods, all on one node.
type Preemption struct {
	Node    string
	Victims []*corev1.Pod
	// rank holds upstream's five criteria. Less is better.
	rank [5]int64
	// order is its node's place in the search.
	order int
}

// TiesWith reports whether the scheduler likes the other just as well.
func (p Preemption) TiesWith(other Preemption) bool { return p.rank == other.rank }

// Preemptions returns the scheduler's choice of a way to make room for a pod that fits nowhere, and then
// those that tie with it. It changes nothing. Budgets are only a preference here.
func (a *Attempt) Preemptions(budgets *budget.Set) []Preemption {
	if !a.mayPreempt() {
		return nil
	}
	// Where the real choice is from a random sample, a few of the likeliest will do.
	sample, enough := max(SampledAbove, len(a.scheduler.nodes)/10), 8
	if a.scheduler.Hasty {
		sample, enough = 20, 1
	}
	var best []Preemption
	found := 0
	for p, sampled := range a.prospects(sample) {
		if !sampled && found > 0 && !a.scheduler.Unindexed && a.outranked(p.node, best[0].rank) {
			continue
		}
		if way, ok := a.dryRun(p.node, budgets); ok {
			way.order, found = p.order, found+1
			best = keepBest(best, way)
		}
		// Upstream reads past its sample until it has a way that breaks no budget.
		if sampled && (found >= enough && best[0].rank[0] == 0 || a.scheduler.Hasty && found >= sample) {
			break
		}
	}
	slices.SortFunc(best, func(a, b Preemption) int { return cmp.Compare(a.order, b.order) })
	return best
}

func keepBest(best []Preemption, way Preemption) []Preemption {
	switch {
	case len(best) == 0 || slices.Compare(way.rank[:], best[0].rank[:]) < 0:
		return []Preemption{way}
	case way.TiesWith(best[0]):
		return append(best, way)
	}
	return best
}

// CanPreempt reports whether Preemptions would return any.
func (a *Attempt) CanPreempt(budgets *budget.Set) bool {
	return a.mayPreempt() && slices.ContainsFunc(a.scheduler.nodes, func(n *node) bool {
		_, ok := a.prospectOn(n)
		if ok {
			_, ok = a.dryRun(n, budgets)
		}
		return ok
	})
}

// MayFindVictims is CanPreempt by room alone. It asks no plugin, so it can be wrongly true.
func (a *Attempt) MayFindVictims() bool {
	return a.mayPreempt() && slices.ContainsFunc(a.scheduler.nodes, func(n *node) bool {
		_, ok := a.prospectOn(n)
		return ok && a.mayHaveRoomOn(n)
	})
}

func (a *Attempt) mayPreempt() bool { return cluster.MayPreempt(a.pod) && a.profile.preemption != nil }

// dryRun has upstream pick the victims on one node.
func (a *Attempt) dryRun(n *node, budgets *budget.Set) (Preemption, bool) {
	if !a.reaches(n) || a.filter(n).Code() != fwk.Unschedulable || !a.fitsIfEmpty(n) {
		return Preemption{}, false
	}
	// Upstream matches every victim against every budget it is given, so it gets only this node's.
	candidates, _, _ := a.profile.preemption.Evaluator.DryRunPreemption(
		a.scheduler.ctx, a.state, a.pod, []fwk.NodeInfo{n.NodeInfo}, a.budgetsOn(n, budgets), 0, 1)
	if len(candidates) == 0 {
		return Preemption{}, false
	}
	victims := candidates[0].Victims()
	return Preemption{Node: n.Node().Name, Victims: victims.Pods, rank: rank(victims)}, true
}

// fitsIfEmpty spares a dry run where no victim could help: the pod is ruled out
// by what other nodes hold, or by the node itself. It is true if that cannot be told.
func (a *Attempt) fitsIfEmpty(n *node) bool {
	if a.tiedTo(n) {
		return true
	}
	empty := *n.NodeInfo
	empty.Pods, empty.Requested, empty.UsedPorts = nil, &framework.Resource{}, nil
	empty.PodsWithAffinity, empty.PodsWithRequiredAntiAffinity, empty.PodsWithRequiredNonHostScopedAntiAffinity = nil, nil, nil
	status := a.filter(&node{NodeInfo: &empty})
	// A claim that only one pod may use is counted in advance, wherever that pod is.
	return status.IsSuccess() || status.Plugin() == names.VolumeRestrictions
}

func (a *Attempt) tiedTo(n *node) bool { return a.ties == nil || slices.Contains(a.ties, n.Node()) }

// tiesIn returns the nodes of a view that have a possible victim, or a pod that this one may have to be near. It is nil for no view.
func tiesIn(view []fwk.NodeInfo, pod *corev1.Pod) []*corev1.Node {
	if view == nil {
		return nil
	}
	follows, priority := pod.Spec.Affinity != nil && pod.Spec.Affinity.PodAffinity != nil, cluster.Priority(pod)
	ties := []*corev1.Node{}
	for _, n := range view {
		if follows || slices.ContainsFunc(n.GetPods(), func(other fwk.PodInfo) bool { return cluster.Priority(other.GetPod()) < priority }) {
			ties = append(ties, n.Node())
		}
	}
	return ties
}

// budgetsOn returns the budgets of a node's possible victims, with today's allowance as their status.
func (a *Attempt) budgetsOn(node *node, budgets *budget.Set) []*policyv1.PodDisruptionBudget {
	var seen []*budget.Budget
	var objects []*policyv1.PodDisruptionBudget
	for _, pod := range node.GetPods() {
		if cluster.Priority(pod.GetPod()) >= cluster.Priority(a.pod) {
			continue
		}
		for _, b := range budgets.Covering(pod.GetPod()) {
			if !slices.Contains(seen, b) {
				current := *b.Object
				current.Status = policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: int32(b.Allowed())}
				seen, objects = append(seen, b), append(objects, &current)
			}
		}
	}
	return objects
}

// rank is how upstream picks a node, whose last tie-break is map order. Victims
// come most important first.
func rank(victims *extenderv1.Victims) [5]int64 {
	var sum int64
	for _, pod := range victims.Pods {
		sum += weight(cluster.Priority(pod))
	}
	top := victims.Pods[0]
	return [5]int64{victims.NumPDBViolations, int64(cluster.Priority(top)), sum, int64(len(victims.Pods)), -started(top)}
}

// weight makes every priority positive, so that one more victim is always worse.
func weight(priority int32) int64 { return int64(priority) + math.MaxInt32 + 1 }

// started stands in for upstream's reading of the wall clock: a pod that has
// not started is the youngest.
func started(pod *corev1.Pod) int64 {
	if pod.Status.StartTime == nil {
		return math.MaxInt64
	}
	return pod.Status.StartTime.Unix()
}

// moreImportant is upstream's order of victims, made total.
func moreImportant(a, b preemption.Victim) bool {
	return compareImportance(a.Pods()[0].GetPod(), b.Pods()[0].GetPod()) < 0
}

func compareImportance(a, b *corev1.Pod) int {
	if order := cmp.Or(cmp.Compare(cluster.Priority(b), cluster.Priority(a)), cmp.Compare(started(a), started(b))); order != 0 {
		return order
	}
	return comparePods(a, b)
}

// Peers returns the pods on a victim's node that the scheduler cannot tell from
// it, and whose room would have done as well.
func (a *Attempt) Peers(p Preemption, victim *corev1.Pod) []*corev1.Pod {
	short := cluster.Amounts{}
	for name, amount := range a.requests {
		short[name] = amount - a.scheduler.Free(p.Node, name)
	}
	for _, other := range p.Victims {
		if other != victim {
			short.Add(cluster.Requests(other), -1)
		}
	}
	// A victim that frees no missing room was chosen for its port or its labels.
	forRoom := slices.ContainsFunc(short.Names(), func(name corev1.ResourceName) bool { return short[name] > 0 })
	return slices.DeleteFunc(a.scheduler.PodsOn(p.Node), func(pod *corev1.Pod) bool {
		if !forRoom || slices.Contains(p.Victims, pod) || cluster.Priority(pod) != cluster.Priority(victim) || started(pod) != started(victim) {
			return true
		}
		frees := cluster.Requests(pod)
		return slices.ContainsFunc(short.Names(), func(name corev1.ResourceName) bool { return frees[name] < short[name] })
	})
}
