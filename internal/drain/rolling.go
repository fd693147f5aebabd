package drain

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/nodestate"
	"github.com/slackwater-dev/slackwater/internal/ref"
)

// recover waits, once nodes are back in service, for all that ran there to be
// whole again. That includes the pods that had nowhere else to go.
func (w wave) recover(ctx context.Context, snapshot *cluster.Snapshot) error {
	if w.last && w.Until == UntilEmpty {
		return nil
	}
	var counts []map[string]int
	for _, t := range w.nodes {
		counts = append(counts, t.now().mark.Awaits)
	}
	if err := w.awaitHealth(ctx, snapshot, names(w.nodes), goalsOf(counts...)); err != nil {
		return err
	}
	return each(w.nodes, func(t *target) error {
		return w.amend(ctx, t, func(_ *corev1.Node, mark *nodestate.Drain) { mark.Awaits = nil })
	})
}

// recoverEarlier takes up the wait of a rolling run that was stopped between two waves.
func (r *run) recoverEarlier(ctx context.Context) error {
	var counts []map[string]int
	for _, t := range r.targets {
		if t.now().done && len(t.found.Awaits) > 0 {
			counts = append(counts, t.found.Awaits)
		}
	}
	if len(counts) == 0 || r.hurried() {
		return nil
	}
	snapshot, err := r.readCluster(ctx)
	if err != nil {
		return err
	}
	return r.awaitHealth(ctx, snapshot, nil, goalsOf(counts...))
}

func (r *run) awaitHealth(ctx context.Context, snapshot *cluster.Snapshot, nodes []string, goals map[ref.Object]*goal) error {
	ctx, cancel := r.limited(ctx)
	defer cancel()
	changed := newSignal()
	census := r.newCensus(ctx, snapshot, changed)
	var onNodes []*mirror
	for _, node := range nodes {
		onNodes = append(onNodes, follow(ctx, r.client.CoreV1().Pods(metav1.NamespaceAll), boundTo(node), changed))
	}
	return r.await(ctx, changed, func() ([]string, error) {
		waits, err := unseen(onNodes...)
		for workload, g := range goals {
			pods := census.pods(workload)
			if ready := count(pods, cluster.Ready); ready < g.before && ready < census.capped(workload, g.before) {
				waits = append(waits, shortfall(workload, pods, census.capped(workload, g.before)))
			}
		}
		for _, m := range onNodes {
			pods, _ := contents[*corev1.Pod](m)
			for _, pod := range pods {
				if !cluster.Ready(pod) && daemonWasReady(snapshot, pod) && !r.wasDeleted(pod.Spec.NodeName) {
					waits = append(waits, fmt.Sprintf("%s to be ready again on %s", ref.To(pod), pod.Spec.NodeName))
				}
			}
		}
		return waits, err
	})
}

func (r *run) wasDeleted(node string) bool {
	return slices.ContainsFunc(r.targets, func(t *target) bool { return t.name == node && t.now().deleted })
}

// daemonWasReady reports whether the pod's DaemonSet had a Ready pod on its node before the drain.
func daemonWasReady(snapshot *cluster.Snapshot, pod *corev1.Pod) bool {
	return cluster.OfDaemonSet(pod) && slices.ContainsFunc(snapshot.PodsOn(pod.Spec.NodeName), func(old *corev1.Pod) bool {
		return cluster.Ready(old) && cluster.ControllerOf(old) == cluster.ControllerOf(pod)
	})
}

// forgetReturned ends a rolling run, so that the same command starts a new one.
func (r *run) forgetReturned(ctx context.Context) error {
	return each(r.targets, func(t *target) error {
		return r.write(ctx, t, func(node *corev1.Node) error {
			mark, err := nodestate.DrainOf(node)
			if mark != nil && mark.Phase == nodestate.Returned {
				delete(node.Annotations, nodestate.DrainAnnotation)
			}
			return err
		})
	})
}
