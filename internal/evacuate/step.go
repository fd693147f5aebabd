// Package evacuate decides which pods a drain removes, when, and how. It has no client and no clock.
// The drain, the controller and the simulation all call Step, so a plan cannot promise a wait that the drain does not make.
package evacuate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/result"
)

// Step decides what to do now about one group of nodes, and changes none of its arguments. The zero Status starts a group.
// Call it again when the view has changed, when an action has been answered, and at Decision.WakeAt.
func Step(spec Spec, status Status, view View, now time.Time) (Status, Decision) {
	r := &round{Spec: spec, Status: status.clone(), view: view, now: now, stale: view.Stale()}
	r.replicas, r.replaced = map[ref.Object]*replicas{}, map[*Pod]bool{}
	r.started = cmp.Or(r.started, now)
	r.readAnswers()
	r.observe()
	if !r.Policy.HasDeadline() || r.Until != UntilEmpty {
		for _, name := range slices.SortedFunc(maps.Keys(r.Plan.Goals), ref.Compare) {
			r.replicasOf(name).check()
		}
	}
	r.checkSurges()
	if r.Err == nil {
		r.act(r.moveByLevel())
	}
	r.Phase = r.phase()
	return r.Status, r.Decision
}

// round is one call of Step.
type round struct {
	Spec
	Status
	Decision
	view     View
	now      time.Time
	stale    bool
	replicas map[ref.Object]*replicas
	// replaced has the released pods whose replacement is available.
	replaced map[*Pod]bool
	inFlight int
	// nextDue is the next last moment of any pod. Zero is never.
	nextDue time.Time
}

// reached reports whether a time has come. If not, it asks for a step at that time.
func (r *round) reached(t time.Time) bool {
	if t.After(r.now) {
		r.WakeAt = Earliest(r.WakeAt, t)
	}
	return !t.After(r.now)
}

// lasted reports whether a condition has held for so long without a break. It keeps the start in since.
func (r *round) lasted(condition bool, since *time.Time, limit time.Duration) bool {
	if !condition {
		*since = time.Time{}
		return false
	}
	*since = cmp.Or(*since, r.now)
	return r.reached(since.Add(limit))
}

// fail stops the drain if it may stop, and reports whether it may.
func (r *round) fail(err error) bool {
	if !r.Policy.HasDeadline() && r.Err == nil {
		r.Err = err
	}
	return !r.Policy.HasDeadline()
}

func (r *round) warn(p result.DrainedPod, format string, args ...any) {
	r.Events = append(r.Events, Event{Kind: Warning, Pod: p, Message: fmt.Sprintf(format, args...)})
}

func (r *round) phase() Phase {
	if r.stale || slices.ContainsFunc(r.Pods, (*Pod).awaited) {
		r.checkLimits()
		return Emptying
	}
	// A deadline that has emptied the nodes has overtaken what was to come before the evictions.
	overtaken := r.Policy.HasDeadline() && r.Stage != Planning && (len(r.Pods) > 0 || r.reached(r.Policy.Deadline))
	if len(r.shortfalls) > 0 || r.Stage != Open && !overtaken {
		return Empty
	}
	return Done
}

// BlockedPatience is long enough for an operator to move a pod. That is also the one reason to run a blocked drain.
const BlockedPatience = 10 * time.Minute

// These end a drain that would otherwise wait for ever. Status.Waits says for what.
var (
	ErrDeadline = errors.New("the deadline passed")
	ErrBlocked  = fmt.Errorf("the drain is blocked, and no pod has left for %s (--timeout sets another limit)", BlockedPatience)
)

func (r *round) checkLimits() {
	if r.Policy.HasDeadline() {
		if r.reached(r.Policy.Deadline.Add(overtime)) && r.reached(r.started.Add(overtime)) {
			r.Err = ErrDeadline
		}
		return
	}
	blocked := func(p *Pod) bool {
		if p.awaited() && p.heldBy != "" && slices.ContainsFunc(r.view.Budgets(p.Object), awaitsOperator) {
			return true // The operator may not be running.
		}
		// The user has accepted that these pods will not go unless someone acts, or the drain would not be running.
		return p.exists() && (r.Plan.Pods[p.Pod].Outcome == result.Stuck || r.progress[p.Workload].excused && p.heldBy != "")
	}
	inGrace := func(p *Pod) bool {
		return p.State != Gone && cluster.Terminating(p.Object) && !r.reached(p.Object.DeletionTimestamp.Time)
	}
	quiet := !r.HasTimeout && r.Stage == Open && slices.ContainsFunc(r.Pods, blocked) && !slices.ContainsFunc(r.Pods, inGrace)
	if r.lasted(quiet, &r.quietSince, BlockedPatience) {
		r.fail(ErrBlocked)
	}
}
