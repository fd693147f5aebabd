package scenario_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/slackwater-dev/slackwater/test/differential/scenario"
)

func TestASeedAlwaysGivesTheSameScenario(t *testing.T) {
	for seed := range uint64(30) {
		used := scenario.Generate(seed)
		used.Snapshot()
		if !equality.Semantic.DeepEqual(used, scenario.Generate(seed)) {
			t.Errorf("seed %d gave two scenarios", seed)
		}
	}
}

func TestOddSeedsAreNearlyFullAndNoNodeIsOverbooked(t *testing.T) {
	for seed := range uint64(400) {
		snapshot := scenario.Generate(seed).Snapshot()
		requested := map[string]int64{}
		for _, pod := range snapshot.Pods {
			cpu := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})[corev1.ResourceCPU]
			requested[pod.Spec.NodeName] += cpu.MilliValue()
		}
		var offered, free int64
		for _, node := range snapshot.Nodes {
			cpu := node.Status.Allocatable.Cpu().MilliValue()
			if requested[node.Name] > cpu {
				t.Errorf("seed %d: %s has %dm requested of %dm", seed, node.Name, requested[node.Name], cpu)
			}
			offered, free = offered+cpu, free+cpu-requested[node.Name]
		}
		if tight := free*10 < offered; tight != (seed%2 == 1) {
			t.Errorf("seed %d has %dm free of %dm", seed, free, offered)
		}
	}
}
