package report_test

import (
	"fmt"
	"io"
	"testing"

	"github.com/slackwater-dev/slackwater/bench/generate"
	"github.com/slackwater-dev/slackwater/internal/audit"
	"github.com/slackwater-dev/slackwater/internal/sizing"
)

// BenchmarkGrowth times each answer at 500 and at 5,000 nodes, loading excluded.
func BenchmarkGrowth(b *testing.B) {
	for _, nodes := range []int{500, 5000} {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			snapshot := generate.Options{Seed: 1, Nodes: nodes}.Snapshot()
			b.Run("audit", func(b *testing.B) {
				for b.Loop() {
					audit.Run(snapshot, audit.Options{})
				}
			})
			b.Run("size", func(b *testing.B) {
				for b.Loop() {
					if _, err := sizing.All(snapshot, "", sizing.Given{}); err != nil {
						b.Fatal(err)
					}
				}
			})
			b.Run("report", func(b *testing.B) {
				for b.Loop() {
					if err := build(b, snapshot, "").Write(io.Discard); err != nil {
						b.Fatal(err)
					}
				}
			})
		})
	}
}
