package drain

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/plan"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/source/live"
)

// clusterPlan is a plan, and the cluster from which it was made.
type clusterPlan struct {
	snapshot *cluster.Snapshot
	plan     plan.DrainPlan
}

func (r *run) readCluster(ctx context.Context) (snapshot *cluster.Snapshot, err error) {
	read := r.read
	if read == nil && r.Policy.HasDeadline() {
		read = r.cache.HastySnapshot
	} else if read == nil {
		read = r.cache.Snapshot
	}
	err = retry(ctx, func() (err error) {
		snapshot, err = read(ctx)
		return err
	})
	return snapshot, err
}

// controllerPatience covers the back-off of controllers that have lost the API server.
const controllerPatience = time.Minute

// replan reads the cluster and plans the drain of some of the run's nodes. It puts off a plan that is about to change.
func (r *run) replan(ctx context.Context, targets []*target) (*clusterPlan, error) {
	if !r.Policy.HasDeadline() { // Otherwise the evictions have begun, and have a status of their own.
		defer r.showIfSlow("reading the cluster and planning")()
	}
	for start, told := time.Now(), ""; ; {
		cp, err := r.planOnce(ctx, targets, r.withoutOwnChanges)
		if err != nil || r.Policy.HasDeadline() || time.Since(start) > controllerPatience {
			return cp, err
		}
		wait := r.approval.unsettled(cp)
		if wait == "" {
			return cp, nil
		}
		if wait != told {
			told = wait
			r.say(Waiting, "", "waiting for %s", wait)
		}
		if err := live.Sleep(ctx, tick+time.Since(start)/4); err != nil {
			return nil, whileWaiting(err, []string{wait})
		}
	}
}

// planOnce plans from a view of the cluster as it is now.
func (r *run) planOnce(ctx context.Context, targets []*target, view func(*cluster.Snapshot) *cluster.Snapshot) (_ *clusterPlan, err error) {
	// Under a deadline the pods need their signal, plan or no plan, and the controller has other nodes to drain.
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("planning hit a bug in Slackwater: %v\n%s", fault, debug.Stack())
		}
	}()
	if err := r.awaitOwnWrites(ctx); err != nil {
		return nil, err
	}
	if r.shared != nil {
		if r.shared.planning.Acquire(ctx, 1) != nil {
			return nil, context.Cause(ctx)
		}
		defer r.shared.planning.Release(1)
	}
	snapshot, err := r.readCluster(ctx)
	if err != nil {
		return nil, err
	}
	if err := snapshot.CheckForVerdict(); err != nil {
		return nil, err
	}
	snapshot = view(snapshot)
	nodes := slices.DeleteFunc(names(targets), func(name string) bool { return snapshot.Node(name) == nil })
	if len(nodes) == 0 {
		return &clusterPlan{snapshot, plan.DrainPlan{Plan: &result.Plan{Header: result.NewHeader("Plan"), Certain: true}}}, nil
	}
	p, err := plan.Drain(ctx, snapshot, r.PlanOptions(nodes, len(r.targets)))
	return &clusterPlan{snapshot, p}, err
}

// awaitOwnWrites returns once the cache shows the run's cordons and marks, and so those that any other drain wrote before.
func (r *run) awaitOwnWrites(ctx context.Context) error {
	nodes := live.All[*corev1.Node](r.cache)
	behind := func(t *target) bool { return !nodes.Reached(t.progress().version) }
	return r.await(ctx, live.NewSignal(), func() ([]string, error) {
		// A first list that has yet to come is newer than the writes.
		if nodes.Listed() && slices.ContainsFunc(r.targets, behind) {
			return []string{"the API server"}, nil
		}
		return nil, nil
	})
}
