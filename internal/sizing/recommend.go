package sizing

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// recommend picks the cheapest split that takes the death of a pod. Among equals
// today's stays, as a change has a price of its own. It returns no option if none fits.
func (q Question) recommend(options []option) (option, string) {
	current := slice.First(options, func(o option) bool { return o.Current })
	if q.indivisible != "" {
		return current, q.indivisible + ", so another number of replicas works only if the application can divide its work that way."
	}
	usable := slice.Where(options, func(o option) bool { return o.Nodes != nil })
	priced := !slices.ContainsFunc(usable, func(o option) bool { return o.CostPerHour == nil })
	cost := func(o option) float64 {
		if priced {
			return *o.CostPerHour
		}
		return q.capacity(o)
	}
	slices.SortFunc(usable, func(a, b option) int {
		return cmp.Or(
			cmp.Compare(q.overload(a), q.overload(b)),
			penalty(takesNodeLoss(current) && !takesNodeLoss(a))-penalty(takesNodeLoss(current) && !takesNodeLoss(b)),
			cmp.Compare(cost(a), cost(b)),
			penalty(!a.Current)-penalty(!b.Current),
			a.Replicas-b.Replicas,
		)
	})
	i := slices.IndexFunc(usable, func(o option) bool { return q.obstacleTo(o) == "" })
	switch {
	case len(usable) == 0:
		return option{}, "The pod fits none of these nodes, with any number of replicas."
	case i == 0:
		return usable[0], q.reason(current, usable[0], priced)
	}
	ruledOut := fmt.Sprintf("A split into %d pods would be better, but %s.", usable[0].Replicas, q.obstacleTo(usable[0]))
	if i < 0 {
		return option{}, "Today's pod fits none of these nodes. " + ruledOut
	}
	return usable[i], q.lossOfOne(usable[i]) + ". " + ruledOut
}

// keptMemory says, where it bears on the advice, that memory was not divided.
func (q Question) keptMemory(best option) string {
	memory := q.Pod.working()[corev1.ResourceMemory]
	if q.Pod.FixedMemory != nil || memory == 0 || best.Replicas > 0 && best.Replicas <= q.Replicas {
		return ""
	}
	return fmt.Sprintf(" Each pod keeps its %s of memory. To divide that too, state what the process needs at no load with --fixed-memory.",
		cluster.Format(corev1.ResourceMemory, memory))
}

// penalty sorts the options with a drawback last.
func penalty(drawback bool) int {
	if drawback {
		return 1
	}
	return 0
}

// overload is by how much one pod's death takes the rest past safeLoad.
func (q Question) overload(o option) float64 {
	return max(0, ptr.Deref(o.SurvivorLoadPercent, math.Inf(1))-q.safeLoad())
}

func takesNodeLoss(o option) bool { return ptr.Deref(o.NodeLossLoadPercent, math.Inf(1)) <= 100 }

// capacity stands in for a price: the option's nodes, measured in today's pods.
func (q Question) capacity(o option) float64 {
	var pods float64
	working := q.Pod.working()
	for _, name := range working.Names() {
		pods += float64(o.shape.Free[name]) / float64(working[name])
	}
	return pods * float64(*o.Nodes)
}

func (q Question) reason(current, best option, priced bool) string {
	limit := english.Percent(q.safeLoad())
	switch {
	case len(q.Pod.working()) == 0:
		return "It requests no CPU or memory, so there is nothing to split. State its requests first."
	case q.overload(best) > 0:
		return fmt.Sprintf("%s. No split that fits keeps the load within %s, so add more replicas of today's size.", q.lossOfOne(best), limit)
	case best.Current && priced:
		return fmt.Sprintf("%s. That is within the safe limit of %s, and no other safe split costs less.", q.lossOfOne(best), limit)
	case best.Current:
		return fmt.Sprintf("%s. That is within the safe limit of %s, and no other safe split needs fewer nodes.", q.lossOfOne(best), limit)
	case current.Nodes == nil:
		return fmt.Sprintf("Today's pod fits none of these nodes. %s.", q.lossOfOne(best))
	case q.overload(current) > 0:
		if takesNodeLoss(current) && takesNodeLoss(best) {
			limit += " and still survives the loss of a node"
		}
		return fmt.Sprintf("%s. This is the cheapest split that keeps the remaining pods within %s. "+
			"They then carry %s, and the pods fill %s.",
			q.lossOfOne(current), limit, english.Percent(*best.SurvivorLoadPercent), nodesOf(best))
	case priced:
		return fmt.Sprintf("It costs %s an hour, where today's pods cost %s. %s.",
			english.Price(*best.CostPerHour), english.Price(*current.CostPerHour), q.lossOfOne(best))
	}
	return fmt.Sprintf("It fills %s, where today's pods fill %s. %s.", nodesOf(best), nodesOf(current), q.lossOfOne(best))
}

func (q Question) lossOfOne(o option) string {
	pods := english.Count(o.MinReplicas, "pod")
	if q.scale.Autoscaler != nil {
		pods = "the autoscaler's minimum of " + pods
	}
	if o.SurvivorLoadPercent == nil {
		return fmt.Sprintf("With %s, losing one is an outage", pods)
	}
	return fmt.Sprintf("With %s, losing one raises the load of the others from %s to %s",
		pods, english.Percent(q.Utilization), english.Percent(*o.SurvivorLoadPercent))
}

func nodesOf(o option) string { return english.Count(*o.Nodes, "node") + " of " + o.shape.Name }
