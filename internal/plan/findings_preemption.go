package plan

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/placeholder"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/sim"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

func reportDisplaced(j *judgement) {
	type pair struct {
		victim, by ref.Object
		anyway     bool
	}
	for _, group := range slice.GroupBy(j.displaced, func(d displacement) pair { return pair{d.victim.Replica.Workload, d.by.Workload, d.anyway} }) {
		victims := slice.Distinct(slice.Map(group, func(d displacement) *replica { return j.of(d.victim) }))
		preemptors := slice.Distinct(slice.Map(group, func(d displacement) *replica { return d.by }))
		if victims[0].Placeholder {
			reportPlaceholders(j, group[0].victim, victims, preemptors)
		} else {
			reportBystanders(j, group[0], victims, preemptors)
		}
	}
}

func reportBystanders(j *judgement, first displacement, victims, preemptors []*replica) {
	f := about(victims, result.PreemptsBystander, result.Error, result.Harmful)
	f.Objects = append(f.Objects, names(preemptors)...)
	f.Message = fmt.Sprintf("%s will preempt %s", subject(preemptors), subject(victims))
	if len(victims) == 1 {
		f.Message += " on " + first.victim.Spec.NodeName
	}
	if slices.ContainsFunc(victims, func(r *replica) bool { return r.OverridesBudget }) {
		f.Message += fmt.Sprintf(", although PodDisruptionBudget %s allows no disruption", victims[0].Budget.Short())
	}
	f.Message += "."
	if ties := victims[0].TiedWith; len(victims) == 1 && len(ties) > 0 {
		f.Message += fmt.Sprintf(" The scheduler is just as likely to pick %s.", english.List(ties))
	}
	f.Remedy = "Add room first, or give the preempting pod a PriorityClass with preemptionPolicy: Never."
	if first.anyway {
		f.Severity, f.Verdict, f.Remedy = result.Info, result.Safe, ""
		f.Message += " It needs a node already, so that happens without this change too."
		j.doubt("%s is about to preempt, and its victims may take the room that this plan counts on", preemptors[0].Name)
	}
	j.report(f, false)
}

func reportPlaceholders(j *judgement, first *sim.Pod, victims, preemptors []*replica) {
	f := about(victims, result.PlaceholderDisplaced, result.Info, result.Safe)
	f.Message = fmt.Sprintf("%s will displace %s of %s.", subject(preemptors), english.Count(len(victims), "placeholder"), victims[0].Workload)
	j.report(f, false)
	if grace := cluster.Grace(&first.Spec); grace > 0 && !placeholder.Pauses(&first.Spec.Containers[0]) {
		f.Code, f.Severity = result.PlaceholderSlowExit, result.Warning
		f.Message = fmt.Sprintf("%s may wait %s for the placeholders of %s to stop.", subject(preemptors), grace, victims[0].Workload)
		f.Remedy = "Set their terminationGracePeriodSeconds to 0."
		j.report(f, false)
	}
}

// reportUnusable names the idle pods whose room a Pending pod would fit, but may not take.
func reportUnusable(j *judgement, pending []*replica) {
	p := pending[0].Current
	if !p.Waiting() {
		return
	}
	defer j.Scheduler.Mark()()
	var idle []*corev1.Pod
	for _, other := range idlePods(j.world) {
		if !p.MayPreempt(cluster.Priority(other)) && j.Snapshot.WorkloadOf(other) != p.Replica.Workload && j.Scheduler.Unbind(other) {
			idle = append(idle, other)
		}
	}
	if len(idle) == 0 {
		return
	}
	attempt := j.Scheduler.Try(p.Pod)
	for _, other := range idle {
		if !attempt.Fits(other.Spec.NodeName) {
			continue
		}
		holder := j.Snapshot.WorkloadOf(other)
		f := result.Finding{
			Code: result.PlaceholderUnusable, Severity: result.Warning, Objects: []ref.Object{holder, p.Replica.Workload},
			Message: fmt.Sprintf("%s only holds room, but %s cannot take it: its class has preemptionPolicy: Never.", holder, subject(pending)),
			Remedy:  "Give it a PriorityClass that may preempt.",
		}
		if cluster.MayPreempt(p.Pod) {
			f.Message = fmt.Sprintf("%s only holds room, but at priority %d it does not give way to %s, at %d.", holder,
				cluster.Priority(other), subject(pending), cluster.Priority(p.Pod))
			f.Remedy = fmt.Sprintf("Give the placeholders a PriorityClass of value %d.", placeholder.DefaultPriority)
		}
		j.report(f, false)
		return
	}
}

// idlePods returns the bound pods that look like placeholders, whatever their priority.
func idlePods(w *world) []*corev1.Pod {
	if w.idle == nil {
		w.idle = result.List(slice.Where(w.Snapshot.Pods, func(pod *corev1.Pod) bool {
			return pod.Spec.NodeName != "" && !cluster.StaysWithNode(pod) && placeholder.Idle(&pod.Spec)
		}))
	}
	return w.idle
}
