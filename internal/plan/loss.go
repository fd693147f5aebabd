package plan

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
		if (afterExit || staysOnDeadNode(r.first.Pod)) && r.current != nil && !r.excused {
			waiting = append(waiting, r)
		}
	}
	for _, group := range groupBy(waiting, func(r *replica) ref.Object { return r.Workload }) {
		f := about(group, result.WaitsForNode, result.Warning, result.Safe)
		f.Message = fmt.Sprintf("%s will not be re-created until the Node object is deleted, or tainted %s.", subject(group), corev1.TaintNodeOutOfService)
		f.Remedy = "Make sure that something deletes a dead machine's Node, as a cloud's controller does."
		s.report(f, true)
	}
	l.reportControlPlane(s)
}

// staysOnDeadNode reports whether the pod tolerates an unreachable node for ever, so that nothing evicts it.
func staysOnDeadNode(pod *corev1.Pod) bool {
	matching := where(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
		return (t.Key == "" || t.Key == corev1.TaintNodeUnreachable) && (t.Effect == "" || t.Effect == corev1.TaintEffectNoExecute)
	})
	return len(matching) > 0 && matching[0].TolerationSeconds == nil
}

// reportControlPlane takes etcd to run on the control plane's nodes, as it does by default, and so to need most of them.
func (l *loss) reportControlPlane(s *sim) {
	lost := where(l.nodes, func(name string) bool { return controlPlane(s.snapshot.Node(name)) })
	if len(lost) == 0 {
		return
	}
	all := len(where(s.snapshot.Nodes, controlPlane))
	if 2*len(lost) < all {
		return
	}
	f := result.Finding{
		Code: result.Outage, Severity: result.Error, Verdict: result.Disruptive,
		Message: fmt.Sprintf("The control plane loses %d of %s. Without a majority of etcd it is down, and no pod is re-created until it is back.", len(lost), words.Count(all, "node")),
		Remedy:  "Run three control plane nodes, in three zones.",
	}
	for _, name := range lost {
		f.Objects = append(f.Objects, ref.Node(name))
	}
	s.report(f, true)
	s.risk(result.Harmful, "the plan counts on the control plane coming back")
}

func controlPlane(node *corev1.Node) bool {
	return metav1.HasLabel(node.ObjectMeta, "node-role.kubernetes.io/control-plane") || metav1.HasLabel(node.ObjectMeta, "node-role.kubernetes.io/master")
}

// review has nothing to add: every pod goes at once, and nothing can hold one.
func (*loss) review(*sim) {}
