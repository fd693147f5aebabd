package plan

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/nodestate"
	"github.com/slackwater-dev/slackwater/internal/order"
	"github.com/slackwater-dev/slackwater/internal/proof"
	"github.com/slackwater-dev/slackwater/internal/ref"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/words"
)

// otherDrains returns the nodes, beside ours, whose pods some drain is removing.
// A mark that cannot be read may say so too.
func otherDrains(snapshot *cluster.Snapshot, ours []string) []string {
	var nodes []string
	since := map[string]time.Time{}
	for _, node := range snapshot.Nodes {
		mark, err := nodestate.DrainOf(node)
		if slices.Contains(ours, node.Name) || err == nil && (mark == nil || mark.Phase != nodestate.Draining) {
			continue
		}
		if nodes = append(nodes, node.Name); mark != nil {
			since[node.Name] = mark.Since
		}
	}
	slices.SortStableFunc(nodes, func(a, b string) int { return since[a].Compare(since[b]) })
	return nodes
}

func cordonedByUs(node *corev1.Node) bool {
	mark, _ := nodestate.DrainOf(node)
	return mark != nil && mark.Cordoned
}

// yieldToOthers gives the pods of other drains their room first.
func (d *drain) yieldToOthers(s *sim) {
	for _, node := range d.others {
		leaving := where(s.Scheduler.PodsOn(node), func(pod *corev1.Pod) bool {
			return cluster.Active(pod) && order.Filter{}.Treat(pod, false, s.snapshot.TakenAt).Leaves
		})
		if len(leaving) == 0 {
			continue
		}
		for _, object := range leaving {
			p := s.track(object)
			p.replica.excused = true
			s.stop(p)
			s.leavers = append(s.leavers, proof.Leaver{Pod: object, MayStay: true})
			s.move(p, true)
		}
		s.settle()
		d.ownStranded(s)
		s.report(result.Finding{
			Code: result.OtherDrain, Severity: result.Info, Objects: []ref.Object{ref.Node(node)},
			Message: fmt.Sprintf("Another drain has marked %s, so the plan first finds room for its %s.", node, words.Count(len(leaving), "pod")),
			Remedy:  fmt.Sprintf("If that drain was abandoned, run 'slackwater uncordon %s'.", node),
		}, true)
		s.doubt("another drain is moving the pods of %s", node)
	}
}

// ownStranded counts against this drain those pods of another that wait only because of our cordon.
func (d *drain) ownStranded(s *sim) {
	defer s.Scheduler.Mark()()
	for _, name := range d.Nodes {
		s.Scheduler.SetNode(s.snapshot.Node(name))
	}
	for _, p := range s.queue {
		if p.phase == queued && p.direct && !p.replica.Placeholder && slices.ContainsFunc(d.Nodes, s.Scheduler.Try(p.Pod).Fits) {
			s.act(p.replica, result.Evict)
			p.replica.excused = false
		}
	}
}
