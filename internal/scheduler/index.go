package scheduler

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/helper"
)

// index says which nodes have pods that a selector can match.
//
// The spread and affinity plugins walk every pod of every node only to count
// the few that match. Showing them just the nodes that can contribute is a
// hundred times faster on a large cluster, and upstream's code still decides.
type index struct {
	// labelled has the nodes with a pod that carries a label.
	labelled map[label]nodeCounts
	// selecting has the nodes with a pod whose affinity term needs a label.
	// Terms that need none in particular are under the zero label.
	selecting map[label]nodeCounts
	// shells are nodes without their pods, for marking a topology domain as empty.
	shells map[*corev1.Node]fwk.NodeInfo
}

type (
	label      struct{ key, value string }
	nodeCounts map[*framework.NodeInfo]int
)

func newIndex() index {
	return index{labelled: map[label]nodeCounts{}, selecting: map[label]nodeCounts{}, shells: map[*corev1.Node]fwk.NodeInfo{}}
}

func (x index) count(pod fwk.PodInfo, node *framework.NodeInfo, delta int) {
	for key, value := range pod.GetPod().Labels {
		bump(x.labelled, label{key, value}, node, delta)
	}
	for _, term := range allTerms(pod) {
		needed := []label{{}}
		if choices := alternatives(term.Selector); len(choices) > 0 {
			needed = choices[0]
		}
		for _, l := range needed {
			bump(x.selecting, l, node, delta)
		}
	}
}

func bump(counts map[label]nodeCounts, l label, node *framework.NodeInfo, delta int) {
	nodes := counts[l]
	if nodes == nil {
		nodes = nodeCounts{}
		counts[l] = nodes
	}
	if nodes[node] += delta; nodes[node] == 0 {
		delete(nodes, node)
	}
}

func allTerms(pod fwk.PodInfo) []fwk.AffinityTerm {
	terms := slices.Concat(pod.GetRequiredAffinityTerms(), pod.GetRequiredAntiAffinityTerms())
	for _, weighted := range slices.Concat(pod.GetPreferredAffinityTerms(), pod.GetPreferredAntiAffinityTerms()) {
		terms = append(terms, weighted.AffinityTerm)
	}
	return terms
}

// alternatives returns, for each requirement that names values, the labels of
// which a matching pod must carry one.
func alternatives(selector labels.Selector) [][]label {
	requirements, _ := selector.Requirements()
	var all [][]label
	for _, r := range requirements {
		if op := r.Operator(); op == selection.In || op == selection.Equals || op == selection.DoubleEquals {
			var oneOf []label
			for _, value := range r.ValuesUnsorted() {
				oneOf = append(oneOf, label{r.Key(), value})
			}
			all = append(all, oneOf)
		}
	}
	return all
}

// candidates returns sets of nodes that between them hold every pod which the
// selector matches. It returns false if the index cannot tell.
func (x index) candidates(selector labels.Selector) ([]nodeCounts, bool) {
	var best []nodeCounts
	fewest := -1
	for _, oneOf := range alternatives(selector) {
		var sets []nodeCounts
		size := 0
		for _, l := range oneOf {
			sets, size = append(sets, x.labelled[l]), size+len(x.labelled[l])
		}
		if fewest < 0 || size < fewest {
			best, fewest = sets, size
		}
	}
	return best, fewest >= 0
}

// narrow returns the nodes that PreFilter and PreScore need for a pod, or nil for all.
func (s *Scheduler) narrow(pod *corev1.Pod) []fwk.NodeInfo {
	selectors, ok := s.selectorsOf(pod)
	if !ok || !s.narrows || len(s.nodes) == 0 {
		return nil
	}
	sets := []nodeCounts{s.index.selecting[label{}]}
	for key, value := range pod.Labels {
		sets = append(sets, s.index.selecting[label{key, value}])
	}
	for _, selector := range selectors {
		matching, ok := s.index.candidates(selector)
		if !ok {
			return nil
		}
		sets = append(sets, matching...)
	}

	// PreScore skips itself on an empty list, so one node is always shown.
	view, shown := []fwk.NodeInfo{s.nodes[0]}, map[fwk.NodeInfo]bool{s.nodes[0]: true}
	for _, set := range sets {
		for node := range set {
			if !shown[node] {
				view, shown[node] = append(view, node), true
			}
		}
	}
	if slices.ContainsFunc(pod.Spec.TopologySpreadConstraints, required) {
		// An empty domain sets the minimum, and which nodes count is upstream's call.
		for _, node := range s.nodes {
			if !shown[node] {
				view = append(view, s.index.shell(node.Node()))
			}
		}
	}
	return view
}

func (x index) shell(node *corev1.Node) fwk.NodeInfo {
	if x.shells[node] == nil {
		x.shells[node] = newNodeInfo(node)
	}
	return x.shells[node]
}

// selectorsOf returns every selector by which the plugins count other pods for this one.
func (s *Scheduler) selectorsOf(pod *corev1.Pod) ([]labels.Selector, bool) {
	var selectors []labels.Selector
	for _, term := range allTerms(podInfo(pod)) {
		selectors = append(selectors, term.Selector)
	}
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		selector, err := metav1.LabelSelectorAsSelector(constraint.LabelSelector)
		if err != nil {
			return nil, false
		}
		selectors = append(selectors, selector)
	}
	if len(pod.Spec.TopologySpreadConstraints) == 0 {
		core, apps := s.listers.Core().V1(), s.listers.Apps().V1()
		siblings := helper.DefaultSelector(pod,
			core.Services().Lister(), core.ReplicationControllers().Lister(), apps.ReplicaSets().Lister(), apps.StatefulSets().Lister())
		if !siblings.Empty() {
			selectors = append(selectors, siblings)
		}
	}
	return selectors, true
}
