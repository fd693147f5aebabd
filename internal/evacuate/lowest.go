package evacuate

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// keeps holds a pod whose eviction would leave fewer Ready pods than the first plan or the latest showed.
// Either may have counted on a replacement that is still starting. If none is coming, the drain stops.
func (w *replicas) keeps(p *Pod) bool {
	if w.goal == nil || w.Policy.HasDeadline() || w.Plan.Pods[p.Pod].Outcome == result.Stuck || p.Released() || !cluster.Ready(p.Object) {
		return false
	}
	// Replicas that were cut since lower the count that the user saw.
	shown := w.goal.Shown.ReadyLowest - (w.goal.Shown.ReadyBefore - w.capped(w.goal.Shown.ReadyBefore))
	lowest := max(w.goal.Lowest, shown)
	left := slice.Count(w.active, func(pod *corev1.Pod) bool {
		other := w.byUID[pod.UID]
		return cluster.Ready(pod) && (other == nil || other != p && !other.inFlight() && other.unanswered == nil)
	})
	coming := w.progress[w.name].overdue == "" && left+1 < w.wanted() ||
		slices.ContainsFunc(w.active, func(pod *corev1.Pod) bool { return w.byUID[pod.UID] == nil && cluster.Arriving(pod, w.now) })
	// To accept a replacement that does not come is to accept any count but 0.
	accepted := left > 0 && (left >= shown || w.goal.Excused || w.progress[w.name].excused) || w.accepts(result.Outage, p.Pod)
	held := left < lowest && (coming || !accepted)
	// An owner needs a moment to replace a pod that has just gone.
	if w.lasted(held && !coming, &p.aloneSince, retryPatience) {
		w.fail(tooFew(p, left, shown))
	}
	if held {
		p.State = Held
		p.heldBy = fmt.Sprintf("the plan keeps %s of %s, and %d would be left", english.Count(lowest, "Ready pod"), w.name, left)
		w.reached(w.now.Add(retryPatience)) // With time, a pod that does not start stops counting as on its way.
	}
	return held
}

func tooFew(p *Pod, left, shown int) error {
	if left > 0 {
		return fmt.Errorf("evicting %s would leave %s %s, and the plan showed at least %d: "+
			"repair the others, or drain again for a new plan", p.Pod, p.Workload, english.Count(left, "Ready pod"), shown)
	}
	return fmt.Errorf("%s is now the last Ready pod of %s, and the plan showed no outage: repair the others, or add %s",
		p.Pod, p.Workload, result.Allowance{Code: result.Outage, Object: p.Workload}.Flag())
}
