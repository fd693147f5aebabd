package budget

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/slackwater-dev/slackwater/internal/ref"
)

// Set finds the budgets that select a pod.
type Set struct {
	all []*Budget
	// byLabel files each budget under one label that it requires, if it has
	// one, so that a pod is matched against a few selectors and not thousands.
	byLabel map[label][]selection
}

type label struct{ namespace, key, value string }

type selection struct {
	selector labels.Selector
	budget   *Budget
}

func newSet(objects []*policyv1.PodDisruptionBudget) *Set {
	s := &Set{byLabel: map[label][]selection{}}
	sharing := map[label]int{}
	for _, o := range objects {
		for key, value := range matchLabels(o) {
			sharing[label{o.Namespace, key, value}]++
		}
	}
	for _, o := range objects {
		b := &Budget{Ref: ref.To(o), Object: o}
		s.all = append(s.all, b)
		selector, err := metav1.LabelSelectorAsSelector(o.Spec.Selector)
		if err != nil {
			continue // The API server, too, takes a broken selector to match nothing.
		}
		rarest := label{namespace: o.Namespace}
		for _, key := range slices.Sorted(maps.Keys(matchLabels(o))) {
			if l := (label{o.Namespace, key, matchLabels(o)[key]}); rarest.key == "" || sharing[l] < sharing[rarest] {
				rarest = l
			}
		}
		s.byLabel[rarest] = append(s.byLabel[rarest], selection{selector, b})
	}
	return s
}

func matchLabels(o *policyv1.PodDisruptionBudget) map[string]string {
	if o.Spec.Selector == nil {
		return nil
	}
	return o.Spec.Selector.MatchLabels
}

// All returns every budget.
func (s *Set) All() []*Budget { return s.all }

// Covering returns the budgets that select the pod, sorted by name.
func (s *Set) Covering(pod *corev1.Pod) []*Budget {
	var covering []*Budget
	consider := func(l label) {
		for _, candidate := range s.byLabel[l] {
			if candidate.selector.Matches(labels.Set(pod.Labels)) {
				covering = append(covering, candidate.budget)
			}
		}
	}
	consider(label{namespace: pod.Namespace})
	for key, value := range pod.Labels {
		consider(label{pod.Namespace, key, value})
	}
	slices.SortFunc(covering, func(a, b *Budget) int { return ref.Compare(a.Ref, b.Ref) })
	return covering
}
