package headroom

import (
	"cmp"
	"math"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/nodegroup"
	"github.com/slackwater-dev/slackwater/internal/cluster/placeholder"
	"github.com/slackwater-dev/slackwater/internal/sim"
	"github.com/slackwater-dev/slackwater/internal/sim/autoscaler"
	"github.com/slackwater-dev/slackwater/internal/sim/scheduler"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// Survey is what all Headrooms on one snapshot share. It is not safe for concurrent use.
type Survey struct {
	*sim.Cluster
	// Groups are those that the snapshot shows, unless the caller knows of others.
	Groups *autoscaler.Groups
	// real are the bound pods that are no placeholders, and lowest is their least priority.
	real   []*corev1.Pod
	lowest int32
	// foreign are the bound placeholders that belong to no Headroom and no drain.
	foreign []*corev1.Pod
	// below caches what heldBelow returns.
	below map[int32]map[string]cluster.Amounts
	// stuckDaemons are the DaemonSet pods that have no node.
	stuckDaemons []*corev1.Pod
	// settled is how the Headroom that was assessed last found the cluster.
	settled settlement
}

// NewSurvey loads a snapshot for simulations. The config is nil for upstream's defaults.
func NewSurvey(snapshot *cluster.Snapshot, config *scheduler.Config) (*Survey, error) {
	c, err := sim.Load(snapshot, config)
	if err != nil {
		return nil, err
	}
	s := &Survey{Cluster: c, lowest: math.MaxInt32, below: map[int32]map[string]cluster.Amounts{}, settled: settlement{ahead: -1, undo: func() {}}}
	s.Groups = autoscaler.Load(snapshot, nodegroup.Find(snapshot, nodegroup.Options{}))
	s.stuckDaemons = slice.Where(c.Pending, func(pod *corev1.Pod) bool {
		return cluster.OfDaemonSet(pod) && cluster.PodCondition(pod, corev1.PodScheduled).Reason == corev1.PodReasonUnschedulable
	})
	// Only numbers are wanted, so any node that fits will do.
	c.Scheduler.Hasty = true
	defer c.Scheduler.Mark()()
	for _, pod := range snapshot.Pods {
		switch {
		case cluster.Finished(pod) || pod.Spec.NodeName == "":
		case !placeholder.Is(pod):
			s.real, s.lowest = append(s.real, pod), min(s.lowest, cluster.Priority(pod))
		default:
			c.Scheduler.Unbind(pod)
			if !placeholder.Ours(pod) {
				s.foreign = append(s.foreign, pod)
			}
		}
	}
	// A Pending pod competes only if it is real, and would fit once every placeholder is gone.
	c.Pending = slice.Where(c.Pending, func(pod *corev1.Pod) bool { return !placeholder.Is(pod) })
	c.ForgetHopeless()
	return s, nil
}

// ByPriority is the order in which Headrooms are quickest to assess: those of one priority have the same Pending pods ahead of them.
func ByPriority(a, b *Intent) int {
	priority := func(in *Intent) int32 {
		if in.target == nil {
			return 0
		}
		return cluster.Priority(in.target.pod)
	}
	return cmp.Compare(priority(a), priority(b))
}
