package scheduler

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slackwater-dev/slackwater/bench/generate"
	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/budget"
	"github.com/slackwater-dev/slackwater/internal/fixture"
	"github.com/slackwater-dev/slackwater/internal/sim/workload"
)

func load(t *testing.T, snapshot *cluster.Snapshot) *Scheduler {
	t.Helper()
	s, err := New(snapshot, nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func another(pod *corev1.Pod, n int) *corev1.Pod {
	twin := workload.Twin(pod)
	twin.UID = types.UID(fmt.Sprint("twin-", n))
	return twin
}

// answers says all that the scheduler would say of one more of each pod.
func answers(s *Scheduler) string {
	defer s.Mark()()
	var text strings.Builder
	budgets := budget.Counted(s.snapshot)
	for _, pod := range s.snapshot.Pods {
		attempt := s.Try(another(pod, -1))
		fmt.Fprint(&text, "\n", pod.Name, " best ", attempt.Best(), " of")
		for node := range attempt.Feasible() {
			fmt.Fprint(&text, " ", node.Name)
		}
		for _, way := range attempt.Preemptions(budgets) {
			fmt.Fprint(&text, " preempts on ", way.Node, way.rank)
		}
	}
	return text.String()
}

// churn makes changes of every kind.
func churn(s *Scheduler, seed uint64, changes int) {
	r := rand.New(rand.NewPCG(seed, 2))
	for i := range changes {
		pod, nodes := s.snapshot.Pods[r.IntN(len(s.snapshot.Pods))], slices.Collect(s.Nodes())
		node := nodes[r.IntN(len(nodes))]
		switch r.IntN(9) {
		case 0:
			s.Unbind(pod)
		case 1:
			s.Terminate(pod)
		case 2:
			s.SetNode(cluster.Cordoned(node))
		case 3:
			s.SetNode(fixture.Node(fmt.Sprint("added-", i), "2", "16Gi", fixture.Zone("z9")))
		case 4:
			if len(nodes) > 2 {
				s.RemoveNode(node.Name)
			}
		case 5:
			moved := *node
			moved.Labels = labels.Merge(node.Labels, labels.Set{corev1.LabelTopologyZone: "z0"})
			s.SetNode(&moved)
		default:
			s.Try(another(pod, i)).Place(node.Name)
		}
	}
}

func TestIndexNeverChangesAnAnswer(t *testing.T) {
	for seed := range uint64(60) {
		disk, claim := fixture.ZonalDisk("data", "z1")
		db := fixture.Pod("db", fixture.Claim("data"), fixture.Class("high"), fixture.Requests("900m", ""))
		snapshot := fixture.Random(seed).Add(disk, claim).Run(db, "n1").Snapshot()
		indexed, stock := load(t, snapshot), load(t, snapshot)
		stock.Unindexed = true
		churn(indexed, seed, 12)
		churn(stock, seed, 12)
		if got, want := answers(indexed), answers(stock); got != want {
			t.Fatalf("seed %d: with the index:%s\nwithout:%s", seed, got, want)
		}
	}
}

func TestUndoRestoresTheCluster(t *testing.T) {
	changed := 0
	for seed := range uint64(60) {
		s := load(t, fixture.Random(seed).Snapshot())
		before, undo := answers(s), s.Mark()
		if churn(s, seed, 12); answers(s) != before {
			changed++
		}
		if undo(); answers(s) != before {
			t.Fatalf("seed %d: before:%s\nafter:%s", seed, before, answers(s))
		}
	}
	if changed == 0 {
		t.Error("there was never anything to undo")
	}
}

func TestAPodThatLacksRoomFitsNowhere(t *testing.T) {
	lacked, regained := 0, 0
	for seed := range uint64(30) {
		s := load(t, fixture.Random(seed).Snapshot())
		full, lacking, budgets := Full{}, map[Shape]bool{}, budget.Counted(s.snapshot)
		for round := range uint64(20) {
			undo := s.Mark()
			churn(s, seed*100+round, 8)
			for _, old := range s.snapshot.Pods {
				pod := another(old, -1)
				shape, attempt := ShapeOf(pod), s.Try(pod)
				lacks := s.LacksRoom(pod, shape, full)
				if lacks && (attempt.First() != "" || attempt.CanPreempt(budgets)) {
					t.Fatalf("seed %d, round %d: %s has a place", seed, round, pod.Name)
				}
				if lacks {
					lacked++
				} else if lacking[shape] {
					regained++
				}
				lacking[shape] = lacks
			}
			if round%2 == 1 {
				undo()
			}
		}
	}
	if lacked == 0 || regained == 0 {
		t.Errorf("pods lacked room %d times, and regained it %d times", lacked, regained)
	}
}

func TestAReusedCycleAnswersAsAFreshOne(t *testing.T) {
	reused := 0
	for seed := range uint64(30) {
		s := load(t, fixture.Random(seed).Snapshot())
		for round := range uint64(20) {
			undo := s.Mark()
			churn(s, seed*100+round, int(round%3))
			for _, old := range s.snapshot.Pods {
				pod, unspread := another(old, -1), another(old, -1)
				unspread.Spec.TopologySpreadConstraints = nil
				shape := s.ShapeOf(pod)
				last, attempt := s.unspread[shape], s.TryUnspread(pod, shape)
				if attempt == last {
					reused++
				}
				if shape != ShapeOf(pod) || !slices.Equal(slices.Collect(attempt.Feasible()), slices.Collect(s.Try(unspread).Feasible())) {
					t.Fatalf("seed %d, round %d: %s gets another answer", seed, round, pod.Name)
				}
			}
			undo()
		}
	}
	if reused == 0 {
		t.Error("no cycle was used again")
	}
}

func TestLatePodsOfALargePlayGoToTheEmptiestNode(t *testing.T) {
	c := fixture.NewCluster()
	for i := range scored + 1 {
		c.Add(fixture.Node(fmt.Sprintf("n%03d", i), "4", "16Gi"))
	}
	c.Add(fixture.Node("n050-closed", "4", "16Gi", fixture.Taint("closed")))
	s := load(t, c.Snapshot())
	plain, choosy := fixture.Pod("new", fixture.Requests("100m", "")), fixture.Pod("choosy", fixture.Requests("100m", ""))
	for i := range 2 * mostScoredPods {
		attempt := s.Try(another(plain, i))
		if attempt.needsNoScores() != (i >= mostScoredPods) {
			t.Fatalf("pod number %d: needsNoScores is wrong", i)
		}
		attempt.Place(attempt.Best())
	}
	for _, n := range s.nodes {
		if closed := len(n.Node().Spec.Taints) > 0; closed && len(n.Pods) > 0 || !closed && (len(n.Pods) < 19 || len(n.Pods) > 21) {
			t.Errorf("%s has %d pods", n.Node().Name, len(n.Pods))
		}
	}
	choosy.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{Weight: 1}},
	}}
	if s.Try(another(choosy, -1)).needsNoScores() {
		t.Error("a pod that prefers some nodes gets no scores")
	}
}

func TestReusedRequestsAreEachPodsOwn(t *testing.T) {
	resized := func(pod *corev1.Pod) {
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", AllocatedResources: fixture.Resources("3", ""),
			Resources: &corev1.ResourceRequirements{}}}
	}
	snapshot := fixture.NewCluster(fixture.Node("n", "8", "8Gi")).
		Run(fixture.Deployment("web", 3, fixture.Requests("1", "")), "n", "n", "n").Edit("web-1", resized).Snapshot()
	if free := load(t, snapshot).Free("n", corev1.ResourceCPU); free != 3000 {
		t.Errorf("%dm is free, want 3000m", free)
	}
}

// In a large cluster only a few nodes get upstream's dry run. They must include the best of the sample.
func TestShortlistFindsTheBestVictims(t *testing.T) {
	snapshot := generate.Options{Seed: 1, Nodes: SampledAbove + 1, Full: 0.99}.Snapshot()
	s, budgets := load(t, snapshot), budget.Counted(cluster.New(snapshot.Reading))
	for _, cpu := range []string{"700m", "1500m", "3"} {
		pod := fixture.Pod("new", fixture.Requests(cpu, "1Gi"))
		pod.UID, pod.Spec.Priority = "new", new(int32(20_000))
		attempt := s.Try(pod)
		best := attempt.Preemptions(budgets)[0]
		for _, n := range s.nodes {
			if way, ok := attempt.dryRun(n, budgets); ok && slices.Compare(way.rank[:], best.rank[:]) < 0 {
				t.Errorf("%s cpu: %s ranks %v, better than the chosen %v", cpu, way.Node, way.rank, best.rank)
			}
		}
	}
}

// The shortlist goes by room alone, and must read on where its likeliest victims are protected.
func TestShortlistSparesBudgets(t *testing.T) {
	c := fixture.NewCluster()
	var nodes []string
	for i := range SampledAbove + 1 {
		nodes = append(nodes, fmt.Sprintf("n%03d", i))
		c.Add(fixture.Node(nodes[i], "2", "8Gi"))
	}
	const free = 50
	snapshot := c.Run(fixture.Deployment("free", 2, fixture.Requests("1", "")), nodes[free], nodes[free]).
		Run(fixture.Deployment("kept", SampledAbove, fixture.Requests("2", "")), slices.Delete(slices.Clone(nodes), free, free+1)...).
		Add(fixture.MaxUnavailable("kept", "0")).Snapshot()
	pod := fixture.Pod("new", fixture.Requests("2", ""))
	pod.UID, pod.Spec.Priority = "new", new(int32(1))
	if best := load(t, snapshot).Try(pod).Preemptions(budget.Counted(snapshot))[0]; best.Node != nodes[free] {
		t.Errorf("the victims are on %s, want %s, where no budget protects them", best.Node, nodes[free])
	}
}

// Most dry runs are skipped, since arithmetic shows that their victims cannot be the best.
func TestSkippedDryRunsChangeNoChoice(t *testing.T) {
	snapshot := generate.Options{Seed: 2, Nodes: 20, Full: 0.99}.Snapshot()
	skipping, stock, budgets := load(t, snapshot), load(t, snapshot), budget.Counted(snapshot)
	stock.Unindexed = true
	choices := func(s *Scheduler, pod *corev1.Pod) (text string) {
		for _, way := range s.Try(pod).Preemptions(budgets) {
			text += fmt.Sprintln(way.Node, way.rank)
		}
		return text
	}
	preempting := 0
	for milli := 200; milli < 12_000; milli += milli / 8 {
		for _, priority := range []int32{500, 5000, 20_000} {
			pod := fixture.Pod("new", fixture.Requests(fmt.Sprint(milli, "m"), fmt.Sprint(milli*(2+milli%4), "Mi")))
			pod.UID, pod.Spec.Priority = "new", &priority
			if got, want := choices(skipping, pod), choices(stock, pod); got != want {
				t.Errorf("%dm at priority %d: got\n%swant\n%s", milli, priority, got, want)
			} else if got != "" {
				preempting++
			}
		}
	}
	if preempting < 50 {
		t.Errorf("only %d pods could preempt", preempting)
	}
}
