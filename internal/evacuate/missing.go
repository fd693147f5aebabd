package evacuate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

const (
	// RoomPatience is how long a replacement may be unschedulable, against the plan.
	RoomPatience = time.Minute
	// creationPatience is how long an owner may create none. Some operators look only every two minutes.
	creationPatience = 3 * time.Minute
	// retryPatience replaces either where the user accepts the loss. The scheduler and controllers try a few times in it.
	retryPatience = 5 * time.Second
	// eventPatience is how long a warning waits for the event that has the cause.
	eventPatience = time.Second
	// AcceptedLossPatience is how long a drain waits in all for a refused replacement whose loss the user accepts.
	AcceptedLossPatience = eventPatience + retryPatience
)

// progress follows a replacement that does not come as the plan said: it gets no node, or nothing creates it.
type progress struct {
	// idleSince is when the last of the workload's pods finished stopping or starting.
	missingSince, idleSince time.Time
	warned                  bool
	// overdue says what has happened, once it is no longer worth waiting. allowed is true if --allow covers that.
	overdue string
	allowed bool
	// excused is true once the drain has gone on without a replacement.
	excused bool
}

// unschedulable is false of a pod that has preempted others, and only waits for them to stop.
func unschedulable(pod *corev1.Pod) bool {
	return pod.Spec.NodeName == "" && pod.Status.NominatedNodeName == "" &&
		cluster.PodCondition(pod, corev1.PodScheduled).Reason == corev1.PodReasonUnschedulable
}

func unschedulableSince(pod *corev1.Pod) time.Time {
	return cluster.PodCondition(pod, corev1.PodScheduled).LastTransitionTime.Time
}

// checkMissing is for a workload that has too few pods on their way.
func (w *replicas) checkMissing(p *progress) {
	p.overdue, p.missingSince = "", cmp.Or(p.missingSince, w.now)
	stopping := slices.ContainsFunc(w.Pods, func(p *Pod) bool { return p.State == Stopping && p.Workload == w.name })
	// After a reboot there is no limit for a pod without a node: it may have none but the one that has just returned.
	rejected := func(pod *corev1.Pod) bool { return w.Until != UntilRecovered && unschedulable(pod) }
	pending := slice.Where(w.active, func(pod *corev1.Pod) bool { return rejected(pod) && !w.goal.wasUnready(pod) })
	if _, planned := w.lost(); len(pending) > planned {
		first := slices.MinFunc(pending, func(a, b *corev1.Pod) int { return unschedulableSince(a).Compare(unschedulableSince(b)) })
		// The old pod may be what keeps the new one out, until it has gone.
		w.checkRoom(p, first, w.lasted(!stopping, &p.idleSince, retryPatience))
		return
	}
	starting := slices.ContainsFunc(w.active, func(pod *corev1.Pod) bool { return w.starting(pod) && !rejected(pod) })
	if w.lasted(!stopping && !starting, &p.idleSince, eventPatience) {
		w.checkCreation(p)
	}
}

func (w *replicas) checkRoom(p *progress, pod *corev1.Pod, idle bool) {
	name := ref.To(pod)
	patience, expected := max(RoomPatience, w.Plan.NodePatience), "had one for it"
	if w.Plan.NodePatience > 0 {
		expected = "counted on the node autoscaler"
	}
	if p.allowed = w.allows(result.NoRoom, name); p.allowed {
		patience = retryPatience
	}
	switch cause := w.view.WhyUnschedulable(pod); {
	case p.warned:
	case w.Plan.NodePatience > 0:
		p.warned = true
		w.warn(result.DrainedPod{}, "%s has no node yet, and the node autoscaler gets %s to add one", name, patience)
	case cause != "" || w.reached(p.missingSince.Add(eventPatience)):
		p.warned = true
		w.warn(result.DrainedPod{}, "the scheduler finds no node for %s, although the plan did%s", name, because(cause))
	}
	if w.reached(unschedulableSince(pod).Add(patience)) && idle {
		p.overdue = fmt.Sprintf("%s has found no node in %s, although the plan %s", name, patience, expected)
		w.giveUp(p, result.Finding{Code: result.NoRoom, Objects: []ref.Object{name, w.name}}, p.allowed, "make room")
	}
}

func (w *replicas) checkCreation(p *progress) {
	cause := w.view.WhyNotCreated(w.name)
	if !p.warned && cause != "" {
		p.warned = true
		w.warn(result.DrainedPod{}, "%s cannot create a replacement%s", w.name, because(cause))
	}
	patience, accepted := creationPatience, w.accepts(result.PodRefused)
	// Without a refusal, the owner may just be slow.
	if p.allowed = w.allows(result.PodRefused); p.allowed || accepted && cause != "" {
		patience = retryPatience
	}
	if w.reached(p.idleSince.Add(patience)) {
		p.overdue = fmt.Sprintf("%s has created no replacement in %s, although the plan expected one%s", w.name, patience, because(cause))
		w.giveUp(p, result.Finding{Code: result.PodRefused, Objects: []ref.Object{w.name}}, accepted, "let it create one")
	}
}

// giveUp ends the wait for an overdue replacement. That stops the drain, unless the user accepts the loss.
func (w *replicas) giveUp(p *progress, f result.Finding, accepted bool, remedy string) {
	switch {
	case p.excused:
	case accepted:
		f.Severity, f.Message = result.Warning, p.overdue+"."
		p.excused, w.Findings = true, append(w.Findings, f)
		w.warn(result.DrainedPod{}, "%s; the drain goes on without it", p.overdue)
	default:
		w.fail(fmt.Errorf("%s: %s%s", p.overdue, remedy, w.orAllow(f.Code)))
	}
}

// orAllow offers the flag only where the drain would then finish. A budget would go on waiting for the missing pod.
func (w *replicas) orAllow(code result.Code) string {
	for _, p := range w.Pods {
		if p.Workload != w.name || p.signalled() || w.Policy.DisableEviction {
			continue
		}
		if covering := w.view.Budgets(p.Object); len(covering) > 0 {
			return fmt.Sprintf(", since budget %s also covers %s", covering[0].Ref.Short(), p.Pod)
		}
	}
	return ", or add " + result.Allowance{Code: code, Object: w.name}.Flag()
}

func because(cause string) string {
	if cause == "" {
		return ""
	}
	return " (" + strings.TrimSuffix(cause, ".") + ")"
}
