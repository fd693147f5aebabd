package audit

import (
	"regexp"
	"slices"
	"sort"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/placeholder"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/platform"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/sim/workload"
)

var placeholderName = regexp.MustCompile(`over-?provision|placeholder|headroom|balloon|capacity-(reserv|buffer)`)

// meantToHoldRoom finds a placeholder that lacks its class. Only its name tells
// it from a pod that sleeps so that someone can open a shell in it.
func (s *subject) meantToHoldRoom() bool {
	return placeholder.Idle(&s.pod.Spec) && placeholderName.MatchString(s.Ref.Short()) && !s.is("DaemonSet")
}

func checkPlaceholders(a *audit) {
	var holders, users []*subject
	for _, s := range a.subjects {
		switch {
		case placeholder.Ours(s.pod):
			// Ours are judged by their Headroom.
		case s.holdsRoom() || s.meantToHoldRoom():
			holders = append(holders, s)
		case !s.is("DaemonSet") && s.Ref.Namespace != "kube-system":
			users = append(users, s)
		}
	}
	for _, s := range holders {
		checkUsable(a, s, users)
		if s.is("DaemonSet") {
			continue
		}
		if priority, known := s.priority(); known {
			checkCutoff(a, s.Ref, priority)
		}
		checkExit(a, s)
		checkJobForm(a, s)
	}
}

func checkCutoff(a *audit, holder ref.Object, priority int32) {
	// Karpenter has no cutoff.
	if priority >= a.Cutoff || slices.ContainsFunc(a.Nodes, platform.Karpenter) {
		return
	}
	a.report(result.Warning, result.PlaceholderBelowCutoff, holder).
		says("The placeholders of %s have priority %d. Below %d, cluster-autoscaler neither adds nor keeps a node for them.",
			holder, priority, a.Cutoff).
		remedy("Give them a PriorityClass of %d, or set --autoscaler-cutoff to your autoscaler's.", a.Cutoff)
}

func checkUsable(a *audit, s *subject, users []*subject) {
	priority, known := s.priority()
	displaces := func(user *subject) bool {
		theirs, sure := user.priority()
		return !sure || theirs > priority && cluster.MayPreempt(user.pod)
	}
	switch requestsNothing := len(cluster.Requests(s.pod)) == 1; {
	case s.is("DaemonSet") && requestsNothing: // An image puller.
	case s.is("DaemonSet"):
		a.report(result.Warning, result.PlaceholderUnusable, s.Ref).
			says("%s holds room on every node. Autoscalers count that as a cost of each new node, and add none when it is displaced.",
				s.Ref).
			remedy("Run the placeholders as a Deployment, or create a Headroom.")
	case requestsNothing:
		a.report(result.Warning, result.PlaceholderUnusable, s.Ref).
			says("The placeholders of %s request nothing, so they hold no room.", s.Ref).
			remedy("Give each the requests of the pod that is to take its place.")
	case !known || slices.ContainsFunc(users, displaces):
	case priority >= 0 && (len(users) > 0 || s.pod.Spec.PriorityClassName == ""):
		a.report(errorIf(len(users) > 0), result.PlaceholderUnusable, s.Ref).
			says("The placeholders of %s have priority %d, and no workload in the input is above that, so none can displace them.",
				s.Ref, priority).
			remedy("Give them a PriorityClass of %d.", a.Cutoff)
	case len(users) > 0:
		a.report(errorIf(a.whole()), result.PlaceholderUnusable, s.Ref).
			says("No workload in the input can displace the placeholders of %s: "+
				"each has preemptionPolicy Never, or a priority of %d or less.", s.Ref, priority).
			remedy("Give the workload a PriorityClass above %d that may preempt, or keep the room empty with a CapacityBuffer.", priority)
	}
}

func checkExit(a *audit, s *subject) {
	const brief = 2 // The kubelet waits this long whatever the pod says.
	grace := int64(cluster.Grace(&s.pod.Spec).Seconds())
	for _, c := range s.pod.Spec.Containers {
		cause, delay := "sleep, as a container's first process, ignores SIGTERM", grace
		if placeholder.Pauses(&c) && len(c.Command) == 0 {
			cause, delay = "its preStop hook sleeps", min(grace, preStopSleep(&c))
		}
		if delay > brief {
			a.report(result.Warning, result.PlaceholderSlowExit, s.Ref).
				says("A pod that displaces a placeholder of %s waits %d s for it: %s.", s.Ref, delay, cause).
				remedy("Set terminationGracePeriodSeconds: 0.")
			return
		}
	}
}

func checkJobForm(a *audit, s *subject) {
	job, isJob := s.Object.(*batchv1.Job)
	if cron, ok := s.Object.(*batchv1.CronJob); ok {
		job, isJob = &batchv1.Job{Spec: cron.Spec.JobTemplate.Spec}, true
	}
	if !isJob || cluster.ControllerOf(s.Object).Kind == "CronJob" {
		return
	}
	pods := workload.JobPods(&job.Spec)
	// Losing the last one takes none with it.
	spared := sort.Search(max(0, pods-1), func(earlier int) bool {
		return workload.LoseJobPod(job, s.pod, earlier, true).Fate == workload.JobFails
	})
	if spared < pods-1 {
		a.report(errorIf(spared == 0), result.PlaceholderJobCollapses, s.Ref).
			says("Displacing %d of the %s of %s fails the Job, which deletes the rest: %s.",
				spared+1, english.Count(pods, "placeholder"), s.Ref, workload.LoseJobPod(job, s.pod, spared, true).Reason).
			remedy("Use completionMode: Indexed with backoffLimitPerIndex: 0 and no backoffLimit, or a Headroom with mode: Once.")
	}
}
