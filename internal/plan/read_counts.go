package plan

import (
	"cmp"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/budget"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/cluster/traffic"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/sim"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// counts follows the Ready pods through a play: by workload, by budget, and by the way that clients reach them.
type counts struct {
	ready     map[ref.Object]*gauge
	healthy   map[*budget.Budget]*gauge
	endpoints map[traffic.Access]*gauge
}

// gauge is one such count.
type gauge struct {
	before, lowest, now int
	// lost has the replicas that count, and that stopped serving.
	lost []*replica
	// down is how long it was at zero, not counting a time at zero that lasts to the end.
	down time.Duration
	// reduced is how long it was below before, counted in the same way.
	reduced time.Duration
	// atOnce is true if a single step took it to its lowest, so that no replacement could have been Ready
	// in time, and if no other choice of nodes and no quicker start could have spared it.
	atOnce bool

	// awaitsStart is true if it counts a pod that is starting in the snapshot.
	awaitsStart bool

	// These are about the present dip.
	dipStep             int
	byChance            bool
	dipSince, downSince time.Duration
}

func newGauge(count int) *gauge { return &gauge{before: count, lowest: count, now: count} }

// sure reports whether every order of events takes it as low. A rollout keeps its own pace.
func (g *gauge) sure() bool { return g.atOnce || g.lost[0].Action == result.Remove }

func (g *gauge) gain(at sim.Moment) {
	if g.now++; g.now == 1 && g.before > 0 {
		g.down += at.At - g.downSince
	}
	if g.now == g.before {
		g.reduced += at.At - g.dipSince
	}
}

// outageExtent goes by time alone: an outage of more pods is no worse.
func (g *gauge) outageExtent() result.Extent {
	if g.now == 0 {
		return result.Extent{Pods: 1, Seconds: math.MaxInt32}
	}
	return result.Extent{Pods: 1, Seconds: *seconds(g.down)}
}

func (g *gauge) lose(at sim.Moment, p *sim.Pod, r *replica, counts, byChance bool) {
	if g.now >= g.before {
		g.dipStep, g.dipSince, g.byChance = at.Step, at.At, false
	}
	g.byChance, g.downSince = g.byChance || byChance, at.At
	if g.now--; g.now < g.lowest {
		g.lowest, g.atOnce = g.now, g.dipStep == at.Step && !g.byChance
	}
	if counts && (p.Serial == 0 || !slices.Contains(g.lost, r)) {
		g.lost = append(g.lost, r)
	}
}

func readCounts(j *judgement) counts {
	c := counts{map[ref.Object]*gauge{}, map[*budget.Budget]*gauge{}, map[traffic.Access]*gauge{}}
	move := func(g *gauge, at sim.Moment, p *sim.Pod, change int, counts bool) {
		if change > 0 {
			g.gain(at)
		} else {
			g.lose(at, p, j.of(p), counts, p.Serial > 0 || at.At > 0 && (g.awaitsStart || racesAStart(j, p)))
		}
	}
	for _, event := range j.Log {
		switch e := event.(type) {
		case *sim.Readiness:
			name := e.Pod.Replica.Workload
			if c.ready[name] == nil {
				c.ready[name] = newGauge(sizeOf(j.world, name).ready)
			}
			move(c.ready[name], e.Moment, e.Pod, e.Change, !e.Pod.Replica.Excused)
		case *sim.BudgetChange:
			if c.healthy[e.Budget] == nil {
				c.healthy[e.Budget] = newGauge(e.Healthy - e.Change)
				c.healthy[e.Budget].awaitsStart = awaitsStart(j.world, e.Budget)
			}
			move(c.healthy[e.Budget], e.Moment, e.Pod, e.Change, !e.Pod.Replica.Excused)
		case *sim.EndpointChange:
			if c.endpoints[e.Access] == nil {
				c.endpoints[e.Access] = newGauge(j.Endpoints.Ready(e.Access))
			}
			// A pod that dies with its node is no loss to its DaemonSet, but it is to its clients.
			withNode := e.Pod.Cause == sim.NodeLost && cluster.StaysWithNode(e.Pod.Pod)
			move(c.endpoints[e.Access], e.Moment, e.Pod, e.Change, !e.Pod.Replica.Excused || withNode)
		}
	}
	return c
}

// racesAStart reports whether a pod that was on its way before this one stopped would have taken its place.
func racesAStart(j *judgement, p *sim.Pod) bool {
	return p.Released && !p.Replica.Current.Waiting() || sizeOf(j.world, p.Replica.Workload).starting
}

func awaitsStart(w *world, b *budget.Budget) bool {
	if _, known := w.awaitingStart[b]; !known {
		w.awaitingStart[b] = anyStarting(w.Snapshot, b.Pods)
	}
	return w.awaitingStart[b]
}

func anyStarting(snapshot *cluster.Snapshot, pods []*corev1.Pod) bool {
	return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return cluster.Starting(snapshot, pod) })
}

// size counts a workload's pods in the snapshot.
type size struct {
	active, ready int
	starting      bool
}

func sizeOf(w *world, name ref.Object) size {
	if _, known := w.sizes[name]; !known {
		active := slice.Where(w.Snapshot.PodsOf(name), cluster.Active)
		w.sizes[name] = size{len(active), len(slice.Where(active, cluster.Ready)), anyStarting(w.Snapshot, active)}
	}
	return w.sizes[name]
}

// gaugeOf also answers for a workload whose Ready pods do not change.
func gaugeOf(j *judgement, name ref.Object) *gauge {
	return cmp.Or(j.ready[name], newGauge(sizeOf(j.world, name).ready))
}

func healthOf(j *judgement, b *budget.Budget) *gauge {
	return cmp.Or(j.healthy[b], newGauge(b.Healthy))
}
