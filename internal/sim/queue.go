package sim

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/budget"
	"github.com/slackwater-dev/slackwater/internal/sim/scheduler"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// Queue is the scheduler as an actor: it tries the Pending pods whenever one may have come to fit.
type Queue struct {
	// AssumeFit starts each pod that is not excused without choosing its node. That is for a caller who can prove that all fit.
	AssumeFit bool

	s    *Sim
	wake func()
	// pods may hold some that have moved on since.
	pods []*Pod
	full scheduler.Full
}

func newQueue(s *Sim) *Queue {
	q := &Queue{s: s, full: scheduler.Full{}}
	q.wake = s.Waker(scheduling, q.pass)
	On(s, func(e *Queued) { q.add(e.Pod) })
	On(s, func(*Removal) { q.wake() })
	On(s, func(*NodeChange) { q.wake() })
	return q
}

func (q *Queue) add(p *Pod) {
	q.pods = append(q.pods, p)
	q.wake()
}

// Waiting returns the pods that have no node, in the scheduler's order: by priority, then by age.
func (q *Queue) Waiting() []*Pod {
	waiting := slice.Where(q.pods, (*Pod).Waiting)
	slices.SortStableFunc(waiting, func(a, b *Pod) int {
		return cmp.Or(cmp.Compare(cluster.Priority(b.Pod), cluster.Priority(a.Pod)), cmp.Compare(a.Serial, b.Serial))
	})
	return waiting
}

// pass goes through the queue once. A pod that it places may let an earlier one in, so it then asks for another.
func (q *Queue) pass() {
	waiting, noRoom := q.Waiting(), map[scheduler.Shape]bool{}
	q.pods = nil
	for _, p := range waiting {
		switch {
		case q.AssumeFit && !p.Replica.Excused:
			p.Phase = Starting
			q.s.Record(&Bound{Pod: p})
		case !q.AssumeFit && !noRoom[p.Shape] && q.s.Err() == nil && q.place(p):
			q.wake()
		default:
			noRoom[p.Shape], q.pods = true, append(q.pods, p)
		}
	}
}

// place binds a pod where the scheduler would, by preemption if need be.
func (q *Queue) place(p *Pod) bool {
	if q.s.Scheduler.LacksRoom(p.Pod, p.Shape, q.full) {
		return false
	}
	attempt := q.s.Scheduler.Try(p.Pod)
	node := attempt.Best()
	var wait time.Duration
	if node == "" {
		ways := attempt.Preemptions(q.s.Budgets)
		if len(ways) == 0 {
			return false
		}
		wait, p.nominated = q.preempt(p, attempt, ways), true
		node, attempt = ways[0].Node, q.s.Scheduler.Try(p.Pod)
	}
	p.Pod, p.Phase = attempt.Place(node), Starting
	q.s.Record(&Bound{Pod: p, Wait: wait})
	return true
}

// preempt takes the victims of the first way to make room. Their room is spoken for at once, and it returns how long they take to stop.
func (q *Queue) preempt(by *Pod, attempt *scheduler.Attempt, ways []scheduler.Preemption) (wait time.Duration) {
	chosen := ways[0]
	// Ties are judged while every victim is still in place.
	ties := make([][]*corev1.Pod, len(chosen.Victims))
	for i, victim := range chosen.Victims {
		ties[i] = attempt.Peers(chosen, victim)
		for _, other := range ways[1:] {
			if other.TiesWith(chosen) {
				ties[i] = append(ties[i], other.Victims...)
			}
		}
	}
	for i, object := range chosen.Victims {
		victim := q.s.Track(object)
		if victim.nominated && victim.Phase == Starting {
			// It never ran, so it only loses its claim to the node.
			q.s.Scheduler.Unbind(victim.Pod)
			victim.Pod, victim.Phase, victim.nominated = victim.Unbound, Pending, false
			q.add(victim)
			continue
		}
		if !victim.Ended() {
			q.s.Record(&Preemption{Victim: victim, By: by, Ties: ties[i], Protected: q.protected(victim)})
			q.s.API.Delete(victim, Preempted)
			q.limitChain(victim, by)
		}
		wait = max(wait, q.s.Kubelets.StopsIn(victim))
		q.s.API.Remove(victim)
	}
	return wait
}

// protected reports whether a budget would refuse to let the pod go.
func (q *Queue) protected(p *Pod) bool {
	return p.Serving() && slices.ContainsFunc(q.s.Budgets.Covering(p.Pod), func(b *budget.Budget) bool { return b.Allowed() == 0 })
}

// longestChain is how often one replica may be preempted before we give up.
const longestChain = 1000

func (q *Queue) limitChain(victim, by *Pod) {
	times := 0
	for p := victim; p != nil && p.Cause == Preempted; p = p.Previous {
		times++
	}
	if times > longestChain {
		q.s.err = fmt.Errorf("the chain of preemptions does not end: %s is displaced over %d times, last by %s",
			victim.Replica.Name, longestChain, by.Replica.Name)
	}
}

// Explain records why each pod that the scenario has left without a node fits none.
func (q *Queue) Explain() {
	reasons := map[scheduler.Shape]string{}
	for _, p := range q.Waiting() {
		if p.Serial == 0 && p == p.Replica.First {
			continue
		}
		if reasons[p.Shape] == "" {
			reasons[p.Shape] = q.s.Scheduler.Try(p.Pod).Explain()
		}
		q.s.Record(&Unschedulable{Pod: p, Why: reasons[p.Shape]})
	}
}
