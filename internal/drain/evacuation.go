package drain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/evacuate"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
	"github.com/slackwater-dev/slackwater/internal/source/live"
)

// evacuation drives evacuate.Step for one group of nodes. It decides nothing about their pods itself.
type evacuation struct {
	*run
	nodes   map[string]nodeWatch
	changed live.Signal
	// requests counts the goroutines that may still call update.
	requests sync.WaitGroup

	// mu guards the rest.
	mu     sync.Mutex
	spec   evacuate.Spec
	status evacuate.Status
	// snapshot is the one that the plan was made from. It is empty until then.
	snapshot *cluster.Snapshot
	// reserved has the Job that holds room for each pod.
	reserved map[ref.Object]*batchv1.Job
	// madePlaceholders is set before the first is asked for.
	madePlaceholders bool
	expiries         expiries
	// failure is why the steps before the evictions failed.
	failure       error
	volumeWarning sync.Once
}

func newEvacuation(r *run, nodes []string, until evacuate.Until) *evacuation {
	spec := evacuate.Spec{
		Nodes: nodes, Filter: r.Filter, Policy: r.Policy, Stage: evacuate.Planning, Until: until, Threshold: r.Threshold,
		Earlier: r.history, ConsentWhenDue: r.ConsentWhenDue, HasTimeout: r.Timeout > 0, MaxInFlight: maxInFlight,
	}
	return &evacuation{run: r, spec: spec, snapshot: cluster.New(cluster.Reading{}), expiries: expiries{asked: map[types.UID]expiry{}}}
}

// update makes a change from beside the loop, and wakes it.
func (e *evacuation) update(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
	e.changed.Notify()
}

// empty returns once the nodes are empty. Until prepare, which runs beside it, has succeeded, only pods at their last moment go.
func (e *evacuation) empty(ctx context.Context, targets []*target, prepare func(context.Context) error) error {
	ctx, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	e.changed, e.nodes = e.changes(ctx, e.spec.Nodes), map[string]nodeWatch{}
	for _, t := range targets {
		e.nodes[t.name] = e.watchNode(ctx, t)
	}
	working, stop := context.WithCancel(ctx)
	e.requests.Go(func() {
		err := prepare(working)
		e.update(func() {
			if e.failure = err; err == nil {
				e.spec.Stage = evacuate.Open
			}
		})
	})
	err := e.loop(working)
	stop()
	e.requests.Wait()
	if ctx.Err() != nil && err != nil && errors.Is(e.failure, context.Cause(ctx)) {
		err = e.failure // It knows what was awaited.
	}
	// One more step reads the last answers.
	e.spec.Stage = evacuate.Planning
	e.step(newView(ctx, e))
	return err
}

func (e *evacuation) loop(ctx context.Context) (err error) {
	var p progress
	for reminder := e.newReminder(); ctx.Err() == nil; {
		if p, err = e.advance(ctx); p.done || err != nil && ctx.Err() == nil {
			return err
		}
		if p.waits = e.unlessSilent(p.waits); p.summary != "" {
			reminder.update(p.summary, p.waits)
		}
		e.changed.Wait(ctx, time.Now().Add(p.pause))
	}
	return whileWaiting(context.Cause(ctx), p.waits)
}

// progress is where an evacuation stands after a step.
type progress struct {
	done bool
	// summary is "" until the evictions begin.
	summary string
	waits   []string
	pause   time.Duration
}

// advance takes one step, and sends its requests.
func (e *evacuation) advance(ctx context.Context) (progress, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	v, p := newView(ctx, e), progress{pause: tick}
	if err := cmp.Or(e.failure, v.err); err != nil {
		return progress{waits: e.status.Waits(e.clock.Now())}, err
	}
	decision := e.step(v)
	for _, action := range decision.Actions {
		e.send(ctx, v, action)
	}
	e.renewExpiries(ctx, v)

	now := e.clock.Now()
	if !decision.WakeAt.IsZero() {
		p.pause = min(tick, decision.WakeAt.Sub(now))
	}
	if e.spec.Stage == evacuate.Open {
		gone := slice.Count(e.status.Pods, func(pod *evacuate.Pod) bool { return pod.State == evacuate.Gone })
		p.summary = fmt.Sprintf("%d of %d pods gone", gone, len(e.status.Pods))
	}
	if p.waits = slices.Concat(v.missing, e.status.Waits(now)); decision.Phase != evacuate.Emptying {
		p.waits = append(p.waits, e.volumeWaits(v, now)...)
	}
	switch err := decision.Err; {
	case errors.Is(err, evacuate.ErrDeadline) || errors.Is(err, evacuate.ErrBlocked):
		return p, whileWaiting(err, p.waits)
	case err != nil || decision.Phase != evacuate.Done || len(p.waits) > 0:
		return p, err
	}
	if late, err := e.lateArrivals(ctx, v); len(late) > 0 || err != nil {
		return p, err
	}
	return progress{done: true}, several(e.status.LeftBehind(now))
}

// step keeps the next status, and passes the news on.
func (e *evacuation) step(v *view) (decision evacuate.Decision) {
	e.status, decision = evacuate.Step(e.spec, e.status, v, e.clock.Now())
	for _, event := range decision.Events {
		e.emit(eventOf(event))
	}
	return decision
}

// lateArrivals asks the server itself, since a watch may be behind. The controller looks for itself, and so does a hook.
func (e *evacuation) lateArrivals(ctx context.Context, v *view) ([]*corev1.Pod, error) {
	if e.shared != nil || e.Hook != nil {
		return nil, nil
	}
	return gather(e.spec.Nodes, func(node string) ([]*corev1.Pod, error) {
		pods, err := e.podsOn(ctx, node)
		return slice.Where(pods, func(pod *corev1.Pod) bool {
			return !e.nodes[node].progress().deleted && e.status.Pod(pod.UID) == nil && e.Filter.Treat(pod, v.Orphaned(pod), e.clock.Now()).Leaves
		}), err
	})
}

// report adds what became of the pods to the run's result.
func (e *evacuation) report() {
	for _, p := range e.status.Pods {
		row := p.DrainedPod
		row.Reason = p.Obstacle(e.clock.Now())
		if e.pods = append(e.pods, row); row.How != result.Remains {
			e.moved = append(e.moved, p.Object)
		}
	}
	e.findings = append(e.findings, e.status.Findings...)
}
