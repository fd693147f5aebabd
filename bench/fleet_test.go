package bench_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/slackwater-dev/slackwater/bench/generate"
	"github.com/slackwater-dev/slackwater/internal/fixture"
	"github.com/slackwater-dev/slackwater/test/lab/labtest"
)

const (
	drainFlags = " --ignore-daemonsets --delete-emptydir-data"
	everyNode  = "kubernetes.io/os=linux"
)

// questions are about a whole cluster. Each command is written for a number of nodes.
var questions = []struct {
	name    string
	nodes   int
	command func(b *testing.B, nodes int) string
}{
	{"upgrade", 1000, always("plan upgrade --platform gke -l " + everyNode)},
	{"rolling", 1000, always("plan drain --uncordon --exec true -l " + everyNode + drainFlags)},
	{"drain-a-tenth", 1000, func(_ *testing.B, nodes int) string {
		command := "plan drain --max-unavailable 2" + drainFlags
		for i := range nodes / 10 {
			command += " " + generate.NodeName(i)
		}
		return command
	}},
	{"each-zone", 1000, always("plan loss --each zone")},
	{"apply", 1000, func(b *testing.B, nodes int) string { return "plan apply -f " + crowd(b, 5*nodes) }},
	{"drain-one", 5000, always("plan drain " + generate.NodeName(0) + drainFlags)},
	{"each-node", 5000, always("plan loss --each node")},
	{"why-nodes", 5000, always("why nodes --node-group " + everyNode + ":5000")},
	{"report", 5000, always("report --out -")},
}

func always(command string) func(*testing.B, int) string {
	return func(*testing.B, int) string { return command }
}

// crowd saves a Deployment whose pods are so large that few find a node.
func crowd(b *testing.B, replicas int) string {
	return manifest(b, fixture.Deployment("crowd", int32(replicas), fixture.Requests("4", "1Gi")))
}

// BenchmarkFleet asks each question of a dump. It holds the cost against that of `nodes` on the same
// dump, which only reads it, and against the same question of a cluster a tenth as large.
func BenchmarkFleet(b *testing.B) {
	listing := map[generate.Options]cost{}
	for _, q := range questions {
		for _, percent := range []int{70, 99} {
			b.Run(fmt.Sprintf("%s/%d", q.name, percent), func(b *testing.B) {
				large := generate.Options{Seed: 1, Nodes: q.nodes, Full: float64(percent) / 100}
				if percent == 99 {
					large.Nodes = 1000 // With so many preemptions, 5,000 take too long to run often.
				}
				small := large
				small.Nodes /= 10
				if _, known := listing[large]; !known {
					listing[large] = quicker(func() cost { return ask(b, "nodes", dump(b, "json", large)) })
				}
				tenth := ask(b, q.command(b, small.Nodes), dump(b, "json", small))
				whole := ask(b, q.command(b, large.Nodes), dump(b, "json", large))
				reportGrowth(b, whole, tenth)
				b.ReportMetric(whole.wall.Seconds()/listing[large].wall.Seconds(), "x-nodes")
				b.ReportMetric(whole.cpu.Seconds()/listing[large].cpu.Seconds(), "x-nodes-cpu")
			})
		}
	}
}

// BenchmarkCrowd applies 5,000 pods to ten nodes, against 500.
func BenchmarkCrowd(b *testing.B) {
	path := dump(b, "json", generate.Options{Seed: 1, Nodes: 10})
	reportGrowth(b, ask(b, "plan apply -f "+crowd(b, 5000), path), ask(b, "plan apply -f "+crowd(b, 500), path))
}

// BenchmarkAdvice runs each command on snapshots of 5,000 and of 500 nodes.
func BenchmarkAdvice(b *testing.B) {
	for _, command := range []string{"audit", "size"} {
		b.Run(command, func(b *testing.B) {
			reportGrowth(b, ask(b, command, saved(b, 5000)), ask(b, command, saved(b, 500)))
		})
	}
}

// earlierVariable names another build of the program.
const earlierVariable = "SLACKWATER_BENCH_EARLIER"

// BenchmarkSnapshot runs `nodes` on a snapshot of 5,000 nodes, against an earlier build.
func BenchmarkSnapshot(b *testing.B) {
	earlier := os.Getenv(earlierVariable)
	if earlier == "" {
		b.Skip(earlierVariable + " does not name a build to compare with")
	}
	path := saved(b, 5000)
	ours := quicker(func() cost { return ask(b, "nodes", path) })
	compare(b, ours, quicker(func() cost { return measure(b, exec.Command(earlier, "nodes", "--from", path)) }))
}

// quicker runs twice, since the first to read a new file is slow, and a slow baseline flatters every ratio.
func quicker(run func() cost) cost {
	return slices.MinFunc([]cost{run(), run()}, func(a, b cost) int { return cmp.Compare(a.wall, b.wall) })
}

// ask runs a command on a file that holds a whole cluster.
func ask(b *testing.B, command, path string) cost {
	return measure(b, exec.Command(labtest.Binary(b), append(strings.Fields(command), "--assume-complete", "--from", path)...))
}

func reportGrowth(b *testing.B, whole, tenth cost) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(whole.wall.Seconds(), "s")
	b.ReportMetric(whole.cpu.Seconds(), "cpu-s")
	b.ReportMetric(whole.wall.Seconds()/tenth.wall.Seconds(), "x-tenth")
	b.ReportMetric(whole.cpu.Seconds()/tenth.cpu.Seconds(), "x-tenth-cpu")
	if tenth.peakMiB > 0 {
		b.ReportMetric(whole.peakMiB, "MiB")
		b.ReportMetric(whole.peakMiB/tenth.peakMiB, "x-tenth-memory")
	}
}
