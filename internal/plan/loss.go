package plan

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/ref"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/words"
	"github.com/slackwater-dev/slackwater/internal/workload"
)

// Loss plans the sudden loss of nodes: no drain, and no budgets. It assumes
// that their Node objects are deleted in the end.
func Loss(ctx context.Context, snapshot *cluster.Snapshot, nodes []string, model Model) (*result.Plan, error) {
	w, err := model.world(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	if nodes, err = knownNodes(w.snapshot, nodes); err != nil {
		return nil, err
	}
	w.forgetHopeless()
	return w.plan(ctx, &loss{nodes: nodes}, "Losing "+words.List(nodes), nodes)
}

// loss is the scenario of a loss.
type loss struct {
	nodes []string
	pods  []*corev1.Pod
}

func (l *loss) stage(s *sim) {
	l.pods = nil
	for _, node := range l.nodes {
		l.pods = append(l.pods, s.Scheduler.PodsOn(node)...)
		s.Scheduler.RemoveNode(node)
	}
}

func (l *loss) play(s *sim) {
	l.strike(s)
	s.settle()
	s.becomeReady()
}

// strike ends the nodes' pods, and has their replacements created.
func (l *loss) strike(s *sim) {
	s.step = 1
	var lost, waiting []*replica
	for _, object := range l.pods {
		p := s.track(object)
		s.act(p.replica, result.Lose)
		if staysWithNode(object) {
			p.replica.excused, p.replica.Reason = true, "it belongs to its node"
			s.exit(p)
			p.replica.current = nil
			continue
		}
		s.stop(p)
		s.exit(p)
		lost = append(lost, p.replica)
	}
	for _, r := range lost {
		afterExit := workload.ReplacedAfterExit(s.snapshot, r.first.Pod)
		if cluster.Active(r.first.Pod) || afterExit {
			s.move(r.first, true)
		}
		if afterExit && r.current != nil && !r.excused {
			waiting = append(waiting, r)
		}
	}
	for _, group := range groupBy(waiting, func(r *replica) ref.Object { return r.Workload }) {
		f := about(group, result.WaitsForNode, result.Warning, result.Safe)
		f.Message = fmt.Sprintf("%s will not be re-created until the Node object is deleted, or tainted %s.", subject(group), corev1.TaintNodeOutOfService)
		f.Remedy = "Make sure that something deletes a dead machine's Node, as a cloud's controller does."
		s.report(f, true)
	}
}

// review has nothing to add: every pod goes at once, and nothing can hold one.
func (*loss) review(*sim) {}
