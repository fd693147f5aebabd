package sizing

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/budget"
	"github.com/slackwater-dev/slackwater/internal/cluster/placeholder"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/sim/admission"
	"github.com/slackwater-dev/slackwater/internal/sim/workload"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// obstacleTo says why the cluster could not live with a change from today's split to o, or returns "".
func (q Question) obstacleTo(o option) string {
	if o.Current || q.index == nil {
		return ""
	}
	if nodes := q.usableNodes(o.Shapes); q.onePerNode && nodes > 0 && o.Replicas > max(q.Replicas, nodes) {
		return "no two of its pods may share a node, and it may use " + english.Count(nodes, "node")
	}
	if !admission.WithinLimits(q.snapshot, q.resized(o)) {
		return "a LimitRange refuses a pod of that size"
	}
	for _, b := range q.budgets.Covering(q.next) {
		others := slice.Where(b.Pods, func(pod *corev1.Pod) bool { return cluster.Active(pod) && q.snapshot.WorkloadOf(pod) != q.workload.Ref })
		if pods := o.MinReplicas + len(others); o.MinReplicas < q.scale.Fewest && budget.Desired(b.Object, pods) >= pods {
			return fmt.Sprintf("PodDisruptionBudget %s would then allow no eviction", b.Ref.Short())
		}
	}
	return q.tooFewDomains(o)
}

// resized is the workload's pod at the size of an option.
func (q Question) resized(o option) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: q.next.ObjectMeta, Spec: o.pod.spec}
}

func (q Question) tooFewDomains(o option) string {
	for _, term := range workload.AntiAffinity(&q.next.Spec) {
		key, domains := term.TopologyKey, sets.New[string]()
		for _, node := range q.pools.Of(q.next).Nodes {
			if value, labelled := node.Labels[key]; labelled {
				domains.Insert(value)
			}
		}
		if key != corev1.LabelHostname && len(domains) > 0 && o.Replicas > max(q.scale.Now, len(domains)) && repelsItself(q.next, term) {
			return fmt.Sprintf("no two of its pods may share a %s, and its nodes have %d", key, len(domains))
		}
	}
	return ""
}

func repelsItself(pod *corev1.Pod, term corev1.PodAffinityTerm) bool {
	alone := &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{term}}
	spec := corev1.PodSpec{Affinity: &corev1.Affinity{PodAntiAffinity: alone}}
	return workload.OnePerNode(&corev1.Pod{ObjectMeta: pod.ObjectMeta, Spec: spec})
}

// shortage says why the rollout to a split could not finish today, or returns "".
func (q Question) shortage(best option) string {
	// Pods that become fewer all grow first.
	peak := max(best.Replicas, q.scale.Now)
	needed := fmt.Sprintf("the change needs room for %s of the new size", english.Count(peak, "pod"))
	own := slices.DeleteFunc(slices.Clone(q.snapshot.PodsOf(q.workload.Ref)), cluster.Finished)
	if quota := q.quotaRefusing(own, q.resized(best), peak); !quota.IsZero() {
		return fmt.Sprintf("%s, and ResourceQuota %s allows less: raise it first", needed, quota.Short())
	}
	// Where none of its pods runs, or the nodes are on paper, the input does not show how full they are.
	if q.running.Pods > 0 && best.shape.Nodes > 0 && !q.nodesHold(own, best.pod.requests(), peak) {
		return needed + ", and today's nodes have less: add a node first"
	}
	return ""
}

// quotaRefusing names a quota that refuses n copies of a pod in place of the old ones. It leaves the accounts as they were.
func (x *index) quotaRefusing(old []*corev1.Pod, pod *corev1.Pod, n int) ref.Object {
	if len(x.snapshot.Quotas.In(pod.Namespace)) == 0 {
		return ref.Object{}
	}
	for _, leaving := range old {
		x.quotas.Release(leaving)
		defer x.quotas.Restore(leaving)
	}
	for range n {
		if refusal := x.quotas.Charge(pod); refusal != nil {
			return refusal.By
		}
		defer x.quotas.Release(pod)
	}
	return ref.Object{}
}

// nodesHold reports whether n pods fit by their requests, in place of the old ones.
func (q Question) nodesHold(old []*corev1.Pod, requests cluster.Amounts, n int) bool {
	free, freed := q.free(), map[string]cluster.Amounts{}
	for _, pod := range old {
		if name := pod.Spec.NodeName; free[name] != nil {
			if freed[name] == nil {
				freed[name] = maps.Clone(free[name])
			}
			freed[name].Add(cluster.Requests(pod), 1)
		}
	}
	for _, node := range q.pools.Of(q.next).Nodes {
		shape := Shape{Free: freed[node.Name]}
		if shape.Free == nil {
			shape.Free = free[node.Name]
		}
		if n -= shape.holds(requests, q.onePerNode); n <= 0 {
			return true
		}
	}
	return false
}

// freeRoom returns what is left on each node that takes pods. The room of placeholders is free.
func freeRoom(snapshot *cluster.Snapshot) map[string]cluster.Amounts {
	free := map[string]cluster.Amounts{}
	for _, node := range snapshot.Nodes {
		if !node.Spec.Unschedulable && !cluster.Unreachable(node) {
			free[node.Name] = cluster.AmountsOf(node.Status.Allocatable)
		}
	}
	for pod, requests := range snapshot.Unfinished() {
		if left := free[pod.Spec.NodeName]; left != nil && !placeholder.Is(pod) {
			left.Add(requests, -1)
		}
	}
	return free
}
