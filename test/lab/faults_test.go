package lab_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/slackwater-dev/slackwater/internal/fixture"
	"github.com/slackwater-dev/slackwater/test/lab"
	"github.com/slackwater-dev/slackwater/test/lab/labtest"
)

func testProxy(t *testing.T, l *labtest.Lab) {
	proxy, err := l.StartProxy(lab.Faults{})
	labtest.Must(t, err)
	client, err := kubernetes.NewForConfig(proxy.Config)
	labtest.Must(t, err)

	sequence := func() (codes []int) {
		proxy.SetFaults(lab.Faults{Seed: 7, Throttled: 0.3, Failed: 0.3})
		codes = make([]int, 30)
		for i := range codes {
			client.CoreV1().RESTClient().Get().Resource("nodes").MaxRetries(0).Do(t.Context()).StatusCode(&codes[i])
		}
		return codes
	}
	first, second := sequence(), sequence()
	if kinds := slices.Compact(slices.Sorted(slices.Values(first))); !slices.Equal(first, second) || !slices.Equal(kinds, []int{200, 429, 500}) {
		t.Errorf("one seed gave\n%v and\n%v", first, second)
	}

	proxy.SetFaults(lab.Faults{LostReplies: 1, DroppedWatches: 1})
	if _, err := client.CoreV1().Pods("default").Create(t.Context(), fixture.Pod("made"), metav1.CreateOptions{}); !apierrors.IsInternalError(err) {
		t.Errorf("creating a pod: %v, want a 500", err)
	}
	watch, err := client.CoreV1().Nodes().Watch(t.Context(), metav1.ListOptions{})
	labtest.Must(t, err)
	defer watch.Stop()
	select {
	case <-watch.ResultChan(): // with no nodes, only its end
	case <-time.After(labtest.Patience):
		t.Error("the watch was not dropped")
	}

	proxy.SetFaults(lab.Faults{})
	l.Kubectl(t, "--kubeconfig", proxy.Kubeconfig, "get", "pod/made")
	if counts := proxy.Injected(); counts.LostReplies != 1 || counts.DroppedWatches != 1 {
		t.Errorf("counted %+v", counts)
	}
}

func testWebhooks(t *testing.T, l *labtest.Lab) {
	labtest.Must(t, l.MutatePods(t.Context(), func(pod *corev1.Pod) {
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: "mesh", Image: "mesh"})
	}))
	labtest.Must(t, l.DenyEvictions(t.Context(), func(pod string) error {
		if pod == "default/primary" {
			return apierrors.NewTooManyRequestsError("failing over first")
		}
		return nil
	}))
	l.Create(t, fixture.Pod("primary"), fixture.Pod("replica"))
	shows(t, l, "pod/primary", "{.spec.containers[1].name}", "mesh")
	if err := evict(t, l, "primary", 1); !apierrors.IsTooManyRequests(err) || !strings.Contains(err.Error(), "failing over first") {
		t.Errorf("evicting the primary: %v", err)
	}
	labtest.Must(t, evict(t, l, "replica", 1))
	if removals := l.Removals(t); len(removals) != 2 {
		t.Errorf("removals are %+v, want only the test's two", removals)
	}
}
