package headroom_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/fixture"
	"github.com/slackwater-dev/slackwater/internal/headroom"
)

func TestCost(t *testing.T) {
	// The placeholder on a holds a quarter of its CPU, and that on b half of its memory.
	c := nodes().Add(fixture.Node("a", "4", "64Gi", fixture.NodeLabel(corev1.LabelInstanceTypeStable, "large")), fixture.Node("b", "8", "2Gi"))
	snapshot := hold(c, "web", oneCPU, "a", "b", "").Snapshot()
	survey, err := headroom.NewSurvey(snapshot, nil)
	if err != nil {
		t.Fatal(err)
	}
	text := func(cost *float64) string {
		if cost == nil {
			return "unknown"
		}
		return fmt.Sprint(*cost)
	}
	for want, prices := range map[string]headroom.Prices{
		"unknown unknown": {Nodes: map[string]float64{"large": 4}},
		"6 unknown":       {Nodes: map[string]float64{"large": 4, headroom.AnyNode: 10}},
		"unknown 7":       {CPU: 3, GiB: 0.5},
	} {
		config := headroom.DefaultConfig()
		config.Prices = prices
		cost := survey.Assess(headroom.Want(snapshot, fixture.Headroom("web", 3, fixture.Shaped(oneCPU)), config), nil).Cost
		if got := text(cost.ByNode) + " " + text(cost.ByRequest); got != want {
			t.Errorf("at %v the cost by node and by request is %s, want %s", prices, got, want)
		}
	}
}
