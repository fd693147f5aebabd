package scheduler

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/utils/ptr"
)

// podInfo leaves out affinity terms that do not parse, as upstream does.
func podInfo(pod *corev1.Pod) *framework.PodInfo {
	info, _ := framework.NewPodInfo(pod)
	return info
}

// podInfoLike reuses the parsed terms and the summed requests of the previous
// pod, which may be nil, if this is a replica of it. Summing is most of the cost of loading.
func podInfoLike(previous *framework.PodInfo, pod *corev1.Pod) *framework.PodInfo {
	if previous == nil || !sameInfo(previous.Pod, pod) {
		return podInfo(pod)
	}
	info := *previous
	info.Pod = pod
	return &info
}

// sameInfo compares every field that a PodInfo is worked out from. Replicas
// share their memory, which DeepEqual notices at once.
func sameInfo(a, b *corev1.Pod) bool {
	x, y := ptr.Deref(a.Spec.Affinity, corev1.Affinity{}), ptr.Deref(b.Spec.Affinity, corev1.Affinity{})
	return a.Namespace == b.Namespace &&
		same(a.Spec.Containers, b.Spec.Containers) && same(a.Spec.InitContainers, b.Spec.InitContainers) &&
		same(a.Spec.Resources, b.Spec.Resources) && same(a.Spec.Overhead, b.Spec.Overhead) &&
		same(x.PodAffinity, y.PodAffinity) && same(x.PodAntiAffinity, y.PodAntiAffinity) &&
		same(a.Status.Resources, b.Status.Resources) && same(a.Status.AllocatedResources, b.Status.AllocatedResources) &&
		slices.EqualFunc(a.Status.ContainerStatuses, b.Status.ContainerStatuses, sameAllocation) &&
		slices.EqualFunc(a.Status.InitContainerStatuses, b.Status.InitContainerStatuses, sameAllocation) &&
		resourcehelper.IsPodResizeInfeasible(a) == resourcehelper.IsPodResizeInfeasible(b)
}

func sameAllocation(a, b corev1.ContainerStatus) bool {
	return a.Name == b.Name && same(a.Resources, b.Resources) && same(a.AllocatedResources, b.AllocatedResources)
}

func same[T any](a, b T) bool { return reflect.DeepEqual(a, b) }
