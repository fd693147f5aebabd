package standin

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// report writes the run into the pod's status, and keeps the conditions that others own.
func (r *run) report(pod *corev1.Pod) {
	status := &pod.Status
	started := !r.started.IsZero()
	status.Phase = r.phase()
	if status.StartTime == nil {
		status.StartTime = new(stored(r.Bound))
	}
	if started {
		status.PodIP, status.PodIPs = r.ip, []corev1.PodIP{{IP: r.ip}}
	}

	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	for _, c := range pod.Spec.InitContainers {
		s := r.containerStatus(c)
		if sidecar := c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways; started && !sidecar {
			s.State, s.Ready, s.Started = r.terminated(0, r.started), true, new(false)
		}
		status.InitContainerStatuses = append(status.InitContainerStatuses, s)
	}
	for _, c := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, r.containerStatus(c))
	}

	setCondition(status, corev1.PodScheduled, true)
	setCondition(status, corev1.PodReadyToStartContainers, status.Phase == corev1.PodRunning)
	setCondition(status, corev1.PodInitialized, started || len(pod.Spec.InitContainers) == 0)
	setCondition(status, corev1.ContainersReady, r.ready)
	setCondition(status, corev1.PodReady, r.ready && gatesOpen(pod))
}

func (r *run) phase() corev1.PodPhase {
	switch {
	case !r.Stopped.IsZero() && r.exit == 0:
		return corev1.PodSucceeded
	case !r.Stopped.IsZero():
		return corev1.PodFailed
	case r.started.IsZero():
		return corev1.PodPending
	default:
		return corev1.PodRunning
	}
}

func (r *run) containerStatus(c corev1.Container) corev1.ContainerStatus {
	s := corev1.ContainerStatus{Name: c.Name, Image: c.Image, Ready: r.ready, RestartCount: r.restarts}
	switch {
	case !r.Stopped.IsZero():
		s.State = r.terminated(r.exit, r.Stopped)
	case r.waiting != nil:
		s.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ContainerCreating", Message: r.waiting.Error()}
	default:
		s.State.Running = &corev1.ContainerStateRunning{StartedAt: stored(r.started)}
	}
	s.Started = new(s.State.Running != nil)
	return s
}

func (r *run) terminated(code int32, at time.Time) corev1.ContainerState {
	reason := "Error"
	if code == 0 {
		reason = "Completed"
	}
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
		ExitCode: code, Reason: reason, StartedAt: stored(r.started), FinishedAt: stored(at),
	}}
}

func gatesOpen(pod *corev1.Pod) bool {
	for _, gate := range pod.Spec.ReadinessGates {
		if !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == gate.ConditionType && c.Status == corev1.ConditionTrue
		}) {
			return false
		}
	}
	return true
}

func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, holds bool) {
	want := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()}
	if holds {
		want.Status = corev1.ConditionTrue
	}
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	switch {
	case i < 0:
		status.Conditions = append(status.Conditions, want)
	case status.Conditions[i].Status != want.Status:
		status.Conditions[i] = want
	}
}

// stored rounds as the API server does, so that an unchanged status compares equal.
func stored(t time.Time) metav1.Time { return metav1.NewTime(t.Truncate(time.Second)) }
