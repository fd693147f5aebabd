package plan

import (
	"context"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/evacuate"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/sim"
	"github.com/slackwater-dev/slackwater/internal/sim/drainer"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// judgeInBestOrder plays the drain again for as long as a play shows a better order, or a surge that stalls.
// Among thousands of pods with little room, some other is always outrun, so that search has a limit.
func judgeInBestOrder(ctx context.Context, d *drain, w *world) (*judgement, error) {
	for plays := 1; ; plays++ {
		var reordered bool
		j, err := w.play(ctx, d, func(j *judgement) {
			conclude(j, d)
			j.rewind()
			if reordered = dropStalledSurges(d, j) || plays < playsFor(j) && moveAhead(d, j) || moveBack(d, j); !reordered {
				certify(j, d)
			}
		})
		if err != nil || !reordered {
			return j, err
		}
	}
}

// moveAhead moves ahead each pod whose room a lower one took, and reports whether there was any.
func moveAhead(d *drain, j *judgement) bool {
	outrun := outrunPods(d, j)
	d.Policy.First = slices.SortedFunc(slices.Values(slices.Concat(d.Policy.First, outrun)), ref.Compare)
	return len(outrun) > 0
}

// moveBack moves a webhook's backend that was lost to the end, and reports whether there was one.
func moveBack(d *drain, j *judgement) bool {
	backends := backendsOf(j)
	lost := slice.Where(j.leaving, func(e *departure) bool {
		return slices.Contains(backends, ref.To(e.object)) && e.replica.Outcome != result.Placed
	})
	if len(lost) > 0 {
		// Those after the first may have failed only because it did.
		first := slices.MinFunc(lost, func(a, b *departure) int { return ptr.Deref(a.replica.Step, 0) - ptr.Deref(b.replica.Step, 0) })
		d.Policy.Last = append(d.Policy.Last, ref.To(first.object))
	}
	return len(lost) > 0
}

// backendsOf returns the pods that the play moved apart from the rest, because they answer for a webhook.
func backendsOf(j *judgement) (backends []ref.Object) {
	for _, e := range sim.Events[*drainer.BackendsApart](j.Sim) {
		backends = append(backends, e.Leaving...)
	}
	return backends
}

// orderOf returns the policy that the play followed.
func orderOf(d *drain, j *judgement) evacuate.Policy {
	policy := d.Policy
	policy.Backends = backendsOf(j)
	return policy
}

// outrunPods returns the pods that found no free room, although a lower pod's replacement went to a node that they fitted.
// System-critical pods keep their place at the end: the others may need them in order to stop.
func outrunPods(d *drain, j *judgement) (pods []ref.Object) {
	order := orderOf(d, j)
	for _, high := range j.leaving {
		name := ref.To(high.object)
		if !high.replica.lacksRoom() || high.Next == nil || cluster.Critical(high.object) || slices.Contains(order.First, name) {
			continue
		}
		attempt := j.Scheduler.Try(high.Next.Unbound)
		if slices.ContainsFunc(j.turns[high.turn].leaving, func(low *departure) bool {
			lower := cluster.Priority(low.object) < cluster.Priority(high.object) && order.Before(low.object, high.object)
			return lower && low.Next != nil && attempt.Fits(low.Next.Spec.NodeName)
		}) {
			pods = append(pods, name)
		}
	}
	return pods
}
