package proof

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A leaver's disk counts towards its node's attach limit for a while after the pod is gone. A play takes no time for that.

// mayPreemptBeforeDetach reports whether that could make a pod of the class preempt. Any other pod just waits.
func (m *movers) mayPreemptBeforeDetach(c *class) bool { return m.mayHurt(c) && attaches(c.Pod) }

// closedUntilDetach returns the nodes that may refuse a pod of the class once the leaver that has its disk is gone.
// Only then does upstream count that disk twice.
func (m *movers) closedUntilDetach(c *class) (nodes []string) {
	if !m.mayPreemptBeforeDetach(c) {
		return nil
	}
	defer m.Scheduler.Mark()()
	for _, l := range m.leavers {
		if c.SharesClaim(l.Rules) && m.Scheduler.Bound(l.Pod) {
			m.leave(l)
			m.Scheduler.KeepAttached(l.Pod)
			nodes = append(nodes, l.Pod.Spec.NodeName)
		}
	}
	if len(nodes) == 0 {
		return nil
	}
	return slices.DeleteFunc(nodes, m.Scheduler.TryUnspread(c.Pod, c.shape).Fits)
}

// preemptsBeforeDetach reports whether a pod that fits now might preempt while the disks of the leavers that are gone are still attached.
func (s *search) preemptsBeforeDetach(pod *corev1.Pod) bool {
	gone := slices.DeleteFunc(slices.Clone(s.leavers), func(l *leaver) bool { return !attaches(l.Pod) || s.Scheduler.Bound(l.Pod) })
	if len(gone) == 0 || s.Scheduler.Try(pod).First() == "" {
		return false
	}
	defer s.Scheduler.Mark()()
	for _, l := range gone {
		s.Scheduler.KeepAttached(l.Pod)
	}
	// The disks detach in any order, so a node that they close now may be the one on which it preempts.
	attempt := s.Scheduler.Try(pod)
	return attempt.First() == "" && attempt.MayFindVictims()
}
