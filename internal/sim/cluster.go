package sim

import (
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/budget"
	"github.com/slackwater-dev/slackwater/internal/cluster/nodestate"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/cluster/traffic"
	"github.com/slackwater-dev/slackwater/internal/sim/admission"
	"github.com/slackwater-dev/slackwater/internal/sim/coverage"
	"github.com/slackwater-dev/slackwater/internal/sim/proof"
	"github.com/slackwater-dev/slackwater/internal/sim/scheduler"
	"github.com/slackwater-dev/slackwater/internal/sim/startup"
	"github.com/slackwater-dev/slackwater/internal/sim/webhook"
	"github.com/slackwater-dev/slackwater/internal/sim/workload"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// Cluster is a snapshot that is loaded for simulations, one after another. It is not safe for concurrent use.
type Cluster struct {
	Snapshot *cluster.Snapshot
	// Ground has the scheduler and the budgets.
	*proof.Ground
	Quotas    *admission.Quotas
	Webhooks  webhook.Chain
	Replacer  *workload.Replacer
	Endpoints *traffic.Endpoints
	Starts    *startup.Checks
	Durations *startup.Durations
	Coverage  *coverage.Checker
	// Pending and Terminating are the pods that were on the move before any scenario.
	Pending, Terminating []*corev1.Pod
	// Finalizing are the deleted pods that have a finalizer and are not overdue. Most have stopped, and hold no room.
	Finalizing []*corev1.Pod
	// Released are the pods that a surge has taken from their ReplicaSet.
	Released []*corev1.Pod
	// ZoneHealth is as the node controller counts it.
	ZoneHealth func() cluster.ZoneHealth

	starting   map[ref.Object][]*corev1.Pod
	claimUsers func() map[claimName][]*corev1.Pod
}

// Load reads a snapshot into a scheduler. The config is nil for upstream's defaults.
func Load(snapshot *cluster.Snapshot, config *scheduler.Config) (*Cluster, error) {
	s, err := scheduler.New(snapshot, config)
	if err != nil {
		return nil, err
	}
	c := &Cluster{
		Snapshot: snapshot, Ground: proof.NewGround(snapshot, s, budget.Counted(snapshot)),
		Quotas: admission.NewQuotas(snapshot), Webhooks: webhook.ChainOf(snapshot), Replacer: workload.NewReplacer(snapshot),
		Starts: startup.NewChecks(snapshot, s), Durations: startup.NewDurations(snapshot), Coverage: coverage.New(snapshot, s),
		ZoneHealth: sync.OnceValue(snapshot.ZoneHealth),
		claimUsers: sync.OnceValue(func() map[claimName][]*corev1.Pod { return usersOfClaims(snapshot) }),
	}
	c.Endpoints, c.starting = c.Webhooks.Endpoints, map[ref.Object][]*corev1.Pod{}
	for _, pod := range snapshot.Pods {
		if cluster.Terminating(pod) && len(pod.Finalizers) > 0 && !c.Lingers(pod) {
			c.Finalizing = append(c.Finalizing, pod)
		}
		switch {
		case cluster.Active(pod) && pod.Spec.NodeName == "":
			c.Pending = append(c.Pending, pod)
		case cluster.Terminating(pod) && s.Bound(pod) && !c.Lingers(pod):
			c.Terminating = append(c.Terminating, pod)
		case cluster.Active(pod) && nodestate.Released(pod) && s.Bound(pod):
			c.Released = append(c.Released, pod)
		}
	}
	return c, nil
}

// StartingOf returns the pods of a workload that are starting in the snapshot.
func (c *Cluster) StartingOf(name ref.Object) []*corev1.Pod {
	starting, known := c.starting[name]
	if !known {
		starting = slice.Where(c.Snapshot.PodsOf(name), func(pod *corev1.Pod) bool { return cluster.Starting(c.Snapshot, pod) })
		c.starting[name] = starting
	}
	return starting
}

// Cordon closes nodes to new pods.
func (c *Cluster) Cordon(nodes ...string) {
	for _, name := range nodes {
		c.Scheduler.SetNode(cluster.Cordoned(c.Scheduler.Node(name)))
	}
}

// overdueAfter is how long past its grace period a pod is taken to be stuck.
const overdueAfter = time.Minute

// Overdue reports whether the pod should have been gone well before the snapshot was taken.
func (c *Cluster) Overdue(pod *corev1.Pod) bool {
	return cluster.Terminating(pod) && c.Snapshot.TakenAt.Sub(pod.DeletionTimestamp.Time) > overdueAfter
}

// Lingers reports whether the pod stays even though it is told to stop.
func (c *Cluster) Lingers(pod *corev1.Pod) bool {
	node := c.Scheduler.Node(pod.Spec.NodeName)
	return node != nil && (cluster.Unreachable(node) || c.Overdue(pod))
}

// ForgetHopeless drops and returns the Pending pods that no order of events can place, in a
// scenario that only takes room away. Trying them again and again is slow.
func (c *Cluster) ForgetHopeless() (forgotten []*corev1.Pod) {
	problem, hopeless := proof.Problem{Ground: c.Ground}, map[scheduler.Shape]bool{}
	for _, pod := range c.Terminating {
		problem.Leavers = append(problem.Leavers, proof.Leaver{Pod: pod})
	}
	c.Pending = slices.DeleteFunc(c.Pending, func(pod *corev1.Pod) bool {
		// Rules about other pods may be met once those have moved.
		alone := pod.DeepCopy()
		alone.Labels, alone.Spec.TopologySpreadConstraints = nil, nil
		if affinity := alone.Spec.Affinity; affinity != nil {
			affinity.PodAffinity, affinity.PodAntiAffinity = nil, nil
		}
		shape := scheduler.ShapeOf(alone)
		if _, known := hopeless[shape]; !known {
			hopeless[shape] = problem.Capacity(alone, 1) == 0
		}
		if hopeless[shape] {
			forgotten = append(forgotten, pod)
		}
		return hopeless[shape]
	})
	return forgotten
}

// Charge books a pod against its quotas, after its new claims, and stops at the first refusal.
func (c *Cluster) Charge(pod *corev1.Pod, claims ...*corev1.PersistentVolumeClaim) *admission.Refusal {
	for _, claim := range claims {
		if refusal := c.book(claim); refusal != nil {
			return refusal
		}
	}
	return c.book(pod)
}

func (c *Cluster) book(o cluster.Object) *admission.Refusal {
	refusal := c.Quotas.Charge(o)
	if refusal == nil {
		c.Scheduler.OnUndo(func() { c.Quotas.Release(o) })
	}
	return refusal
}

// Refund takes a pod out of its quotas.
func (c *Cluster) Refund(pod *corev1.Pod) {
	c.Quotas.Release(pod)
	c.Scheduler.OnUndo(func() { c.Quotas.Restore(pod) })
}

// ClaimsOf returns the claims of a StatefulSet's pod as the API server would store them.
func (c *Cluster) ClaimsOf(owner cluster.Workload, pod string) []*corev1.PersistentVolumeClaim {
	return slice.Map(workload.Claims(owner, pod), func(claim workload.Claim) *corev1.PersistentVolumeClaim {
		return admission.Claim(c.Snapshot, claim.Object)
	})
}
