package observer

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// replay is the pods as they were at some point of a history.
type replay map[types.UID]*corev1.Pod

func newReplay(pods []corev1.Pod) replay {
	r := replay{}
	for i := range pods {
		r[pods[i].UID] = &pods[i]
	}
	return r
}

func (r replay) apply(c change) {
	if c.gone {
		delete(r, c.pod.UID)
	} else {
		r[c.pod.UID] = c.pod
	}
}

func (r replay) equal(pods []corev1.Pod) bool {
	return len(r) == len(pods) && !slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
		return r[pod.UID] == nil || r[pod.UID].ResourceVersion != pod.ResourceVersion
	})
}

// serving counts each workload's Ready pods. One on a lost node serves nobody, whatever its status says.
func (r replay) serving(lost []string) map[string]int {
	counts := map[string]int{}
	for _, pod := range r {
		if ready(pod) && !placeholder(pod) && !slices.Contains(lost, pod.Spec.NodeName) {
			counts[app(pod)]++
		}
	}
	return counts
}
