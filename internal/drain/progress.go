package drain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/slackwater-dev/slackwater/internal/cluster/nodestate"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
	"github.com/slackwater-dev/slackwater/internal/source/live"
)

// pace estimates the time that a run has left. It is safe for concurrent use.
type pace struct {
	mu sync.Mutex
	// planned has the plan's time for each wave. It is nil if there is no plan, or the plan does not finish.
	planned []time.Duration
	// starts has the time at which each wave began, up to the present one.
	starts []time.Time
}

func (p *pace) expect(plan *result.Plan) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if plan.Seconds == nil {
		return
	}
	for _, turn := range slice.GroupBy(plan.Nodes, func(n result.NodePlan) int { return n.Turn }) {
		p.planned = append(p.planned, time.Duration(turn[0].StartSeconds)*time.Second)
	}
	ends := append(slices.Clone(p.planned), time.Duration(*plan.Seconds)*time.Second)[1:]
	for i, end := range ends {
		p.planned[i] = max(0, end-p.planned[i])
	}
}

func (p *pace) startWave(now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.starts = append(p.starts, now)
}

// left corrects the plan by the waves that are over. If they were slower, it adds the difference to each that is to come:
// the plan leaves out hooks, reboots and gates, which take as long on an empty node. It returns 0 if it cannot tell.
func (p *pace) left(now time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	over := len(p.starts) - 1
	if over < 0 || over >= len(p.planned) {
		return 0
	}
	var expected, left time.Duration
	for _, d := range p.planned[:over] {
		expected += d
	}
	took := p.starts[over].Sub(p.starts[0])
	for i, d := range p.planned[over:] {
		if took > expected {
			d += (took - expected) / time.Duration(over)
		} else if expected > 0 {
			d = time.Duration(float64(d) * float64(took) / float64(expected))
		}
		if i == 0 {
			d -= min(d, now.Sub(p.starts[over]))
		}
		left += d
	}
	return left
}

// standing is how far the run has come.
func (r *run) standing() nodestate.Progress {
	now := r.clock.Now()
	return nodestate.Progress{
		At:   now.UTC().Truncate(time.Millisecond),
		Done: len(r.deleted) + slice.Count(r.targets, func(t *target) bool { return t.progress().done }), Total: len(r.deleted) + len(r.targets),
		SecondsLeft: int(r.pace.left(now).Seconds()),
	}
}

// stamp puts the run's progress in a mark that is about to be written anyway.
// The controller's drains are many, and it has a Lease to show that it is alive.
func (r *run) stamp(mark *nodestate.Drain) {
	if r.shared != nil {
		return
	}
	if mark.Progress = r.standing(); r.hookUntimed() {
		mark.Progress.SecondsLeft = 0
	}
}

// hookUntimed reports whether the estimate still leaves out the hook.
func (r *run) hookUntimed() bool {
	r.pace.mu.Lock()
	defer r.pace.mu.Unlock()
	return r.Hook != nil && len(r.pace.starts) < 2
}

// announceStart says which of the run's nodes a wave has, and how long all the rest will take.
func (w wave) announceStart() {
	w.pace.startWave(w.clock.Now())
	s := w.standing()
	if s.Total == 1 || w.Policy.HasDeadline() {
		return
	}
	which := fmt.Sprintf("node %d", s.Done+1)
	if len(w.nodes) > 1 {
		which = fmt.Sprintf("nodes %d to %d", s.Done+1, s.Done+len(w.nodes))
	}
	message := fmt.Sprintf("%s of %d: %s", which, s.Total, english.List(names(w.nodes)))
	if s.SecondsLeft > 0 {
		if message += fmt.Sprintf("; %s left", english.About(time.Duration(s.SecondsLeft)*time.Second)); w.hookUntimed() {
			message += ", plus the time of --exec"
		}
	}
	w.emit(Event{Kind: Started, Message: message, Position: fmt.Sprintf("%s of %d", which, s.Total)})
}

// showLife writes the run's progress now and then, so that whoever finds its nodes can tell that it is alive.
// The function that it returns ends that, and records it if the run has stopped with work left.
func (r *run) showLife(ctx context.Context, queue []*target) (end func(stopped bool)) {
	if r.shared != nil {
		return func(bool) {}
	}
	beating, stop := context.WithCancel(ctx)
	var beats sync.WaitGroup
	next := r.clock.Now().Add(nodestate.ProgressEvery)
	beats.Go(func() {
		for live.Sleep(beating, tick) == nil {
			if now := r.clock.Now(); now.After(next) {
				next = now.Add(nodestate.ProgressEvery)
				r.writeProgress(beating, queue, false)
			}
		}
	})
	return func(stopped bool) {
		stop()
		if beats.Wait(); stopped {
			ctx, cancel := cleanupContext(ctx, requestTimeout/3)
			defer cancel()
			r.writeProgress(ctx, queue, true)
		}
	}
}

// writeProgress takes the last of the run's marked nodes, which is the least likely to be deleted soon. A drain can do without it.
// It goes round target.write, whose record of the mark must not be overtaken by an older answer.
func (r *run) writeProgress(ctx context.Context, queue []*target, stopped bool) {
	for _, t := range slices.Backward(queue) {
		if s := t.progress(); !s.claimed || s.deleted {
			continue
		}
		_, err := r.editNode(ctx, t.name, func(node *corev1.Node) error {
			mark, _ := nodestate.DrainOf(node) // A damaged one is nobody's.
			if mark == nil || mark.Run != r.id {
				return errNotOurs
			}
			r.stamp(mark)
			mark.Progress.Stopped = stopped
			setMark(node, *mark)
			return nil
		})
		if !errors.Is(err, errNotOurs) && !apierrors.IsNotFound(err) {
			return
		}
	}
}
