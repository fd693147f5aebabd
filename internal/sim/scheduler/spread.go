package scheduler

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	fwk "k8s.io/kube-scheduler/framework"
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
	counts := map[string]int{}
	for _, n := range s.oneOfEachDomain(spread) {
		counts[n.Node().Labels[spread.TopologyKey]] = 0
	}
	takesPart := spread.TakesPart()
	count := func(info fwk.PodInfo, n *node) {
		if pod := info.GetPod(); !cluster.Terminating(pod) && spread.Counts(pod) && takesPart(n.Node()) {
			counts[n.Node().Labels[spread.TopologyKey]]++
		}
	}
	sets, indexed := s.candidates(spread.selector)
	if !indexed {
		s.eachPod(count)
	}
	for _, set := range sets {
		for pod, n := range set {
			count(pod, n)
		}
	}
	return counts
}

// spreadScope is all that decides which nodes take part in a spread, and in which domain.
type spreadScope string

func (s Spread) scope() spreadScope {
	spec := corev1.PodSpec{NodeSelector: s.pod.Spec.NodeSelector, Tolerations: s.pod.Spec.Tolerations}
	if s.pod.Spec.Affinity != nil {
		spec.Affinity = &corev1.Affinity{NodeAffinity: s.pod.Spec.Affinity.NodeAffinity}
	}
	for _, c := range append([]corev1.TopologySpreadConstraint{s.TopologySpreadConstraint}, s.pod.Spec.TopologySpreadConstraints...) {
		c.LabelSelector, c.MatchLabelKeys = nil, nil
		spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, c)
	}
	encoded, _ := spec.Marshal() // It cannot fail for a PodSpec.
	return spreadScope(encoded)
}

// oneOfEachDomain returns, in no order, nodes that take part in the spread: at least one of each domain.
func (s *Scheduler) oneOfEachDomain(spread Spread) []*node {
	takesPart, scope := spread.TakesPart(), spread.scope()
	if s.members[scope] == nil {
		s.members[scope] = map[string][]*corev1.Node{}
		for _, node := range s.snapshot.Nodes {
			if domain := node.Labels[spread.TopologyKey]; takesPart(node) {
				s.members[scope][domain] = append(s.members[scope][domain], node)
			}
		}
	}
	var nodes []*node
	for _, members := range s.members[scope] {
		for _, member := range members {
			if n := s.byName[member.Name]; n != nil && (n.Node() == member || !s.strays.all[n] && takesPart(n.Node())) {
				nodes = append(nodes, n)
				break
			}
		}
	}
	for _, members := range s.strays.by(spread.TopologyKey) {
		for n := range members {
			if takesPart(n.Node()) {
				nodes = append(nodes, n)
				break
			}
		}
	}
	return nodes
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
