package scheduler

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
)

// Full remembers, for each shape, the number of the last change at which no node had room for it.
// In a full cluster hundreds of pods are tried again whenever one leaves, and only the node that it left is worth a look.
type Full map[Shape]int

// LacksRoom is true only if the pod fits nowhere, even by preemption. It asks no plugin.
func (s *Scheduler) LacksRoom(pod *corev1.Pod, shape Shape, full Full) bool {
	if s.Unindexed || s.configured { // A profile may ignore cordons or volumes.
		return false
	}
	var a *Attempt
	since := full[shape]
	lacks := !slices.ContainsFunc(s.nodes, func(n *node) bool {
		if n.changed <= since {
			return false
		}
		if a == nil {
			a = s.begin(pod)
		}
		return a.mayHaveRoomOn(n)
	})
	if lacks {
		full[shape] = s.changes
	}
	return lacks
}

func (a *Attempt) mayHaveRoomOn(n *node) bool {
	if !n.free.holds(a.wants) {
		if _, ok := a.prospectOn(n); !ok || !a.mayPreempt() {
			return false
		}
	}
	return (!n.Node().Spec.Unschedulable || cluster.ToleratesCordon(a.pod)) && a.reaches(n)
}
