package headroom_test

import (
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/slackwater-dev/slackwater/internal/fixture"
	"github.com/slackwater-dev/slackwater/test/e2e/headroom/headroomtest"
	"github.com/slackwater-dev/slackwater/test/lab"
	"github.com/slackwater-dev/slackwater/test/lab/labtest"
)

const (
	headrooms = 200
	// Each Headroom has a pool of five nodes, filled by five pods and five placeholders.
	poolSize = 5
)

// BenchmarkScale times how soon a status follows a change, among 200 Headrooms on
// 1,000 nodes, and counts what the controller writes while nothing changes.
func BenchmarkScale(b *testing.B) {
	rig := headroomtest.Start(b, lab.Options{QPS: 200, NodeMonitorGrace: 10 * time.Minute})
	name := func(i int) string { return fmt.Sprint("app-", i) }
	forEach := func(do func(pool string) error) {
		var group errgroup.Group
		group.SetLimit(8)
		for i := range headrooms {
			group.Go(func() error { return do(name(i)) })
		}
		labtest.Must(b, group.Wait())
	}
	forEach(func(pool string) error {
		var objects []runtime.Object
		for i := range poolSize {
			objects = append(objects, fixture.Node(fmt.Sprint(pool, "-", i), "2", "8Gi", fixture.NodeLabel("pool", pool)))
		}
		return rig.Lab.Lab.Create(b.Context(), append(objects,
			fixture.Deployment(pool, poolSize, asks(pool, "1"), fixture.Spread(corev1.LabelHostname, 1)), fixture.Headroom(pool, 20, fixture.Percent(100)))...)
	})
	awaitAll := func(summary string) {
		for ready := 0; ready < headrooms; time.Sleep(250 * time.Millisecond) {
			ready = 0
			for _, h := range rig.Headrooms(b) {
				if headroomtest.Summary(h) == summary {
					ready++
				}
			}
		}
	}
	rig.WaitReady(b)
	controller := rig.StartController(b)
	awaitAll("5 5 5 Usable")
	rig.WaitReady(b)

	// The baseline is Kubernetes' own status following the same change.
	var worst, baseline time.Duration
	for i := range 10 {
		began := time.Now()
		rig.Scale(b, name(i), poolSize+1)
		labtest.Eventually(b, func() error {
			d, err := rig.Client.AppsV1().Deployments(fixture.Namespace).Get(b.Context(), name(i), metav1.GetOptions{})
			if err == nil && d.Status.ReadyReplicas <= poolSize {
				return fmt.Errorf("%s has %d ready", name(i), d.Status.ReadyReplicas)
			}
			return err
		})
		baseline = max(baseline, time.Since(began))
		rig.Await(b, name(i), "6 4 4 WaitingForNodes")
		worst = max(worst, time.Since(began))
	}

	time.Sleep(10 * time.Second) // Longer than a status waits for a new message.
	writes := controller.Writes(b)
	time.Sleep(30 * time.Second)
	writes = controller.Writes(b) - writes

	// One change that concerns every Headroom: their workloads' quota is spent.
	began := time.Now()
	rig.Create(b, fixture.Quota("spent", corev1.ResourcePods, "1"))
	labtest.Eventually(b, func() error {
		for _, h := range rig.Headrooms(b) {
			if h.Status.Usable > 0 {
				return fmt.Errorf("%s is at %s", h.Name, headroomtest.Summary(h))
			}
		}
		return nil
	})
	all := time.Since(began)

	metrics := controller.Metrics(b)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(worst.Seconds(), "worst-of-10-s")
	b.ReportMetric(worst.Seconds()/baseline.Seconds(), "x-deployment-status")
	b.ReportMetric(all.Seconds(), "all-200-s")
	b.ReportMetric(writes, "idle-writes")
	b.ReportMetric(metrics["slackwater_headroom_pass_duration_seconds_sum"]/metrics["slackwater_headroom_pass_duration_seconds_count"], "mean-pass-s")
}
