package scheduler

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/internal/cluster"
)

// Spread is one required topology spread constraint of a pod. The plugin keeps
// its counts to itself, and reasoning about other orders of arrival needs them.
type Spread struct {
	corev1.TopologySpreadConstraint
	pod      *corev1.Pod
	selector labels.Selector
}

func spreadsOf(pod *corev1.Pod) []Spread {
	var spreads []Spread
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		// A selector that does not parse already makes the pod fit nowhere.
		if selector, err := metav1.LabelSelectorAsSelector(constraint.LabelSelector); err == nil && required(constraint) {
			spreads = append(spreads, Spread{constraint, pod, selector})
		}
	}
	return spreads
}

// Counts reports whether the other pod counts towards the spread while it is bound and not stopping.
func (s Spread) Counts(other *corev1.Pod) bool {
	return other.Namespace == s.pod.Namespace && !s.selector.Empty() && s.selector.Matches(labels.Set(other.Labels))
}

// Domains returns how many pods count in each domain, the empty ones included.
func (s *Scheduler) Domains(spread Spread) map[string]int {
	takesPart := spread.TakesPart()
	counts := map[string]int{}
	for _, node := range s.nodes {
		if !takesPart(node.Node()) {
			continue
		}
		domain := node.Node().Labels[spread.TopologyKey]
		counts[domain] += 0
		for _, info := range node.GetPods() {
			if pod := info.GetPod(); !cluster.Terminating(pod) && spread.Counts(pod) {
				counts[domain]++
			}
		}
	}
	return counts
}

// TakesPart returns a test for the nodes that make up the spread's domains. By
// default a cordoned node is one, which is how a drain can leave a pod no place.
func (s Spread) TakesPart() func(*corev1.Node) bool {
	affinity := nodeaffinity.GetRequiredNodeAffinity(s.pod)
	honoursAffinity := ptr.Deref(s.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyHonor
	honoursTaints := ptr.Deref(s.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyHonor
	return func(node *corev1.Node) bool {
		unlabelled := slices.ContainsFunc(s.pod.Spec.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) bool {
			_, has := node.Labels[c.TopologyKey]
			return required(c) && !has
		})
		if unlabelled || honoursTaints && len(cluster.Untolerated(s.pod, node)) > 0 {
			return false
		}
		matches, _ := affinity.Match(node)
		return matches || !honoursAffinity
	}
}
