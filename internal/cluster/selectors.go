package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// Selector ties something, such as a budget, to the pods that it selects.
type Selector[T any] struct {
	Owner     T
	Namespace string
	Labels    labels.Selector
}

// SelectorIndex files each selector under the rarest label that it requires,
// so that a pod is matched against a few selectors and not thousands.
type SelectorIndex[T any] struct {
	all     []Selector[T]
	byLabel map[label][]int
	// keys has each namespace's keys in byLabel. They are few, and fewer than a pod's labels.
	keys map[string][]string
}

// A label with no key stands for its whole namespace.
type label struct{ namespace, key, value string }

// IndexSelectors keeps the slice.
func IndexSelectors[T any](selectors []Selector[T]) SelectorIndex[T] {
	required, sharing := make([][]label, len(selectors)), map[label]int{}
	for i, s := range selectors {
		required[i] = requiredLabels(s.Namespace, s.Labels)
		for _, l := range required[i] {
			sharing[l]++
		}
	}
	index := SelectorIndex[T]{all: selectors, byLabel: map[label][]int{}, keys: map[string][]string{}}
	for i, s := range selectors {
		rarest := label{namespace: s.Namespace}
		if len(required[i]) > 0 {
			rarest = slices.MinFunc(required[i], func(a, b label) int { return sharing[a] - sharing[b] })
		}
		index.byLabel[rarest] = append(index.byLabel[rarest], i)
		if !slices.Contains(index.keys[s.Namespace], rarest.key) {
			index.keys[s.Namespace] = append(index.keys[s.Namespace], rarest.key)
		}
	}
	return index
}

func requiredLabels(namespace string, selector labels.Selector) (required []label) {
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		if r.Operator() == selection.Equals {
			required = append(required, label{namespace, r.Key(), r.ValuesUnsorted()[0]})
		}
	}
	return required
}

// Selecting returns the owners of the selectors that match the pod, in the order they were given.
func (x SelectorIndex[T]) Selecting(pod *corev1.Pod) (owners []T) {
	candidates := make([]int, 0, 8)
	for _, key := range x.keys[pod.Namespace] {
		candidates = append(candidates, x.byLabel[label{pod.Namespace, key, pod.Labels[key]}]...)
	}
	slices.Sort(candidates)
	for _, i := range candidates {
		if s := x.all[i]; s.Labels.Matches(labels.Set(pod.Labels)) {
			owners = append(owners, s.Owner)
		}
	}
	return owners
}

// Matches is false for a selector that is nil or does not parse.
func Matches(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(set)
}
