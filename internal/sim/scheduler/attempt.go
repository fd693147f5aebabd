package scheduler

import (
	"cmp"
	"iter"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/slackwater-dev/slackwater/internal/cluster"
)

// Attempt is one scheduling cycle for one pod. It holds for the cluster as it
// was when Try was called.
type Attempt struct {
	scheduler *Scheduler
	profile   *profile
	pod       *corev1.Pod
	requests  cluster.Amounts
	wants     room
	// reach is where its volumes can be used.
	reach []*nodeaffinity.LazyErrorNodeSelector
	// ties has the nodes on which a victim's going may change what the pod's rules, or that victim's, allow. It is nil if any may.
	ties    []*corev1.Node
	refused refusals
	// layout and passed are for a cycle that is used again. Passed has the first nodes that fitted, as they then were.
	layout int
	passed []*corev1.Node
	state  fwk.CycleState
	// only limits the nodes, where a plugin could tell in advance.
	only *fwk.PreFilterResult
	// refusal is set if no node can do, whatever it holds.
	refusal *fwk.Status
}

// Try starts a cycle for a pod that has a UID of its own. It changes nothing.
func (s *Scheduler) Try(pod *corev1.Pod) *Attempt {
	a := s.begin(pod)
	a.state = framework.NewCycleState()
	if len(pod.Spec.SchedulingGates) > 0 {
		a.refusal = fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "it waits for scheduling gate "+pod.Spec.SchedulingGates[0].Name)
		return a
	}
	s.view = s.narrow(pod, forFilters, s.related(pod, forFilters))
	a.ties = tiesIn(s.view, pod)
	only, status, _ := a.profile.RunPreFilterPlugins(s.ctx, a.state, pod)
	s.view = nil
	if a.only = only; !status.IsSuccess() {
		a.refusal = status
	}
	return a
}

// begin returns a cycle that no plugin has seen yet.
func (s *Scheduler) begin(pod *corev1.Pod) *Attempt {
	requests := s.Requests(pod)
	return &Attempt{
		scheduler: s, profile: cmp.Or(s.profiles[pod.Spec.SchedulerName], s.fallback), layout: s.layout,
		pod: pod, requests: requests, wants: room{requests[corev1.ResourceCPU], requests[corev1.ResourceMemory], 1}, reach: s.parsedReach(pod),
	}
}

// remembered is about how many nodes a proof asks about in a roomy cluster.
const remembered = 64

// TryUnspread is Try without the pod's topology spread, for asking where it fits. That depends on no taint or cordon until
// a node is asked about, so the losses of a sweep share one cycle for each shape.
func (s *Scheduler) TryUnspread(pod *corev1.Pod, shape Shape) *Attempt {
	if known := s.unspread[shape]; known != nil && known.layout == s.layout {
		return known
	}
	unspread := *pod
	unspread.Spec.TopologySpreadConstraints = nil
	a := s.Try(&unspread)
	if !s.Unindexed && !slices.ContainsFunc(pod.Spec.Volumes, Attaches) {
		s.unspread[shape], a.passed = a, make([]*corev1.Node, remembered)
	}
	return a
}

// filter runs the plugins on one node. A plugin's error counts as its refusal.
func (a *Attempt) filter(node *node) *fwk.Status {
	switch {
	case a.refusal != nil:
		return a.refusal
	case !a.only.AllNodes() && !a.only.NodeNames.Has(node.Node().Name):
		return fwk.NewStatus(fwk.UnschedulableAndUnresolvable).WithPlugin(a.limitedBy())
	}
	return a.profile.RunFilterPlugins(a.scheduler.ctx, a.state, a.pod, node.NodeInfo)
}

// limitedBy names the plugin that set only. Upstream does not say which did.
func (a *Attempt) limitedBy() string {
	if affinity := a.pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		return names.NodeAffinity
	}
	return names.VolumeBinding
}

// passes skips the plugins where plain arithmetic, or their answer for another node, already says no.
func (a *Attempt) passes(node *node) bool {
	if a.refusal != nil || !node.free.holds(a.wants) || a.refused.byTaints(node.Node()) || a.refused.bySpread(node.Node()) || !a.reaches(node) {
		return false
	}
	status := a.filter(node)
	if !status.IsSuccess() && !a.scheduler.Unindexed {
		a.refused.note(a.pod, node.Node(), status)
	}
	return status.IsSuccess()
}

// Fits reports whether the pod may go to a node.
func (a *Attempt) Fits(node string) bool {
	info := a.scheduler.byName[node]
	return info != nil && a.passes(info)
}

// Feasible yields every node that the pod may go to, by name.
func (a *Attempt) Feasible() iter.Seq[*corev1.Node] {
	return func(yield func(*corev1.Node) bool) {
		for i, node := range a.scheduler.nodes {
			if known := i < len(a.passed) && a.passed[i] == node.Node(); !known && !a.passes(node) {
				continue
			}
			if i < len(a.passed) {
				a.passed[i] = node.Node()
			}
			if !yield(node.Node()) {
				return
			}
		}
	}
}

// First returns the first node by name that the pod may go to, or "".
func (a *Attempt) First() string {
	for node := range a.Feasible() {
		return node.Name
	}
	return ""
}

// Best returns the node with the highest score, or "" if the pod fits nowhere.
// The real scheduler breaks ties at random; here the first by name wins.
func (a *Attempt) Best() string {
	if a.needsNoScores() {
		return a.emptiest()
	}
	feasible := a.sample()
	switch len(feasible) {
	case 0:
		return ""
	case 1:
		return feasible[0].Node().Name
	}
	s := a.scheduler
	feasible = s.narrowForScores(a.pod, feasible)
	status := a.profile.RunPreScorePlugins(s.ctx, a.state, a.pod, feasible)
	s.view = nil
	if !status.IsSuccess() {
		return feasible[0].Node().Name
	}
	totals, status := a.totalScores(feasible)
	if !status.IsSuccess() {
		return feasible[0].Node().Name
	}
	best, top := "", slices.Max(totals)
	for i, node := range feasible {
		if name := node.Node().Name; totals[i] == top && (best == "" || name < best) {
			best = name
		}
	}
	return best
}

// Place binds the pod to a node that it fits, books its volumes, and returns it as bound.
func (a *Attempt) Place(node string) *corev1.Pod {
	s, bound := a.scheduler, *a.pod
	// Later than any pod in the snapshot, so that preemption takes it first.
	started := metav1.NewTime(s.snapshot.TakenAt.Add(time.Second))
	bound.Spec.NodeName, bound.Status.StartTime = node, &started
	if s.HasUnboundClaim(a.pod) && a.Fits(node) {
		// Booking fails only where the filter did, and that has just passed.
		_ = a.profile.RunReservePluginsReserve(s.ctx, a.state, &bound, node)
		s.OnUndo(func() { a.profile.RunReservePluginsUnreserve(s.ctx, a.state, &bound, node) })
	}
	s.Bind(&bound)
	return &bound
}
