package drain

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/nodestate"
	"github.com/slackwater-dev/slackwater/internal/words"
)

// keptDeadline returns the deadline of a run that was given one, or none, on
// nodes that may carry an earlier run's. A deadline overrides budgets, so one is
// never revived from the past, nor spread to other nodes, unless it was asked for.
func keptDeadline(given time.Time, nodes []*corev1.Node, now time.Time) (time.Time, error) {
	oldest := now
	if !given.IsZero() {
		oldest = now.Add(-nodestate.NoticeLapse)
	}
	kept := given
	var doomed []string
	for _, node := range nodes {
		mark, err := nodestate.DrainOf(node)
		if err != nil {
			return time.Time{}, err
		}
		if mark == nil || mark.Phase != nodestate.Draining || !node.Spec.Unschedulable ||
			mark.BootID != node.Status.NodeInfo.BootID || !mark.Deadline.After(oldest) {
			continue
		}
		doomed = append(doomed, node.Name)
		if kept.IsZero() || mark.Deadline.Before(kept) {
			kept = mark.Deadline
		}
	}
	if given.IsZero() && len(doomed) > 0 && len(doomed) < len(nodes) {
		return time.Time{}, fmt.Errorf("%s must be empty by %s, and the other nodes need not: drain them apart, or give --deadline for all",
			words.List(doomed), kept.Format(time.RFC3339))
	}
	return kept, nil
}
