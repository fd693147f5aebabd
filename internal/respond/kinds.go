package respond

import (
	"cmp"
	"slices"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/nodestate"
	"github.com/slackwater-dev/slackwater/internal/order"
)

func (r *round) becomeDue(c *Case) {
	c.Due, c.DueSince = true, cmp.Or(r.earlier(c).DueSince, r.Now)
	policy := order.Policy{Deadline: c.Notice.Deadline}
	for _, pod := range r.PodsOn(c.Node.Name) {
		if !cluster.Active(pod) || !(order.Filter{}).Treat(pod, false, r.Now).Leaves {
			continue
		}
		if by := policy.SignalBy(pod); c.LastMoment.IsZero() || by.Before(c.LastMoment) {
			c.LastMoment = by
		}
	}
}

func (r *round) drain(c *Case) {
	// A dead kubelet never confirms the last stops, so past the deadline it is enough that all were signalled.
	over := c.marked(nodestate.Drained) || c.marked(nodestate.Draining) && r.reached(c.Notice.Deadline)
	c.Done = c.LastMoment.IsZero() && (c.foreign() || over && c.Node.Spec.Unschedulable)
	c.State, c.Task = Draining, Task{Action: Drain, Notice: *c.Notice, By: c.author()}
	r.Disrupted++
}

// maintain drains one node at a time, for as long as the others can wait.
func (r *round) maintain(cases []*Case) {
	var queue []*Case
	busy := false
	for _, c := range cases {
		if !r.reached(c.Notice.Deadline.Add(-r.LeadTime)) {
			continue
		}
		r.becomeDue(c)
		switch begun := c.marked(nodestate.Draining, nodestate.Drained); {
		case !begun && c.otherHandler():
			if !c.LastMoment.IsZero() && r.reached(c.LastMoment) {
				r.drain(c)
			}
		case begun || r.earlier(c).Task.Action == Drain:
			r.drain(c)
			busy = busy || r.Busy(c.Node.Name) || c.marked(nodestate.Draining)
		default:
			queue = append(queue, c)
		}
	}
	for _, c := range queue {
		// The last quarter of a node's time is its own, so that its budgets can still pace it.
		last := cmp.Or(c.LastMoment, c.Notice.Deadline)
		if !busy || r.reached(last.Add(-max(0, last.Sub(c.DueSince)/4))) {
			r.drain(c)
			busy = true
		}
	}
}

// advise cordons at most so many nodes. Advice often comes for a whole pool at once.
func (r *round) advise(cases []*Case, limit int) {
	cordon := func(c *Case) {
		c.State, c.Task = Cordoned, Task{Action: Cordon, Notice: *c.Notice, By: Author}
		limit--
	}
	cases = slices.DeleteFunc(cases, func(c *Case) bool {
		begun := c.marked(nodestate.Cordoned) || r.earlier(c).Task.Action == Cordon
		if begun {
			cordon(c)
			c.Done = c.marked(nodestate.Cordoned)
		}
		return begun
	})
	for _, c := range cases {
		if limit > 0 && !c.Node.Spec.Unschedulable && !c.otherHandler() {
			cordon(c)
		}
	}
}
