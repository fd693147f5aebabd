// Package headroom_test measures Headrooms on the lab, with its stand-in kubelet and autoscaler:
//
//	go test ./bench/headroom -bench . -benchtime 1x -timeout 1h
package headroom_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/fixture"
	"github.com/slackwater-dev/slackwater/test/e2e/headroom/headroomtest"
	"github.com/slackwater-dev/slackwater/test/lab"
	"github.com/slackwater-dev/slackwater/test/lab/labtest"
	"github.com/slackwater-dev/slackwater/test/lab/standin"
)

const (
	boot     = 80 * time.Second
	arriving = 5
)

func asks(pool, cpu string) fixture.PodOption {
	return func(t *corev1.PodTemplateSpec) {
		fixture.Requests(cpu, "64Mi")(t)
		fixture.NodeSelector("pool", pool)(t)
	}
}

// BenchmarkBurst times five 400m pods from the scale-up until all are Ready. Each
// of three pools has 5 CPU, filled by ten 500m pods: real ones, or placeholders.
func BenchmarkBurst(b *testing.B) {
	rig := headroomtest.Start(b, lab.Options{})
	rig.StartController(b)
	autoscalers := map[string]*standin.Autoscaler{}
	for _, pool := range []string{"without", "steady", "once"} {
		in := fixture.NodeLabel("pool", pool)
		rig.Create(b, fixture.Node(pool+"-a", "1", "8Gi", in), fixture.Node(pool+"-b", "2", "8Gi", in), fixture.Node(pool+"-c", "2", "8Gi", in),
			fixture.Deployment(pool, 0, asks(pool, "400m"), fixture.Annotation(standin.StartAnnotation, "1s")))
		var err error
		autoscalers[pool], err = rig.StartAutoscaler(standin.NodeGroup{Template: fixture.Node(pool, "2", "8Gi", in), Boot: boot, Max: 9})
		labtest.Must(b, err)
	}
	rig.Create(b, fixture.Deployment("others", 10, asks("without", "500m")),
		fixture.Headroom("steady", 10, fixture.Shaped(asks("steady", "500m"))),
		fixture.Headroom("once", 10, fixture.Shaped(asks("once", "500m")), fixture.Once(time.Hour)))
	rig.Await(b, "steady", "10 10 10 Usable")
	rig.Await(b, "once", "10 10 10 Usable")
	rig.WaitReady(b)

	burst := func(pool string) float64 {
		began := time.Now()
		rig.Scale(b, pool, arriving)
		rig.AwaitReady(b, "app="+pool, arriving)
		return time.Since(began).Seconds()
	}
	steady, once, without := burst("steady"), burst("once"), burst("without")
	rig.Await(b, "steady", "10 10 10 Usable")

	b.ReportMetric(0, "ns/op")
	b.ReportMetric(without, "without-s")
	for mode, seconds := range map[string]float64{"steady": steady, "once": once} {
		b.ReportMetric(seconds, mode+"-s")
		b.ReportMetric(without/seconds, fmt.Sprint("x-faster-", mode))
		b.ReportMetric(float64(len(autoscalers[mode].Ordered())), mode+"-nodes-added")
	}
	b.ReportMetric(float64(rig.Headroom(b, "once").Status.Reserved), "once-left")
}
