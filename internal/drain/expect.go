package drain

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/evacuate"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// planned is a snapshot that groups pods into workloads as the view does.
type planned struct{ *cluster.Snapshot }

func (s planned) WorkloadOf(pod *corev1.Pod) ref.Object { return workloadOf(s.Snapshot, pod) }

func (s planned) PodsOf(name ref.Object) []*corev1.Pod {
	if pods := s.Snapshot.PodsOf(name); len(pods) > 0 {
		return pods
	}
	return slice.Where(s.Pods.In(name.Namespace), func(pod *corev1.Pod) bool { return s.WorkloadOf(pod) == name })
}

// readyBefore counts the Ready pods of each workload that leaves a node. An earlier run's counts stand, since it has moved pods.
func readyBefore(snapshot *cluster.Snapshot, node string, filter evacuate.Filter, earlier map[string]int) map[string]int {
	counts := evacuate.ReadyCounts(planned{snapshot}, node, filter, snapshot.TakenAt)
	maps.Copy(counts, earlier)
	return counts
}

// raise adds counts to all, and keeps the higher of two.
func raise(all, counts map[string]int) {
	for name, n := range counts {
		all[name] = max(all[name], n)
	}
}

// expect tells the steps what the plan shows. cp is nil if none could be made in time.
func (e *evacuation) expect(cp *clusterPlan) {
	if e.spec.Stage != evacuate.Planning {
		return
	}
	if e.spec.Stage = evacuate.Preparing; cp == nil {
		return
	}
	e.snapshot = cp.snapshot
	e.spec.Policy.First, e.spec.Policy.Backends, e.spec.Policy.Last = cp.plan.First, cp.plan.Backends, cp.plan.Last
	before, rows, latest := planned{cp.snapshot}, cp.rowsFor(e.spec.Nodes), cp.counts()
	plan := evacuate.NewPlan(before, e.spec.Nodes, e.Filter, before.TakenAt)
	plan.Goals = evacuate.NewGoals(before, e.owedCounts(before, rows))
	for name, goal := range plan.Goals {
		goal.Lowest, goal.Shown = latest[name].ReadyLowest, e.approval.shownCounts[name]
		goal.Excused = slices.ContainsFunc(e.findings, func(f result.Finding) bool { return slices.Contains(f.Objects, name) })
	}
	for _, row := range rows {
		pod, expected := before.Pods.Get(row.Pod.Namespace, row.Pod.Name), evacuate.PodPlan{Outcome: row.Outcome}
		if cp.finds(result.WaitsForNode, row.Pod) {
			expected.Outcome = result.Gone // Its replacement comes only after the drain, when someone deletes the Node.
		}
		if row.Action == result.Surge {
			expected.Surge = evacuate.SurgeFirst
		} else if cp.finds(result.SurgeRefused, row.Pod) {
			expected.Surge = evacuate.SurgeRefused
		}
		plan.Expect(pod, before.WorkloadOf(pod), expected)
	}
	if len(cp.plan.NewNodes)+len(cp.plan.Reservations) > 0 {
		plan.NodePatience = cp.nodePatience()
	}
	e.spec.Plan = plan
	e.warnOfBlocked(rows)
}

// owedCounts says how many Ready pods each workload has to come back to.
func (e *evacuation) owedCounts(before planned, rows []result.PodPlan) map[string]int {
	counts := map[string]int{}
	for _, row := range rows {
		if row.Action == result.Preempt && evacuate.Awaited(row.Workload, before.Pods.Get(row.Pod.Namespace, row.Pod.Name)) {
			counts[row.Workload.String()] = slice.Count(before.PodsOf(row.Workload), cluster.Ready)
		}
	}
	for name, w := range e.nodes {
		raise(counts, readyBefore(before.Snapshot, name, e.Filter, w.progress().mark.Awaits))
	}
	// A deadline may have sent pods away before the cluster was read.
	for _, p := range e.status.Pods {
		read, owner := before.Pods.Get(p.Pod.Namespace, p.Pod.Name), before.WorkloadOf(p.Object)
		if p.Forced() && p.WasReady && evacuate.Awaited(owner, p.Object) && (read == nil || !cluster.Ready(read)) {
			if _, counted := counts[owner.String()]; !counted {
				counts[owner.String()] = slice.Count(before.PodsOf(owner), cluster.Ready)
			}
			counts[owner.String()]++
		}
	}
	return counts
}

// warnOfBlocked says at the start what a drain that was allowed to be blocked is in for.
func (e *evacuation) warnOfBlocked(rows []result.PodPlan) {
	stuck := slice.Where(rows, func(row result.PodPlan) bool { return row.Outcome == result.Stuck })
	if len(stuck) == 0 || e.Policy.HasDeadline() {
		return
	}
	end := fmt.Sprintf("once no pod has left for %s", evacuate.BlockedPatience)
	if e.Timeout > 0 {
		end = fmt.Sprintf("after --timeout %s", e.Timeout)
	}
	e.say(Warning, "", "the plan is blocked, so this drain cannot finish unless something else frees %s; it gives up %s",
		english.List(slice.Map(stuck, func(row result.PodPlan) ref.Object { return row.Pod })), end)
}

// finds reports whether the plan has a finding with this code about an object.
func (cp *clusterPlan) finds(code result.Code, object ref.Object) bool {
	return slices.ContainsFunc(cp.plan.Findings, func(f result.Finding) bool { return f.Code == code && slices.Contains(f.Objects, object) })
}

// rowsFor returns the plan's rows for the pods on some of its nodes, and for the pods that their replacements preempt.
func (cp *clusterPlan) rowsFor(nodes []string) []result.PodPlan {
	podOf := func(name ref.Object) *corev1.Pod { return cp.snapshot.Pods.Get(name.Namespace, name.Name) }
	onNodes := func(pod *corev1.Pod) bool { return pod != nil && slices.Contains(nodes, pod.Spec.NodeName) }
	return slice.Where(cp.plan.Pods, func(row result.PodPlan) bool {
		pod := podOf(row.Pod)
		return onNodes(pod) || pod != nil && onNodes(podOf(row.PreemptedBy))
	})
}
