package observer

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Health is how well a workload does its job.
type Health string

// The degrees of health.
const (
	// Serves is for one that keeps its budget or, having none, half of its pods.
	Serves   Health = "serves"
	Degraded Health = "degraded"
	Down     Health = "down"
)

// Workload is what became of one workload.
type Workload struct {
	// Dipped is true if it had fewer Ready pods at some moment, and State is its health at the worst.
	Dipped bool   `json:"dipped"`
	State  Health `json:"state"`
	// Recovers is true if it ended with as many Ready pods as it had.
	Recovers bool `json:"recovers"`
	// DownSeconds is how long it had no Ready pod, in all. It is nil if it stayed down.
	DownSeconds *float64 `json:"downSeconds"`
	// LostAll is true if all its Ready pods were on the lost nodes, and LostDisk if one of its pods there had a disk.
	LostAll  bool `json:"lostAll"`
	LostDisk bool `json:"lostDisk"`
	// AwaitedQuota is true if a lost pod was replaced only when its quota was counted afresh.
	AwaitedQuota bool `json:"awaitedQuota"`
}

func (s story) workloads() map[string]Workload {
	before, lowest := s.lowest(replay.serving)
	survivors, after := newReplay(s.before.Pods).serving(s.Lost), newReplay(s.after.Pods).serving(s.Lost)
	// A DaemonSet wants no pod on a node that is lost, so it is short of none.
	noWorkload := func(pod *corev1.Pod) bool {
		return ownerKind(pod) == "" || ownerKind(pod) == "DaemonSet" && s.after.onLostNode(pod)
	}
	for _, pod := range s.before.where(noWorkload) {
		delete(before, app(pod))
	}
	all := map[string]Workload{}
	for name, had := range before {
		w := Workload{Dipped: lowest[name] < had, State: Serves, Recovers: after[name] >= had, LostAll: survivors[name] == 0}
		w.LostDisk = slices.ContainsFunc(s.before.Pods, func(pod corev1.Pod) bool {
			return app(&pod) == name && s.after.onLostNode(&pod) && hasClaim(pod)
		})
		w.AwaitedQuota = s.awaitedQuota(name)
		if lowest[name] == 0 {
			w.State = Down
		} else if lowest[name] < min(had, s.before.needs(name, had)) {
			w.State = Degraded
		}
		if after[name] > 0 {
			w.DownSeconds = new(s.downtime(name).Seconds())
		}
		all[name] = w
	}
	return all
}

// awaitedQuota goes by the delay, since a ReplicaSet that is not refused replaces a pod at once.
func (s story) awaitedQuota(name string) bool {
	pods, stopped := newReplay(s.before.Pods), s.began
	for _, c := range s.history {
		if app(c.pod) != name || ownerKind(c.pod) != "ReplicaSet" {
			continue
		}
		limited := slices.ContainsFunc(s.before.quotas, func(q corev1.ResourceQuota) bool { return q.Namespace == c.pod.Namespace })
		switch was := pods[c.pod.UID]; {
		case was == nil && limited && len(s.Lost) > 0 && c.seen.Sub(stopped) > 3*time.Second:
			return true
		case was != nil && (c.gone || terminating(c.pod) != terminating(was)):
			stopped = c.seen
		}
		pods.apply(c)
	}
	return false
}

// heldByJob reports whether a Job kept a pod that had stopped until the end of its back-off.
// The lab's Kubernetes has that fault (kubernetes/kubernetes#139428), and the patch releases since mid-2026 do not.
func (s story) heldByJob() bool {
	const beyondAnyGrace = 8 * time.Second
	signalled := map[types.UID]time.Time{}
	for _, c := range s.history {
		if ownerKind(c.pod) != "Job" || !terminating(c.pod) || condition(c.pod, corev1.DisruptionTarget).Reason == corev1.PodReasonPreemptionByScheduler {
			continue
		}
		if signalled[c.pod.UID] = cmp.Or(signalled[c.pod.UID], c.seen); c.gone && c.seen.Sub(signalled[c.pod.UID]) > beyondAnyGrace {
			return true
		}
	}
	return false
}

// downtime leaves out the time in which the cluster only waited for a node to return.
func (s story) downtime(name string) (total time.Duration) {
	pods, since := newReplay(s.before.Pods), s.began
	for _, c := range s.history {
		if app(c.pod) != name {
			continue
		}
		if pods.serving(s.Lost)[name] == 0 {
			total += c.seen.Sub(since)
			for _, p := range s.pauses {
				total -= max(0, min(c.seen.Sub(since), c.seen.Sub(p.idle), p.ended.Sub(since), p.ended.Sub(p.idle)))
			}
		}
		pods.apply(c)
		since = c.seen
	}
	return total
}

// duration is the time until the drain ended, or else until the last pod moved. It leaves out the pauses.
func (s story) duration() time.Duration {
	end := s.Exited
	if end.IsZero() {
		end = s.lastMove()
	}
	total := end.Sub(s.began)
	for _, p := range s.pauses {
		total -= max(0, min(p.ended.Sub(p.began), end.Sub(p.began)))
	}
	return total
}

// lastMove is when a pod last came, became Ready, began to stop or went. Nobody waits for a placeholder.
func (s story) lastMove() time.Time {
	pods, last := newReplay(s.before.Pods), s.began
	for _, c := range s.history {
		was := pods[c.pod.UID]
		if !placeholder(c.pod) && (was == nil || c.gone || ready(c.pod) && !ready(was) || terminating(c.pod) != terminating(was)) {
			last = c.seen
		}
		pods.apply(c)
	}
	return last
}

// finished is false if a drained node keeps a pod, a rollout an old one, or an upgrade an old node.
func (s story) finished() bool {
	return !s.Stalled && s.StoppedAt == "" && len(s.after.staying(s.Drained)) == 0 && !s.after.keepsOldPods()
}
