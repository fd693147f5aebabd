package headroom_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slackwater-dev/slackwater/api/v1alpha1"
	"github.com/slackwater-dev/slackwater/internal/fixture"
	"github.com/slackwater-dev/slackwater/test/e2e/headroom/headroomtest"
	"github.com/slackwater-dev/slackwater/test/lab/labtest"
)

func testSteadyRefills(t *testing.T, p pool) {
	p.Create(t, p.node("-a", "1"), p.node("-b", "2"), p.node("-c", "2"),
		fixture.Deployment(p.name, 0, p.asks("400m")), fixture.Headroom(p.name, 10, fixture.Shaped(p.asks("500m"))))
	p.Await(t, p.name, "10 10 10 Usable")

	p.Scale(t, p.name, 5)
	p.AwaitReady(t, p.app(), 5)
	labtest.Eventually(t, func() error {
		if h := p.Headroom(t, p.name); h.Status.Reserved > 6 || h.Status.Usable != h.Status.Reserved {
			return fmt.Errorf("the status is %s, with five pods in the placeholders' room", headroomtest.Summary(h))
		}
		return nil
	})
	autoscaler := p.autoscale(t)
	p.Await(t, p.name, "10 10 10 Usable")
	if len(autoscaler.Ordered()) == 0 {
		t.Error("no node was added")
	}
}

func testFollowsWorkload(t *testing.T, p pool) {
	p.Create(t, p.node("-a", "8"), fixture.Headroom(p.name, 2),
		fixture.Deployment(p.name, 1, p.asks("100m"), fixture.Sidecar("proxy", "100m", ""), fixture.InitContainer("setup", "200m", "")))
	p.awaitPlaceholders(t, 2, "300m")
	p.Kubectl(t, "set", "resources", "deployment", p.name, "-c", "main", "--requests=cpu=1")
	p.awaitPlaceholders(t, 2, "1100m")
	p.Await(t, p.name, "2 2 2 Usable")
	if pods := p.Pods(t, p.app()+","+p.placeholders()); len(pods) > 0 {
		t.Errorf("placeholder %s has the workload's labels", pods[0].Name)
	}
}

// awaitPlaceholders waits until the pool has these placeholders and no others.
func (p pool) awaitPlaceholders(t *testing.T, count int, cpu string) {
	t.Helper()
	labtest.Eventually(t, func() error {
		pods := p.Pods(t, p.placeholders())
		for _, pod := range pods {
			if has := pod.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU]; has.String() != cpu || !labtest.Ready(&pod) {
				return fmt.Errorf("%s asks for %s and is %s, want %s", pod.Name, &has, pod.Status.Phase, cpu)
			}
		}
		if len(pods) != count {
			return fmt.Errorf("there are %d placeholders, want %d", len(pods), count)
		}
		return nil
	})
}

func testPercentIsDamped(t *testing.T, p pool) {
	const delay = 3 * time.Second
	p.Create(t, p.node("-a", "8"), fixture.Deployment(p.name, 5, p.asks("100m")),
		fixture.Headroom(p.name, 9, fixture.Percent(30), func(s *v1alpha1.HeadroomSpec) { s.ScaleDownDelay = &metav1.Duration{Duration: delay} }))
	p.Await(t, p.name, "2 2 2 Usable")
	lowered := time.Now().Truncate(time.Second)
	p.Scale(t, p.name, 1)
	p.Await(t, p.name, "1 1 1 Usable")
	if waited := time.Since(lowered); waited < delay {
		t.Errorf("the amount fell after %s, before the delay of %s", waited, delay)
	}
}

func testOnceKeepsTheRest(t *testing.T, p pool) {
	p.Create(t, p.node("-a", "1"), p.node("-b", "2"), p.node("-c", "2"),
		fixture.Deployment(p.name, 0, p.asks("500m")), fixture.Headroom(p.name, 10, fixture.Once(time.Hour)))
	p.Await(t, p.name, "10 10 10 Usable")
	autoscaler := p.autoscale(t)
	for used := 1; used <= 4; used++ {
		p.Scale(t, p.name, used)
		p.AwaitReady(t, p.app(), used)
	}
	p.Await(t, p.name, "6 6 6 Usable")
	p.awaitPlaceholders(t, 6, "500m")
	if ordered := autoscaler.Ordered(); len(ordered) > 0 {
		t.Errorf("nodes %v were added", ordered)
	}

	// A new shape takes over what is left, and no more.
	p.Kubectl(t, "set", "resources", "deployment", p.name, "--requests=cpu=100m")
	p.awaitPlaceholders(t, 6, "100m")
	p.Await(t, p.name, "6 6 6 Usable")
}

func testOnceEnds(t *testing.T, p pool) {
	p.Create(t, p.node("-a", "2"), fixture.Headroom(p.name, 2, fixture.Shaped(p.asks("1")), fixture.Once(time.Hour)))
	p.Await(t, p.name, "2 2 2 Usable")
	soon := time.Since(p.Headroom(t, p.name).CreationTimestamp.Time).Round(time.Second) + 3*time.Second
	p.Kubectl(t, "patch", "headroom", p.name, "--type=merge", "-p", fmt.Sprintf(`{"spec":{"duration":%q}}`, soon))
	p.Await(t, p.name, "0 0 0 Ended")
	labtest.Eventually(t, func() error {
		jobs, err := p.Client.BatchV1().Jobs(headroomtest.Namespace).List(t.Context(), metav1.ListOptions{LabelSelector: p.placeholders()})
		labtest.Must(t, err)
		return noneLeft("Jobs", jobs.Items)
	})
	p.awaitPlaceholders(t, 0, "")
}
