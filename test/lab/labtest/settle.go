package labtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slackwater-dev/slackwater/test/lab/standin"
)

// quiet is how long no pod may change before the cluster counts as settled.
const quiet = 300 * time.Millisecond

// Settle waits until the cluster has nothing left to do: controllers have made their pods and
// counted them, budgets are up to date, and each pod is Ready, finished or stuck. Stuck means
// unschedulable, gated, scripted never to start, held by a finalizer, or on a dead kubelet.
//
// The scheduler retries an unschedulable pod up to 10 s after room appears, which cannot be seen
// from outside. Where every pod should find a place, use WaitReady.
func (l *Lab) Settle(t testing.TB) {
	t.Helper()
	l.settle(t, l.stuck)
}

// WaitReady is Settle with no pod stuck.
func (l *Lab) WaitReady(t testing.TB) {
	t.Helper()
	l.settle(t, func(*corev1.Pod) bool { return false })
}

func (l *Lab) settle(t testing.TB, stuck func(*corev1.Pod) bool) {
	t.Helper()
	var last string
	var since time.Time
	Eventually(t, func() error {
		state, err := l.restingState(t.Context(), stuck)
		if err != nil || state != last || since.IsZero() {
			last, since = state, time.Now()
		}
		if err == nil && time.Since(since) < quiet {
			return errors.New("pods keep changing")
		}
		return err
	})
}

// restingState fingerprints the pods, or says what is still under way.
func (l *Lab) restingState(ctx context.Context, stuck func(*corev1.Pod) bool) (string, error) {
	list, err := l.Client.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	var state strings.Builder
	for i := range list.Items {
		pod := &list.Items[i]
		if atRest := pod.DeletionTimestamp == nil && (Ready(pod) || finished(pod)); !atRest && !stuck(pod) {
			return "", fmt.Errorf("pod %s/%s is %s on node %q, terminating: %t, conditions: %v",
				pod.Namespace, pod.Name, pod.Status.Phase, pod.Spec.NodeName, pod.DeletionTimestamp != nil, pod.Status.Conditions)
		}
		state.WriteString(pod.ResourceVersion + " ")
	}
	return state.String(), l.controllersAtRest(ctx, list.Items)
}

func (l *Lab) stuck(pod *corev1.Pod) bool {
	switch {
	case pod.Spec.NodeName == "":
		return pod.Status.NominatedNodeName == "" && hasCondition(pod, corev1.PodScheduled, corev1.ConditionFalse)
	case l.KubeletDown(pod.Spec.NodeName):
		return true
	case pod.DeletionTimestamp != nil:
		return finished(pod) && slices.ContainsFunc(pod.Finalizers, func(f string) bool { return f != batchv1.JobTrackingFinalizer })
	default:
		return pod.Annotations[standin.StartAnnotation] == standin.Never && pod.Status.Phase == corev1.PodRunning && !Ready(pod)
	}
}

// Ready reports whether the pod is Ready and not terminating.
func Ready(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && hasCondition(pod, corev1.PodReady, corev1.ConditionTrue)
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func hasCondition(pod *corev1.Pod, kind corev1.PodConditionType, status corev1.ConditionStatus) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind && c.Status == status })
}
