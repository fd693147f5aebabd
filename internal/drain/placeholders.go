package drain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/nodestate"
	"github.com/slackwater-dev/slackwater/internal/placeholder"
	"github.com/slackwater-dev/slackwater/internal/ref"
)

var anyPlaceholder = metav1.ListOptions{LabelSelector: nodestate.ReserveLabel}

func placeholdersFor(node types.UID) metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: nodestate.ReserveLabel + "=" + string(node)}
}

// harmlessClass names a PriorityClass, or none, with which a placeholder gets a
// node and preempts nothing. A pod cannot state its own preemptionPolicy.
func harmlessClass(snapshot *cluster.Snapshot) (string, error) {
	var lowest *corev1.Pod
	for _, pod := range snapshot.Pods {
		if pod.Spec.NodeName != "" && cluster.Active(pod) && (lowest == nil || cluster.Priority(pod) < cluster.Priority(lowest)) {
			lowest = pod
		}
	}
	classes := slices.SortedStableFunc(slices.Values(snapshot.PriorityClasses), func(a, b *schedulingv1.PriorityClass) int { return cmp.Compare(a.Value, b.Value) })
	if !slices.ContainsFunc(classes, func(c *schedulingv1.PriorityClass) bool { return c.GlobalDefault }) {
		classes = append(classes, &schedulingv1.PriorityClass{}) // What a pod without a class gets.
	}
	usable := slices.DeleteFunc(classes, func(c *schedulingv1.PriorityClass) bool {
		never := ptr.Deref(c.PreemptionPolicy, corev1.PreemptLowerPriority) == corev1.PreemptNever
		return c.Value < placeholder.DefaultPriority || !never && lowest != nil && c.Value > cluster.Priority(lowest)
	})
	if len(usable) == 0 {
		return "", fmt.Errorf("--reserve has no PriorityClass for placeholders that would not preempt %s; create one:\n"+
			"kubectl create priorityclass %s --value=%d --preemption-policy=Never", ref.To(lowest), "slackwater-reserve", placeholder.DefaultPriority)
	}
	return slices.MinFunc(usable, func(a, b *schedulingv1.PriorityClass) int { return cmp.Compare(a.Value, b.Value) }).Name, nil
}

// dropPlaceholder needs no right but to evict: a Job that loses its pod deletes itself.
func (s *session) dropPlaceholder(ctx context.Context, pod *corev1.Pod) error {
	job := cluster.ControllerOf(pod)
	evicted := retry(ctx, func() error {
		err := s.evict(ctx, pod, pinned(pod, cluster.Grace(&pod.Spec)), requestTimeout)
		switch {
		case err == nil || missing(err):
			return nil
		case refusedByBudget(err):
			return final{err}
		}
		return err
	})
	if deleted := s.deleteJob(ctx, job.Namespace, job.Name); evicted != nil && deleted != nil {
		return fmt.Errorf("removing placeholder %s: %w", ref.To(pod), errors.Join(evicted, deleted))
	}
	return nil
}

func (s *session) deleteJob(ctx context.Context, namespace, name string) error {
	return client.IgnoreNotFound(persist(ctx, func(ctx context.Context) error {
		return s.client.BatchV1().Jobs(namespace).Delete(ctx, name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
	}))
}

// dropPlaceholders removes those that were made for a node, and counts them.
func (s *session) dropPlaceholders(ctx context.Context, node types.UID) (int, error) {
	pods, err := s.listPods(ctx, placeholdersFor(node))
	if err != nil {
		return 0, err
	}
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !cluster.Active(pod) || cluster.ControllerOf(pod).Kind != "Job" })
	if err := each(pods, func(pod *corev1.Pod) error { return s.dropPlaceholder(ctx, pod) }); err != nil {
		return 0, err
	}
	// Jobs that have no pod end with their lifetime, if we may not remove them.
	jobs, err := fetch(ctx, func(ctx context.Context) (*batchv1.JobList, error) {
		return s.client.BatchV1().Jobs(metav1.NamespaceAll).List(ctx, placeholdersFor(node))
	})
	if err == nil {
		err = each(jobs.Items, func(job batchv1.Job) error { return s.deleteJob(ctx, job.Namespace, job.Name) })
	}
	if isDenied(err) {
		err = nil
	}
	return len(pods), err
}

// dropEarlierPlaceholders frees the room that a run which died still holds, and that our plan counts on.
func (w wave) dropEarlierPlaceholders(ctx context.Context) error {
	return each(w.nodes, func(t *target) error {
		if t.found == nil {
			return nil
		}
		if n, err := w.dropPlaceholders(ctx, t.uid); n == 0 || err != nil {
			return err
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		changed, since := newSignal(), w.clock.Now()
		left := follow(ctx, w.client.CoreV1().Pods(metav1.NamespaceAll), placeholdersFor(t.uid), changed)
		return w.await(ctx, changed, func() ([]string, error) {
			if left.listed.Load() && len(byJob(left)) == 0 || w.clock.Since(since) > freeingPatience {
				return nil, nil
			}
			return []string{"an earlier run's placeholders to go"}, nil
		})
	})
}
