// Package drainer is Slackwater's own drain as an actor. Like the real one, it only carries out what evacuate.Step decides.
package drainer

import (
	"slices"
	"time"

	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/evacuate"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/sim"
	"github.com/slackwater-dev/slackwater/internal/sim/controllers"
	"github.com/slackwater-dev/slackwater/internal/sim/operator"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// Options say what to drain, and how.
type Options struct {
	// Turns has the groups of nodes that are drained together, in order.
	Turns  [][]string
	Filter evacuate.Filter
	Policy evacuate.Policy
	// Rolling returns each group to service before the next is cordoned. Otherwise the caller has cordoned them all.
	Rolling bool
	// BalancerWait is how long a group is out of the load balancers before its pods go. Zero leaves it in them.
	BalancerWait time.Duration
	// Until says what the last group waits for.
	Until evacuate.Until
	// Reserve, if set, gets the nodes that some pods will need, and returns how long they wait for that.
	Reserve func(leaving []*sim.Pod) time.Duration
	// Surge starts a Deployment's replacement first. Stalls says where that is known not to work, and why.
	Surge  bool
	Stalls map[Departure]string
}

// Departure is one time that a replica leaves a node. In a rolling drain there may be several.
type Departure struct {
	Replica ref.Object
	Turn    int
}

type drainer struct {
	Options
	s         *sim.Sim
	owners    *controllers.Owners
	operators *operator.Actor
	view      *view
	chosen    map[string]bool
	wake      func()
	// continued has the workloads and budgets whose starting pods have been looked at.
	continued map[ref.Object]bool

	// turn counts from 0, and leaving has its pods.
	turn    int
	leaving []*sim.Pod
	spec    evacuate.Spec
	status  evacuate.Status
	history *evacuate.History
	held    map[*sim.Pod]bool
	// alarms cancel the wake-up at each pod's last moment.
	alarms map[*sim.Pod]func()
	// cancelTurnEnd is set while a turn waits in vain, and is about to be ended.
	cancelTurnEnd func()
}

// Start begins a drain. It goes on as the simulation runs.
func Start(s *sim.Sim, owners *controllers.Owners, options Options) {
	d := &drainer{
		Options: options, s: s, owners: owners, operators: operator.Start(s), view: newView(s),
		chosen: map[string]bool{}, continued: map[ref.Object]bool{}, held: map[*sim.Pod]bool{}, alarms: map[*sim.Pod]func(){},
	}
	// The plan names the flags that are missing, and shows what would happen with them.
	d.Filter.Force, d.Filter.IgnoreDaemonSets, d.Filter.DeleteEmptyDirData = true, true, true
	nodes := slices.Concat(d.Turns...)
	for _, node := range nodes {
		d.chosen[node] = true
	}
	if !d.Rolling {
		d.history = evacuate.NewHistory(d.view, nodes)
	}
	d.wake = s.Waker(sim.Drainers, d.step)
	if len(d.Policy.First) > 0 || d.Surge { // Nothing else waits for a node.
		sim.On(s, func(*sim.Bound) { d.wake() })
	}
	sim.On(s, func(*sim.Available) { d.wake() })
	sim.On(s, func(*sim.Removal) { d.wake() })
	sim.On(s, func(*operator.SwitchedOver) { d.wake() })
	s.WhenBackingOff(d.skipBackOff)
	s.WhenIdle(d.giveUp)
	d.beginTurn()
}

func (d *drainer) over() bool { return d.turn == len(d.Turns) }

// step asks what to do now, and does it. After any action the other actors react first.
func (d *drainer) step() {
	if d.over() {
		return
	}
	d.expect(func(p *sim.Pod) bool { return p.Next == nil })
	var decision evacuate.Decision
	d.status, decision = evacuate.Step(d.spec, d.status, d.view, d.s.Time())
	if slices.ContainsFunc(decision.Actions, func(a evacuate.Action) bool { return !a.Probe }) {
		d.s.Step++
	}
	for _, a := range decision.Actions {
		if d.status.Record(a, d.apply(a), nil); a.Probe {
			d.hold(d.s.Track(a.Pod))
		} else {
			d.wake()
		}
	}
	for _, state := range d.status.Pods {
		p := d.s.Track(state.Object)
		if state.State == evacuate.Held {
			d.hold(p)
		}
		if state.State == evacuate.Surging && d.returned(p.Replica.Current) {
			d.abandon(p)
		}
	}
	if decision.Phase == evacuate.Done {
		d.endTurn()
	}
}

func (d *drainer) hold(p *sim.Pod) {
	if !d.held[p] {
		d.held[p] = true
		d.s.Record(&Held{Pod: p})
		d.s.Record(&sim.EvictionRefused{Pod: p})
	}
}

func (d *drainer) apply(a evacuate.Action) evacuate.Outcome {
	if a.Probe {
		return evacuate.RefusedByBudget
	}
	p := d.s.Track(a.Pod)
	if !slices.Contains(d.leaving, p) {
		d.add(p) // It came after the turn had begun.
	}
	if a.Method == evacuate.Evict && d.operators.Intercepts(p) {
		d.hold(p)
		return evacuate.Denied
	}
	if a.Method == evacuate.Release {
		p.Released = true
		d.s.Record(&Released{Pod: p})
		d.owners.Replace(p)
		return evacuate.Accepted
	}
	if cancel := d.alarms[p]; cancel != nil {
		cancel()
	}
	cause := sim.Evicted
	if d.Policy.DisableEviction && !a.Due {
		cause = sim.Deleted
	}
	d.s.Record(&Signalled{Pod: p, Action: a, Early: p.Released && !p.Replica.Current.Serving(), Placed: p.Next.Bound()})
	d.s.API.DeleteWithin(p, cause, a.Grace)
	return evacuate.Accepted
}

// expect tells Step of the replacements that will not start, as its plan tells a real drain. It reports whether that is news.
func (d *drainer) expect(hopeless func(*sim.Pod) bool) (news bool) {
	for _, p := range d.leaving {
		if planned := d.spec.Plan.Pods[ref.To(p)]; p.Ended() && planned.Outcome == "" && hopeless(p) {
			planned.Outcome, news = result.Pending, true
			d.spec.Plan.Expect(p.Pod, p.Replica.Workload, planned)
		}
	}
	return news
}

// left returns the pods that the turn has yet to remove.
func (d *drainer) left() []*sim.Pod {
	return slice.Where(d.leaving, func(p *sim.Pod) bool {
		state := d.status.Pod(p.UID)
		return p.Bound() && state != nil && state.State != evacuate.Abandoned && state.State != evacuate.Returned
	})
}

// goOn ends a wait for replacements that will not start, and reports whether there was one.
func (d *drainer) goOn(mayStart func(*sim.Pod) bool) bool {
	switch {
	case d.over():
		return false
	case len(d.left()) == 0 && d.spec.Until == evacuate.UntilRecovered:
		// The nodes' return might have helped, so a real drain waits even for a replacement that its plan gave up.
		d.cancelTurnEnd = d.s.After(evacuate.AcceptedLossPatience, d.endTurn)
	case len(d.left()) == 0:
		d.endTurn()
	case d.expect(func(p *sim.Pod) bool { return !p.Replica.Current.Serving() && !mayStart(p.Replica.Current) }):
		d.wake()
	default:
		return false
	}
	return true
}

// skipBackOff goes on, since no drain waits for a Job's replacement. It does wait for a pod that may have to be near one.
func (d *drainer) skipBackOff() bool {
	unsent := func(next *sim.Pod) bool { return next != nil && next.Phase == sim.Unsent }
	follows := func(p *sim.Pod) bool {
		rules := d.s.Scheduler.RulesOf(p.Pod)
		return p.Serial > 0 && rules.FollowsAny() && slices.ContainsFunc(d.s.Replicas, func(r *sim.Replica) bool {
			return unsent(r.Current) && rules.Follows(d.s.Scheduler.RulesOf(r.Current.Pod))
		})
	}
	return !slices.ContainsFunc(d.s.Queue.Waiting(), follows) && d.goOn(unsent)
}

// giveUp ends a wait that nothing else will, so that the plan goes on to show the rest.
func (d *drainer) giveUp() bool {
	if acted := d.goOn(func(*sim.Pod) bool { return false }); acted || d.over() {
		return acted
	}
	stuck := slice.Where(d.left(), func(p *sim.Pod) bool { return d.held[p] || p.Released })
	if len(stuck) == 0 {
		stuck = d.left()
	}
	d.abandon(stuck...)
	return true
}

func (d *drainer) abandon(pods ...*sim.Pod) {
	for _, p := range pods {
		d.status.Abandon(p.UID)
		d.s.Record(&Abandoned{Pod: p})
	}
	d.wake()
}
