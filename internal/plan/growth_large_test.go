package plan_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/bench/generate"
	"github.com/slackwater-dev/slackwater/internal/evacuate"
	"github.com/slackwater-dev/slackwater/internal/plan"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

func TestALongRollLeavesTheNumberOfNewNodesOpen(t *testing.T) {
	if testing.Short() {
		t.Skip("moves over 5,000 pods")
	}
	snapshot := generate.Options{Seed: 1, Nodes: 210, Full: 0.99}.Snapshot()
	options := plan.DrainOptions{Nodes: slice.Map(snapshot.Nodes, (*corev1.Node).GetName), Rolling: true, Filter: evacuate.Filter{IgnoreDaemonSets: true}}
	p := must(plan.Drain(t.Context(), snapshot, options))(t)
	says := func(text string) bool {
		return slices.ContainsFunc(p.Findings, func(f result.Finding) bool { return strings.Contains(f.Remedy, text) })
	}
	if p.NodesNeeded != nil || !says("--add-nodes plans that") || says("would not be enough") {
		t.Errorf("nodesNeeded is %v, or the remedies are wrong", p.NodesNeeded)
	}
}
