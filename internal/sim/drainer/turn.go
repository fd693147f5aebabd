package drainer

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/nodestate"
	"github.com/slackwater-dev/slackwater/internal/evacuate"
	"github.com/slackwater-dev/slackwater/internal/sim"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// beginTurn decides about every pod on the next group of nodes.
func (d *drainer) beginTurn() {
	if d.over() {
		return
	}
	s, nodes := d.s, d.Turns[d.turn]
	if d.Rolling {
		s.Cordon(nodes...)
	}
	d.spec, d.status, d.leaving = evacuate.Spec{Nodes: nodes, Filter: d.Filter, HasTimeout: true}, evacuate.Status{}, nil
	d.spec.Plan = evacuate.NewPlan(d.view, nodes, d.Filter, s.Time())
	if d.turn == len(d.Turns)-1 && !d.Rolling {
		d.spec.Until = d.Until
	}
	if d.turn > 0 {
		d.spec.Earlier = d.history
	}
	if d.BalancerWait > 0 {
		d.leaveBalancers()
	}
	s.Record(&TurnBegins{Nodes: nodes, Rolling: d.Rolling, NoTargets: d.BalancerWait > 0 && s.Services.NoTargets()})
	for _, node := range nodes {
		for _, object := range slices.Concat(s.Scheduler.PodsOn(node), slice.Where(s.Snapshot.PodsOn(node), cluster.Finished)) {
			p := s.Track(object)
			switch treatment := d.Filter.Treat(p.Pod, d.view.Orphaned(p.Pod), s.Snapshot.TakenAt); {
			case !treatment.Leaves:
				s.Record(&Stays{Pod: p, Reason: treatment.Reason})
			case cluster.Finished(object):
				s.Record(&Finished{Pod: p})
			default:
				d.add(p)
			}
		}
	}
	apart := backendsApart(s, d.leaving, d.Policy.Last)
	s.Record(apart)
	d.Policy.Backends = append(slices.Clip(d.Policy.Backends), apart.Leaving...)
	d.spec.Policy = d.Policy
	if wait := d.reserve() + d.BalancerWait; wait > 0 {
		d.spec.Stage = evacuate.Preparing
		s.After(wait, func() {
			d.spec.Stage = evacuate.Open
			d.wake()
		})
	}
	d.wake()
}

// reserve returns how long the group's pods wait for new nodes.
func (d *drainer) reserve() time.Duration {
	if d.Reserve == nil {
		return 0
	}
	return d.Reserve(slices.SortedStableFunc(slices.Values(d.leaving), func(a, b *sim.Pod) int { return d.Policy.Compare(a.Pod, b.Pod) }))
}

// add sets out to remove a pod.
func (d *drainer) add(p *sim.Pod) {
	s := d.s
	d.leaving = append(d.leaving, p)
	if p.Ended() || cluster.Terminating(p.Pod) {
		s.Record(&Leaving{Pod: p})
		s.API.Delete(p, sim.Earlier)
		return
	}
	surge := planSurge(d, p)
	s.Record(&Leaving{Pod: p, Surge: surge})
	switch {
	case surge.First:
		d.spec.Plan.Expect(p.Pod, p.Replica.Workload, evacuate.PodPlan{Surge: evacuate.SurgeFirst})
		if p.Released = nodestate.Released(p.Pod); p.Released {
			s.Record(&Released{Pod: p})
		}
	case surge.Refusal != "" || nodestate.Released(p.Pod):
		d.spec.Plan.Expect(p.Pod, p.Replica.Workload, evacuate.PodPlan{Surge: evacuate.SurgeRefused})
	}
	if lastMoment := d.Policy.SignalBy(p.Pod); lastMoment.After(s.Time()) {
		d.alarms[p] = s.After(lastMoment.Sub(s.Time()), d.wake)
	}
	// Its workload and its budgets count on the pods that are starting now.
	if name := p.Replica.Workload; !d.continued[name] {
		d.continued[name] = true
		d.continueStarting(s.Snapshot.PodsOf(name))
	}
	for _, b := range s.Budgets.Covering(p.Pod) {
		if !d.continued[b.Ref] {
			d.continued[b.Ref] = true
			d.continueStarting(b.Pods)
		}
	}
}

func (d *drainer) continueStarting(pods []*corev1.Pod) {
	d.s.Kubelets.Continue(slice.Where(pods, func(pod *corev1.Pod) bool { return !d.chosen[pod.Spec.NodeName] })...)
}

// leaveBalancers takes the group out of the load balancers.
func (d *drainer) leaveBalancers() {
	for _, name := range d.spec.Nodes {
		d.s.Services.CountBalanced(name, -1)
		node := *d.s.Scheduler.Node(name)
		node.Labels = labels.Merge(node.Labels, labels.Set{corev1.LabelNodeExcludeBalancers: "true"})
		d.s.Scheduler.SetNode(&node)
	}
}

// endTurn goes on to the next group. A rolling drain first returns this one, and waits for all that ran there to be whole again.
func (d *drainer) endTurn() {
	if d.cancelTurnEnd != nil {
		d.cancelTurnEnd()
	}
	for _, p := range d.leaving {
		if d.returned(p.Replica.Current) && p.Replica.Current != p {
			d.s.Record(&Returned{Pod: p.Replica.Current})
		}
	}
	if d.Rolling && d.spec.Until != evacuate.UntilRecovered {
		// Pods that are Pending now count as such, even if the nodes' return gives them room.
		d.s.Queue.Explain()
		d.reopen()
		d.spec.Nodes, d.spec.Until, d.status, d.leaving = nil, evacuate.UntilRecovered, evacuate.Status{}, nil
		d.wake()
		return
	}
	if !d.Rolling {
		d.history.Add(d.status)
	}
	d.s.Record(&TurnEnds{})
	d.turn++
	d.beginTurn()
}

// returned reports whether there is a new pod, and it is on a node that is being drained.
func (d *drainer) returned(p *sim.Pod) bool {
	return p.Bound() && p.Serial > 0 && d.chosen[p.Spec.NodeName] && d.s.Scheduler.Node(p.Spec.NodeName).Spec.Unschedulable
}

func (d *drainer) reopen() {
	for _, name := range d.spec.Nodes {
		d.s.Scheduler.SetNode(Reopened(d.s.Snapshot.Node(name)))
		if d.BalancerWait > 0 {
			d.s.Services.CountBalanced(name, 1)
		}
		d.s.Record(&sim.NodeChange{Node: name})
	}
}

// Reopened returns a node as a rolling drain leaves it. That has waited for it to be Ready, and lifts only a cordon of its own.
func Reopened(node *corev1.Node) *corev1.Node {
	if mark, _ := nodestate.DrainOf(node); node.Spec.Unschedulable && (mark == nil || !mark.Cordoned) {
		return node
	}
	return cluster.Uncordoned(cluster.Recovered(node))
}
