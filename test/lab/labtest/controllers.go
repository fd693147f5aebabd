package labtest

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// tally counts the live pods of an owner, or of a budget.
type tally struct{ pods, ready int32 }

func (t *tally) add(pod *corev1.Pod) {
	if pod.DeletionTimestamp == nil && !finished(pod) {
		t.pods++
	}
	if Ready(pod) {
		t.ready++
	}
}

// controllersAtRest names a workload or budget whose controller has work left.
func (l *Lab) controllersAtRest(ctx context.Context, pods []corev1.Pod) error {
	all, apps := metav1.ListOptions{}, l.Client.AppsV1()
	sets, err1 := apps.ReplicaSets("").List(ctx, all)
	deployments, err2 := apps.Deployments("").List(ctx, all)
	statefulSets, err3 := apps.StatefulSets("").List(ctx, all)
	daemonSets, err4 := apps.DaemonSets("").List(ctx, all)
	jobs, err5 := l.Client.BatchV1().Jobs("").List(ctx, all)
	budgets, err6 := l.Client.PolicyV1().PodDisruptionBudgets("").List(ctx, all)
	if err := cmp.Or(err1, err2, err3, err4, err5, err6); err != nil {
		return err
	}
	owned := tallyByOwner(pods, sets.Items)
	for _, list := range []runtime.Object{sets, deployments, statefulSets, daemonSets, jobs, budgets} {
		if err := meta.EachListItem(list, func(object runtime.Object) error {
			m := object.(metav1.Object)
			if atRest(object, owned[m.GetUID()], pods) {
				return nil
			}
			return fmt.Errorf("the controller of %T %s/%s has not caught up", object, m.GetNamespace(), m.GetName())
		}); err != nil {
			return err
		}
	}
	return nil
}

// tallyByOwner counts a ReplicaSet's pods for its Deployment too.
func tallyByOwner(pods []corev1.Pod, sets []appsv1.ReplicaSet) map[types.UID]tally {
	owned := map[types.UID]tally{}
	for i := range pods {
		if owner := metav1.GetControllerOf(&pods[i]); owner != nil {
			t := owned[owner.UID]
			t.add(&pods[i])
			owned[owner.UID] = t
		}
	}
	for i := range sets {
		if owner := metav1.GetControllerOf(&sets[i]); owner != nil {
			sum, set := owned[owner.UID], owned[sets[i].UID]
			owned[owner.UID] = tally{sum.pods + set.pods, sum.ready + set.ready}
		}
	}
	return owned
}

func atRest(object runtime.Object, has tally, pods []corev1.Pod) bool {
	switch o := object.(type) {
	case *appsv1.ReplicaSet:
		refused := slices.ContainsFunc(o.Status.Conditions, func(c appsv1.ReplicaSetCondition) bool { return c.Type == appsv1.ReplicaSetReplicaFailure })
		return o.Status.ObservedGeneration == o.Generation && has == tally{o.Status.Replicas, o.Status.ReadyReplicas} &&
			(has.pods == *o.Spec.Replicas || refused)
	case *appsv1.Deployment:
		refused := slices.ContainsFunc(o.Status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == appsv1.DeploymentReplicaFailure })
		return o.Status.ObservedGeneration == o.Generation && has == tally{o.Status.Replicas, o.Status.ReadyReplicas} &&
			(has.pods >= *o.Spec.Replicas || refused || o.Spec.Paused)
	case *appsv1.StatefulSet: // a pod that is not Ready holds up the later ones
		return o.Status.ObservedGeneration == o.Generation && has.ready == o.Status.ReadyReplicas &&
			(has.pods == *o.Spec.Replicas || has.ready < o.Status.Replicas)
	case *appsv1.DaemonSet:
		return o.Status.ObservedGeneration == o.Generation && has.pods >= o.Status.DesiredNumberScheduled && has.ready >= o.Status.NumberReady
	case *batchv1.Job:
		return jobAtRest(o, has)
	case *policyv1.PodDisruptionBudget:
		return budgetAtRest(o, pods)
	default:
		return true
	}
}

func jobAtRest(job *batchv1.Job, has tally) bool {
	if slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return c.Status == corev1.ConditionTrue && (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed || c.Type == batchv1.JobSuspended)
	}) {
		return true
	}
	want := *job.Spec.Parallelism
	if job.Spec.Completions != nil {
		left := *job.Spec.Completions - job.Status.Succeeded
		if job.Spec.BackoffLimitPerIndex != nil {
			left -= job.Status.Failed
		}
		want = min(want, left)
	}
	return has.pods >= want && has.pods == job.Status.Active
}

func budgetAtRest(budget *policyv1.PodDisruptionBudget, pods []corev1.Pod) bool {
	if c := meta.FindStatusCondition(budget.Status.Conditions, policyv1.DisruptionAllowedCondition); c != nil && c.Reason == policyv1.SyncFailedReason {
		return true
	}
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	if err != nil {
		return true // its controller cannot count either
	}
	var has tally
	for i := range pods {
		if pods[i].Namespace == budget.Namespace && selector.Matches(labels.Set(pods[i].Labels)) {
			has.add(&pods[i])
		}
	}
	return budget.Status.ObservedGeneration == budget.Generation && budget.Status.CurrentHealthy == has.ready
}
