package scheduler

import (
	"math"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/utils/ptr"
)

const (
	// scored is the fewest feasible nodes that upstream ever scores. By default it takes more in a large cluster, but
	// from wherever its last search ended. No plan can know which those are, so the time for them would buy nothing.
	scored = 100
	// mostScoredPods is how many pods one play scores nodes for, in a large cluster. Each later one meets
	// a cluster that has been shaped by so many guesses that its own scores would add nothing.
	mostScoredPods = 1000
)

// search is where upstream's next search for nodes starts, and how many have stopped short of the last node.
type search struct{ cursor, count int }

// sample finds the feasible nodes to score.
func (a *Attempt) sample() []fwk.NodeInfo {
	wanted := scored
	if a.scheduler.Hasty {
		wanted = 1
	}
	feasible := make([]fwk.NodeInfo, 0, min(wanted, len(a.scheduler.nodes)))
	a.scheduler.searchUntil(func(n *node) bool {
		if a.passes(n) {
			feasible = append(feasible, n.NodeInfo)
		}
		return len(feasible) == wanted
	})
	return feasible
}

// needsNoScores is false where the scores may well favour a full node. Lesser preferences, such as to be apart, are then passed over.
func (a *Attempt) needsNoScores() bool {
	s, affinity := a.scheduler, ptr.Deref(a.pod.Spec.Affinity, corev1.Affinity{})
	prefersNodes := affinity.NodeAffinity != nil && len(affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution) > 0
	return s.search.count >= mostScoredPods && !s.Hasty && !s.configured && !prefersNodes
}

// emptiest returns the emptiest feasible node, in a stretch of as many nodes as upstream scores, or "".
func (a *Attempt) emptiest() (best string) {
	total, most := len(a.scheduler.nodes), math.Inf(-1)
	left := max(scored, total*max(5, 50-total/125)/100) // As numFeasibleNodesToFind.
	a.scheduler.searchUntil(func(n *node) bool {
		if n.spare > most && a.passes(n) {
			best, most = n.Node().Name, n.spare
		}
		left--
		return left <= 0 && best != ""
	})
	return best
}

// searchUntil visits the nodes, from where the last search ended.
func (s *Scheduler) searchUntil(enough func(*node) bool) {
	previous, total := s.search, len(s.nodes)
	for i := range total {
		if enough(s.nodes[(previous.cursor+i)%total]) && i < total-1 {
			s.search = search{(previous.cursor + i + 1) % total, previous.count + 1}
			s.OnUndo(func() { s.search = previous })
			return
		}
	}
}
