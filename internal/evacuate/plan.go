package evacuate

import (
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/nodestate"
	"github.com/slackwater-dev/slackwater/internal/cluster/placeholder"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// Plan is what is expected of one group's pods, and of their workloads.
type Plan struct {
	Pods  map[ref.Object]PodPlan
	Goals map[ref.Object]*Goal
	// NodePatience is how long an autoscaler gets to add a node. It is zero unless the plan counts on one.
	NodePatience time.Duration
	// owners has the workloads as they were planned for, and bound how many of their pods had a node.
	owners map[ref.Object]cluster.Object
	bound  map[ref.Object]int
}

// PodPlan is what a plan shows for one pod.
type PodPlan struct {
	Surge   Surge
	Outcome result.Outcome
}

// unreplaced is true if no replacement is going to start.
func (p PodPlan) unreplaced() bool {
	return p.Surge != SurgeFirst && (p.Outcome == result.Pending || p.Outcome == result.Refused || p.Outcome == result.Gone)
}

// Surge says whether a pod's replacement starts before its eviction.
type Surge int

// The choices.
const (
	NoSurge Surge = iota
	SurgeFirst
	// SurgeRefused means that it cannot, and that a plain eviction has been judged, even if the pod is released already.
	SurgeRefused
)

// Goal is the state to which a moved workload has to come back.
type Goal struct {
	// Ready counts the Ready pods that it had, and Lowest the fewest that the latest plan leaves it.
	Ready, Lowest int
	// Shown is its row in the plan that the user saw.
	Shown result.WorkloadPlan
	// Excused is true if an earlier group went on without one of its replacements.
	Excused bool
	// lost has the Ready pods that the plan cannot replace.
	lost map[types.UID]result.Outcome
	// wasReady has its pods at the time of the plan. One that was not Ready is no replacement.
	wasReady map[types.UID]bool
}

func (g *Goal) wasUnready(pod *corev1.Pod) bool {
	ready, existed := g.wasReady[pod.UID]
	return existed && !ready
}

// NewPlan expects every pod on the nodes to be evicted and replaced.
func NewPlan(c Cluster, nodes []string, filter Filter, now time.Time) Plan {
	p := Plan{Pods: map[ref.Object]PodPlan{}, owners: map[ref.Object]cluster.Object{}, bound: map[ref.Object]int{}}
	ready := map[string]int{}
	for _, node := range nodes {
		maps.Copy(ready, ReadyCounts(c, node, filter, now))
		for _, pod := range c.PodsOn(node) {
			name := c.WorkloadOf(pod)
			if _, counted := p.bound[name]; !counted && !cluster.OfDaemonSet(pod) {
				owner, _ := c.Workload(name)
				p.owners[name] = owner.Object
				p.bound[name] = slice.Count(c.PodsOf(name), func(pod *corev1.Pod) bool { return cluster.Active(pod) && pod.Spec.NodeName != "" })
			}
		}
	}
	p.Goals = NewGoals(c, ready)
	return p
}

// Expect says what the plan shows for one pod.
func (p Plan) Expect(pod *corev1.Pod, workload ref.Object, plan PodPlan) {
	p.Pods[ref.To(pod)] = plan
	if g := p.Goals[workload]; g != nil && plan.unreplaced() && g.wasReady[pod.UID] {
		g.lost[pod.UID] = plan.Outcome
	}
}

// Awaited reports whether a pod's owner, be it an operator, keeps such pods running.
// One that runs to completion, as a Job's or a workflow's does, may never be followed by another.
func Awaited(owner ref.Object, pod *corev1.Pod) bool {
	custom := !cluster.BuiltIn(owner) && owner.Kind != "Pod"
	return !placeholder.Is(pod) && (cluster.Replicated(owner) || custom && pod.Spec.RestartPolicy == corev1.RestartPolicyAlways)
}

// ReadyCounts counts the Ready pods of each awaited workload that leaves the node, in the form that a node's mark stores.
func ReadyCounts(c Cluster, node string, filter Filter, now time.Time) map[string]int {
	counts := map[string]int{}
	for _, pod := range c.PodsOn(node) {
		if owner := c.WorkloadOf(pod); Awaited(owner, pod) && cluster.Active(pod) && filter.Treat(pod, false, now).Leaves {
			counts[owner.String()] = slice.Count(c.PodsOf(owner), cluster.Ready)
		}
	}
	return counts
}

// NewGoals makes a goal of each count.
func NewGoals(c Cluster, counts map[string]int) map[ref.Object]*Goal {
	goals := map[ref.Object]*Goal{}
	for text, ready := range counts {
		name, err := ref.Parse(text)
		if err != nil {
			continue
		}
		g, pods := &Goal{Ready: ready, lost: map[types.UID]result.Outcome{}, wasReady: map[types.UID]bool{}}, c.PodsOf(name)
		// If it is short already, an earlier run has moved some pods, and any that is not Ready may be a replacement.
		whole := slice.Count(pods, func(pod *corev1.Pod) bool { return cluster.Ready(pod) && !nodestate.Released(pod) }) >= ready
		for _, pod := range pods {
			if whole || cluster.Ready(pod) {
				g.wasReady[pod.UID] = cluster.Ready(pod)
			}
		}
		goals[name] = g
	}
	return goals
}

// History tells a replacement that lands on a drained node from a pod that was there all along.
type History struct {
	original map[types.UID]bool
	// moved has the controllers whose pods have been told to go.
	moved map[ref.Object]bool
}

// NewHistory notes the pods on all of a drain's nodes, once they are cordoned.
func NewHistory(c Cluster, nodes []string) *History {
	h := &History{original: map[types.UID]bool{}, moved: map[ref.Object]bool{}}
	for _, node := range nodes {
		for _, pod := range c.PodsOn(node) {
			h.original[pod.UID] = true
		}
	}
	return h
}

// Add notes what the drain of one group has moved.
func (h *History) Add(s Status) { maps.Copy(h.moved, s.history.moved) }
