package plan

import (
	"fmt"
	"slices"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/sim"
	"github.com/slackwater-dev/slackwater/internal/sim/controllers"
	"github.com/slackwater-dev/slackwater/internal/sim/proof"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// apply is the scenario of an apply, from the moment at which the API server has the objects.
type apply struct {
	changes []controllers.Change
	// fired has a Job for each CronJob, which runs once the rest has settled.
	fired []controllers.Change
}

func (*apply) yieldsTo() ([]removal, []string) { return nil, nil }

func (*apply) stage(*sim.Sim) {}

func (a *apply) start(s actors) { controllers.RollOut(s.Sim, a.changes, a.fired) }

func (*apply) report(j *judgement) {
	reportDeletionWebhooks(j)
	reportStoppedWebhooks(j)
	for _, e := range sim.Events[*controllers.RolloutStuck](j.Sim) {
		name := e.Old[0].Workload
		f := about(j.all(e.Old), result.RolloutStuck, result.Error, result.Harmful)
		f.Message = fmt.Sprintf("The rollout of %s never finishes: its new pods do not all start, and %s old.",
			name, english.Agree(len(e.Old), "1 pod stays", fmt.Sprintf("%d pods stay", len(e.Old))))
		if pod := lingerer(j, e); pod != nil {
			cause, remedy := whyItLingers(j, pod)
			f.Message, f.Remedy = fmt.Sprintf("The rollout of %s never finishes: it waits for %s, which %s.", name, ref.To(pod), cause), remedy
		} else if name.Kind == "Deployment" && !slices.ContainsFunc(j.replicas, func(r *replica) bool { return r.Workload == name && r.cannotStart() }) {
			f.Remedy = "Make room for a new pod beside the old ones, or let an old one go first with maxUnavailable: 1."
		}
		j.report(f, false)
	}
}

// lingerer returns an old pod that has been told to stop and is never gone, or nil.
func lingerer(j *judgement, e *controllers.RolloutStuck) *sim.Pod {
	return slice.First(slice.Map(e.Old, func(r *sim.Replica) *sim.Pod { return r.First }), func(p *sim.Pod) bool {
		return (p.Ended() || cluster.Terminating(p.Pod)) && j.Lingers(p.Pod)
	})
}

func whyItLingers(j *judgement, pod *sim.Pod) (cause, remedy string) {
	if held := finalizers(pod.Pod); len(held) > 0 && !cluster.Unreachable(j.Scheduler.Node(pod.Spec.NodeName)) {
		return "is held by finalizer " + english.List(held), "Find what that finalizer waits for."
	}
	return "cannot finish stopping on " + pod.Spec.NodeName, "Find what that pod waits for. If its machine is off for good, delete the Node."
}

func (*apply) review(j *judgement) {
	for _, e := range sim.Events[*controllers.RolloutStuck](j.Sim) {
		if j.floor < result.Harmful && neverBegins(j, e.Old[0].Workload) {
			j.floor = result.Harmful
		}
	}
	riskOverlappingRollouts(j)
}

// neverBegins reports whether a rollout that has removed no old pod can never place a new one.
func neverBegins(j *judgement, name ref.Object) bool {
	i := slices.IndexFunc(j.arrivals, func(p *sim.Pod) bool { return p.Replica.Workload == name && j.of(p).lacksNode() })
	if i < 0 || slices.ContainsFunc(j.replicas, func(r *replica) bool { return r.Workload == name && r.Action == result.Remove }) {
		return false
	}
	problem := problemOf(j, j.moves, func(p *sim.Pod) bool { return p == j.arrivals[i] })
	problem.Leavers = slice.Where(problem.Leavers, func(l proof.Leaver) bool { return j.Snapshot.WorkloadOf(l.Pod) != name })
	return problem.NeverFits() && mayGrow(j) == ""
}

// riskOverlappingRollouts looks for a budget over several workloads, which holds only as their start-up times fall in this play.
func riskOverlappingRollouts(j *judgement) {
	for b, g := range j.healthy {
		dips := 0
		for _, lost := range slice.GroupBy(g.lost, workloadOf) {
			own := gaugeOf(j, lost[0].Workload)
			dips += min(len(lost), own.before-own.lowest)
		}
		if g.before-dips < min(b.Desired, g.before) {
			j.risk(result.Disruptive, "PodDisruptionBudget %s is broken if the rollouts of its workloads overlap", b.Ref.Short())
		}
	}
}
