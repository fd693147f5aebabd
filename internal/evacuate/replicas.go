package evacuate

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// replicas is one workload, as one step sees it.
type replicas struct {
	*round
	name ref.Object
	// goal is nil if the workload is not awaited.
	goal *Goal
	// active leaves out the pods that we know to be going, which the view may not show yet.
	active []*corev1.Pod
	ready  int
}

func (r *round) replicasOf(name ref.Object) *replicas {
	if w := r.replicas[name]; w != nil {
		return w
	}
	pods := r.view.PodsOf(name)
	w := &replicas{round: r, name: name, goal: r.Plan.Goals[name], active: make([]*corev1.Pod, 0, len(pods))}
	for _, pod := range pods {
		if p := r.byUID[pod.UID]; cluster.Active(pod) && (p == nil || !p.signalled()) {
			w.active = append(w.active, pod)
		}
	}
	w.ready, r.replicas[name] = slice.Count(w.active, cluster.Ready), w
	return w
}

// capped lowers a count of pods to the workload's replicas, which an autoscaler may have cut since the plan.
// Those of an operator's kind are not known.
func (w *replicas) capped(pods int) int {
	if cluster.Replicated(w.name) {
		if owner, known := w.view.Workload(w.name); known {
			return min(pods, owner.Replicas)
		}
	}
	return pods
}

// placed reports whether the pod has a node, and is not the surplus of a surge.
func (w *replicas) placed(pod *corev1.Pod) bool {
	p := w.byUID[pod.UID]
	return pod.Spec.NodeName != "" && (p == nil || !p.Released())
}

// starting is true of a replacement that is not Ready yet.
func (w *replicas) starting(pod *corev1.Pod) bool {
	return !cluster.Ready(pod) && !w.goal.wasUnready(pod)
}

// lost counts the pods that have left, and that the plan cannot replace: all of them, and those that it leaves Pending.
func (w *replicas) lost() (all, pending int) {
	for uid, outcome := range w.goal.lost {
		if !slices.ContainsFunc(w.active, func(pod *corev1.Pod) bool { return pod.UID == uid }) {
			if all++; outcome == result.Pending {
				pending++
			}
		}
	}
	return all, pending
}

// wanted returns how many Ready pods the workload is owed now.
func (w *replicas) wanted() int {
	if w.Until == UntilRecovered {
		return w.capped(w.goal.Ready)
	}
	lost, _ := w.lost()
	return w.capped(w.goal.Ready) - lost
}

// short reports whether a replacement is not Ready yet, and is still worth waiting for.
func (w *replicas) short() bool {
	return w.goal != nil && w.progress[w.name].overdue == "" && w.ready < w.wanted()
}

// check stops the drain if a replacement does not come, and notes if the workload is awaited.
func (w *replicas) check() {
	want, coming := w.wanted(), w.ready
	if w.Until != UntilRecovered {
		coming = slice.Count(w.active, func(pod *corev1.Pod) bool { return w.placed(pod) && (cluster.Ready(pod) || w.starting(pod)) })
	}
	p := w.progress[w.name]
	if coming >= want || w.stale {
		p = progress{excused: p.excused}
	} else if w.checkMissing(&p); p.overdue != "" {
		want = coming
	}
	w.progress[w.name] = p
	if w.Until != UntilEmpty && w.ready < want && !w.stale {
		w.shortfalls = append(w.shortfalls, fmt.Sprintf("%s: %d of %d pods ready, and %s", w.name, w.ready, want, WhyUnready(w.active)))
	}
}

// WhyUnready says how far a replacement has come, given a workload's active pods.
func WhyUnready(active []*corev1.Pod) string {
	unready := slices.DeleteFunc(slices.Clone(active), cluster.Ready)
	if len(unready) == 0 {
		return "no replacement has been created yet"
	}
	pod := slices.MinFunc(unready, func(a, b *corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
	if pod.Spec.NodeName == "" {
		return pod.Name + " has no node"
	}
	state := "starting"
	for _, c := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		if c.State.Waiting != nil && c.State.Waiting.Reason != "" {
			state = "in " + c.State.Waiting.Reason
		}
	}
	return fmt.Sprintf("%s is %s on %s", pod.Name, state, pod.Spec.NodeName)
}

// awaitsRoom is true of a pod that went ahead of its turn, until its replacement has the room that it went for.
func (w *replicas) awaitsRoom(p *Pod) bool {
	if w.Plan.Pods[p.Pod].unreplaced() || w.progress[w.name].overdue != "" {
		return false
	}
	want := w.Plan.bound[w.name] - slice.Count(w.Pods, func(other *Pod) bool {
		return other != p && other.Workload == w.name && (other.Released() || other.signalled() && w.Plan.Pods[other.Pod].unreplaced())
	})
	// checkMissing runs out of patience first, so that a drain which is to stop evicts no more.
	patience := RoomPatience + retryPatience
	if !w.Policy.HasDeadline() {
		patience = max(patience, w.Plan.NodePatience+retryPatience)
	}
	if slices.ContainsFunc(w.active, unschedulable) && w.allows(result.NoRoom) {
		patience = retryPatience
	}
	return slice.Count(w.active, w.placed) < w.capped(want) && (p.State != Gone || !w.reached(p.GoneAt.Add(patience)))
}

// allows reports whether --allow covers a finding about the workload, or about one of its pods.
func (w *replicas) allows(code result.Code, pods ...ref.Object) bool {
	return w.Threshold.Allows(result.Finding{Code: code, Objects: append(pods, w.name)})
}

// accepts also takes --fail-on never for consent.
func (w *replicas) accepts(code result.Code, pods ...ref.Object) bool {
	return w.allows(code, pods...) || w.Threshold.FailOn == result.Never
}
