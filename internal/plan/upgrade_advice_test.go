package plan_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/nodestate"
	f "github.com/slackwater-dev/slackwater/internal/fixture"
	"github.com/slackwater-dev/slackwater/internal/plan"
	"github.com/slackwater-dev/slackwater/internal/platform"
	"github.com/slackwater-dev/slackwater/internal/result"
)

type upgradeCase struct {
	cluster *f.Cluster
	options plan.UpgradeOptions
	expect
	// doubt must be part of one.
	doubt string
}

func runUpgrades(t *testing.T, cases map[string]upgradeCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			p, _ := upgraded(t, c.cluster, c.options)
			if c.check(t, p); !strings.Contains(strings.Join(p.Doubts, "\n"), c.doubt) {
				t.Errorf("no doubt says %q: %q", c.doubt, p.Doubts)
			}
		})
	}
}

func TestAnUpgradeIsNotBlamedForWhomAnotherDrainPreempts(t *testing.T) {
	marked := f.With(f.Node("theirs", "8", "16Gi"), func(n *corev1.Node) {
		n.Annotations = map[string]string{nodestate.DrainAnnotation: nodestate.Drain{Phase: nodestate.Draining, Since: f.Now}.Annotation()}
	})
	c := poolOn("gke", "a").Add(marked, f.Node("other", "8", "16Gi"), f.PriorityClass("high", 1000)).
		Run(f.Deployment("api", 1, cpu("8"), f.Class("high")), "theirs").Run(f.Deployment("batch", 1, cpu("8")), "other")
	if p, _ := upgraded(t, c, plan.UpgradeOptions{Nodes: []string{"n1"}}); p.Verdict != result.Safe {
		t.Errorf("got %s, for %v", p.Verdict, p.Findings)
	}
}

func TestNodesThatHoldAnUpgrade(t *testing.T) {
	inPlace := func(change func(*corev1.Node)) *f.Cluster {
		return poolOn("in-place", "a", "a").Add(f.With(f.Node("n3", "4", "16Gi", f.NodeLabel("node.openshift.io/os_id", "rhcos")), change))
	}
	annotated := f.With(f.Node("n2", "4", "16Gi", f.InPool("main")), func(n *corev1.Node) {
		n.Annotations = map[string]string{platform.KarpenterDoNotDisrupt: "true"}
	})
	claimed := func(periods ...string) *f.Cluster {
		c := poolOn("karpenter", "a", "a").Run(f.Deployment("web", 1), "n1").Add(f.MinAvailable("web", "1"))
		for i, node := range []string{"n1", "n2"} {
			claim := f.NodeClaim(f.Node(node, "4", "16Gi", f.InPool("main")), time.Minute)
			c.Add(f.With(claim, func(c *cluster.NodeClaim) { c.Spec.TerminationGracePeriod = periods[i] }))
		}
		return c
	}
	held := codes(result.UpgradeFails, result.DoNotDisrupt)
	runUpgrades(t, map[string]upgradeCase{
		"one that is not Ready": {
			cluster: inPlace(func(n *corev1.Node) {
				n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionFalse}}
			}),
			expect: expect{verdict: "probably safe"}, doubt: "n3 is not Ready",
		},
		"a cordoned one": {
			cluster: inPlace(func(n *corev1.Node) { n.Spec.Unschedulable = true }), expect: expect{verdict: "probably safe"}, doubt: "n3 is cordoned",
		},
		"do-not-disrupt on the node": {
			cluster: poolOn("karpenter", "a").Add(annotated), expect: expect{verdict: "blocked", codes: held, says: []string{"does not replace n2"}},
		},
		"do-not-disrupt on a DaemonSet": {
			cluster: poolOn("karpenter", "a").Run(f.DaemonSet("logs", f.Annotation(platform.KarpenterDoNotDisrupt, "true")), "n1"),
			expect:  expect{verdict: "blocked", codes: held, says: []string{"DaemonSet/default/logs"}},
		},
		"another node's terminationGracePeriod frees no pod": {
			cluster: claimed("", "1h"), doubt: "differ in terminationGracePeriod",
			expect: expect{verdict: "probably blocked", codes: codes(result.UpgradeFails, result.PDBNeverAllows)},
		},
		"fewer surge nodes than zones may come in any": {
			cluster: poolOn("eks", "a", "b").Run(f.Deployment("web", 2, f.NodeSelector(corev1.LabelTopologyZone, "a")), "n1", "n1").
				Add(f.MaxUnavailable("web", "1")),
			options: plan.UpgradeOptions{MaxSurge: count("1")}, expect: expect{verdict: "probably safe"}, doubt: "no room",
		},
	})
	if _, pool := upgraded(t, poolOn("karpenter", "a").Add(annotated), plan.UpgradeOptions{}); !pool.Trials[0].Fixed || !pool.Trials[0].Finishes {
		t.Errorf("with the annotation off it should finish: %v", pool.Trials)
	}
	if _, pool := upgraded(t, claimed("1h", "1h"), plan.UpgradeOptions{}); !pool.Finishes || !pool.Settings.Forces {
		t.Errorf("with a terminationGracePeriod on each node it ends with %s", ending(pool.UpgradeEnd))
	}
}

// Following such advice would give a pod two budgets, and then nothing could evict it.
func TestUpgradeAdvisesNoSecondBudget(t *testing.T) {
	apart := f.Deployment("web", 2, f.Avoids("web", corev1.LabelHostname))
	for name, c := range map[string]*f.Cluster{
		"one that is too loose":  poolOn("gke", "a", "b").Run(apart, "n1", "n2").Add(f.MaxUnavailable("web", "2")),
		"one that is overridden": poolOn("gke", "a").Run(f.Deployment("web", 2), "n1", "n1").Add(f.MaxUnavailable("web", "0")),
		"that of a primary":      poolOn("gke", "a", "b").Postgres("n1", "n2"),
	} {
		p, _ := upgraded(t, c, plan.UpgradeOptions{})
		says := func(part string) bool {
			return slices.ContainsFunc(p.Findings, func(x result.Finding) bool { return strings.Contains(x.Message+x.Remedy, part) })
		}
		postgres := name == "that of a primary"
		if says("Give it a PodDisruptionBudget") || says("default/web does not prevent") == postgres || postgres && says("lose all") {
			t.Errorf("%s: got %v", name, p.Findings)
		}
	}
}

func TestUpgradeNamesTheRealCause(t *testing.T) {
	runUpgrades(t, map[string]upgradeCase{
		"a budget that is overridden for want of room": {
			cluster: withWeb(poolOn("gke", "a"), "n1", "n1"), options: plan.UpgradeOptions{MaxSurge: count("0"), MaxUnavailable: count("1")},
			expect: expect{
				verdict: "probably disruptive", codes: codes(result.BudgetOverridden, result.BelowBudget, result.Outage, result.WaitsForRoom),
				says: []string{"waits for a replacement that fits on no open node"},
			},
		},
		"a pod that is tied to a node which returns": {
			cluster: poolOn("in-place", "a", "a").Run(f.Deployment("osd", 1, f.NodeSelector(corev1.LabelHostname, "n1")), "n1"),
			expect:  expect{verdict: "probably disruptive", codes: codes(result.WaitsForRoom, result.Outage), says: []string{"until the same node is back"}},
			doubt:   "waits for its node to come back",
		},
	})
	p, _ := upgraded(t, poolOn("gke", "a").Run(f.Deployment("web", 2, f.Annotation(platform.KarpenterDoNotDisrupt, "true")), "n1", "n1"), plan.UpgradeOptions{})
	if !slices.ContainsFunc(p.Findings, func(x result.Finding) bool { return strings.Contains(x.Message, "they are marked not to be disrupted") }) {
		t.Errorf("got %v", p.Findings)
	}
}

func TestUpgradeOffersNoFasterPaceForStorageNodes(t *testing.T) {
	for _, label := range []f.PodOption{f.Label("app", "rook-ceph-osd"), f.Label("longhorn.io/component", "instance-manager")} {
		if _, pool := upgraded(t, poolOn("in-place", "a", "a", "a", "a").Run(f.Pod("store", label), "n1"), plan.UpgradeOptions{}); len(pool.Trials) > 0 {
			t.Errorf("got %v", pool.Trials)
		}
	}
}

func TestABudgetIsNotClosedForGoodWhileItsStatefulSetGrows(t *testing.T) {
	growing := func(name string) *f.Cluster {
		return poolOn(name, "a", "a").Run(f.StatefulSet("db", 3), "n1", "n2").Edit("db-1", startingFor(time.Second)).Add(f.MinAvailable("db", "2"))
	}
	for _, name := range []string{"eks", "gke"} {
		if p, _ := upgraded(t, growing(name), plan.UpgradeOptions{}); p.Certain {
			t.Errorf("on %s it is certainly %s", name, p.Verdict)
		}
	}
	drainCase{growing("eks"), plan.DrainOptions{Nodes: []string{"n1"}}, expect{
		verdict: "probably blocked", codes: codes(result.PDBUnhealthy), says: []string{"has created 1 missing pod"},
	}}.plan(t)
}
