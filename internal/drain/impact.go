package drain

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/placeholder"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/evacuate"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
	"github.com/slackwater-dev/slackwater/internal/source/live"
)

// impact notes each pod of the cluster that becomes Ready, stops being so or is preempted.
// Which workloads matter is known only at the end, and under a deadline so are the pods' owners.
type impact struct {
	mu sync.Mutex
	// since is when it first saw all pods. It is zero until then.
	since time.Time
	// ready has the owner of each Ready pod, and owners one pod of each owner.
	ready  map[ref.Object]ref.Object
	owners map[ref.Object]*corev1.Pod
	flips  []flip
	// preempted holds each victim as it was first seen to be one.
	preempted map[types.UID]victim
}

// flip is a change in the number of an owner's Ready pods.
type flip struct {
	at     time.Time
	owner  ref.Object
	change int
}

type victim struct {
	*corev1.Pod
	at time.Time
}

// noOwners names a pod's owner from the pod alone.
var noOwners = cluster.New(cluster.Reading{})

func newImpact() *impact {
	return &impact{ready: map[ref.Object]ref.Object{}, owners: map[ref.Object]*corev1.Pod{}, preempted: map[types.UID]victim{}}
}

// watchImpact follows the pods until ctx ends. The function that it returns catches up with the cache.
func (r *run) watchImpact(ctx context.Context) (catchUp func()) {
	m, pods := r.impact, live.All[*corev1.Pod](r.cache)
	follow := func(change live.Change) {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.since.IsZero() && pods.Listed() {
			m.seeAll(pods.List(), r.clock.Now())
		}
		if pod, isPod := change.Object().(*corev1.Pod); isPod && !m.since.IsZero() {
			// A node's own watch tells of the same pods, and may be behind.
			m.see(ref.To(pod), pods.Get(pod.Namespace, pod.Name), r.clock.Now())
			before, _ := change.Before.(*corev1.Pod)
			m.seeVictim(before, pod, r.clock.Now())
		}
	}
	r.cache.Subscribe(ctx, follow)
	follow(live.Change{})
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if !m.since.IsZero() {
			m.seeAll(pods.List(), r.clock.Now())
		}
	}
}

func (m *impact) seeAll(pods []*corev1.Pod, now time.Time) {
	gone := maps.Clone(m.ready)
	for _, pod := range pods {
		m.see(ref.To(pod), pod, now)
		delete(gone, ref.To(pod))
	}
	for name := range gone {
		m.see(name, nil, now)
	}
	if m.since.IsZero() {
		m.since, m.flips = now, nil
	}
}

// see takes nil for a pod that is gone.
func (m *impact) see(name ref.Object, pod *corev1.Pod, now time.Time) {
	switch owner, was := m.ready[name]; {
	case was == (pod != nil && cluster.Ready(pod)):
	case was:
		delete(m.ready, name)
		m.flips = append(m.flips, flip{now, owner, -1})
	default:
		owner = noOwners.WorkloadOf(pod)
		m.ready[name], m.owners[owner] = owner, pod
		m.flips = append(m.flips, flip{now, owner, 1})
	}
}

func (m *impact) seeVictim(before, pod *corev1.Pod, now time.Time) {
	preempted := func(pod *corev1.Pod) bool {
		c := cluster.PodCondition(pod, corev1.DisruptionTarget)
		return c.Status == corev1.ConditionTrue && c.Reason == corev1.PodReasonPreemptionByScheduler
	}
	if _, seen := m.preempted[pod.UID]; !seen && preempted(pod) && (before == nil || !preempted(before)) && !placeholder.Is(pod) {
		m.preempted[pod.UID] = victim{pod, now}
	}
}

// report adds to a result what became of the workloads whose pods were moved or preempted, beside what the plan had said.
func (m *impact) report(res *result.DrainResult, snapshot *cluster.Snapshot, moved []*corev1.Pod) {
	m.mu.Lock()
	defer m.mu.Unlock()
	missed := func(pod result.DrainedPod) bool { return pod.SignalledAt != nil && pod.SignalledAt.Before(m.since) }
	if res.Measured = !m.since.IsZero() && !slices.ContainsFunc(res.Pods, missed); !res.Measured {
		return
	}
	plan := ptr.Deref(res.Plan, result.Plan{})
	for _, v := range m.preempted {
		name := workloadOf(snapshot, v.Pod)
		predicted := slices.ContainsFunc(plan.Pods, func(row result.PodPlan) bool { return row.Action == result.Preempt && row.Workload == name })
		res.Preempted = append(res.Preempted,
			result.PreemptedPod{Pod: ref.To(v.Pod), Workload: name, Node: v.Spec.NodeName, At: v.at.UTC(), Predicted: predicted})
		moved = append(slices.Clip(moved), v.Pod)
	}
	slices.SortFunc(res.Preempted, func(a, b result.PreemptedPod) int { return ref.Compare(a.Pod, b.Pod) })

	workloads, ready, flips := map[ref.Object]ref.Object{}, map[ref.Object]int{}, map[ref.Object][]flip{}
	for owner, pod := range m.owners {
		workloads[owner] = workloadOf(snapshot, pod)
	}
	for _, owner := range m.ready {
		ready[workloads[owner]]++
	}
	for _, f := range m.flips {
		flips[workloads[f.owner]] = append(flips[workloads[f.owner]], f)
	}
	// A Job that has no Ready pod may simply be complete.
	serving := slice.Where(moved, func(pod *corev1.Pod) bool { return evacuate.Awaited(workloadOf(snapshot, pod), pod) })
	for _, name := range slice.Distinct(slice.Map(serving, planned{snapshot}.WorkloadOf)) {
		row := measure(name, ready[name], flips[name], res.EndedAt)
		if i := slices.IndexFunc(plan.Workloads, func(w result.WorkloadPlan) bool { return w.Workload == name }); i >= 0 {
			row.Predicted = &plan.Workloads[i]
		}
		res.Workloads = append(res.Workloads, row)
	}
	slices.SortFunc(res.Workloads, func(a, b result.DrainedWorkload) int { return ref.Compare(a.Workload, b.Workload) })
}

// measure works out a workload's course from how it ended. Like a plan, it counts no downtime before the first Ready pod.
func measure(name ref.Object, readyAfter int, flips []flip, end time.Time) result.DrainedWorkload {
	ready := readyAfter
	for _, f := range flips {
		ready -= f.change
	}
	row := result.DrainedWorkload{Workload: name, ReadyBefore: ready, ReadyLowest: ready, ReadyAfter: readyAfter}
	var down time.Duration
	for i, f := range flips {
		ready += f.change
		if row.ReadyLowest = min(row.ReadyLowest, ready); ready == 0 && i+1 < len(flips) {
			down += flips[i+1].at.Sub(f.at)
		} else if ready == 0 {
			down += max(0, end.Sub(f.at))
		}
	}
	row.DownSeconds = float64(down.Milliseconds()) / 1000
	return row
}
