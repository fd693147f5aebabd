package observer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// AwaitRest returns the cluster's state once nothing more will happen by itself.
func AwaitRest(ctx context.Context, client kubernetes.Interface) (s *State, err error) {
	err = await(ctx, func() error {
		s, err = resting(ctx, client)
		return err
	})
	return s, err
}

// resting returns the cluster's state if nothing more will happen by itself, and otherwise says
// what is under way. Every pod is then Ready or unschedulable, and every missing pod is refused.
func resting(ctx context.Context, client kubernetes.Interface) (*State, error) {
	first, err := looksAtRest(ctx, client)
	if err != nil {
		return nil, err
	}
	// The lists are not one transaction, and a stuck pod may be about to move, so look again.
	if len(first.where(unbound)) > 0 || len(first.refused) > 0 {
		// The first probe overtakes pods that are backing off, which the scheduler takes only when idle.
		for range 2 {
			if err := AwaitScheduler(ctx, client); err != nil {
				return nil, err
			}
			time.Sleep(100 * time.Millisecond)
		}
	}
	second, err := looksAtRest(ctx, client)
	if err == nil && second.fingerprint != first.fingerprint {
		return nil, errors.New("pods or workloads keep changing")
	}
	return second, err
}

func looksAtRest(ctx context.Context, client kubernetes.Interface) (*State, error) {
	pods, err := client.CoreV1().Pods(metav1.NamespaceDefault).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, pod := range pods.Items {
		if !ready(&pod) && !unschedulable(&pod) {
			return nil, fmt.Errorf("%s", change{pod: &pod})
		}
	}
	s, err := read(ctx, client, pods)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(s.budgetsCounted(), s.quotasCounted()); err != nil {
		return nil, err
	}
	for _, c := range s.controllers() {
		if !c.caughtUp {
			return nil, fmt.Errorf("the controller of %s has not caught up", c.app)
		}
		if c.lacks == nil {
			continue
		}
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: c.app + "-next", Labels: c.lacks.Labels}, Spec: c.lacks.Spec}
		_, err := client.CoreV1().Pods(metav1.NamespaceDefault).Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if !apierrors.IsForbidden(err) {
			return nil, errors.Join(fmt.Errorf("%s has yet to create a pod", c.app), err)
		}
		s.refused[c.app] = err.Error()
	}
	return s, s.rolloutsEnded()
}

func (s *State) budgetsCounted() error {
	budgetsOf := map[string]int{}
	for _, b := range s.budgets {
		budgetsOf[b.Spec.Selector.MatchLabels["app"]]++
	}
	for _, b := range s.budgets {
		// When a pod changes, the controller counts only one of its budgets again.
		if budgetsOf[b.Spec.Selector.MatchLabels["app"]] > 1 && b.Status.ObservedGeneration == b.Generation {
			continue
		}
		healthy := s.where(func(pod *corev1.Pod) bool { return app(pod) == b.Spec.Selector.MatchLabels["app"] && ready(pod) })
		if b.Status.ObservedGeneration != b.Generation || int(b.Status.CurrentHealthy) != len(healthy) || len(b.Status.DisruptedPods) > 0 {
			return fmt.Errorf("budget %s is out of date", b.Name)
		}
	}
	return nil
}

func (s *State) quotasCounted() error {
	used := map[corev1.ResourceName]int64{corev1.ResourcePods: 1000 * int64(len(s.Pods))}
	for pod := range slices.Values(s.Pods) {
		used[corev1.ResourceRequestsCPU] += milliCPU(&pod)
	}
	for _, quota := range s.quotas {
		for name := range quota.Spec.Hard {
			if counted, ok := quota.Status.Used[name]; !ok || counted.MilliValue() != used[name] {
				return fmt.Errorf("quota %s counts %s of %s, not %dm", quota.Name, &counted, name, used[name])
			}
		}
	}
	return nil
}
