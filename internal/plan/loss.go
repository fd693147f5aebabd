package plan

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/sim"
	"github.com/slackwater-dev/slackwater/internal/sim/controllers"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// Loss plans the sudden loss of nodes: no drain, and no budgets. Their Node
// objects stay, unreachable, unless the model says that they are deleted.
func Loss(ctx context.Context, snapshot *cluster.Snapshot, nodes []string, model Model) (*result.Plan, error) {
	w, err := model.world(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	if nodes, err = knownNodes(w.Snapshot, nodes); err != nil {
		return nil, err
	}
	noteRemovals(&w.premise, nodes)
	holdRoomForRemovals(w)
	w.forgetHopeless(ctx)
	return w.plan(ctx, newLoss(w, nodes, model), "Losing "+lostName(w.Snapshot, nodes, model.ByName), nodes)
}

// loss is the scenario of a loss.
type loss struct {
	world *world
	// nodes is sorted.
	nodes []string
	// These are the Model's.
	deleted, byName bool
	// assumeFit is for sim.Queue.
	assumeFit bool

	// The rest is set by stage. displaced are other removals' pods, whose room was on a lost node.
	displaced []*corev1.Pod
	lifecycle *controllers.NodeLoss
}

func newLoss(w *world, nodes []string, model Model) *loss {
	return &loss{world: w, nodes: nodes, deleted: model.NodesDeleted, byName: model.ByName}
}

// yieldsTo has none, since a loss may come at any time. See holdRoomForRemovals.
func (*loss) yieldsTo() ([]removal, []string) { return nil, nil }

func (l *loss) stage(s *sim.Sim) {
	l.displaced = releaseRoom(l.world, l.nodes)
	l.lifecycle = controllers.Silence(s, l.nodes, l.deleted)
}

func (l *loss) start(s actors) {
	s.Queue.AssumeFit = l.assumeFit
	if l.byName && s.autoscalers.Any() {
		lost := slice.Map(l.nodes, s.Snapshot.Node)
		for _, inZone := range slice.GroupBy(lost, cluster.Zone) {
			if len(inZone) == 1 && !cluster.Unreachable(inZone[0]) {
				s.autoscalers.WorkingZones = append(s.autoscalers.WorkingZones, cluster.Zone(inZone[0]))
			}
		}
	}
	l.lifecycle.Strike(func(pod *corev1.Pod) bool { return s.autoscalers.Ask(pod).Node != nil })
	for _, next := range l.displaced {
		controllers.Create(s.Sim, ref.To(next), next, nil)
	}
}

func (l *loss) report(j *judgement) {
	j.lost = l.nodes
	for _, e := range sim.Events[*controllers.NeedsLostNodes](j.Sim) {
		if e.Kept != nil && e.Kept.Cause == controllers.TooManyDown {
			j.risk(result.Harmful, "Kubernetes may evict the pods of the first nodes to die, before it sees how many are down")
		}
	}
	reportControlPlane(j, l.nodes)
}

// review has nothing to add: every pod goes at once, and nothing can hold one.
func (*loss) review(*judgement) {}

// reportControlPlane takes etcd to run on the control plane's nodes, as it does by default, and so to need most of them.
func reportControlPlane(j *judgement, nodes []string) {
	lost := slice.Where(nodes, func(name string) bool { return controlPlane(j.Snapshot.Node(name)) })
	if len(lost) == 0 {
		return
	}
	all := len(slice.Where(j.Snapshot.Nodes, controlPlane))
	if 2*len(lost) < all {
		return
	}
	j.report(result.Finding{
		Code: result.Outage, Severity: result.Error, Verdict: result.Disruptive, Objects: slice.Map(lost, ref.Node),
		Message: fmt.Sprintf("The control plane loses %d of %s. Without a majority of etcd it is down, and no pod is re-created until it is back.",
			len(lost), english.Count(all, "node")),
		Remedy: "Run three control plane nodes, in three zones.",
	}, true)
	j.risk(result.Harmful, "the plan counts on the control plane coming back")
}

func controlPlane(node *corev1.Node) bool {
	const role = "node-role.kubernetes.io/"
	return metav1.HasLabel(node.ObjectMeta, role+"control-plane") || metav1.HasLabel(node.ObjectMeta, role+"master")
}
