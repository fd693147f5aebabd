package generate

import (
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
)

type class struct {
	name     string
	priority int32
}

var (
	low, normal, high = class{"low", 100}, class{"normal", 1000}, class{"high", 10_000}
	nodeCritical      = class{"system-node-critical", 2_000_001_000}
)

func (g *generator) priorityClasses() {
	for _, c := range []class{low, normal, high, nodeCritical} {
		g.emit(&schedulingv1.PriorityClass{ObjectMeta: g.meta("", c.name, nil), Value: c.priority})
	}
}

// workload is what is drawn for a workload, before it has objects.
type workload struct {
	namespace, name  string
	milli, mebibytes int64
	class            class
	spreads, avoids  bool
	// nodes has the node of each replica.
	nodes []int
}

// workloads adds workloads until the share of CPU is requested.
func (g *generator) workloads(full float64) {
	const perNamespace, minMilli = 20, 10
	perNode := int64(min(full, 1)*nodeMilli) - int64(len(daemons))*daemonMilli
	usualMilli := perNode / int64(podsPerNode-len(daemons))
	left := perNode * int64(len(g.free))
	for made := 0; left >= minMilli && !g.stopped; made++ {
		w := g.draw(fmt.Sprintf("team-%03d", made/perNamespace), fmt.Sprint("app-", made), usualMilli)
		// The last gaps take smaller pods.
		for ; w.milli >= minMilli && !g.place(&w, left); w.milli /= 2 {
			w.mebibytes /= 2
		}
		if len(w.nodes) == 0 {
			return
		}
		left -= w.milli * int64(len(w.nodes))
		if made%perNamespace == 0 {
			g.emit(&corev1.Namespace{ObjectMeta: g.meta("", w.namespace, nil)})
		}
		g.run(w)
	}
}

func (g *generator) draw(namespace, name string, usualMilli int64) workload {
	quarters := []int64{1, 1, 2, 2, 2, 4, 4, 4, 8, 12}[g.random.IntN(10)]
	milli := max(usualMilli*quarters/4/10*10, 10)
	rule := g.random.Float64()
	return workload{
		namespace: namespace, name: name, milli: milli, mebibytes: milli * (2 + g.random.Int64N(2)),
		class:   []class{low, low, normal, normal, normal, high}[g.random.IntN(6)],
		spreads: rule < 0.15, avoids: rule >= 0.85,
	}
}

// place gives each replica the emptiest of a few nodes, as the scheduler
// would, and stops at the first that has no room.
func (g *generator) place(w *workload, left int64) bool {
	replicas := int(3 * math.Pow(100.0/3, g.random.Float64()))
	if g.chance(0.05) {
		replicas = 1
	}
	firstZone := g.random.IntN(zones)
	for ; len(w.nodes) < replicas && left >= w.milli; left -= w.milli {
		best := -1
		for range 12 {
			node := g.random.IntN(len(g.free))
			if w.spreads {
				node += (firstZone+len(w.nodes))%zones - node%zones
			}
			fits := node < len(g.free) && g.free[node] >= w.milli && (!w.avoids || !slices.Contains(w.nodes, node))
			if fits && (best < 0 || g.free[node] > g.free[best]) {
				best = node
			}
		}
		if best < 0 {
			break
		}
		g.free[best] -= w.milli
		w.nodes = append(w.nodes, best)
	}
	return len(w.nodes) > 0
}
