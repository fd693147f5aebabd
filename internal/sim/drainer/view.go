package drainer

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/budget"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/evacuate"
	"github.com/slackwater-dev/slackwater/internal/sim"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// view shows the simulation to evacuate.Step as the API server would.
//
// It shows each replacement as on its way, even one that is refused or fits nowhere. A real drain knows those from its plan.
// This one is making that plan, and learns of them when nothing else is left to happen.
type view struct {
	*cluster.Snapshot
	s *sim.Sim
	// members has the pods of each workload that are not gone. It lacks the records of the simulation's replicas from number seen on.
	members map[ref.Object][]member
	seen    int
}

// member is a pod, and the simulation's record of it, if there is one. Each step asks for thousands.
type member struct {
	object *corev1.Pod
	record *sim.Pod
}

func newView(s *sim.Sim) *view {
	v := &view{Snapshot: s.Snapshot, s: s, members: map[ref.Object][]member{}}
	note := func(e *sim.Planned) {
		v.members[e.Pod.Replica.Workload] = append(v.membersOf(e.Pod.Replica.Workload), member{record: e.Pod})
	}
	for _, e := range sim.Events[*sim.Planned](s) {
		note(e)
	}
	sim.On(s, note)
	return v
}

func (v *view) member(pod *corev1.Pod) member { return member{pod, v.s.Pod(pod.UID)} }

func (v *view) membersOf(name ref.Object) []member {
	if _, known := v.members[name]; !known {
		v.members[name] = slice.Map(v.Snapshot.PodsOf(name), v.member)
	}
	return v.members[name]
}

func (v *view) PodsOn(node string) []*corev1.Pod {
	return v.current(slice.Map(v.s.Scheduler.PodsOn(node), v.member))
}

func (v *view) PodsOf(name ref.Object) []*corev1.Pod {
	for ; v.seen < len(v.s.Replicas); v.seen++ {
		members := v.members[v.s.Replicas[v.seen].Workload]
		for i, m := range members {
			if m.record == nil {
				members[i] = v.member(m.object)
			}
		}
	}
	v.members[name] = slices.DeleteFunc(v.membersOf(name), func(m member) bool { return m.record != nil && m.record.Phase == sim.Gone })
	return v.current(v.members[name])
}

// current returns pods as they are now. It leaves out those that are gone, and those that would hold the drain by never going.
func (v *view) current(members []member) []*corev1.Pod {
	shown := make([]*corev1.Pod, 0, len(members))
	for _, m := range members {
		switch p := m.record; {
		case p == nil:
			shown = append(shown, m.object)
		case p.Phase == sim.Gone || p.Ended() && v.s.Lingers(p.Pod):
		case p.Ended():
			stopping := *p.Pod
			stopping.DeletionTimestamp = new(metav1.NewTime(v.TakenAt.Add(p.StoppedAt + p.Grace)))
			shown = append(shown, &stopping)
		default:
			shown = append(shown, p.Pod)
		}
	}
	return shown
}

func (v *view) Node(name string) *corev1.Node            { return v.s.Scheduler.Node(name) }
func (v *view) Budgets(pod *corev1.Pod) []*budget.Budget { return v.s.Budgets.Covering(pod) }
func (v *view) Orphaned(pod *corev1.Pod) bool            { return evacuate.Orphaned(v.Snapshot, pod) }
func (*view) Placeholder(ref.Object) *corev1.Pod         { return nil }
func (*view) WhyUnschedulable(*corev1.Pod) string        { return "" }
func (*view) WhyNotCreated(ref.Object) string            { return "" }
func (*view) Stale() bool                                { return false }
