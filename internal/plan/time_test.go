package plan_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/evacuate"
	f "github.com/slackwater-dev/slackwater/internal/fixture"
	"github.com/slackwater-dev/slackwater/internal/plan"
	"github.com/slackwater-dev/slackwater/internal/result"
)

func tookToStart(d time.Duration) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		pod.Status.Conditions[0].LastTransitionTime = metav1.NewTime(pod.Status.StartTime.Add(d))
	}
}

func startingFor(d time.Duration) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		pod.Status.Conditions, pod.Status.StartTime = nil, new(metav1.NewTime(f.Now.Add(-d)))
	}
}

func sleepsBeforeStop(seconds int64) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		pod.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: seconds}}}
	}
}

func toleratesLoss(seconds int64) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		pod.Spec.Tolerations = []corev1.Toleration{
			{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: &seconds},
		}
	}
}

func number(n *int) string {
	if n == nil {
		return "never"
	}
	return fmt.Sprint(*n)
}

// times has the whole plan's seconds, and then "WORKLOAD STATE RECOVERS DOWN-SECONDS MOVES" for each workload.
func times(p *result.Plan) []string {
	lines := []string{number(p.Seconds)}
	for _, w := range p.Workloads {
		lines = append(lines, fmt.Sprintf("%s %s %t %s %d", w.Workload.Name, w.State, w.Recovers, number(w.DownSeconds), w.Moves))
	}
	return lines
}

func wantTimes(t *testing.T, p *result.Plan, want []string) {
	t.Helper()
	if diff := cmp.Diff(want, times(p)); diff != "" {
		t.Errorf("times (-want +got):\n%s", diff)
	}
}

// Unless a case says otherwise, a pod takes 10 s to start and 1 s to stop.
func TestHowLongADrainTakes(t *testing.T) {
	cart := func() *f.Cluster { return nodes("4", "4").Run(f.Deployment("cart", 1), "n1") }
	web := func() *f.Cluster { return nodes("4", "4").Run(f.Deployment("web", 3), "n1", "n1", "n1") }
	for name, c := range map[string]struct {
		cluster *f.Cluster
		options plan.DrainOptions
		want    []string
	}{
		"a workload takes as long as it took": {
			cluster: cart().Edit("cart-0", tookToStart(40*time.Second)),
			want:    []string{"40", "cart down true 40 1"},
		},
		"no drain waits out a Job's back-off, even if another pod has no room": {
			cluster: nodes("4", "2").Run(f.Deployment("big", 1, cpu("3")), "n1").Run(f.Job("batch", 3, 6), "n1", "n1", "n1"),
			want:    []string{"1", "big down false never 1", "batch down true 50 1"},
		},
		"--until empty does not wait for that": {
			cluster: cart(), options: plan.DrainOptions{Until: evacuate.UntilEmpty},
			want: []string{"1", "cart down true 10 1"},
		},
		"one slow start among three does not count": {
			cluster: web().Edit("web-0", tookToStart(5*time.Minute)),
			want:    []string{"10", "web down true 10 1"},
		},
		"nor does a pod that turned Ready again long after its start": {
			cluster: cart().Edit("cart-0", tookToStart(50*time.Minute)).Run(f.Deployment("other", 1), "n2").Edit("other-0", tookToStart(7*time.Second)),
			want:    []string{"7", "cart down true 7 1"},
		},
		"a sibling that is nearly Ready ends the outage": {
			cluster: nodes("4", "4").Run(f.Deployment("web", 2), "n1", "n2").Edit("web-1", startingFor(7*time.Second)),
			want:    []string{"3", "web down true 3 1"},
		},
		"a surge that a deadline overtakes still shortens the outage": {
			cluster: cart().Edit("cart-0", tookToStart(time.Minute)),
			options: plan.DrainOptions{Surge: true, Policy: evacuate.Policy{Deadline: f.Now.Add(time.Minute)}},
			want:    []string{"60", "cart down true 33 1"},
		},
		"a StatefulSet waits for the old pod's preStop hook": {
			cluster: nodes("4", "4").Run(f.StatefulSet("db", 1), "n1").Edit("db-0", sleepsBeforeStop(15)),
			want:    []string{"26", "db down true 26 1"},
		},
		"which the grace period cuts short": {
			cluster: nodes("4", "4").Run(f.StatefulSet("db", 1), "n1").Edit("db-0", sleepsBeforeStop(15)),
			options: plan.DrainOptions{Policy: evacuate.Policy{GracePeriod: new(5 * time.Second)}},
			want:    []string{"15", "db down true 15 1"},
		},
		"and starts its pods in order": {
			cluster: nodes("4", "4").Run(f.StatefulSet("db", 3), "n1", "n1", "n2"),
			want:    []string{"21", "db degraded true 0 1"},
		},
		"a budget makes one wait for the other": {
			cluster: web().Add(f.MaxUnavailable("web", "1")),
			want:    []string{"30", "web serves true 0 1"},
		},
		"a deadline does not wait so long": {
			cluster: web().Add(f.MaxUnavailable("web", "1")),
			options: plan.DrainOptions{Policy: evacuate.Policy{Deadline: f.Now.Add(38 * time.Second)}},
			want:    []string{"15", "web down true 5 1"},
		},
		"a surge takes longer, and costs nothing": {
			cluster: nodes("4", "4").Run(f.With(f.Deployment("cart", 1), func(d *appsv1.Deployment) { d.Spec.MinReadySeconds = 5 }), "n1"),
			options: plan.DrainOptions{Surge: true},
			want:    []string{"16", "cart serves true 0 1"},
		},
		"load balancers get their time first": {
			cluster: cart(),
			options: plan.DrainOptions{BalancerWait: time.Minute},
			want:    []string{"70", "cart down true 10 1"},
		},
		"a pod with no room stays down": {
			cluster: nodes("4", "1").Run(f.Deployment("cart", 1, cpu("2")), "n1"),
			want:    []string{"1", "cart down false never 1"},
		},
		"unless its node comes back": {
			cluster: nodes("4", "1").Run(f.Deployment("cart", 1, cpu("2")), "n1"), options: plan.DrainOptions{Rolling: true},
			want: []string{"11", "cart down true 11 1"},
		},
		"a blocked drain never ends": {
			cluster: cart().Add(f.MinAvailable("cart", "1")),
			want:    []string{"never", "cart serves true 0 0"},
		},
		"a rolling drain waits a little for a pod that is refused": {
			cluster: cart().Add(f.Quota("team", "pods", "0")), options: plan.DrainOptions{Nodes: []string{"n1"}, Rolling: true},
			want: []string{"7", "cart down false never 1"},
		},
		"a pod that moves twice is down twice": {
			cluster: cart().Run(f.Deployment("api", 2, f.Class("high")), "n2", "n2").Add(f.MaxUnavailable("api", "1")),
			options: plan.DrainOptions{Nodes: []string{"n1", "n2"}, Rolling: true},
			want:    []string{"31", "api serves true 0 1", "cart down true 20 2"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if c.options.Nodes == nil {
				c.options.Nodes = []string{"n1"}
			}
			wantTimes(t, must(plan.Drain(t.Context(), c.cluster.Snapshot(), c.options))(t).Plan, c.want)
		})
	}
}

func TestHowLongALossTakes(t *testing.T) {
	disk, claim := f.ZonalDisk("data", "z1")
	sameZone := f.Node("n3", "4", "16Gi", f.Zone("z1"))
	for name, c := range map[string]struct {
		cluster *f.Cluster
		deleted bool
		want    []string
	}{
		"a pod tolerates its dead node for 5 minutes": {
			cluster: nodes("4", "4").Run(f.Deployment("cart", 1), "n1").Edit("cart-0", toleratesLoss(300)),
			want:    []string{"360", "cart down true 360 1"},
		},
		"or for less": {
			cluster: nodes("4", "4").Run(f.Deployment("cart", 1), "n1").Edit("cart-0", toleratesLoss(20)),
			want:    []string{"80", "cart down true 80 1"},
		},
		"its quota is free two grace periods later, once it is counted afresh": {
			cluster: nodes("4", "4").Run(f.Deployment("cart", 1), "n1").Edit("cart-0", toleratesLoss(300)).Add(f.Quota("team", "pods", "1")),
			want:    []string{"570", "cart down true 570 1"},
		},
		"a loss lasts until its last pod is created, even if that stays Pending": {
			cluster: nodes("4", "1").Run(f.Deployment("cart", 1, cpu("2")), "n1").Edit("cart-0", toleratesLoss(300)).Add(f.Quota("team", "pods", "1")),
			want:    []string{"560", "cart down false never 1"},
		},
		"a Job's back-off is over by then": {
			cluster: nodes("4", "4").Run(f.Job("batch", 1, 6), "n1").Edit("batch-0", toleratesLoss(300)),
			want:    []string{"360", "batch down true 360 1"},
		},
		"but not if the Node is deleted, and it doubles with each pod": {
			cluster: nodes("4", "4").Run(f.Job("batch", 2, 6), "n1", "n1"), deleted: true,
			want: []string{"90", "batch down true 90 1"},
		},
		"a StatefulSet stays down": {
			cluster: nodes("4", "4").Run(f.StatefulSet("db", 1), "n1").Edit("db-0", toleratesLoss(300)),
			want:    []string{"350", "db down false never 1"},
		},
		"until its Node is deleted": {
			cluster: nodes("4", "4").Run(f.StatefulSet("db", 1), "n1"), deleted: true,
			want: []string{"70", "db down true 70 1"},
		},
		"and its disk is detached by force": {
			cluster: nodes("4", "4").Add(sameZone, disk, claim).Run(f.StatefulSet("db", 1, f.Claim("data")), "n1"), deleted: true,
			want: []string{"430", "db down true 430 1"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			model := plan.Model{NodesDeleted: c.deleted}
			alone := must(plan.Loss(t.Context(), c.cluster.Snapshot(), []string{"n1"}, model))(t)
			wantTimes(t, alone, c.want)
			swept := must(plan.EachLoss(t.Context(), c.cluster.Snapshot(), plan.EachNode, model))(t).Losses[0]
			wantTimes(t, &result.Plan{Seconds: alone.Seconds, Workloads: swept.Workloads}, c.want)
		})
	}
}

func TestHowLongARolloutTakes(t *testing.T) {
	recreate := f.Deployment("web", 2, cpu("1"))
	recreate.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	for name, c := range map[string]struct {
		manifest cluster.Object
		want     []string
	}{
		"one pod at a time":  {f.Deployment("web", 2, cpu("1")), []string{"21", "web serves true 0 1"}},
		"all at once":        {recreate, []string{"11", "web down true 11 1"}},
		"never":              {f.Deployment("web", 2, cpu("9")), []string{"never", "web serves true 0 0"}},
		"a new workload":     {f.Deployment("api", 2), []string{"10", "api serves true 0 0"}},
		"a smaller workload": {f.Deployment("web", 1), []string{"1", "web serves false 0 1"}},
	} {
		t.Run(name, func(t *testing.T) {
			snapshot := nodes("4", "4").Run(f.Deployment("web", 2), "n1", "n2").Snapshot()
			wantTimes(t, must(plan.Apply(t.Context(), snapshot, applying(c.manifest)))(t), c.want)
		})
	}
}

func TestARollingPlanShowsEachNodeInTurn(t *testing.T) {
	snapshot := nodes("4", "4").Run(f.Deployment("web", 2), "n1", "n2").Add(f.MaxUnavailable("web", "1")).Snapshot()
	p := must(plan.Drain(t.Context(), snapshot, plan.DrainOptions{Nodes: []string{"n1", "n2"}, Rolling: true}))(t)
	move := func(pod, to string) result.PodMove { return result.PodMove{Pod: ref.Pod("default", pod), To: &to} }
	want := []result.NodePlan{
		{Node: "n1", Turn: 1, Seconds: new(10), Pods: []result.PodMove{move("web-0", "n2")}},
		{Node: "n2", Turn: 2, StartSeconds: 10, Seconds: new(20), Pods: []result.PodMove{move("web-0", "n1"), move("web-1", "n1")}},
	}
	if diff := cmp.Diff(want, p.Plan.Nodes); diff != "" {
		t.Errorf("nodes (-want +got):\n%s", diff)
	}
}

func TestWhenARollingPlanIsCertain(t *testing.T) {
	roll := plan.DrainOptions{Nodes: []string{"n1", "n2", "n3"}, Rolling: true}
	three := func() *f.Cluster { return nodes("4", "4", "4") }
	runDrains(t, map[string]drainCase{
		"a budget keeps a pod, wherever they land": {
			three().Run(f.Deployment("web", 2), "n1", "n2").Add(f.MaxUnavailable("web", "1")), roll, expect{verdict: "safe"},
		},
		"so does anti-affinity": {
			three().Run(f.Deployment("web", 2, f.Avoids("web", hostname)), "n1", "n2"), roll, expect{verdict: "safe"},
		},
		"with neither, both may land on the last node": {
			three().Run(f.Deployment("web", 2), "n2", "n3"), roll, expect{verdict: "probably safe"},
		},
		"a single replica is surely down": {
			three().Run(f.Deployment("cart", 1), "n1"), roll, expect{verdict: "disruptive", codes: codes(result.Outage)},
		},
		"two nodes surely cannot hold what three do": {
			three().Run(f.Deployment("web", 3, cpu("3")), "n1", "n2", "n3"), roll, expect{verdict: "harmful", codes: codes(result.NoRoom)},
		},
		"a Pending pod that lands on a later node cannot make that worse": {
			three().Run(f.Deployment("web", 3, cpu("3")), "n1", "n2", "n3").Run(f.Deployment("late", 1, cpu("2")), ""),
			roll, expect{verdict: "harmful", codes: codes(result.NoRoom)},
		},
		"unless a budget may then hold it": {
			three().Run(f.Deployment("web", 3, cpu("3")), "n1", "n2", "n3").Run(f.Deployment("late", 1, cpu("2")), "").Add(f.MinAvailable("late", "1")),
			roll, expect{verdict: "probably harmful", codes: codes(result.NoRoom)},
		},
		"a Job may use up its retries": {
			three().Run(f.Job("batch", 1, 1), "n2").Run(f.Deployment("web", 2, cpu("1"), f.Class("high")), "n3", "n3").Add(f.MaxUnavailable("web", "1")),
			roll, expect{verdict: "probably disruptive", codes: codes(result.JobInterrupted)},
		},
	})
}

// The replacement of web-0 is Ready before the pod between them has stopped, so this play never has both down.
func TestAWorkloadWithABudgetIsNotToldToGetOne(t *testing.T) {
	runDrains(t, map[string]drainCase{
		"it lets every pod go": {
			nodes("4", "4").Run(f.StatefulSet("db", 2), "n1", "n1").Add(f.MaxUnavailable("db", "2")), plan.DrainOptions{Nodes: []string{"n1"}},
			expect{verdict: "disruptive", codes: codes(result.Outage), says: []string{"PodDisruptionBudget default/db does not prevent this"}},
		},
	})
}

func TestAQuickStartIsNotCountedOn(t *testing.T) {
	c := nodes("4", "4").Run(f.Deployment("web", 3), "n1", "n1", "n2").Add(f.MaxUnavailable("web", "1")).
		Edit("web-0", sleepsBeforeStop(20)).Edit("web-1", func(pod *corev1.Pod) { pod.Spec.Priority = new(int32(5)) })
	runDrains(t, map[string]drainCase{
		"a budget that is asked holds whatever the times": {c, plan.DrainOptions{}, expect{verdict: "safe"}},
		"one that is not asked": {c, plan.DrainOptions{Policy: evacuate.Policy{DisableEviction: true}},
			expect{verdict: "probably safe"}},
		"one that a deadline may override": {
			c, plan.DrainOptions{Policy: evacuate.Policy{Deadline: f.Now.Add(time.Hour)}}, expect{verdict: "probably safe"},
		},
	})
}

func TestASlowStartIsNotCountedOn(t *testing.T) {
	soon := evacuate.Policy{Deadline: f.Now.Add(35 * time.Second)}
	runDrains(t, map[string]drainCase{
		"a surged replacement may beat the deadline": {
			nodes("4", "4").Run(f.Deployment("cart", 1), "n1"), plan.DrainOptions{Surge: true, Policy: soon},
			expect{verdict: "probably disruptive", codes: codes(result.Outage)},
		},
		"so may a sibling that a budget waits for": {
			nodes("4", "4").Run(f.Deployment("web", 2), "n1", "n2").Edit("web-1", startingFor(time.Second)).Add(f.MinAvailable("web", "1")),
			plan.DrainOptions{Policy: soon}, expect{verdict: "probably disruptive", codes: codes(result.Outage, result.BelowBudget, result.BudgetOverridden)},
		},
	})
}

func TestAPodMayBeAnotherByItsTurn(t *testing.T) {
	both := []string{"n1", "n2"}
	// The anti-affinity keeps the pods of web apart, and their priority puts n2 last.
	three := func() *f.Cluster {
		return nodes("4", "4", "8").Run(f.Deployment("web", 2, f.Class("high"), f.Avoids("web", hostname)), "n2", "n3")
	}
	starting := func(node string) *f.Cluster {
		return three().Run(f.StatefulSet("db", 1), node).Edit("db-0", startingFor(time.Second)).Edit("db-0", func(pod *corev1.Pod) {
			pod.Status.Phase = corev1.PodPending
		})
	}
	changed := func(option f.PodOption) *f.Cluster {
		return three().Run(f.StatefulSet("db", 2, option), "n1", "n3").Edit("db-0", func(pod *corev1.Pod) { pod.Annotations, pod.Spec.Volumes = nil, nil })
	}
	roll := plan.DrainOptions{Nodes: both, Rolling: true}
	unsure := expect{verdict: "probably safe"}
	runDrains(t, map[string]drainCase{
		"its replacement is Ready when it moves again": {starting("n1"), roll, unsure},
		"and its budget holds it":                      {starting("n1").Add(f.MinAvailable("db", "1")), roll, unsure},
		"it has started when its node's turn comes": {
			starting("n2").Add(f.Node("n4", "4", "16Gi")).Run(f.Deployment("api", 2), "n1", "n3"), plan.DrainOptions{Nodes: both}, unsure,
		},
		"its replacement asks not to be disrupted": {
			changed(f.Annotation("karpenter.sh/do-not-disrupt", "true")), roll, expect{verdict: "probably disruptive", codes: codes(result.DoNotDisrupt)},
		},
		"its replacement has an emptyDir": {changed(f.EmptyDir()), roll, unsure},
		"its replacement is like it":      {changed(cpu("1")), roll, expect{verdict: "safe"}},
	})
}

func TestARollingPlanCountsTheNodesThatItLacks(t *testing.T) {
	p := drainCase{
		nodes("4", "4").Run(f.Deployment("web", 2, cpu("3")), "n1", "n2"), plan.DrainOptions{Nodes: []string{"n1", "n2"}, Rolling: true},
		expect{verdict: "harmful", codes: codes(result.NoRoom), says: []string{"1 more node like n1 is enough"}},
	}.plan(t)
	if number(p.NodesNeeded) != "1" {
		t.Errorf("nodesNeeded is %s, want 1", number(p.NodesNeeded))
	}
}

func TestALaterTurnMayNeedAnotherKindOfNode(t *testing.T) {
	in := func(zone string) f.PodOption { return f.NodeSelector(corev1.LabelTopologyZone, zone) }
	drainCase{
		nodes("4", "4").Run(f.Deployment("web", 1, cpu("3"), in("z1")), "n1").Run(f.Deployment("cart", 1, cpu("3"), in("z2")), "n2"),
		plan.DrainOptions{Nodes: []string{"n1", "n2"}, Rolling: true},
		expect{verdict: "harmful", codes: codes(result.NoRoom, result.Outage), says: []string{"1 more node like each of n1 and n2 is enough"}},
	}.plan(t)
}

// vary gives each workload another time to start and to stop, and has the scheduler prefer other nodes.
func vary(snapshot *cluster.Snapshot, random *rand.Rand) *cluster.Snapshot {
	var changed []cluster.Object
	for _, owner := range snapshot.Workloads() {
		start, stop := time.Duration(random.IntN(12)*random.IntN(12))*time.Second, int64(random.IntN(6)*random.IntN(6))
		for _, pod := range snapshot.PodsOf(owner.Ref) {
			if cluster.Ready(pod) {
				changed = append(changed, f.With(f.With(pod.DeepCopy(), tookToStart(start)), sleepsBeforeStop(stop)))
			}
		}
	}
	for _, node := range snapshot.Nodes {
		node = node.DeepCopy()
		for i := range random.IntN(3) {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: fmt.Sprint("disliked-", i), Effect: corev1.TaintEffectPreferNoSchedule})
		}
		changed = append(changed, node)
	}
	return snapshot.With(changed...)
}

func TestACertainVerdictHoldsForOtherTimesAndOtherNodes(t *testing.T) {
	drain := func(options plan.DrainOptions, nodes ...string) func(*cluster.Snapshot) *result.Plan {
		options.Nodes = nodes
		return func(s *cluster.Snapshot) *result.Plan { return must(plan.Drain(t.Context(), s, options))(t).Plan }
	}
	for name, ask := range map[string]func(*cluster.Snapshot) *result.Plan{
		"drain":    drain(plan.DrainOptions{}, "n0"),
		"surge":    drain(plan.DrainOptions{Surge: true}, "n0"),
		"delete":   drain(plan.DrainOptions{Policy: evacuate.Policy{DisableEviction: true}}, "n0"),
		"deadline": drain(plan.DrainOptions{Policy: evacuate.Policy{Deadline: f.Now.Add(time.Minute)}}, "n0"),
		"rolling":  drain(plan.DrainOptions{Rolling: true}, "n0", "n1", "n2"),
		"loss": func(s *cluster.Snapshot) *result.Plan {
			return must(plan.Loss(t.Context(), s, []string{"n0"}, plan.Model{}))(t)
		},
	} {
		certain := 0
		for seed := range uint64(seeds / 4) {
			random := rand.New(rand.NewPCG(seed, 2))
			var plans []*result.Plan
			for range 4 {
				plans = append(plans, ask(vary(f.Random(seed).Snapshot(), random)))
			}
			i := slices.IndexFunc(plans, func(p *result.Plan) bool { return p.Certain })
			if i < 0 {
				continue
			}
			certain++
			if other := slices.IndexFunc(plans, func(p *result.Plan) bool { return p.Verdict != plans[i].Verdict }); other >= 0 {
				t.Errorf("%s, seed %d: certainly %s, but it can be %s: %+v", name, seed, plans[i].Verdict, plans[other].Verdict, plans[other].Findings)
			}
		}
		if t.Logf("%s: %d certain", name, certain); certain == 0 {
			t.Errorf("%s: no plan was certain", name)
		}
	}
}

func nearJob(template *corev1.PodTemplateSpec) {
	term := corev1.PodAffinityTerm{LabelSelector: f.App("batch"), TopologyKey: corev1.LabelHostname}
	template.Spec.Affinity = &corev1.Affinity{
		PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{term}},
	}
}

func TestAPlanDoubtsAWaitThatTheDrainWouldGiveUp(t *testing.T) {
	// The Job's back-off is 10 s after one lost pod, and 80 s after four.
	for pods, doubted := range map[int]bool{1: false, 4: true} {
		c := nodes("4", "16").Run(f.Job("batch", int32(pods), 6), slices.Repeat([]string{"n1"}, pods)...).Run(f.Deployment("side", 1, nearJob), "n1")
		p := must(plan.Drain(t.Context(), c.Snapshot(), plan.DrainOptions{Nodes: []string{"n1"}}))(t)
		if strings.Contains(fmt.Sprint(p.Doubts), "side-0 may wait over a minute") != doubted {
			t.Errorf("with %d pods of the Job: got doubts %q", pods, p.Doubts)
		}
	}
}

func TestADrainWaitsForAPodThatFollowsAJob(t *testing.T) {
	for webStart := time.Second; webStart < 12*time.Second; webStart += time.Second {
		c := nodes("4", "4", "16").Run(f.Job("batch", 1, 6), "n1").Edit("batch-0", tookToStart(time.Second)).
			Run(f.Deployment("side", 1, nearJob), "n1").Edit("side-0", tookToStart(time.Second)).
			Run(f.Deployment("web", 1), "n1").Edit("web-0", tookToStart(webStart)).
			Run(f.Deployment("api", 3), "n2", "n2", "n2").Add(f.MaxUnavailable("api", "1"))
		p := must(plan.Drain(t.Context(), c.Snapshot(), plan.DrainOptions{Nodes: []string{"n1", "n2"}, Rolling: true}))(t)
		if p.Verdict != result.Disruptive || len(p.Pods) != 6 {
			t.Errorf("web starts in %s: got %s for %d pods, want disruptive for all 6", webStart, p.Verdict, len(p.Pods))
		}
	}
}
