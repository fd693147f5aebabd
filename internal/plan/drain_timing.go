package plan

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/evacuate"
	"github.com/slackwater-dev/slackwater/internal/platform"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/sim"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// A play has one set of start-up times. These bound what any other could do.

// batch is the pods of one workload or budget that may be down together: those of one turn, or in a rolling drain any.
type batch struct {
	of   ref.Object
	turn int
}

func batchOf(j *judgement, of ref.Object, e *departure) batch {
	if j.rolling {
		return batch{of: of}
	}
	return batch{of, e.turn}
}

// exposed returns the Ready pods of the snapshot that the drain stops before their replacement is Ready.
func exposed(j *judgement) []*departure {
	return slice.Where(j.leaving, func(e *departure) bool {
		return e.Serial == 0 && cluster.Ready(e.object) && !e.surge.First && !e.replica.Excused
	})
}

// riskOutages looks for a workload that only the order of evictions kept serving.
func riskOutages(d *drain, j *judgement) {
	backends := backendsOf(j)
	serving := slice.Where(exposed(j), func(e *departure) bool {
		// Short of a deadline, a webhook's pods each wait for the replacement of the last.
		inTurn := slices.Contains(backends, ref.To(e.object)) && d.Policy.Deadline.IsZero() && !j.rolling
		return !inTurn && serves(e.replica.Workload)
	})
	for _, pods := range slice.GroupBy(serving, func(e *departure) batch { return batchOf(j, e.replica.Workload, e) }) {
		switch name := pods[0].replica.Workload; {
		case len(pods) < gaugeOf(j, name).before || goesDown(j, name) || !d.Policy.DisableEviction && guarded(j, pods):
		case !j.rolling:
			j.risk(result.Disruptive, "%s may lose all its Ready pods at once", name)
		case !staysApart(j, pods[0]):
			j.risk(result.Disruptive, "the pods of %s may all land on one node that is drained later, and no PodDisruptionBudget protects them", name)
		}
	}
}

// guarded reports whether one budget covers these pods, and wants more Ready pods than all other workloads can give it.
func guarded(j *judgement, pods []*departure) bool {
	b := pods[0].onlyBudget()
	if b == nil || slices.ContainsFunc(pods, func(e *departure) bool { return e.onlyBudget() != b }) {
		return false
	}
	others := slice.Where(b.Pods, func(pod *corev1.Pod) bool {
		return !cluster.Finished(pod) && j.Snapshot.WorkloadOf(pod) != pods[0].replica.Workload
	})
	return b.Desired > len(others)
}

// riskSlowStarts is for a drain that does not always wait for a replacement: one with a deadline, or one that asks no budget.
func riskSlowStarts(d *drain, j *judgement) {
	why := "a replacement may not be Ready before the deadline forces the next pod out"
	switch {
	case !d.Policy.Deadline.IsZero():
		if slices.ContainsFunc(j.leaving, func(e *departure) bool { return e.surge.First }) {
			j.risk(result.Disruptive, "%s", why)
		}
	case d.Policy.DisableEviction:
		why = "a replacement may not be Ready before the next pod of its budget is deleted"
	default:
		return
	}
	down := map[batch]int{}
	for _, e := range exposed(j) {
		for _, b := range e.budgets {
			key := batchOf(j, b.Ref, e)
			if down[key]++; b.Healthy-down[key] < b.Desired {
				j.risk(result.Disruptive, "%s", why)
				return
			}
		}
	}
}

// riskLongWaits looks for a replacement that gets its node only after the real drain has given up on it, as one that must be near a Job may.
// A rolling drain has no such limit, and one that counts on a new node has a longer one.
func riskLongWaits(d *drain, j *judgement) {
	if d.Rolling || slices.ContainsFunc(j.found, isScaleUp) {
		return
	}
	// The drain is patient while a pod of the same workload is stopping.
	queued, stopped := map[*sim.Pod]time.Duration{}, map[ref.Object]time.Duration{}
	for _, event := range j.Log {
		switch e := event.(type) {
		case *sim.Queued:
			queued[e.Pod] = e.At
		case *sim.Removal:
			stopped[e.Pod.Replica.Workload] = e.At
		case *sim.Bound:
			r := j.of(e.Pod)
			if !r.Excused && r.Action != result.Preempt && e.At-max(queued[e.Pod], stopped[r.Workload]) > evacuate.RoomPatience {
				j.risk(result.Blocked, "the replacement of %s may wait over a minute for a node, and the drain then stops", r.Name)
			}
		}
	}
}

// riskLateChanges looks at the pods that may not be as the snapshot shows them when their turn comes:
// one that is starting, and a replacement that a rolling drain may move again.
func riskLateChanges(d *drain, j *judgement) {
	for _, e := range j.leaving {
		movesAgain := j.rolling && e.turn < len(j.turns)-1 && e.Next != nil && !e.replica.Placeholder
		switch {
		case movesAgain && !alikeToDrain(d, j, e.object, e.Next.Pod):
			j.risk(result.Blocked, "%s differs from its template, and its replacement may be harder to evict from a later node", e.replica.Name)
		case cluster.Ready(e.object) || e.replica.Placeholder:
		case movesAgain && !e.Next.Failing, cluster.Starting(j.Snapshot, e.object) && e.StoppedAt > j.turns[0].begin:
			covering := j.Budgets.Covering(e.object)
			if len(covering) > 1 || len(covering) == 1 && covering[0].AllowedAt(covering[0].Healthy+1) == 0 {
				j.risk(result.Blocked, "%s may be Ready by the time of its eviction, and PodDisruptionBudget %s then holds it",
					e.replica.Name, covering[0].Ref.Short())
			}
			if name := e.replica.Workload; serves(name) && gaugeOf(j, name).before == 0 {
				j.risk(result.Disruptive, "%s may be the only Ready pod of %s by the time of its eviction", e.replica.Name, name)
			}
		}
	}
}

// alikeToDrain reports whether a drain meets the same obstacles with a replacement as with the pod that it replaces.
func alikeToDrain(d *drain, j *judgement, old, next *corev1.Pod) bool {
	now := j.Snapshot.TakenAt
	return slices.Equal(j.Budgets.Covering(old), j.Budgets.Covering(next)) &&
		(platform.DoNotDisrupt(next, now) == "" || platform.DoNotDisrupt(old, now) != "") &&
		!slices.ContainsFunc(d.treatmentOf(j, next).Needs, func(flag evacuate.Consent) bool {
			return !d.Filter.Gives(flag) && !slices.Contains(d.treatmentOf(j, old).Needs, flag)
		})
}
