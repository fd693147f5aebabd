package drain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/slackwater-dev/slackwater/internal/cluster/nodestate"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/evacuate"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// Guarded surges single pods for the eviction guard, as a drain with --surge would. Someone else is emptying their nodes, so it marks none.
type Guarded struct{ *session }

// Guarded needs Shared.
func (d Drainer) Guarded() (Guarded, error) {
	s, err := d.connect()
	if err == nil {
		s.cache, s.read = d.Shared.cache, d.Read
	}
	return Guarded{s}, err
}

// SurgePlan is one plan for some pods of one node, so that their copies do not count on the same room.
type SurgePlan struct {
	guarded Guarded
	node    *corev1.Node
	cp      *clusterPlan
}

// Plan plans the surge of some of a node's pods.
func (g Guarded) Plan(ctx context.Context, node *corev1.Node, pods []*corev1.Pod) (SurgePlan, error) {
	r := g.runFor(node, pods...)
	cp, err := r.planOnce(ctx, r.targets, r.withoutOwnChanges)
	return SurgePlan{g, node, cp}, err
}

func (g Guarded) runFor(node *corev1.Node, pods ...*corev1.Pod) *run {
	only := func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(pods, func(chosen *corev1.Pod) bool { return chosen.UID == pod.UID })
	}
	// Whoever asked for the eviction has consented.
	filter := evacuate.Filter{Force: true, IgnoreDaemonSets: true, DeleteEmptyDirData: true, Only: only}
	r := &run{
		session: g.session, Request: Request{Filter: filter, Surge: true, Until: evacuate.UntilEmpty},
		id: rand.String(8), started: g.clock.Now(), approval: &approval{}, guarded: true,
	}
	r.targets = []*target{{run: r, name: node.Name, uid: node.UID}}
	return r
}

func (p SurgePlan) rowsOf(pod *corev1.Pod) []result.PodPlan {
	return slice.Where(p.cp.plan.Pods, func(row result.PodPlan) bool { return row.Pod == ref.To(pod) })
}

// Refusal says why the plan starts no copy of the pod on another node. It is "" if it does, or if that has been done.
func (p SurgePlan) Refusal(pod *corev1.Pod) string {
	planned, rows := p.cp.snapshot.Pods.Get(pod.Namespace, pod.Name), p.rowsOf(pod)
	if planned == nil || len(rows) == 0 {
		return "the pod has gone"
	}
	if p.cp.finds(result.SurgeRefused, ref.To(pod)) {
		return cmp.Or(p.cp.plan.SurgeRefusals[ref.To(pod)], "its replacement does not become Ready")
	}
	switch row := rows[0]; {
	case nodestate.Released(planned):
		return ""
	case row.To != nil && *row.To == p.node.Name:
		return "it would land on the same node"
	case row.Action != result.Surge || row.Outcome != result.Placed:
		return cmp.Or(row.Reason, "the plan shows none that starts")
	default:
		return ""
	}
}

// Surge releases a pod, and evicts it once its replacement is available. A zero grace is the pod's own.
// However it ends, the pod is not put back, so that the next leader can carry on.
func (p SurgePlan) Surge(ctx context.Context, pod *corev1.Pod, grace time.Duration) error {
	if refusal := p.Refusal(pod); refusal != "" {
		return errors.New(refusal) // The step would simply evict it.
	}
	r := p.guarded.runFor(p.node, pod)
	if r.history = evacuate.NewHistory(p.cp.snapshot, names(r.targets)); grace > 0 {
		r.Policy.GracePeriod = &grace
	}
	own := *p.cp
	own.plan.Plan = new(*p.cp.plan.Plan)
	own.plan.Pods = p.rowsOf(pod)
	e := newEvacuation(r, names(r.targets), r.Until)
	return e.empty(ctx, r.targets, func(context.Context) error {
		e.update(func() { e.expect(&own) })
		return nil
	})
}

// Restore gives a pod that the guard has released back to its ReplicaSet.
func (g Guarded) Restore(ctx context.Context, pod *corev1.Pod) error {
	if err := g.editPod(ctx, pod, nodestate.Restore); err != nil {
		return fmt.Errorf("giving %s back to its ReplicaSet: %w", ref.To(pod), err)
	}
	return nil
}

// SetTaint gives a node the guard's taint, or removes it.
func (g Guarded) SetTaint(ctx context.Context, name string, tainted bool) error {
	_, err := g.editNode(ctx, name, func(node *corev1.Node) error {
		if !tainted {
			node.Spec.Taints = nodestate.WithoutGuardTaint(node)
		} else if taint := nodestate.GuardTaint; nodestate.GuardTaintOf(node) == nil {
			taint.TimeAdded = new(metav1.NewTime(g.clock.Now()))
			node.Spec.Taints = append(node.Spec.Taints, taint)
		}
		return nil
	})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("changing the taint %s of %s: %w", nodestate.GuardTaint.Key, name, err)
	}
	return nil
}

// CleanUpGuard undoes all that a guard which has stopped for good was doing. It counts the pods that it gives back.
func (d Drainer) CleanUpGuard(ctx context.Context, nodes []corev1.Node) (restored int, _ error) {
	s, err := d.connect()
	if err != nil {
		return 0, err
	}
	pods, err := s.listPods(ctx, metav1.ListOptions{LabelSelector: "!" + appsv1.DefaultDeploymentUniqueLabelKey})
	g, released := Guarded{s}, slice.Where(pods, nodestate.ReleasedByGuard)
	tainted := slice.Where(pointers(nodes), func(node *corev1.Node) bool { return nodestate.GuardTaintOf(node) != nil })
	return len(released), errors.Join(err,
		each(released, func(pod *corev1.Pod) error { return g.Restore(ctx, pod) }),
		each(tainted, func(node *corev1.Node) error { return g.SetTaint(ctx, node.Name, false) }))
}
