package controllers

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/platform"
	"github.com/slackwater-dev/slackwater/internal/sim"
	"github.com/slackwater-dev/slackwater/internal/sim/scheduler"
	"github.com/slackwater-dev/slackwater/internal/sim/workload"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// These are kube-controller-manager's defaults.
const (
	// noticedAfter is how long a node is silent before it counts as unreachable.
	noticedAfter = 50 * time.Second
	// taintedEvery is the pace at which the unreachable nodes of a zone get the taint that evicts their pods.
	taintedEvery = 10 * time.Second
	// collectedAfter is about how long the pods of a deleted Node stay.
	collectedAfter = time.Minute
	// detachedAfter is how long after its pod is gone a disk is taken from a dead node by force.
	detachedAfter = 6 * time.Minute
	// quotasCountedEvery is how often quotas are counted afresh. No event tells their controller that a grace period has passed.
	quotasCountedEvery = 5 * time.Minute
)

// longToleration is far above the default of 5 minutes. A replacement that takes longer is no recovery.
const longToleration = 30 * time.Minute

// PodLost is a pod that dies with its node.
type PodLost struct {
	sim.Moment
	Pod *sim.Pod
}

// NodeLoss is the node lifecycle, for nodes that die at once.
type NodeLoss struct {
	s *sim.Sim
	// nodes is sorted.
	nodes   []string
	deleted bool
	pods    []*corev1.Pod
	evicts  func(*corev1.Node) bool
	inZone  map[string]int
}

// Silence takes sorted nodes out of service. Their Node objects stay, unreachable, unless they are deleted.
func Silence(s *sim.Sim, nodes []string, deleted bool) *NodeLoss {
	l := &NodeLoss{s: s, nodes: nodes, deleted: deleted, inZone: map[string]int{}}
	lost := slice.Map(nodes, s.Scheduler.Node)
	l.evicts = s.ZoneHealth().Evicts(lost)
	for _, node := range lost {
		l.pods = append(l.pods, slice.Where(s.Snapshot.PodsOn(node.Name), s.Scheduler.Bound)...)
		if l.inZone[cluster.Zone(node)]++; deleted {
			s.Scheduler.RemoveNode(node.Name)
		} else {
			s.Scheduler.SetNode(cluster.Silenced(node, l.evicts(node)))
		}
	}
	return l
}

func (l *NodeLoss) takes(node string) bool {
	_, found := slices.BinarySearch(l.nodes, node)
	return found
}

// Strike ends the nodes' pods, and has each deleted when Kubernetes would do that.
// GetsNode reports whether an autoscaler would start a node for a pod.
func (l *NodeLoss) Strike(getsNode func(*corev1.Pod) bool) {
	s, continued := l.s, map[ref.Object]bool{}
	survivors := &survivors{NodeLoss: l, getsNode: getsNode, reached: map[scheduler.Reach]bool{}}
	s.Step++
	for _, p := range slice.Map(l.pods, s.Track) {
		s.Record(&PodLost{Pod: p})
		if cluster.StaysWithNode(p.Pod) || platform.ServesVolumes(p.Pod) {
			l.endDaemon(p)
			continue
		}
		s.API.MarkLost(p)
		if name := p.Replica.Workload; !continued[name] {
			continued[name] = true
			s.Kubelets.Continue(s.StartingOf(name)...)
		}
		after, kept := l.deletion(p.Pod)
		if kept == nil {
			s.After(after, func() { l.delete(p) })
		}
		if cluster.Active(p.Pod) || workload.ReplacedAfterExit(s.Snapshot, p.Pod) {
			survivors.noteNeed(p, kept)
		}
	}
}

// endDaemon leaves the pod's workload and budgets alone, since it has nothing to do without its node.
func (l *NodeLoss) endDaemon(p *sim.Pod) {
	if p.Serving() {
		l.s.Services.Count(p, -1)
	}
	if p.Phase, p.Cause, p.Replica.Current, p.Replica.Excused = sim.Lost, sim.NodeLost, nil, true; l.deleted {
		l.s.API.Remove(p)
	}
}

// deletion returns when a pod is deleted from its lost node, or else why it never is.
func (l *NodeLoss) deletion(pod *corev1.Pod) (time.Duration, *Need) {
	if l.deleted {
		return collectedAfter, nil
	}
	node := l.s.Snapshot.Node(pod.Spec.NodeName)
	switch tolerated, evicted := cluster.EvictedAfter(pod, cluster.Silenced(node, true)); {
	case cluster.Terminating(pod):
		return 0, nil
	case !evicted:
		return 0, &Need{Cause: ToleratesLoss}
	case tolerated > longToleration:
		return 0, &Need{Cause: ToleratesLoss, For: tolerated}
	case !l.evicts(node):
		return 0, &Need{Cause: TooManyDown}
	default:
		// Nothing fixes the order of a zone's nodes, so each gets the mean wait.
		return noticedAfter + taintedEvery*time.Duration(l.inZone[cluster.Zone(node)]-1)/2 + max(0, tolerated), nil
	}
}

func (l *NodeLoss) delete(p *sim.Pod) {
	if l.s.API.Delete(p, sim.NodeLost); l.deleted {
		l.s.API.Remove(p)
		l.s.Kubelets.HoldDisks(p, detachedAfter)
	} else if p.Phase != sim.Gone {
		// No kubelet confirms its end. A quota forgets it one grace period after its deletionTimestamp, which is itself one away.
		// That shows at the next count, which gets the mean wait.
		l.s.After(2*p.Grace+quotasCountedEvery/2, func() { l.s.API.Forget(p) })
	}
}
