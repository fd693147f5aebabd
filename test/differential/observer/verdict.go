package observer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Verdict is the worst thing that happened.
type Verdict string

// The verdicts.
const (
	Safe       Verdict = "safe"
	Disruptive Verdict = "disruptive"
	Harmful    Verdict = "harmful"
	Blocked    Verdict = "blocked"
)

// Severity is 0 for Safe, and greater for each worse verdict.
func (v Verdict) Severity() int {
	return slices.Index([]Verdict{Safe, Disruptive, Harmful, Blocked}, v)
}

// Outcome is a verdict, what it rests on, and how long things took.
type Outcome struct {
	Verdict  Verdict  `json:"verdict"`
	Evidence []string `json:"evidence"`
	// Seconds is how long the whole took. Finished is false of a drain or a rollout that then could go no further.
	Seconds  float64 `json:"seconds"`
	Finished bool    `json:"finished"`
	// HeldByJob is true if a fault of the lab's Job controller has added to those seconds.
	HeldByJob bool `json:"heldByJob"`
	// Workloads has each one that had a Ready pod, by its name. Placeholders and bare pods are left out.
	Workloads map[string]Workload `json:"workloads"`
}

func (o *Outcome) add(v Verdict, format string, args ...any) {
	if v.Severity() > o.Verdict.Severity() {
		o.Verdict = v
	}
	o.Evidence = append(o.Evidence, string(v)+": "+fmt.Sprintf(format, args...))
}

// Deed is what was done to the cluster, as far as its objects cannot tell.
type Deed struct {
	// Drained nodes were to be emptied, and have not been returned to service since. Lost ones died at the start.
	Drained, Lost []string
	// Rolling is true of a drain that returns each node to service, and IgnoresBudgets of one that deletes pods.
	Rolling, IgnoresBudgets bool
	// Deadline is when the drained nodes die, if they do.
	Deadline time.Time
	// Exited is when the drain ended, if it did so by itself. Stalled is true if it had to be started again.
	Exited  time.Time
	Stalled bool
	// StoppedAt is a node that an upgrade did not get past. Forced names the pods that it deleted when it had waited long enough.
	StoppedAt string
	Forced    []string
	// Refusal is the API server's answer to a manifest that it refused.
	Refusal string
}

// Judge waits until the cluster rests, and gives the verdict on everything since Start.
func (o *Observer) Judge(ctx context.Context, deed Deed) (Outcome, error) {
	after, err := o.awaitUndisturbedRest(ctx, deed.Lost)
	if err != nil {
		return Outcome{}, err
	}
	history, err := o.historyUpTo(ctx, after)
	if err != nil {
		return Outcome{}, err
	}
	return story{deed, o.before, after, o.began, history, o.pauses}.outcome(), nil
}

type story struct {
	Deed
	before, after *State
	began         time.Time
	history       []change
	pauses        []pause
}

func (s story) outcome() Outcome {
	o := Outcome{Verdict: Safe, Seconds: s.duration().Seconds(), Finished: s.finished(), HeldByJob: s.heldByJob(), Workloads: s.workloads()}
	for _, pod := range s.after.staying(s.Drained) {
		o.add(Blocked, "%s is on %s", pod.Name, pod.Spec.NodeName)
	}
	if s.StoppedAt != "" {
		o.add(Blocked, "the upgrade stopped at %s", s.StoppedAt)
	}
	for _, pod := range s.Forced {
		o.add(Disruptive, "%s was forced out", pod)
	}
	for _, p := range s.pauses {
		story{Deed: s.Deed, before: s.before, after: p.rest}.findMissing(&o)
	}
	s.findMissing(&o)
	s.findWaiting(&o)
	s.findStopped(&o)
	s.findDips(&o)
	s.findOutages(&o)
	slices.Sort(o.Evidence)
	o.Evidence = slices.Compact(o.Evidence)
	return o
}

// findMissing looks for pods that do not run in the end.
func (s story) findMissing(o *Outcome) {
	waiting := func(state *State, name string) int {
		return len(state.where(func(pod *corev1.Pod) bool { return app(pod) == name && unbound(pod) }))
	}
	for _, pod := range s.after.where(unbound) {
		if !placeholder(pod) && !s.waitsForLostNodes(pod) && waiting(s.after, app(pod)) > waiting(s.before, app(pod)) {
			o.add(Harmful, "%s is Pending: %s", pod.Name, condition(pod, corev1.PodScheduled).Message)
		}
	}
	for name, reason := range s.after.refused {
		if len(s.before.where(func(pod *corev1.Pod) bool { return app(pod) == name && placeholder(pod) })) == 0 {
			o.add(Harmful, "%s is refused a pod: %s", name, reason)
		}
	}
	if s.Refusal != "" {
		o.add(Harmful, "%s", s.Refusal)
	}
	for _, job := range s.after.jobs {
		if failed(&job) {
			o.add(Harmful, "Job %s failed", job.Name)
		}
	}
}

// findStopped looks for pods whose end is harm in itself.
func (s story) findStopped(o *Outcome) {
	existed := newReplay(s.before.Pods)
	for _, c := range s.history {
		switch kind := ownerKind(c.pod); {
		case placeholder(c.pod):
		case condition(c.pod, corev1.DisruptionTarget).Reason == corev1.PodReasonPreemptionByScheduler:
			o.add(Harmful, "%s was preempted on %s", c.pod.Name, c.pod.Spec.NodeName)
		case (c.gone || s.after.onLostNode(c.pod)) && existed[c.pod.UID] != nil && (kind == "Job" || kind == ""):
			o.add(Disruptive, "%s, a %s pod, was stopped", c.pod.Name, cmp.Or(kind, "bare"))
		}
	}
}

// findDips looks for workloads that had too few Ready pods at some moment.
func (s story) findDips(o *Outcome) {
	before, lowest := s.lowest(replay.serving)
	for name := range before {
		if lowest[name] == 0 {
			o.add(Disruptive, "%s had no Ready pod", name)
		}
	}
	for i, budget := range s.before.budgets {
		// Scaling moves what a budget asks for, so it is held to the lesser of the two.
		name, needs := budget.Spec.Selector.MatchLabels["app"], min(budget.Status.DesiredHealthy, s.after.budgets[i].Status.DesiredHealthy)
		if lowest[name] < min(int(needs), before[name]) {
			o.add(Disruptive, "%s had %d Ready pods, and its budget asks for %d", name, lowest[name], needs)
		}
	}
}

// findOutages looks for Services that had no endpoint at some moment.
func (s story) findOutages(o *Outcome) {
	before, lowest := s.lowest(func(pods replay, lost []string) map[string]int { return pods.endpoints(s.before.services, lost) })
	for name := range before {
		if lowest[name] == 0 {
			o.add(Disruptive, "Service %s had no endpoint", name)
		}
	}
}

// lowest returns some counts as they were before the deed, and the least that each has been since.
func (s story) lowest(counts func(pods replay, lost []string) map[string]int) (before, lowest map[string]int) {
	pods := newReplay(s.before.Pods)
	before, lowest = counts(pods, nil), counts(pods, s.Lost)
	for _, c := range s.history {
		pods.apply(c)
		now := counts(pods, s.Lost)
		for name := range lowest {
			lowest[name] = min(lowest[name], now[name])
		}
	}
	return before, lowest
}
