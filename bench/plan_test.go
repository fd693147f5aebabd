package bench_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/slackwater-dev/slackwater/bench/generate"
	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/fixture"
	"github.com/slackwater-dev/slackwater/internal/plan"
	"github.com/slackwater-dev/slackwater/internal/scheduler"
	"github.com/slackwater-dev/slackwater/internal/workload"
	"github.com/slackwater-dev/slackwater/test/lab/labtest"
)

func timed(work func()) time.Duration {
	runtime.GC()
	began := time.Now()
	work()
	return time.Since(began)
}

// BenchmarkEachLoss times the sweep over 5,000 nodes without loading, and against a tenth as many.
func BenchmarkEachLoss(b *testing.B) {
	sweep := func(b *testing.B, snapshot *cluster.Snapshot) time.Duration {
		return timed(func() {
			_, err := plan.EachLoss(b.Context(), snapshot, plan.EachNode, plan.Model{})
			labtest.Must(b, err)
		})
	}
	for _, full := range []float64{0.7, 0.99} {
		b.Run(fmt.Sprint(full), func(b *testing.B) {
			for b.Loop() {
				small := sweep(b, generate.Options{Seed: 1, Nodes: 500, Full: full}.Snapshot())
				snapshot := generate.Options{Seed: 1, Nodes: 5000, Full: full}.Snapshot()
				ours, baseline := sweep(b, snapshot), stockSweep(b, snapshot)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(ours.Seconds(), "s")
				b.ReportMetric(baseline.Seconds(), "baseline-s")
				b.ReportMetric(baseline.Seconds()/ours.Seconds(), "x-faster")
				b.ReportMetric(ours.Seconds()/small.Seconds(), "x-time-of-500")
			}
		})
	}
}

// stockSweep loses a sample of the nodes with the same plugins, no index, one
// core and first fit, and scales the time up to all of them. It preempts nothing.
func stockSweep(b *testing.B, snapshot *cluster.Snapshot) time.Duration {
	const sample = 20
	s, err := scheduler.New(snapshot, nil)
	labtest.Must(b, err)
	s.Unindexed = true
	return timed(func() {
		for i := range sample {
			undo, lost := s.Mark(), snapshot.Nodes[i*len(snapshot.Nodes)/sample].Name
			s.RemoveNode(lost)
			for _, old := range snapshot.PodsOn(lost) {
				if cluster.OfDaemonSet(old) {
					continue
				}
				pod := workload.Twin(old)
				pod.UID = old.UID
				attempt := s.Try(pod)
				for node := range attempt.Feasible() {
					attempt.Place(node.Name)
					break
				}
			}
			undo()
		}
	}) * time.Duration(len(snapshot.Nodes)) / sample
}

// BenchmarkFromDump runs the program on dumps of 500 and 5,000 nodes.
func BenchmarkFromDump(b *testing.B) {
	program := labtest.Binary(b)
	small, large := dump(b, "small.json", generate.Options{Seed: 1, Nodes: 500}), dump(b, "large.json", generate.Options{Seed: 1, Nodes: 5000})
	run := func(b *testing.B, path string, args ...string) cost {
		return measure(b, exec.Command(program, append(args, "--from", path)...))
	}
	b.Run("drain", func(b *testing.B) {
		for b.Loop() {
			drain := run(b, large, "plan", "drain", generate.NodeName(0), "--ignore-daemonsets", "--delete-emptydir-data", "--fail-on", "never")
			nodes := run(b, large, "nodes")
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(drain.wall.Seconds(), "s")
			b.ReportMetric(drain.wall.Seconds()/nodes.wall.Seconds(), "x-time-of-nodes")
		}
	})
	b.Run("each-loss", func(b *testing.B) {
		for b.Loop() {
			args := []string{"plan", "loss", "--each", "node", "--fail-on", "never"}
			few, many := run(b, small, args...), run(b, large, args...)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(many.wall.Seconds(), "s")
			b.ReportMetric(many.peakMiB, "MiB")
			b.ReportMetric(many.peakMiB/few.peakMiB, "x-memory-of-500")
		}
	})
}

// BenchmarkWhy explains 40 Pending pods of as many sizes, in clusters that are 99% full, without loading.
func BenchmarkWhy(b *testing.B) {
	why := func(nodes int) time.Duration {
		c := fixture.NewCluster()
		for i := range 40 {
			c.Run(fixture.Deployment(fmt.Sprint("waiting-", i), 1, fixture.Requests(fmt.Sprint(9000+i, "m"), "1Gi")), "")
		}
		snapshot := generate.Options{Seed: 1, Nodes: nodes, Full: 0.99}.Snapshot().With(c.Snapshot().Objects()...)
		return timed(func() {
			answer, err := plan.Why(b.Context(), snapshot, plan.Scope{}, plan.Model{})
			if labtest.Must(b, err); len(answer.Pods) < 40 {
				b.Fatalf("%d pods were explained", len(answer.Pods))
			}
		})
	}
	for b.Loop() {
		small, large := why(500), why(5000)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(large.Seconds(), "s")
		b.ReportMetric(large.Seconds()/small.Seconds(), "x-time-of-500")
	}
}

// BenchmarkFitLive counts the room for about 4,300 pods on 1,000 nodes, against
// kubectl merely listing the nodes and pods.
func BenchmarkFitLive(b *testing.B) {
	program, l := labtest.Binary(b), startFrozen(b, thousandNodes)
	baseline := measure(b, l.Command(b, l.KubectlPath, "get", "nodes,pods", "-A", "-o", "json"))
	plain := fixture.Requests("1", "1Gi")
	for name, deployment := range map[string]*appsv1.Deployment{
		"plain":  fixture.Deployment("new", 1, plain),
		"spread": fixture.Deployment("new", 1, plain, fixture.Spread(corev1.LabelTopologyZone, 1)),
	} {
		deployment.APIVersion, deployment.Kind = "apps/v1", "Deployment"
		text, err := yaml.Marshal(deployment)
		labtest.Must(b, err)
		path := filepath.Join(b.TempDir(), "new.yaml")
		labtest.Must(b, os.WriteFile(path, text, 0o600))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				compare(b, measure(b, l.Command(b, program, "fit", "-f", path)), baseline)
			}
		})
	}
}
