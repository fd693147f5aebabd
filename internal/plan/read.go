package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/sim"
	"github.com/slackwater-dev/slackwater/internal/sim/controllers"
	"github.com/slackwater-dev/slackwater/internal/sim/workload"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// judgement is one play of a scenario, and what is read from its log.
type judgement struct {
	actors
	world *world
	// rewind takes the cluster back to where the scenario's stage left it.
	rewind func()

	// replicas has an entry for each of the simulation's.
	replicas  []*replica
	displaced []displacement
	counts
	// growthOpen is true if the search for enough new nodes was given up for its cost.
	growthOpen bool
	// lost are a loss's nodes, sorted.
	lost []string
	// These are a drain's. rolling is true if it returns nodes to service while others have yet to be drained.
	rolling bool
	turns   []*turn
	leaving []*departure
	// upgrading is true if a platform drains, and not Slackwater. Each node then has a turn of its own.
	upgrading bool
	// replaced has the departure that each new pod follows.
	replaced map[*sim.Pod]*departure
	moves
	verdicts
}

// read goes through a log. It asks nothing of the scheduler but what lingers.
func read(w *world, s actors) *judgement {
	j := &judgement{actors: s, world: w, verdicts: verdicts{given: w.findings, floor: result.VerdictOf(w.findings)}}
	for _, r := range s.Replicas {
		j.replicas = append(j.replicas, &replica{Replica: r})
		if covering := s.Budgets.Covering(r.First.Pod); len(covering) > 0 {
			j.replicas[r.Index].Budget = covering[0].Ref
		}
	}
	departures := map[*sim.Pod]*departure{}
	for _, event := range s.Log {
		readPodEvent(j, event)
		readDrainEvent(j, departures, event)
		readUpgradeEvent(j, departures, event)
	}
	j.replaced = map[*sim.Pod]*departure{}
	for _, d := range slices.Backward(j.leaving) {
		j.replaced[d.Next] = d
	}
	j.counts, j.moves = readCounts(j), readMoves(j)
	return j
}

// revisits reports whether a pod can be moved to a node that is drained later.
func (j *judgement) revisits() bool { return j.rolling || j.upgrading }

// of returns the row that a pod belongs to.
func (j *judgement) of(p *sim.Pod) *replica { return j.replicas[p.Replica.Index] }

func (j *judgement) all(replicas []*sim.Replica) []*replica {
	return slice.Map(replicas, func(r *sim.Replica) *replica { return j.replicas[r.Index] })
}

// removalReasons is for the pods that a controller deletes of its own accord.
var removalReasons = map[sim.Cause]string{
	sim.ScaledDown: "scaled down", sim.RolledOut: "replaced by the rollout", sim.Unwanted: "no longer wanted",
}

const jobFailsReason = "its Job fails"

func readPodEvent(j *judgement, event sim.Event) {
	switch e := event.(type) {
	case *controllers.Requested:
		j.replicas[e.Replica.Index].act(result.Create, e.Step, "")
	case *controllers.PodLost:
		r := j.of(e.Pod)
		r.act(result.Lose, e.Step, "")
		if r.stops++; cluster.StaysWithNode(e.Pod.Pod) {
			r.Reason = "it belongs to its node"
		}
	case *controllers.NeedsLostNodes:
		r := j.of(e.Pod)
		if r.needs = &e.Need; e.Kept != nil {
			r.Outcome, r.Reason = result.Pending, needReason(r)
		}
	case *sim.Deletion:
		r := j.of(e.Pod)
		if e.Pod.Cause != sim.NodeLost {
			r.stops++
		}
		if reason := removalReasons[e.Pod.Cause]; reason != "" {
			r.act(result.Remove, e.Step, reason)
		} else if e.Pod.Cause == sim.JobFailed {
			r.act(result.Lose, e.Step, jobFailsReason)
		}
	case *controllers.JobGivesUp:
		r := j.of(e.Lost)
		if r.Reason = jobFailsReason; r.Placeholder && e.Fate == workload.IndexFails {
			r.Reason = "its Job makes each placeholder only once"
		}
	case *controllers.Collected:
		j.of(e.Pod).act(result.Lose, e.Step, "it is deleted with its last owner")
	case *sim.Preemption:
		readPreemption(j, e)
	case *sim.Unschedulable:
		j.of(e.Pod).leavePending(e.Why)
	}
}

// displacement is one preemption.
type displacement struct {
	victim *sim.Pod
	by     *replica
	// anyway is true if it happens without the scenario too.
	anyway bool
}

func readPreemption(j *judgement, e *sim.Preemption) {
	victim, by := j.of(e.Victim), j.of(e.By)
	sameWorkload := func(d displacement) bool { return d.anyway && d.victim.Replica.Workload == victim.Workload }
	expected := j.world.preemptedAnyway[victim.Workload]
	anyway := expected > 0 && by.Excused && victim.Action == "" && len(slice.Where(j.displaced, sameWorkload)) < expected
	victim.act(result.Preempt, e.Step, "")
	victim.Excused, victim.OverridesBudget = victim.Excused || anyway, victim.OverridesBudget || e.Protected
	victim.PreemptedBy, by.preempts = by.Name, by.preempts || !victim.Placeholder
	victim.TiedWith = slice.Map(e.Ties, func(tie *corev1.Pod) ref.Object {
		if p := j.Pod(tie.UID); p != nil {
			return p.Replica.Name
		}
		return ref.To(tie)
	})
	j.displaced = append(j.displaced, displacement{e.Victim, by, anyway})
}
