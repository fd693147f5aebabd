package proof

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/placeholder"
	"github.com/slackwater-dev/slackwater/internal/sim/scheduler"
	"github.com/slackwater-dev/slackwater/internal/sim/workload"
)

// movers is a Problem with its arrivals grouped, and every pod's rules parsed.
type movers struct {
	*Ground
	classes []*class
	leavers []*leaver
	repeats bool
	// lowestReal also covers the arrivals, which can be preempted once placed.
	lowestReal int32
	// placeholders is the Ground's, or none where they are sure to stay.
	placeholders []*corev1.Pod
	// sums is filled by demandFor, once the classes are final.
	sums map[corev1.ResourceName][]int64
}

// class is arrivals that the scheduler cannot tell apart.
type class struct {
	*scheduler.Rules
	shape    scheduler.Shape
	requests cluster.Amounts
	optional bool
	rollout  *Rollout
	// home is the only node of a DaemonSet's pod that bears on no other node.
	home string
	// after has an entry for each arrival: the leaver that it follows, or nil.
	after []*leaver
}

func (c *class) size() int { return len(c.after) }

type leaver struct {
	*scheduler.Rules
	mayStay, lingers bool
	// awaited is true if its successor is created only once it is gone.
	awaited bool
	rollout *Rollout
}

// leave takes a leaver as far as it ever goes.
func (m *movers) leave(l *leaver) {
	if l.lingers {
		m.Scheduler.Terminate(l.Pod)
	} else {
		m.Scheduler.Unbind(l.Pod)
	}
}

func (p Problem) prepare() *movers {
	m := &movers{Ground: p.Ground, repeats: p.Repeats, lowestReal: p.lowestReal, placeholders: p.placeholders, sums: map[corev1.ResourceName][]int64{}}
	leavers := map[types.UID]*leaver{}
	for _, l := range p.Leavers {
		if p.Scheduler.Bound(l.Pod) {
			leavers[l.Pod.UID] = &leaver{Rules: p.Scheduler.RulesOf(l.Pod), mayStay: l.MayStay, lingers: l.Lingers, rollout: l.Rollout}
			m.leavers = append(m.leavers, leavers[l.Pod.UID])
		}
	}
	type key struct {
		shape    scheduler.Shape
		optional bool
		rollout  *Rollout
	}
	classes := map[key]*class{}
	for _, a := range p.Arrivals {
		k := key{a.Shape, a.Optional, a.Rollout}
		if k.shape == "" {
			k.shape = scheduler.ShapeOf(a.Pod)
		}
		if classes[k] == nil {
			classes[k] = m.newClass(a.Pod)
			classes[k].shape, classes[k].optional, classes[k].rollout = k.shape, a.Optional, a.Rollout
			m.classes = append(m.classes, classes[k])
		}
		var after *leaver
		if a.After != nil {
			after = leavers[a.After.UID]
		}
		if after != nil {
			after.awaited = a.AfterExit
		}
		classes[k].after = append(classes[k].after, after)
		if !placeholder.Is(a.Pod) {
			m.lowestReal = min(m.lowestReal, cluster.Priority(a.Pod))
		}
	}
	return m
}

func (m *movers) newClass(pod *corev1.Pod) *class {
	c := &class{Rules: m.Scheduler.RulesOf(pod), requests: m.Scheduler.Requests(pod)}
	if affinity := pod.Spec.Affinity; cluster.OfDaemonSet(pod) && affinity != nil && affinity.PodAntiAffinity == nil && len(c.Spreads) == 0 {
		c.home = workload.PinnedTo(pod)
	}
	return c
}

// around leaves out the arrivals that are at home on another node than the class.
func (m *movers) around(c *class) *movers {
	if c.home == "" {
		return m
	}
	near := *m
	near.classes, near.sums = nil, map[corev1.ResourceName][]int64{}
	for _, other := range m.classes {
		if other.home == "" || other.home == c.home {
			near.classes = append(near.classes, other)
		}
	}
	return &near
}

// mayHurt reports whether a pod of the class that finds no room could preempt a real pod.
func (m *movers) mayHurt(c *class) bool {
	return cluster.MayPreempt(c.Pod) && cluster.Priority(c.Pod) > m.lowestReal
}

func (m *movers) mustFit(c *class) bool { return !c.optional || m.mayHurt(c) }

// anyMover reports whether related holds for any arrival or leaver.
func (m *movers) anyMover(related func(*scheduler.Rules) bool) bool {
	return slices.ContainsFunc(m.classes, func(c *class) bool { return related(c.Rules) }) ||
		slices.ContainsFunc(m.leavers, func(l *leaver) bool { return related(l.Rules) })
}

func (m *movers) followsMover(c *class) bool { return c.FollowsAny() && m.anyMover(c.Follows) }

// benefits reports whether the other pod's presence can make a node fit for an
// arrival. Everywhere else, more pods only ever mean fewer choices.
func (m *movers) benefits(other *scheduler.Rules) bool {
	return slices.ContainsFunc(m.classes, func(c *class) bool { return c.Follows(other) || c.Counts(other) })
}

// searchable reports whether a search reaches every placement that repeated moves can leave behind.
// It does if each would still be allowed now, which only rules that reach beyond a node can prevent.
func (m *movers) searchable() bool {
	return !m.repeats || !m.anyMover(m.benefits) && !slices.ContainsFunc(m.classes, func(c *class) bool {
		return len(c.Spreads) > 0 || m.anyMover(func(other *scheduler.Rules) bool { return slices.ContainsFunc(c.Excludes(other), scheduler.BeyondNode) })
	})
}

// placeholdersYield reports whether placeholders' room is as good as free: every
// arrival can take it, and the scheduler will always prefer it to a real pod's.
func (m *movers) placeholdersYield() bool {
	var arriving []*class
	placeholders := slices.Clone(m.placeholders)
	for _, c := range m.classes {
		if placeholder.Is(c.Pod) {
			placeholders = append(placeholders, c.Pod)
		} else {
			arriving = append(arriving, c)
		}
	}
	for _, c := range arriving {
		// Preemption starts by taking every lower pod off a node, even one that this pod must be near.
		if !cluster.MayPreempt(c.Pod) || m.mayHurt(c) && (c.FollowsAny() || m.Scheduler.NodeCount() > scheduler.SampledAbove) {
			return false
		}
	}
	return !slices.ContainsFunc(placeholders, func(pod *corev1.Pod) bool {
		rules := m.Scheduler.RulesOf(pod)
		entangled := func(c *class) bool { return c.Follows(rules) || c.Counts(rules) || len(c.Excludes(rules)) > 0 }
		return cluster.Priority(pod) >= m.lowestReal || len(m.Budgets.Covering(pod)) > 0 || slices.ContainsFunc(arriving, entangled)
	})
}

func (m *movers) dropPlaceholders() {
	for _, pod := range m.placeholders {
		m.Scheduler.Unbind(pod)
	}
	m.classes = slices.DeleteFunc(m.classes, func(c *class) bool { return placeholder.Is(c.Pod) })
	m.leavers = slices.DeleteFunc(m.leavers, func(l *leaver) bool { return placeholder.Is(l.Pod) })
}
