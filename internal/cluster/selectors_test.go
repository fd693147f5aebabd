package cluster_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/slackwater-dev/slackwater/internal/cluster"
)

func TestTheIndexFindsWhatAScanFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	word := func() string { return []string{"a", "b", "c"}[random.IntN(3)] }
	someLabels := func() labels.Set {
		set := labels.Set{}
		for range random.IntN(4) {
			set[word()] = []string{"x", "y", ""}[random.IntN(3)]
		}
		return set
	}
	var selectors []cluster.Selector[int]
	for i := range 300 {
		parsed, err := labels.Parse([]string{"a in (x,y)", "!b", "a=x,c!=y", "b==y"}[random.IntN(4)])
		if err != nil {
			t.Fatal(err)
		}
		forms := []labels.Selector{parsed, labels.SelectorFromSet(someLabels()), labels.ValidatedSetSelector(someLabels()), labels.Nothing()}
		selectors = append(selectors, cluster.Selector[int]{Owner: i, Namespace: word(), Labels: forms[random.IntN(len(forms))]})
	}
	index := cluster.IndexSelectors(selectors)
	for range 500 {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: word(), Labels: someLabels()}}
		var want []int
		for _, s := range selectors {
			if s.Namespace == pod.Namespace && s.Labels.Matches(labels.Set(pod.Labels)) {
				want = append(want, s.Owner)
			}
		}
		if got := index.Selecting(pod); !slices.Equal(got, want) {
			t.Fatalf("%v in %s: got %v, want %v", pod.Labels, pod.Namespace, got, want)
		}
	}
}
