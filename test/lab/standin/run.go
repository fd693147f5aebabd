package standin

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Exit codes of a container that did not end by itself.
const (
	exitKilled     = 137
	exitTerminated = 143
	exitPowerLost  = 255
)

// restartDelay stands in for the kubelet's crash-loop back-off.
const restartDelay = time.Second

// PodRecord is what the kubelet saw of one pod. A time is zero until the thing happens.
type PodRecord struct {
	// Pod is namespace/name.
	Pod    string
	UID    types.UID
	Node   string
	Labels map[string]string

	// Bound is when the kubelet first saw the pod, and Ready when it first passed its start time.
	Bound, Ready time.Time
	// Signalled is when it got SIGTERM, and Grace the period that came with it. Like a real
	// kubelet, the stand-in ignores a later, shorter one.
	Signalled time.Time
	Grace     time.Duration
	// Stopped is when it ended for good, and Killed whether the grace period cut it short.
	Stopped time.Time
	Killed  bool
}

// run is the life of one pod. All its containers act as one.
type run struct {
	PodRecord
	ip       string
	bootID   string
	started  time.Time // of the current attempt; zero before the first, and ahead during a back-off
	restarts int32
	exit     int32
	ready    bool
	waiting  error     // why it cannot start
	next     time.Time // when it changes by itself, if ever
}

// step moves the run on to now.
func (r *run) step(pod *corev1.Pod, bootID string, unmounted error, now time.Time) {
	r.ready, r.next = false, time.Time{}
	if !r.Stopped.IsZero() {
		return
	}
	s, invalid := scriptOf(pod)
	rebooted := !r.started.IsZero() && r.bootID != bootID
	r.bootID = bootID
	switch {
	case rebooted && (pod.DeletionTimestamp != nil || pod.Spec.RestartPolicy == corev1.RestartPolicyNever):
		r.Stopped, r.exit = now, exitPowerLost
	case pod.DeletionTimestamp != nil:
		r.terminate(pod, s, now)
	case invalid != nil:
		r.waiting = invalid
	case r.started.IsZero() && unmounted != nil:
		r.waiting, r.next = unmounted, now.Add(100*time.Millisecond)
	default:
		if rebooted {
			r.restarts++
		}
		if rebooted || r.started.IsZero() {
			r.started = now
		}
		r.waiting = nil
		r.work(pod, s, now)
	}
}

func (r *run) work(pod *corev1.Pod, s script, now time.Time) {
	if !now.Before(r.started.Add(s.run)) {
		policy := pod.Spec.RestartPolicy
		if policy == corev1.RestartPolicyNever || policy == corev1.RestartPolicyOnFailure && s.exit == 0 {
			r.Stopped, r.exit = now, s.exit
			return
		}
		r.restarts++
		r.started = now.Add(restartDelay)
	}
	if r.ready = !now.Before(r.started.Add(s.start)); !r.ready {
		r.next = r.started.Add(min(s.start, s.run))
		return
	}
	if r.Ready.IsZero() {
		r.Ready = now
	}
	r.next = r.started.Add(s.run)
}

func (r *run) terminate(pod *corev1.Pod, s script, now time.Time) {
	if r.started.IsZero() {
		r.Stopped, r.exit = now, exitKilled
		return
	}
	if r.Signalled.IsZero() {
		r.Signalled = now
		if grace := pod.DeletionGracePeriodSeconds; grace != nil {
			r.Grace = time.Duration(*grace) * time.Second
		}
	}
	if end := r.Signalled.Add(min(s.stop, r.Grace)); now.Before(end) {
		r.next = end
		return
	}
	r.Stopped, r.Killed = now, s.stop > r.Grace
	switch {
	case r.Killed:
		r.exit = exitKilled
	case pod.Spec.RestartPolicy != corev1.RestartPolicyAlways:
		r.exit = exitTerminated // a server shuts down cleanly, but a task's work is left undone
	}
}
