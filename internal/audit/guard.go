package audit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/budget"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// protectable reports whether the eviction guard would start a copy of each Ready pod first. Manifests have none to go by.
func (a *audit) protectable(s *subject) bool {
	ready := slice.Where(s.running, cluster.Ready)
	return len(ready) > 0 && !slices.ContainsFunc(ready, func(pod *corev1.Pod) bool { return !a.guard.Protects(pod, a.budgets.Covering(pod)) })
}

// guardSingleReplica rewrites the finding about a single replica that the guard protects, or would.
func guardSingleReplica(a *audit, s *subject, f finding) {
	if !a.guard.Active {
		f.remedy("Raise %s to 2, drain with --surge, or %s, which starts the replacement first in anyone's drain.", s.replicas(), a.guard.TurnOn)
		return
	}
	f.Severity = result.Info
	f.says("%s may have only one replica. The eviction guard keeps it serving in a drain if a copy finds room, but not when its node fails.", s.Ref).
		remedy("Raise %s to 2 if it must outlast a node.", s.replicas())
}

// guardClosedBudget adds to the finding about a budget that never allows an eviction, if one more pod would open it.
func guardClosedBudget(a *audit, c *selection, f finding) {
	s := c.subjects[0]
	if budget.Desired(c.Object, c.fewest) != c.fewest || !a.protectable(s) {
		return
	}
	if !a.guard.Active {
		f.OfferOperators(a.guard.TurnOn + ", which opens it for a drain, though not for a node autoscaler")
		return
	}
	f.Severity = result.Warning
	f.says("%s The eviction guard opens it for a drain, but Karpenter and the cluster autoscaler skip the node, and never ask the guard.", f.Message)
	if a.guard.Replaces(c.Budget, s.running[0]) {
		f.remedy("Delete the budget if a second pod has room: the guard then starts a replacement first without it.")
	}
}
