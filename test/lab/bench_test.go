package lab_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/slackwater-dev/slackwater/internal/fixture"
	"github.com/slackwater-dev/slackwater/test/lab"
	"github.com/slackwater-dev/slackwater/test/lab/labtest"
)

func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		labtest.Start(b, lab.Options{}).Stop()
	}
}

// BenchmarkReset times a Reset, and reports how long the cluster took to fill.
func BenchmarkReset(b *testing.B) {
	l := labtest.Start(b, lab.Options{QPS: 1000})
	for _, size := range []struct{ nodes, pods int32 }{{10, 100}, {1000, 1000}} {
		b.Run(fmt.Sprintf("nodes=%d,pods=%d", size.nodes, size.pods), func(b *testing.B) {
			var filling time.Duration
			for b.Loop() {
				b.StopTimer()
				began := time.Now()
				for i := range size.nodes {
					l.Create(b, fixture.Node(fmt.Sprint("n", i), "64", "256Gi"))
				}
				l.Create(b, fixture.Deployment("web", size.pods))
				l.WaitReady(b)
				filling += time.Since(began)
				b.StartTimer()
				l.Reset(b)
			}
			b.ReportMetric(filling.Seconds()/float64(b.N), "s/fill")
		})
	}
}
