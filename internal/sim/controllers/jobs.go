package controllers

import (
	"cmp"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/sim"
	"github.com/slackwater-dev/slackwater/internal/sim/workload"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// JobGivesUp is a Job that does not run a lost pod's work again.
type JobGivesUp struct {
	sim.Moment
	Lost *sim.Pod
	// JobLoss is zero if the Job had failed already.
	workload.JobLoss
	// Others are the replicas that it stops for that.
	Others []*sim.Replica
}

// jobs is the Job controller.
type jobs struct {
	s     *sim.Sim
	state map[ref.Object]*jobState
	wake  func()
}

type jobState struct {
	failures int
	// failed is true once the Job has stopped all its pods.
	failed bool
	// stopped counts the pods that it has lost, and until is the end of the back-off that they cause.
	stopped int
	until   time.Duration
}

// The Job controller's back-off doubles with each pod that fails, also if its podFailurePolicy ignores that.
const (
	firstBackOff   = 10 * time.Second
	LongestBackOff = 10 * time.Minute
)

func (j jobs) backOff(state *jobState, lost *sim.Pod) {
	failed := j.s.Now()
	if lost.Cause == sim.NodeLost && j.s.Lingers(lost.Pod) {
		failed = min(failed, noticedAfter) // It counts from when the pod was last Ready.
	}
	state.until = failed + min(firstBackOff<<min(state.stopped, 6), LongestBackOff)
	state.stopped++
	j.s.AfterBackOff(state.until-j.s.Now(), j.wake)
}

// backsOff reports whether a workload is a Job that creates no pod for now.
func (j jobs) backsOff(name ref.Object) bool {
	state := j.state[name]
	return state != nil && j.s.Now() < state.until
}

// retries tells a pod's Job, if it has one, of the loss. It reports whether the work goes on.
func (j jobs) retries(lost *sim.Pod) bool {
	owner, found := j.s.Snapshot.OwnerOf(lost.Pod)
	job, isJob := owner.Object.(*batchv1.Job)
	if !found || !isJob || cluster.Finished(lost.Pod) {
		return true
	}
	state := cmp.Or(j.state[owner.Ref], &jobState{})
	if j.state[owner.Ref] = state; state.failed {
		j.s.Record(&JobGivesUp{Lost: lost})
		return false
	}
	loss := workload.LoseJobPod(job, lost.Pod, state.failures, lost.Cause != sim.Deleted)
	if loss.Counted {
		state.failures++
	}
	if loss.Fate == workload.Retries {
		j.backOff(state, lost)
		return true
	}
	event := &JobGivesUp{Lost: lost, JobLoss: loss}
	if state.failed = loss.Fate == workload.JobFails; state.failed {
		event.Others = j.stop(owner.Ref)
	}
	j.s.Record(event)
	return false
}

// stop deletes the pods that a failed Job has left.
func (j jobs) stop(job ref.Object) []*sim.Replica {
	for _, object := range slice.Where(j.s.Snapshot.PodsOf(job), cluster.Active) {
		j.s.Track(object)
	}
	left := slice.Where(j.s.Replicas, func(r *sim.Replica) bool { return r.Workload == job && r.Current != nil })
	for _, r := range left {
		j.s.API.Delete(r.Current, sim.JobFailed)
	}
	return left
}
