package drain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/slackwater-dev/slackwater/internal/nodestate"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/words"
)

// run is one call of Run.
type run struct {
	*session
	Request
	id      string
	started time.Time
	targets []*target

	// events counts the Kubernetes events that are still being sent.
	events sync.WaitGroup
	// plan is the first that was made.
	plan  *result.Plan
	moves moves
	pods  []result.DrainedPod
	// findings are about replacements that the run gave up waiting for.
	findings []result.Finding
	// undone is true if the run made changes, and took them back.
	undone bool
}

func newRun(s *session, request Request) *run {
	request.Policy.KeepBudgets = request.Policy.KeepBudgets || request.KeepBudgets
	return &run{session: s, Request: request, id: rand.String(8), started: s.clock.Now(), moves: newMoves()}
}

// hurried reports whether the nodes have a deadline.
func (r *run) hurried() bool { return !r.Policy.Deadline.IsZero() }

func (r *run) execute(ctx context.Context) error {
	if err := r.survey(ctx); err != nil {
		return err
	}
	queue := slices.DeleteFunc(slices.Clone(r.targets), func(t *target) bool { return t.now().done })
	if len(queue) > 0 && !r.hurried() {
		var err error
		if queue, err = r.approve(ctx, queue); err != nil {
			return err
		}
	}
	if len(queue) > 0 && r.Confirm != nil && !r.Confirm(ctx, names(queue)) {
		return refusal{reason: errors.New("it was not confirmed")}
	}
	if err := r.recoverEarlier(ctx); err != nil {
		return err
	}
	size := r.waveSize(len(r.targets))
	for first := true; len(queue) > 0; first = false {
		n := min(size, len(queue))
		w := wave{run: r, nodes: queue[:n], claims: queue[:n], last: n == len(queue)}
		if !r.rolling() {
			// The whole set is closed at once, so that no pod moves twice.
			if w.claims = nil; first {
				w.claims = queue
			}
		}
		if err := w.execute(ctx); err != nil {
			return err
		}
		queue = queue[n:]
	}
	if r.rolling() {
		return r.forgetReturned(ctx)
	}
	return r.checkStillEmpty(ctx, size)
}

// survey learns all that can be known without changing or planning anything.
func (r *run) survey(ctx context.Context) error {
	nodes, err := r.findNodes(ctx, r.Nodes, r.Selector)
	if err != nil {
		return err
	}
	kept, err := keptDeadline(r.Policy.Deadline, nodes, r.clock.Now())
	if err != nil {
		return err
	}
	if !kept.Equal(r.Policy.Deadline) {
		r.Policy.Deadline = kept
		r.say(Warning, "", "keeping the earlier drain's deadline, %s; uncordon drops it", kept.Format(time.RFC3339))
	}
	for _, node := range nodes {
		t := &target{name: node.Name, uid: node.UID}
		t.found, _ = nodestate.DrainOf(node) // keptDeadline has read them all.
		t.cordoned, t.done = node.Spec.Unschedulable, r.finishedEarlier(node, t.found)
		if t.done {
			r.say(Finished, t.name, "%s was finished by an earlier run", t.name)
		}
		r.targets = append(r.targets, t)
	}
	r.By = r.identify(ctx, r.Author)
	return r.checkRights(ctx)
}

// finishedEarlier is true only after a hook. Draining an empty node again costs nothing.
func (r *run) finishedEarlier(node *corev1.Node, mark *nodestate.Drain) bool {
	switch {
	case mark == nil || r.Hook == nil || mark.Hooked != r.Hook.digest():
		return false
	case r.rolling():
		return mark.Phase == nodestate.Returned
	default:
		return mark.Phase == nodestate.Drained && node.Spec.Unschedulable
	}
}

// approve plans the drain before anything is changed, and returns the nodes in their order.
func (r *run) approve(ctx context.Context, queue []*target) ([]*target, error) {
	b, err := r.replan(ctx, queue)
	if err != nil {
		return nil, err
	}
	if err := r.judge(b.plan.Plan); err != nil {
		return nil, err
	}
	r.adopt(b.plan.Plan)
	if r.Reserve != nil && len(b.plan.Reservations) > 0 {
		if _, err := harmlessClass(b.snapshot); err != nil {
			return nil, err
		}
	}
	// Nodes that an earlier run left closed go first: in a rolling run they count as unavailable.
	rank := func(t *target) int {
		if r.rolling() && t.found != nil && t.cordoned {
			return -1
		}
		return slices.Index(b.plan.Nodes, t.name)
	}
	slices.SortStableFunc(queue, func(a, b *target) int { return rank(a) - rank(b) })
	return queue, nil
}

func (r *run) adopt(plan *result.Plan) {
	r.plan = plan
	r.emit(Event{Kind: Planned, Plan: plan})
}

// checkStillEmpty looks for pods that later waves sent to the nodes of earlier ones.
func (r *run) checkStillEmpty(ctx context.Context, size int) error {
	if len(r.targets) <= size {
		return nil
	}
	return each(r.targets, func(t *target) error {
		pods, err := r.podsOn(ctx, t.name)
		pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !r.moves.cameBack(pod) })
		if err != nil || len(pods) == 0 {
			return err
		}
		t.note(func(s *standing) { s.done = false })
		return fmt.Errorf("%s landed on %s after it was drained, %s/%s among them", words.Count(len(pods), "replacement"), t.name, pods[0].Namespace, pods[0].Name)
	})
}

// limited applies --timeout to one wait.
func (r *run) limited(ctx context.Context) (context.Context, context.CancelFunc) {
	if r.Timeout <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("--timeout %s passed", r.Timeout))
}
