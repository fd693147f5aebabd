package evacuate

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/nodestate"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// maxSurge returns how many of a Deployment's pods may be released at once.
func (p Plan) maxSurge(name ref.Object) (n int) {
	if d, known := p.owners[name].(*appsv1.Deployment); known {
		n, _ = cluster.Pace(d)
	}
	return max(1, n)
}

// mayRelease is false if the Deployment is no longer the one that was planned for.
func (w *replicas) mayRelease(p *Pod) bool {
	owner, known := w.view.Workload(w.name)
	now, _ := owner.Object.(*appsv1.Deployment)
	planned, _ := w.Plan.owners[w.name].(*appsv1.Deployment)
	same := now != nil && planned != nil && !now.Spec.Paused &&
		equality.Semantic.DeepEqual(now.Spec.Template, planned.Spec.Template) &&
		equality.Semantic.DeepEqual(now.Spec.Strategy, planned.Spec.Strategy)
	if known && !same {
		w.giveUpSurge(p, fmt.Errorf("%s has changed since the plan was made", w.name))
	}
	return same
}

// checkSurges counts as many released pods as replaced as their Deployments have available pods to spare. The others are Surging.
func (r *round) checkSurges() {
	released := slice.Where(r.Pods, func(p *Pod) bool {
		// A plain eviction may have been judged: by the plan, or by an --allow for a replacement that does not come.
		w := r.progress[p.Workload]
		return p.Released() && !p.signalled() && r.Plan.Pods[p.Pod].Surge != SurgeRefused && (w.overdue == "" || !w.allowed)
	})
	slices.SortStableFunc(released, func(a, b *Pod) int { return a.ReleasedAt.Compare(b.ReleasedAt) })
	taken := map[ref.Object]int{}
	// A pod whose eviction may be under way keeps the spare pod that it was given.
	underWay := func(p *Pod) bool { return p.inFlight() || p.unanswered != nil }
	for _, p := range released {
		if underWay(p) {
			r.replaced[p] = p.last.Surged
			taken[p.Workload]++
		}
	}
	for _, p := range released {
		switch w := r.replicasOf(p.Workload); {
		case underWay(p) || !p.awaited() || p.State == LastMoment:
		case !cluster.Ready(p.Object):
			r.replaced[p] = true
		case w.spare() > taken[w.name]:
			r.replaced[p] = true
			taken[w.name]++
		default:
			p.State = Surging
			w.checkProgress(p)
		}
	}
}

// spare counts the Deployment's available pods beyond those that it had.
func (w *replicas) spare() int {
	owner, known := w.view.Workload(w.name)
	if !known || w.stale {
		return 0
	}
	var minReady time.Duration
	if d, exists := owner.Object.(*appsv1.Deployment); exists {
		minReady = time.Duration(d.Spec.MinReadySeconds) * time.Second
	}
	available := slices.DeleteFunc(slices.Clone(w.active), func(pod *corev1.Pod) bool {
		// A pod that another drain has released may go at any moment, on the strength of the same spare pod.
		theirs := nodestate.Released(pod) && w.byUID[pod.UID] == nil
		return !cluster.Ready(pod) || theirs || w.landedBack(pod) ||
			minReady > 0 && !w.reached(cluster.PodCondition(pod, corev1.PodReady).LastTransitionTime.Add(minReady))
	})
	if w.goal == nil {
		return len(available) - owner.Replicas
	}
	want := min(owner.Replicas, w.goal.Ready+slice.Count(available, w.goal.wasUnready))
	// A sibling that was evicted with no place to go is not waited for.
	for uid := range w.goal.lost {
		if p := w.byUID[uid]; p != nil && p.signalled() && w.Plan.Pods[p.Pod].Surge == SurgeRefused {
			want--
		}
	}
	return len(available) - want
}

func (w *replicas) landedBack(pod *corev1.Pod) bool {
	return w.cameBack(pod) && slices.Contains(w.Nodes, pod.Spec.NodeName)
}

// checkProgress stops the drain, which puts the pod back, if its replacement is not going to serve.
func (w *replicas) checkProgress(p *Pod) {
	owner, _ := w.view.Workload(w.name)
	d, exists := owner.Object.(*appsv1.Deployment)
	if !exists {
		return
	}
	limit := time.Duration(ptr.Deref(d.Spec.ProgressDeadlineSeconds, 600)) * time.Second
	if slices.ContainsFunc(w.active, w.landedBack) {
		w.fail(fmt.Errorf("the replacement of %s landed on a node that is being drained, so the old pod keeps serving", p.Pod))
	} else if w.reached(p.ReleasedAt.Add(limit)) {
		w.fail(fmt.Errorf("the replacement of %s is not available after %s, its Deployment's progressDeadlineSeconds, "+
			"so the old pod keeps serving", p.Pod, limit))
	}
}
