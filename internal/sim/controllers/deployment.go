package controllers

import (
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/nodestate"
	"github.com/slackwater-dev/slackwater/internal/sim"
	"github.com/slackwater-dev/slackwater/internal/sim/proof"
	"github.com/slackwater-dev/slackwater/internal/sim/workload"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// scaledRollout follows the Deployment controller. A ReplicaSet or a Job is the
// case in which no pod is old.
type scaledRollout struct {
	*factory
	old, current                     []*sim.Replica
	wanted, maxSurge, maxUnavailable int
	recreate, blueGreen              bool
	// scaleFirst is the old ReplicaSet, while it has yet to be scaled to the new count.
	scaleFirst *cluster.Workload
	removed    []*sim.Replica
	// stopping are the old pods that were told to stop before the snapshot.
	stopping []*sim.Replica
	// pace is set for a plain rolling update from its start.
	pace *proof.Rollout
}

func newScaledRollout(s *sim.Sim, f *factory) *scaledRollout {
	r := &scaledRollout{factory: f, wanted: f.Pods()}
	name := f.New.Ref
	switch o := f.New.Object.(type) {
	case *batchv1.CronJob:
		name = f.Owner.Ref
	case *batchv1.Job:
		if f.Old != nil {
			if workload.JobPods(&f.Old.Object.(*batchv1.Job).Spec) == r.wanted {
				return &scaledRollout{factory: f} // It runs or has run, and applying it again starts nothing.
			}
			r.wanted = workload.WantedPods(f.New)
		}
	case *cluster.CustomWorkload:
		r.maxSurge, r.maxUnavailable = cluster.Pace(&o.Deployment)
		r.recreate, r.blueGreen = o.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType, o.BlueGreen
	case *appsv1.Deployment:
		r.maxSurge, r.maxUnavailable = cluster.Pace(o)
		r.recreate = o.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType
		if f.Changed && f.Old.Replicas != r.wanted {
			if old := workload.Maker(s.Snapshot, *f.Old); s.Snapshot.ReplicaSets.Get(old.Ref.Namespace, old.Ref.Name) != nil {
				r.scaleFirst = &old
			}
		}
	}
	for _, object := range s.Snapshot.PodsOf(name) {
		switch {
		case r.recreate && f.Changed && cluster.Terminating(object) && s.Scheduler.Bound(object) && !nodestate.Released(object):
			r.stopping = append(r.stopping, s.Track(object).Replica)
		case !cluster.Active(object) || nodestate.Released(object):
		case cluster.ControllerOf(object) == f.Owner.Ref:
			r.current = append(r.current, s.Track(object).Replica)
		default:
			r.old = append(r.old, s.Track(object).Replica)
		}
	}
	_, isDeployment := f.New.Object.(*appsv1.Deployment)
	if isDeployment && !r.recreate && r.scaleFirst == nil && len(r.current) == 0 && len(r.old) == r.wanted &&
		!slices.ContainsFunc(r.old, func(old *sim.Replica) bool { return old.From == nil || old.Placeholder }) {
		r.pace = &proof.Rollout{Spare: r.maxUnavailable}
	}
	mayDelete(s, r.old, r.recreate || len(r.old) <= r.maxUnavailable, r.pace)
	if len(r.current) > r.wanted {
		mayDelete(s, r.current, r.wanted == 0, nil)
	}
	return r
}

func (r *scaledRollout) advance(s *sim.Sim) bool {
	total := len(r.old) + len(r.current)
	switch {
	case r.scaleFirst != nil:
		// The controller handles a change of count before a change of template.
		for range r.wanted - total {
			r.old = append(r.old, r.create(s, *r.scaleFirst, "", nil))
		}
		r.shrink(s, &r.old, total-r.wanted, sim.ScaledDown)
		r.scaleFirst = nil
	case len(r.current) > r.wanted:
		r.shrink(s, &r.current, len(r.current)-r.wanted, sim.ScaledDown)
	case r.recreate && len(r.old) > 0:
		r.shrink(s, &r.old, len(r.old), sim.RolledOut)
	case len(r.awaited()) > 0:
		return false
	case len(r.current) < r.wanted && total < r.wanted+r.maxSurge:
		for range min(r.wanted-len(r.current), r.wanted+r.maxSurge-total) {
			created := r.create(s, r.Owner, "", nil)
			if created.First.Rollout = r.pace; r.recreate && len(r.current) < len(r.removed) {
				succeeds(created, r.removed[len(r.current)])
			}
			r.current = append(r.current, created)
		}
	case r.blueGreen && len(slice.Where(r.current, available)) < r.wanted:
		return false
	default:
		// Unready old pods go first, and cost nothing.
		spare := len(r.old) + len(slice.Where(r.current, available)) - (r.wanted - r.maxUnavailable)
		if len(r.old) == 0 || spare <= 0 {
			return false
		}
		r.shrink(s, &r.old, spare, sim.RolledOut)
	}
	return true
}

// shrink removes pods in a ReplicaSet's order: unbound, unready, cheap to delete, on a node with siblings, and new.
func (r *scaledRollout) shrink(s *sim.Sim, replicas *[]*sim.Replica, count int, cause sim.Cause) {
	if count = min(count, len(*replicas)); count <= 0 {
		return
	}
	siblings := map[string]int{}
	for _, sibling := range slices.Concat(r.old, r.current) {
		if sibling.Current.Bound() {
			siblings[sibling.Current.Spec.NodeName]++
		}
	}
	rank := func(r *sim.Replica) []int64 {
		switch p := r.Current; {
		case !p.Bound():
			return []int64{0}
		case !p.Serving():
			return []int64{1}
		default:
			cost, _ := strconv.ParseInt(p.Annotations[corev1.PodDeletionCost], 10, 32) // Without one it is 0.
			return []int64{2, cost, -int64(siblings[p.Spec.NodeName]), -cluster.PodCondition(p.Pod, corev1.PodReady).LastTransitionTime.Unix()}
		}
	}
	slices.SortStableFunc(*replicas, func(a, b *sim.Replica) int { return slices.Compare(rank(a), rank(b)) })
	for _, old := range (*replicas)[:count] {
		remove(s, old, cause)
	}
	r.removed, *replicas = append(r.removed, (*replicas)[:count]...), (*replicas)[count:]
}

// awaited returns the old pods that a Recreate has yet to see gone. It creates no pod until then.
func (r *scaledRollout) awaited() []*sim.Replica {
	if !r.recreate {
		return nil
	}
	return slice.Where(slices.Concat(r.stopping, r.removed), func(old *sim.Replica) bool {
		return old.First.Phase != sim.Gone && (r.Changed || old.First.Cause == sim.RolledOut)
	})
}

func (r *scaledRollout) stuck() []*sim.Replica {
	return slice.Where(slices.Concat(r.old, r.awaited()), func(old *sim.Replica) bool { return !old.Placeholder })
}
