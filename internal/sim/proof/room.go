package proof

import (
	"iter"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/sim/scheduler"
)

// unblockable reports whether a pod of the class finds a node even if it comes
// last, no leaver has gone but one that it waits for, and every other arrival was placed to thwart it.
func (m *movers) unblockable(c *class) bool {
	if m.followsMover(c) || m.competesForVolumes(c) {
		return false
	}
	if own := c.after[0]; c.size() == 1 && len(c.Spreads) == 0 && own != nil && own.awaited {
		defer m.Scheduler.Mark()()
		if m.leave(own); m.mayPreemptBeforeDetach(c) {
			m.Scheduler.KeepAttached(own.Pod)
		}
	}
	closed := m.closedUntilDetach(c)
	// A spread depends on counts that change, so it is taken out of the plugins' hands.
	open := filtered(m.Scheduler.TryUnspread(c.Pod, c.shape).Feasible(), func(node *corev1.Node) bool { return !slices.Contains(closed, node.Name) })
	if len(c.Spreads) == 0 {
		return !m.around(c).rivalsOf(c).canBlock(open)
	}
	var tried []*leaver
	for _, own := range c.after {
		if !slices.Contains(tried, own) && !m.spreadLeavesRoom(c, own, open) {
			return false
		}
		tried = append(tried, own)
	}
	return true
}

// competesForVolumes reports whether another arrival can take, or pin to a node,
// a volume that this one needs.
func (m *movers) competesForVolumes(c *class) bool {
	unbound := m.Scheduler.HasUnboundClaim(c.Pod)
	exclusive := slices.ContainsFunc(scheduler.ClaimNames(c.Pod), func(name string) bool {
		claim := m.Scheduler.Claim(c.Pod.Namespace, name)
		return claim != nil && cluster.ForOnePod(claim)
	})
	return (unbound || exclusive) && slices.ContainsFunc(m.classes, func(other *class) bool {
		return others(c, other) > 0 &&
			(c.SharesClaim(other.Rules) || unbound && m.scarceVolumes && m.Scheduler.HasUnboundClaim(other.Pod))
	})
}

// others returns how many arrivals of the other class there are beside one of c.
func others(c, other *class) int {
	if c == other {
		return other.size() - 1
	}
	return other.size()
}

// spreadRange is the least and the most that each domain of a spread can count
// before any arrival is placed.
type spreadRange struct {
	scheduler.Spread
	takesPart func(*corev1.Node) bool
	low, high map[string]int
	// floor is the least that the minimum over all domains can be.
	floor int
	// self is 1 if the pod counts towards its own spread.
	self int
	// rivals is how many other arrivals count.
	rivals int
}

func (m *movers) rangeOf(c *class, spread scheduler.Spread, own *leaver) spreadRange {
	r := spreadRange{Spread: spread, takesPart: spread.TakesPart(), high: m.Scheduler.Domains(spread)}
	r.low = maps.Clone(r.high)
	for _, l := range m.leavers {
		if node := m.Scheduler.Node(l.Pod.Spec.NodeName); spread.Counts(l.Pod) && !cluster.Terminating(l.Pod) && r.takesPart(node) {
			r.low[node.Labels[spread.TopologyKey]]--
			if l == own {
				r.high[node.Labels[spread.TopologyKey]]--
			}
		}
	}
	for _, other := range m.classes {
		if spread.Counts(other.Pod) {
			r.rivals += others(c, other)
		}
	}
	if spread.Counts(c.Pod) {
		r.self = 1
	}
	if r.hasMinimum() {
		r.floor = slices.Min(slices.Collect(maps.Values(r.low)))
	}
	return r
}

// hasMinimum is false where there are fewer domains than minDomains: the minimum is then 0.
func (r spreadRange) hasMinimum() bool { return len(r.low) >= int(max(1, ptr.Deref(r.MinDomains, 1))) }

// spare returns how many more pods can land in the node's domain while it stays open to this one.
func (r spreadRange) spare(node *corev1.Node) int {
	return int(r.MaxSkew) + r.floor - r.self - r.high[node.Labels[r.TopologyKey]]
}

// spreadLeavesRoom has two arguments. Either enough domains are open now that
// the rivals cannot close them all; or, since the emptiest domain is always
// open, each domain that could be the emptiest has room that cannot be blocked.
func (m *movers) spreadLeavesRoom(c *class, own *leaver, open iter.Seq[*corev1.Node]) bool {
	ranges := make([]spreadRange, len(c.Spreads))
	for i, spread := range c.Spreads {
		ranges[i] = m.rangeOf(c, spread, own)
	}
	// holds applies the first argument to every spread but one, whose nodes in must accept.
	holds := func(except int, in func(*corev1.Node) bool) bool {
		rivals := m.rivalsOf(c)
		for i, r := range ranges {
			if i != except {
				rivals.closes[r.TopologyKey] += r.rivals
			}
		}
		return !rivals.canBlock(filtered(open, func(node *corev1.Node) bool {
			for i, r := range ranges {
				if !r.takesPart(node) || i != except && r.spare(node) < 0 {
					return false
				}
			}
			return in(node)
		}))
	}
	if holds(-1, func(*corev1.Node) bool { return true }) {
		return true
	}
	for i, r := range ranges {
		if !r.hasMinimum() {
			continue
		}
		ceiling := slices.Min(slices.Collect(maps.Values(r.high))) + r.rivals
		blockable := func(domain string) bool {
			return r.low[domain] <= ceiling && !holds(i, func(node *corev1.Node) bool { return node.Labels[r.TopologyKey] == domain })
		}
		if !slices.ContainsFunc(slices.Sorted(maps.Keys(r.low)), blockable) {
			return true
		}
	}
	return false
}

func filtered(nodes iter.Seq[*corev1.Node], keep func(*corev1.Node) bool) iter.Seq[*corev1.Node] {
	return func(yield func(*corev1.Node) bool) {
		for node := range nodes {
			if keep(node) && !yield(node) {
				return
			}
		}
	}
}
