package result

import corev1 "k8s.io/api/core/v1"

// Resources is an amount of everything that a node offers.
type Resources struct {
	CPUMilli    int64                         `json:"cpuMilli"`
	MemoryBytes int64                         `json:"memoryBytes"`
	Pods        int64                         `json:"pods"`
	Other       map[corev1.ResourceName]int64 `json:"other"`
}

// ResourcesOf converts quantities to numbers, rounding up as the scheduler does.
func ResourcesOf(list corev1.ResourceList) Resources {
	r := Resources{Other: map[corev1.ResourceName]int64{}}
	for name, quantity := range list {
		switch name {
		case corev1.ResourceCPU:
			r.CPUMilli = quantity.MilliValue()
		case corev1.ResourceMemory:
			r.MemoryBytes = quantity.Value()
		case corev1.ResourcePods:
			r.Pods = quantity.Value()
		default:
			if !quantity.IsZero() {
				r.Other[name] = quantity.Value()
			}
		}
	}
	return r
}
