package plan

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/sim"
	"github.com/slackwater-dev/slackwater/internal/sim/scheduler"
	"github.com/slackwater-dev/slackwater/internal/sim/workload"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// certify lists the doubts about the verdict. There are none only if the best and the worst that can happen have the same one.
func certify(j *judgement, sc scenario) {
	restoreClaims(j)
	bound(j, sc)
	if len(j.world.accepted) == 0 {
		return
	}
	// The worst finding settles the verdict, so nothing milder has been looked into. It matters once that one is accepted.
	whole := j.verdict()
	j.setAside.Allow = j.world.accepted
	if j.verdict() < whole {
		accepted := slice.Where(j.replicas, func(r *replica) bool {
			return !r.Excused && j.setAside.Allows(about([]*replica{r}, result.NoRoom, result.Error, result.Harmful))
		})
		excuse(accepted, true)
		bound(j, sc)
		excuse(accepted, false)
	}
	j.setAside.Allow = nil
}

// restoreClaims puts back, after a rewind, the claims that the new pods need.
func restoreClaims(j *judgement) {
	for _, claim := range j.Kubelets.NewClaims {
		j.Scheduler.AddClaim(claim)
	}
}

func excuse(replicas []*replica, excused bool) {
	for _, r := range replicas {
		r.Excused = excused
	}
}

func bound(j *judgement, sc scenario) {
	sc.review(j)
	var doubtful ref.Object
	if verdict := j.verdict(); verdict < result.Harmful {
		doubtful = mayNotFit(j, matters)
	} else if verdict == result.Harmful && j.floor < verdict && mayGrow(j) == "" && surelyLacksRoom(j) {
		j.floor = verdict
	}
	weigh(j, doubtful)
}

// surelyLacksRoom asks about all pods together, and then about each workload that was left without room: a smaller search goes further.
func surelyLacksRoom(j *judgement) bool {
	const tried = 5
	pending := slice.GroupBy(slice.Where(j.replicas, (*replica).lacksNode), workloadOf)
	return neverFit(j, matters) || slices.ContainsFunc(pending[:min(tried, len(pending))], func(group []*replica) bool {
		return neverFit(j, func(p *sim.Pod) bool { return matters(p) && p.Replica.Workload == group[0].Workload })
	})
}

// weigh turns the bounds into doubts. Doubtful is a replica that could not be shown to fit, if any.
func weigh(j *judgement, doubtful ref.Object) {
	weighQuotas(j)
	weighStarts(j)
	weighFinalizers(j)
	weighUnseen(j)
	verdict := j.verdict()
	// The proofs know only today's nodes, and a plan that needs others has a doubt of its own.
	if !doubtful.IsZero() && verdict < result.Harmful && !slices.ContainsFunc(j.found, isScaleUp) {
		j.doubt("the scheduler may place the pods in another order or on other nodes, and leave no room for %s", doubtful)
	}
	growth := sync.OnceValue(func() string { return mayGrow(j) })
	switch {
	case j.floor >= verdict:
	case verdict == result.Disruptive && j.rolling:
		j.doubt("another choice of nodes, or a quicker start, may avoid the disruption")
	case verdict == result.Disruptive:
		j.doubt("a replacement may be Ready before the next pod stops")
	case slices.ContainsFunc(j.replicas, (*replica).lacksRoom) && growth() != "":
		j.doubt("%s", growth())
	case verdict == result.Blocked:
		j.doubt("another choice of nodes may let the drain finish")
	case slices.ContainsFunc(j.replicas, (*replica).lacksRoom):
		j.doubt("another order of arrival or choice of nodes may leave room for every pod")
	default:
		j.doubt("another order of events or choice of nodes may avoid the harm")
	}
	for _, r := range j.risks {
		if r.verdict > verdict {
			j.doubt("%s", r.why)
		}
	}
}

// weighStarts bounds what other choices of node could do to the pods that count.
func weighStarts(j *judgement) {
	for _, alike := range slice.GroupBy(slice.Where(j.arrivals, matters), func(p *sim.Pod) scheduler.Shape { return p.Shape }) {
		p := alike[0]
		if j.of(p).needs != nil {
			continue
		}
		if why := j.Starts.Risk(p.Replica.Workload, p.Unbound); why != "" {
			j.risk(result.Harmful, "%s", why)
			if slices.ContainsFunc(alike, func(p *sim.Pod) bool { return p.Obstacle != nil }) && j.Starts.Everywhere(p.Unbound) {
				j.floor = max(j.floor, result.Harmful)
			}
		}
	}
	for _, e := range sim.Events[*sim.SharedDisk](j.Sim) {
		if matters(e.Pod) && !followsOntoNode(e.Pod.Pod) {
			j.risk(result.Harmful, "pods of %s share claim %s, which attaches to one node at a time, so one that lands on another node cannot start",
				e.Pod.Replica.Workload, e.Claim)
		}
	}
}

// weighFinalizers looks for a pod that the play takes to be gone, and whose name or quota the rest of its workload may wait for.
func weighFinalizers(j *judgement) {
	risk := func(pod *corev1.Pod) {
		if held := finalizers(pod); len(held) > 0 && (workload.ReplacedAfterExit(j.Snapshot, pod) || len(j.Snapshot.Quotas.In(pod.Namespace)) > 0) {
			j.risk(result.Harmful, "finalizer %s may keep a pod of %s, and so hold up that workload", english.List(held), j.Snapshot.WorkloadOf(pod))
		}
	}
	for _, e := range sim.Events[*sim.Removal](j.Sim) {
		// A drain has its own rule for the pods that it removes.
		if p := e.Pod; matters(p) && p.Cause != sim.Evicted && p.Cause != sim.Deleted {
			risk(p.Pod)
		}
	}
	if len(j.Finalizing) == 0 {
		return
	}
	changing := map[ref.Object]bool{}
	for _, r := range j.replicas {
		if !r.Excused && (r.Action == result.Remove || r.Current != nil && r.Current.Serial > 0) {
			changing[r.Workload] = true
		}
	}
	for _, pod := range j.Finalizing {
		if changing[j.Snapshot.WorkloadOf(pod)] {
			risk(pod)
		}
	}
}

// followsOntoNode reports whether the pod must share its node with some other, the usual way to share a disk.
func followsOntoNode(pod *corev1.Pod) bool {
	affinity := ptr.Deref(ptr.Deref(pod.Spec.Affinity, corev1.Affinity{}).PodAffinity, corev1.PodAffinity{})
	return slices.ContainsFunc(affinity.RequiredDuringSchedulingIgnoredDuringExecution, func(term corev1.PodAffinityTerm) bool {
		return term.TopologyKey == corev1.LabelHostname
	})
}
