package plan_test

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	f "github.com/slackwater-dev/slackwater/internal/fixture"
	"github.com/slackwater-dev/slackwater/internal/plan"
	"github.com/slackwater-dev/slackwater/internal/result"
)

func withFinalizer(pod *corev1.Pod) { pod.Finalizers = []string{"example.com/backup"} }

func TestRolloutsThatWaitForAPodOnADeadNode(t *testing.T) {
	dead := func() *f.Cluster {
		return nodes("4", "4").Add(f.With(deadNode("n3"), f.Taint(corev1.TaintNodeUnreachable)))
	}
	stopping := func(pod *corev1.Pod) { pod.DeletionTimestamp = new(metav1.NewTime(f.Now.Add(-time.Hour))) }
	recreate := func(options ...f.PodOption) *appsv1.Deployment {
		return f.With(f.Deployment("web", 2, options...), func(d *appsv1.Deployment) {
			d.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
		})
	}
	stuck := func(pod string, more ...result.Code) expect {
		return expect{verdict: "probably harmful", codes: append(more, result.RolloutStuck), says: []string{"it waits for default/" + pod + ", which cannot"}}
	}
	runApplies(t, map[string]applyCase{
		"a Recreate creates nothing": {
			dead().Run(recreate(), "n1", "n2", "n3").Edit("web-2", stopping), objects(recreate(v2)), stuck("web-2", result.Outage),
		},
		"nor does it if it has yet to delete that pod": {dead().Run(recreate(), "n1", "n3"), objects(recreate(v2)), stuck("web-1", result.Outage)},
		"but it can shrink": {
			dead().Run(recreate(), "n1", "n3"), objects(f.With(recreate(), func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32) })),
			expect{verdict: "disruptive", codes: codes(result.Outage)},
		},
		"a rolling update goes on": {
			dead().Run(f.Deployment("web", 2), "n1", "n2", "n3").Edit("web-2", stopping), objects(f.Deployment("web", 2, v2)), expect{verdict: "safe"},
		},
		"a StatefulSet cannot use its name": {
			dead().Run(f.StatefulSet("db", 3), "n1", "n2", "n3").Edit("db-2", stopping), objects(f.StatefulSet("db", 3, v2)), stuck("db-2"),
		},
		"even if it has no other pod": {
			dead().Run(f.StatefulSet("db", 1), "n3").Edit("db-0", stopping), objects(f.StatefulSet("db", 1, v2)), stuck("db-0"),
		},
		"nor does it update any pod before a surplus one is gone": {
			dead().Run(f.StatefulSet("db", 2), "n1", "n2", "n3").Edit("db-2", stopping), objects(f.StatefulSet("db", 2, v2)), stuck("db-2"),
		},
		"also if it has yet to delete that": {dead().Run(f.StatefulSet("db", 3), "n1", "n2", "n3"), objects(f.StatefulSet("db", 2, v2)), stuck("db-2")},
		"nor does it remove a lower ordinal": {
			dead().Run(f.StatefulSet("db", 4), "n1", "n2", "n1", "n3").Edit("db-3", stopping), objects(f.StatefulSet("db", 2)), stuck("db-3"),
		},
		"also when its ordinals move": {
			dead().Run(f.StatefulSet("db", 2), "n1", "n3"),
			objects(f.With(f.StatefulSet("db", 2), func(set *appsv1.StatefulSet) { set.Spec.Ordinals = &appsv1.StatefulSetOrdinals{Start: 2} })), stuck("db-1"),
		},
		"a finalizer is not to blame there": {
			dead().Run(f.StatefulSet("db", 1), "n3").Edit("db-0", stopping).Edit("db-0", withFinalizer), objects(f.StatefulSet("db", 1, v2)), stuck("db-0"),
		},
		"but a higher one goes": {
			dead().Run(f.StatefulSet("db", 4), "n1", "n2", "n3", "n1").Edit("db-2", stopping), objects(f.StatefulSet("db", 2)), expect{verdict: "safe"},
		},
		"a StatefulSet that does not change is not to blame": {
			dead().Run(f.StatefulSet("db", 3), "n1", "n2", "n3").Edit("db-2", stopping), objects(f.StatefulSet("db", 3)), expect{verdict: "safe"},
		},
	})
}

func TestAFinalizerMayHoldUpAReplacement(t *testing.T) {
	db := func() *f.Cluster {
		return nodes("4", "4", "4").Run(f.StatefulSet("db", 3), "n1", "n2", "n3").Edit("db-0", withFinalizer)
	}
	web := func() *f.Cluster {
		return nodes("4", "4", "4").Run(f.Deployment("web", 2), "n1", "n2").Edit("web-0", withFinalizer)
	}
	for name, c := range map[string]struct {
		cluster *f.Cluster
		certain bool
	}{
		"by its name":       {db(), false},
		"by its quota":      {web().Add(f.Quota("team", "count/pods", "2")), false},
		"or in neither way": {web(), true},
	} {
		p := must(plan.Loss(t.Context(), c.cluster.Snapshot(), []string{"n1"}, plan.Model{NodesDeleted: true}))(t)
		if p.Verdict != result.Safe || p.Certain != c.certain {
			t.Errorf("%s: got %s, with doubts %q", name, p.Verdict, p.Doubts)
		}
	}
	stoppingBy := func(d time.Duration) *f.Cluster {
		return db().Edit("db-0", func(pod *corev1.Pod) { pod.DeletionTimestamp = new(metav1.NewTime(f.Now.Add(d))) })
	}
	update := objects(f.StatefulSet("db", 3, v2))
	runApplies(t, map[string]applyCase{
		"in a rollout too":            {db(), update, expect{verdict: "probably safe"}},
		"and once the pod is deleted": {stoppingBy(10 * time.Second), update, expect{verdict: "probably safe"}},
		"and has stopped": {
			stoppingBy(10*time.Second).Edit("db-0", func(pod *corev1.Pod) { pod.Status = corev1.PodStatus{Phase: corev1.PodSucceeded} }),
			update, expect{verdict: "probably safe"},
		},
		"or the removal of a lower ordinal": {
			nodes("4", "4", "4").Run(f.StatefulSet("db", 3), "n1", "n2", "n3").Edit("db-2", withFinalizer).
				Edit("db-2", func(pod *corev1.Pod) { pod.DeletionTimestamp = new(metav1.NewTime(f.Now)) }),
			objects(f.StatefulSet("db", 1)), expect{verdict: "probably safe"},
		},
		"but not another workload": {stoppingBy(10 * time.Second), objects(f.Deployment("web", 1)), expect{verdict: "safe"}},
		"until it is overdue": {
			stoppingBy(-time.Hour), update,
			expect{verdict: "probably harmful", codes: codes(result.RolloutStuck), says: []string{"is held by finalizer example.com/backup"}},
		},
	})
}
