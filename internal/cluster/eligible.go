package cluster

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// Eligible returns a test for the nodes that match the pod's selector and node
// affinity, and have no taint that bars it. Room plays no part.
func Eligible(pod *corev1.Pod) func(*corev1.Node) bool {
	required := nodeaffinity.GetRequiredNodeAffinity(pod)
	return func(node *corev1.Node) bool {
		matches, _ := required.Match(node) // A term that does not parse matches nothing.
		return matches && len(Untolerated(pod, node)) == 0
	}
}
