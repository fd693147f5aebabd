package scheduler

import (
	"iter"
	"math"
	"slices"

	fwk "k8s.io/kube-scheduler/framework"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// tenant is a pod as a possible victim.
type tenant struct {
	priority int32
	started  int64
	takes    room
	// freed is what it and all less important pods take together.
	freed room
}

// tenants returns the node's pods, the most important first.
func (n *node) tenants() []tenant {
	if n.ranked != nil {
		return n.ranked
	}
	pods := slices.SortedFunc(slices.Values(n.Pods), func(a, b fwk.PodInfo) int { return compareImportance(a.GetPod(), b.GetPod()) })
	n.ranked = make([]tenant, len(pods))
	var freed room
	for i, pod := range slices.Backward(pods) {
		requests := pod.CalculateResource().Resource
		takes := room{requests.GetMilliCPU(), requests.GetMemory(), 1}
		freed = freed.plus(takes)
		n.ranked[i] = tenant{cluster.Priority(pod.GetPod()), started(pod.GetPod()), takes, freed}
	}
	return n.ranked
}

// prospect is a node on which preemption may make room, and a guess at how the scheduler would rank that.
type prospect struct {
	*node
	guess [4]int64
	order int
}

// prospectOn picks victims as upstream does, but by room alone. It returns
// false only where upstream would find none.
func (a *Attempt) prospectOn(n *node) (prospect, bool) {
	priority := cluster.Priority(a.pod)
	if n.lowest >= priority || a.refused.byTaints(n.Node()) || a.refused.bySpread(n.Node()) && !a.tiedTo(n) {
		return prospect{}, false
	}
	tenants := n.tenants()
	first := slices.IndexFunc(tenants, func(t tenant) bool { return t.priority < priority })
	if first < 0 {
		return prospect{}, false
	}
	left := n.free.plus(tenants[first].freed)
	if !left.holds(a.wants) {
		return prospect{}, false
	}
	// A node that lacks no room has some other obstacle, and comes last.
	p := prospect{node: n, guess: [4]int64{math.MaxInt64}}
	for _, t := range tenants[first:] {
		if kept := left.minus(t.takes); kept.holds(a.wants) {
			left = kept
			continue
		}
		if p.guess[2] == 0 {
			p.guess[0], p.guess[3] = int64(t.priority), -t.started
		}
		p.guess[1] += weight(t.priority)
		p.guess[2]++
	}
	return p, true
}

// outranked reports whether every set of victims that frees enough room on a node ranks worse than some other way.
func (a *Attempt) outranked(n *node, other [5]int64) bool {
	if other[0] > 0 {
		return false // That one breaks a budget.
	}
	// These are all that could be victims without making the highest priority among them worse.
	tenants := n.tenants()
	first := slices.IndexFunc(tenants, func(t tenant) bool { return int64(t.priority) <= other[1] })
	if first < 0 || !n.free.plus(tenants[first].freed).holds(a.wants) {
		return true
	}
	tenants = tenants[first:]
	lower := slices.IndexFunc(tenants, func(t tenant) bool { return int64(t.priority) < other[1] })
	if lower >= 0 && n.free.plus(tenants[lower].freed).holds(a.wants) {
		return false
	}
	// So one victim has that very priority. At best the others have the lowest, and are the largest.
	top, lowest := tenants[0].priority, tenants[len(tenants)-1].priority
	count, youngest := a.fewestVictims(n, tenants), int64(math.MinInt64)
	for _, t := range tenants {
		if t.priority == top && (count > 1 || n.free.plus(t.takes).holds(a.wants)) {
			youngest = max(youngest, t.started)
		}
	}
	return slices.Compare([]int64{weight(top) + (count-1)*weight(lowest), count, -youngest}, other[2:]) > 0
}

// fewestVictims returns a number of these tenants, of which fewer cannot free enough room.
func (a *Attempt) fewestVictims(n *node, tenants []tenant) int64 {
	if slices.ContainsFunc(tenants, func(t tenant) bool { return n.free.plus(t.takes).holds(a.wants) }) {
		return 1
	}
	fewest := int64(2)
	for resource, wanted := range a.wants {
		amounts := slice.Map(tenants, func(t tenant) int64 { return t.takes[resource] })
		slices.Sort(amounts)
		count, free := 0, n.free[resource]
		for ; wanted > 0 && free < wanted && count < len(amounts); count++ {
			free += amounts[len(amounts)-1-count]
		}
		fewest = max(fewest, int64(count))
	}
	return fewest
}

// prospects yields every node that is worth a dry run, the likeliest first. Where there are
// so many that the real scheduler takes a sample, they come a sample at a time.
func (a *Attempt) prospects(sample int) iter.Seq2[prospect, bool] {
	return func(yield func(p prospect, sampled bool) bool) {
		var batch []prospect
		nodes, sampled := a.scheduler.nodes, false
		for i := range nodes {
			if p, ok := a.prospectOn(nodes[(a.scheduler.search.cursor+i)%len(nodes)]); ok {
				p.order = i
				batch = append(batch, p)
			}
			if len(batch) <= sample && i < len(nodes)-1 {
				continue
			}
			sampled = sampled || len(batch) > min(sample, SampledAbove)
			slices.SortStableFunc(batch, func(a, b prospect) int { return slices.Compare(a.guess[:], b.guess[:]) })
			for _, p := range batch {
				if !yield(p, sampled) {
					return
				}
			}
			batch = batch[:0]
		}
	}
}
