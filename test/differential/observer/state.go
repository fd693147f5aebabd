package observer

import (
	"cmp"
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	resourcehelper "k8s.io/component-helpers/resource"
)

// State is the nodes and the default namespace at one moment.
type State struct {
	Nodes []corev1.Node
	Pods  []corev1.Pod

	deployments  []appsv1.Deployment
	replicaSets  []appsv1.ReplicaSet
	statefulSets []appsv1.StatefulSet
	daemonSets   []appsv1.DaemonSet
	jobs         []batchv1.Job
	budgets      []policyv1.PodDisruptionBudget
	quotas       []corev1.ResourceQuota

	podsVersion string
	// fingerprint changes with any pod or workload.
	fingerprint string
	// refused has the API server's reason for each workload whose missing pods it will not create.
	refused map[string]string
}

// read lists the rest of a state.
func read(ctx context.Context, client kubernetes.Interface, pods *corev1.PodList) (*State, error) {
	const ns = metav1.NamespaceDefault
	all, core, apps := metav1.ListOptions{}, client.CoreV1(), client.AppsV1()
	nodes, err1 := core.Nodes().List(ctx, all)
	deployments, err2 := apps.Deployments(ns).List(ctx, all)
	replicaSets, err3 := apps.ReplicaSets(ns).List(ctx, all)
	statefulSets, err4 := apps.StatefulSets(ns).List(ctx, all)
	daemonSets, err5 := apps.DaemonSets(ns).List(ctx, all)
	jobs, err6 := client.BatchV1().Jobs(ns).List(ctx, all)
	budgets, err7 := client.PolicyV1().PodDisruptionBudgets(ns).List(ctx, all)
	quotas, err8 := core.ResourceQuotas(ns).List(ctx, all)
	if err := cmp.Or(err1, err2, err3, err4, err5, err6, err7, err8); err != nil {
		return nil, err
	}
	var fingerprint strings.Builder
	for _, list := range []runtime.Object{pods, deployments, replicaSets, statefulSets, daemonSets, jobs} {
		if err := meta.EachListItem(list, func(o runtime.Object) error {
			_, err := fingerprint.WriteString(o.(metav1.Object).GetResourceVersion() + " ")
			return err
		}); err != nil {
			return nil, err
		}
	}
	return &State{
		Nodes: nodes.Items, Pods: pods.Items, deployments: deployments.Items, replicaSets: replicaSets.Items,
		statefulSets: statefulSets.Items, daemonSets: daemonSets.Items, jobs: jobs.Items, budgets: budgets.Items, quotas: quotas.Items,
		podsVersion: pods.ResourceVersion, fingerprint: fingerprint.String(), refused: map[string]string{},
	}, nil
}

// FreeCPU returns the share of the nodes' CPU that no bound pod requests.
func (s *State) FreeCPU() float64 {
	var offered, requested int64
	for _, node := range s.Nodes {
		offered += node.Status.Allocatable.Cpu().MilliValue()
	}
	for _, pod := range s.where(func(pod *corev1.Pod) bool { return !unbound(pod) }) {
		requested += milliCPU(pod)
	}
	return float64(offered-requested) / float64(offered)
}

// staying returns the pods that a drain of these nodes has yet to remove.
func (s *State) staying(nodes []string) []*corev1.Pod {
	return s.where(func(pod *corev1.Pod) bool {
		return slices.Contains(nodes, pod.Spec.NodeName) && ownerKind(pod) != "DaemonSet"
	})
}

func (s *State) where(keep func(*corev1.Pod) bool) (pods []*corev1.Pod) {
	for i := range s.Pods {
		if keep(&s.Pods[i]) {
			pods = append(pods, &s.Pods[i])
		}
	}
	return pods
}

// app names the pod's workload, since each workload labels its pods app=NAME.
func app(pod *corev1.Pod) string { return pod.Labels["app"] }

func ownerKind(pod *corev1.Pod) string {
	if len(pod.OwnerReferences) == 0 {
		return ""
	}
	return pod.OwnerReferences[0].Kind
}

// released is true of a pod that a surge has taken from its ReplicaSet.
func released(pod *corev1.Pod) bool {
	return len(pod.OwnerReferences) > 0 && metav1.GetControllerOf(pod) == nil
}

func unbound(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" }

func ready(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

func unschedulable(pod *corev1.Pod) bool {
	return unbound(pod) && pod.DeletionTimestamp == nil && pod.Status.NominatedNodeName == "" &&
		condition(pod, corev1.PodScheduled).Reason == corev1.PodReasonUnschedulable
}

func placeholder(pod *corev1.Pod) bool {
	return pod.Spec.Priority != nil && *pod.Spec.Priority < 0 && strings.Contains(pod.Spec.Containers[0].Image, "pause")
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}

func milliCPU(pod *corev1.Pod) int64 {
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	return requests.Cpu().MilliValue()
}

func failed(job *batchv1.Job) bool {
	return slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return c.Type == batchv1.JobFailed && c.Status == corev1.ConditionTrue
	})
}
