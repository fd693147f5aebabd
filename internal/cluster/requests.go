package cluster

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
)

// Amounts is a quantity of each resource: CPU in thousandths, the rest in units.
type Amounts map[corev1.ResourceName]int64

// AmountsOf converts quantities to numbers, rounding up as the scheduler does.
func AmountsOf(list corev1.ResourceList) Amounts {
	amounts := make(Amounts, len(list)+1)
	for name, quantity := range list {
		if name == corev1.ResourceCPU {
			amounts[name] = quantity.MilliValue()
		} else {
			amounts[name] = quantity.Value()
		}
	}
	return amounts
}

// Requests returns what the scheduler books for a pod, its pod slot included.
// Init containers, sidecars, pod-level requests, overhead and resizes all count.
func Requests(pod *corev1.Pod) Amounts {
	status := &pod.Status
	requests := AmountsOf(resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{
		// Reading the status triples the work, and a pod that has not started has none.
		UseStatusResources: status.Resources != nil || len(status.ContainerStatuses)+len(status.InitContainerStatuses) > 0,
		InPlacePodLevelResourcesVerticalScalingEnabled: true,
	}))
	maps.DeleteFunc(requests, func(_ corev1.ResourceName, amount int64) bool { return amount == 0 })
	requests[corev1.ResourcePods] = 1
	return requests
}

// SameRequests compares every field that Requests reads. Replicas share their memory, so this is far quicker than summing.
func SameRequests(a, b *corev1.Pod) bool {
	return sameContainers(a.Spec.Containers, b.Spec.Containers) && sameContainers(a.Spec.InitContainers, b.Spec.InitContainers) &&
		Same(a.Spec.Resources, b.Spec.Resources) && sameList(a.Spec.Overhead, b.Spec.Overhead) &&
		Same(a.Status.Resources, b.Status.Resources) && sameList(a.Status.AllocatedResources, b.Status.AllocatedResources) &&
		slices.EqualFunc(a.Status.ContainerStatuses, b.Status.ContainerStatuses, sameAllocation) &&
		slices.EqualFunc(a.Status.InitContainerStatuses, b.Status.InitContainerStatuses, sameAllocation) &&
		resourcehelper.IsPodResizeInfeasible(a) == resourcehelper.IsPodResizeInfeasible(b)
}

func sameContainers(a, b []corev1.Container) bool {
	if len(a) != len(b) || len(a) == 0 || &a[0] == &b[0] {
		return len(a) == len(b)
	}
	return slices.EqualFunc(a, b, func(a, b corev1.Container) bool {
		return a.Name == b.Name && Same(a.RestartPolicy, b.RestartPolicy) && maps.Equal(a.Resources.Requests, b.Resources.Requests)
	})
}

func sameAllocation(a, b corev1.ContainerStatus) bool {
	return a.Name == b.Name && Same(a.Resources, b.Resources) && sameList(a.AllocatedResources, b.AllocatedResources)
}

// Same is DeepEqual, which is slow to notice that replicas share a value.
func Same[T any](a, b *T) bool { return a == b || reflect.DeepEqual(a, b) }

func sameList(a, b corev1.ResourceList) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer() || reflect.DeepEqual(a, b)
}

// Add adds other to a, so many times. A negative count subtracts.
func (a Amounts) Add(other Amounts, times int64) {
	for name, amount := range other {
		a[name] += amount * times
	}
}

// Names returns the resources in a, sorted.
func (a Amounts) Names() []corev1.ResourceName { return slices.Sorted(maps.Keys(a)) }

// List converts back to quantities.
func (a Amounts) List() corev1.ResourceList {
	list := make(corev1.ResourceList, len(a))
	for name, amount := range a {
		list[name] = Quantity(name, amount)
	}
	return list
}

// Quantity converts one amount to the form in which manifests state it.
func Quantity(name corev1.ResourceName, amount int64) resource.Quantity {
	switch {
	case name == corev1.ResourceCPU:
		return *resource.NewMilliQuantity(amount, resource.DecimalSI)
	case InBytes(name):
		return *resource.NewQuantity(amount, resource.BinarySI)
	default:
		return *resource.NewQuantity(amount, resource.DecimalSI)
	}
}

// InBytes reports whether a resource is measured in bytes.
func InBytes(name corev1.ResourceName) bool {
	return name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage ||
		strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}

// Format writes an amount for people: 250m, 92Mi, 1.4Gi. It rounds towards
// zero, so that free room is never overstated.
func Format(name corev1.ResourceName, amount int64) string {
	const mi, gi = 1 << 20, 1 << 30
	switch size := max(amount, -amount); {
	case !InBytes(name) || size < mi:
		quantity := Quantity(name, amount)
		return quantity.String()
	case size < gi:
		return fmt.Sprintf("%dMi", amount/mi)
	default:
		return strconv.FormatFloat(float64(amount/mi*100/1024)/100, 'f', -1, 64) + "Gi"
	}
}
