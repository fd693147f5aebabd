package scheduler

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/preemption"

	"github.com/slackwater-dev/slackwater/internal/budget"
	"github.com/slackwater-dev/slackwater/internal/cluster"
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
}

// TiesWith reports whether the scheduler likes the other just as well.
func (p Preemption) TiesWith(other Preemption) bool { return p.rank == other.rank }

// Preemptions returns the ways to make room for a pod that fits nowhere, the
// scheduler's choice first. It changes nothing. Budgets are only a preference here.
func (a *Attempt) Preemptions(budgets *budget.Set) []Preemption {
	if !cluster.MayPreempt(a.pod) || a.profile.preemption == nil {
		return nil
	}
	var nodes []fwk.NodeInfo
	for _, node := range a.scheduler.nodes {
		if a.outranksAny(node) && a.filter(node).Code() == fwk.Unschedulable {
			nodes = append(nodes, node)
		}
	}
	var found []Preemption
	enough, sparesBudgets := max(SampledAbove, len(nodes)/10), false
	for _, node := range nodes {
		// Upstream matches every victim against every budget it is given, so it gets only this node's.
		candidates, _, _ := a.profile.preemption.Evaluator.DryRunPreemption(
			a.scheduler.ctx, a.state, a.pod, []fwk.NodeInfo{node}, a.budgetsOn(node, budgets), 0, 1)
		for _, c := range candidates {
			found = append(found, Preemption{Node: c.Name(), Victims: c.Victims().Pods, rank: rank(c.Victims())})
			sparesBudgets = sparesBudgets || c.Victims().NumPDBViolations == 0
		}
		if sparesBudgets && len(found) >= enough {
			break
		}
	}
	slices.SortStableFunc(found, func(a, b Preemption) int { return slices.Compare(a.rank[:], b.rank[:]) })
	return found
}

func (a *Attempt) outranks(other fwk.PodInfo) bool {
	return cluster.Priority(other.GetPod()) < cluster.Priority(a.pod)
}

func (a *Attempt) outranksAny(node fwk.NodeInfo) bool {
	return slices.ContainsFunc(node.GetPods(), a.outranks)
}

// budgetsOn returns the budgets of a node's possible victims, with today's allowance as their status.
func (a *Attempt) budgetsOn(node fwk.NodeInfo, budgets *budget.Set) []*policyv1.PodDisruptionBudget {
	var seen []*budget.Budget
	var objects []*policyv1.PodDisruptionBudget
	for _, pod := range node.GetPods() {
		if !a.outranks(pod) {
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
		sum += int64(cluster.Priority(pod)) + math.MaxInt32 + 1
	}
	top := victims.Pods[0]
	return [5]int64{victims.NumPDBViolations, int64(cluster.Priority(top)), sum, int64(len(victims.Pods)), -started(top)}
}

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
	x, y := a.Pods()[0].GetPod(), b.Pods()[0].GetPod()
	return cmp.Or(cmp.Compare(cluster.Priority(y), cluster.Priority(x)), cmp.Compare(started(x), started(y)), comparePods(x, y)) < 0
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
