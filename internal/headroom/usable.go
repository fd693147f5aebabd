package headroom

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/scheduler"
	"github.com/slackwater-dev/slackwater/internal/words"
)

// usable is the outcome of scaling the workload up in the model.
type usable struct {
	count int
	// barred says why placeholders' room does not count, quota why the next pod
	// would not be created, and unplaced why it would find no node.
	barred, quota, unplaced *reason
	// unproven is true if the scheduler's choices could lower the count.
	unproven bool
}

// measure counts the new pods that can start. It leaves the model without the
// Headroom's placeholders, if the workload can take their room.
//
// Taking them all away is far cheaper than preempting one at a time, and comes
// to the same wherever the scheduler is sure to prefer them as victims.
func (a *assessment) measure() (u usable) {
	pods := make([]*corev1.Pod, a.status.Desired)
	for i := range pods {
		pods[i] = a.target.podNamed(a.snapshot, a.target.podName(i))
	}
	pods, refusal := a.withinQuota(pods)
	if refusal != nil {
		u.quota = because("QuotaExceeded", "The next pod of %s would be refused: %s. %s", a.target.name, refusal.Reason, refusal.Remedy)
	}
	if u.barred = cmp.Or(a.cannotPreempt(), a.hurtsOthers(pods)); u.barred == nil {
		a.displace(a.holding)
	}
	u.count, u.unplaced = a.place(pods)
	if u.unplaced != nil && u.barred == nil && len(a.foreign) > 0 {
		a.displace(a.foreign)
		u.count, u.unplaced = a.place(pods)
	}
	if u.count > 1 && orderMatters(a.scheduler.RulesOf(a.target.pod)) {
		least, complete := a.room().fewest(pods[:u.count])
		if least < u.count {
			u.unplaced = because("PlacementRules", "The spread and affinity of %s let the scheduler choose nodes that leave no place for the next pod. Relax one rule, or raise the amount.", a.target.name)
		}
		u.count, u.unproven = least, !complete
	}
	return u
}

func (a *assessment) room() room { return roomFor(a.scheduler, a.target.pod, a.holding) }

// displace takes away those of the placeholders that the workload outranks.
func (a *assessment) displace(placeholders []*corev1.Pod) {
	for _, pod := range placeholders {
		if cluster.Priority(pod) < cluster.Priority(a.target.pod) {
			a.scheduler.Unbind(pod)
		}
	}
}

// place counts the pods that fit, and says what stops the next.
func (a *assessment) place(pods []*corev1.Pod) (int, *reason) {
	defer a.scheduler.Mark()()
	homeless := a.room().fill(pods)
	if len(homeless) == 0 {
		return len(pods), nil
	}
	code := "NoRoom"
	if rules := a.scheduler.RulesOf(a.target.pod); len(rules.Spreads) > 0 || len(rules.Excludes(rules)) > 0 {
		code = "PlacementRules"
	}
	return len(pods) - len(homeless), because(code, "The next pod of %s would fit nowhere: %s.", a.target.name, a.scheduler.Try(homeless[0]).Explain())
}

func (a *assessment) cannotPreempt() *reason {
	pod := a.target.pod
	switch {
	case !cluster.MayPreempt(pod):
		return because("CannotPreempt", "No placeholder gives way to %s: its PriorityClass %s has preemptionPolicy Never. "+
			"Give it a class that may preempt, or use a CapacityBuffer, whose room is simply empty.", a.target.name, pod.Spec.PriorityClassName)
	case cluster.Priority(pod) <= a.priority:
		return because("CannotPreempt", "No placeholder gives way to %s: its priority of %d is not above their %d. Raise its priority, or lower theirs.",
			a.target.name, cluster.Priority(pod), a.priority)
	}
	return nil
}

// hurtsOthers says why the scheduler could take a real pod while placeholders are left.
func (a *assessment) hurtsOthers(pods []*corev1.Pod) *reason {
	priority := cluster.Priority(a.target.pod)
	if priority <= a.lowest {
		return nil
	}
	// Preemption starts once the free room is gone.
	defer a.scheduler.Mark()()
	free, admits := a.room(), admitting(a.target.pod)
	if len(free.fill(pods)) == 0 {
		return nil
	}
	victimsBelow := func(priority int32) (nodes []string) {
		for node, held := range a.heldBelow(priority) {
			if free.hasSpace(node, held) && admits(a.scheduler.Node(node)) {
				nodes = append(nodes, node)
			}
		}
		return nodes
	}
	const code = "WouldPreemptOthers"
	if nodes := victimsBelow(min(priority, a.priority+1)); len(nodes) > 0 {
		return because(code, "Real pods on %s have a priority of %d or less, so the scheduler would take them as soon as a placeholder. Raise their priority above the placeholders'.",
			slices.Min(nodes), a.priority)
	}
	nodes := victimsBelow(priority)
	if len(nodes) >= scheduler.SampledAbove {
		return because(code, "On %s, %s outranks real pods. The scheduler looks at about %d nodes for a victim, so it may take one of those and miss the placeholders. "+
			"Keep the workload to fewer nodes, or use a CapacityBuffer.", words.Count(len(nodes), "node"), a.target.name, scheduler.SampledAbove)
	}
	for _, pod := range a.holding {
		if covering := a.budgets.Covering(pod); len(nodes) > 0 && len(covering) > 0 {
			return because(code, "Budget %s selects the placeholders, so the scheduler may spare them and take a real pod on %s. Narrow its selector.",
				covering[0].Ref.Short(), slices.Min(nodes))
		}
	}
	return nil
}
