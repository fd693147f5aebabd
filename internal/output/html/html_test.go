package html_test

import (
	"bytes"
	"fmt"
	stdhtml "html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/slackwater-dev/slackwater/internal/audit"
	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	f "github.com/slackwater-dev/slackwater/internal/fixture"
	"github.com/slackwater-dev/slackwater/internal/output/html"
	"github.com/slackwater-dev/slackwater/internal/output/text"
	"github.com/slackwater-dev/slackwater/internal/report"
	"github.com/slackwater-dev/slackwater/internal/result"
)

func build(t testing.TB, snapshot *cluster.Snapshot, title string) *result.Report {
	t.Helper()
	r, err := report.Build(t.Context(), snapshot, report.Options{Title: title})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// says fails the test for each phrase that the text of a section lacks.
func says(t *testing.T, r *result.Report, section string, phrases ...string) {
	t.Helper()
	_, page, _ := strings.Cut(string(render(t, r)), `<section id="`+section+`"`)
	page, _, _ = strings.Cut(page, "</section>")
	page = strings.Join(strings.Fields(stdhtml.UnescapeString(regexp.MustCompile(`<.*?>`).ReplaceAllString(page, " "))), " ")
	for _, phrase := range phrases {
		if !strings.Contains(page, phrase) {
			t.Errorf("section %s lacks %q:\n%s", section, phrase, page)
		}
	}
}

func render(t testing.TB, r *result.Report) []byte {
	t.Helper()
	var page bytes.Buffer
	if err := html.Write(&page, r); err != nil {
		t.Fatal(err)
	}
	return page.Bytes()
}

// shop has something for every section. Most names that a user chooses end in suffix.
func shop(suffix string) *cluster.Snapshot {
	a, b := "a"+suffix, "b"+suffix
	return f.NewCluster(
		f.Node(a, "4", "16Gi", f.Zone("east"+suffix), f.NodeLabel(corev1.LabelInstanceTypeStable, "general"+suffix), f.InGroup("pool"+suffix)),
		f.Node(b, "4", "16Gi", f.Zone("west"+suffix), f.InGroup("pool"+suffix)),
		f.PriorityClass("high", 1000), f.PriorityClass("spare", -10),
		f.With(f.MinAvailable("db", "1"), func(b *policyv1.PodDisruptionBudget) { b.Name += suffix }),
	).
		Run(f.Deployment("spare", 1, f.Pause(), f.Class("spare"), f.Requests("1", "2Gi")), a).
		Run(f.Deployment("web"+suffix, 2, f.Requests("1", "2Gi")), a, b).
		Run(f.StatefulSet("db", 1, f.Class("high"), f.Requests("2", "4Gi")), a).
		Snapshot()
}

func TestANodeIsDrawnFromItsHighestPriorityToItsStrandedRoom(t *testing.T) {
	var got []string
	page := string(render(t, build(t, shop(""), "shop")))
	memoryBar := regexp.MustCompile(`(?s)<tr><td class="name">(\w+) <small>.*?data-label="Memory"(.*?)</div>`)
	for _, card := range memoryBar.FindAllStringSubmatch(page, -1) {
		for _, segment := range regexp.MustCompile(`class="(\w+)" style="width:(.*?)"(?: title="(.*?)")?`).FindAllStringSubmatch(card[2], -1) {
			got = append(got, strings.TrimSpace(card[1]+" "+strings.Join(segment[1:], " ")))
		}
	}
	want := []string{
		"a p3 25.00% default/db-0",
		"a p1 12.50% default/web-0",
		"a placeholder 12.50% default/spare-0",
		"a stranded 50.00%", // Its CPU is all taken.
		"b p1 12.50% default/web-1",
		"b stranded 50.00%", // Three more pods would take its CPU.
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestZonesAreCounted(t *testing.T) {
	var got []string
	for _, z := range build(t, shop(""), "shop").Zones {
		got = append(got, fmt.Sprintf("%s: %d pods ask %s of %s, lacks %v, down %v",
			z.Name, z.Pods, text.Describe(z.Requested), text.Describe(z.RoomElsewhere), z.Lacks, z.Down))
	}
	want := []string{
		"east: 2 pods ask 3 CPU, 6Gi of 3 CPU, 14Gi, lacks [], down [StatefulSet/default/db]",
		"west: 1 pods ask 1 CPU, 2Gi of 1 CPU, 10Gi, lacks [], down []", // The placeholder's room counts as free.
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	crowded := shop("").With(f.With(f.Pod("more", f.Requests("1", "")), func(p *corev1.Pod) { p.Spec.NodeName = "b" }))
	says(t, build(t, crowded, "shop"), "zones", "2 cores, 14Gi memory, 108 pod slots too little CPU")
}

func TestAShortageOfPodSlotsIsNamed(t *testing.T) {
	onePod := func(n *corev1.Node) { n.Status.Allocatable[corev1.ResourcePods] = resource.MustParse("1") }
	c := f.NewCluster(f.Node("a", "2383500m", "10000Gi", f.Zone("east"), onePod), f.Node("b", "3920m", "16Gi", f.Zone("west"), onePod))
	r := build(t, c.Run(f.Deployment("web", 2, f.Requests("1", "1Gi")), "a", "b").Snapshot(), "slots")
	says(t, r, "zones", "0 pod slots too few pod slots")
	says(t, r, "nodes", "of 2383 cores", "of 9.76Ti", "of 3.92 cores", "1 of 1 pod slots. Largest: default/web")
}

func TestAWorkloadIsGivenOneNumberOfReplicas(t *testing.T) {
	r := build(t, fourNodes("1", "", "", "", "").Run(f.Deployment("api", 1, f.Requests("1", "")), "a").Snapshot(), "one")
	says(t, r, "fixes", "Raise replicas to 2")
	says(t, r, "sizing", "are not sized here: Deployment/default/api")
	if page := string(render(t, r)); strings.Contains(page, "Run Deployment/default/api") {
		t.Error("sizing gives it another number")
	}
	says(t, build(t, shop(""), "shop"), "sizing", "Run 4 × (500m CPU, 2Gi).", "Usage is not measured")
}

func TestZonesArePlannedAtAnySizeUnlessSkipped(t *testing.T) {
	var finished []cluster.Object
	for i := range report.MostPodsToPlanUpgrades {
		finished = append(finished, f.With(f.Pod(fmt.Sprint("done-", i)), func(p *corev1.Pod) { p.Status.Phase = corev1.PodSucceeded }))
	}
	for _, asked := range []bool{false, true} {
		r, err := report.Build(t.Context(), shop("").With(finished...), report.Options{Audit: audit.Options{SkipZones: !asked}})
		if err != nil {
			t.Fatal(err)
		}
		page := string(render(t, r))
		if strings.Contains(page, "zones would") != asked || strings.Contains(page, "get no verdict") == asked {
			t.Errorf("with SkipZones %v, the page says the opposite", !asked)
		}
	}
}

func TestTheSameClusterGivesTheSameBytes(t *testing.T) {
	first := render(t, build(t, shop(""), "shop"))
	for range 5 {
		if !bytes.Equal(first, render(t, build(t, shop(""), "shop"))) {
			t.Fatal("two reports of one cluster differ")
		}
	}
}

func TestAClusterWithNoPodsHasAReport(t *testing.T) {
	page := string(render(t, build(t, f.NewCluster(f.Node("a", "", "")).Snapshot(), "empty")))
	for _, want := range []string{
		"Losing any one node is safe.", "not spread over zones", "nothing to split", "Nothing was found to fix", "No node shows signs of a restart.",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestALossSaysAllThatTheTextDoes(t *testing.T) {
	cart, db := ref.Object{Kind: "Deployment", Name: "cart"}, ref.Object{Kind: "StatefulSet", Name: "db"}
	r := &result.Report{NodeLosses: &result.LossReport{By: "node", Verdict: result.Harmful, Losses: []result.Loss{{
		Domain: "a", Verdict: result.Harmful, Down: []ref.Object{cart, db}, Doubts: []string{"a tie decides", "a kind is unknown"},
		Workloads: []result.WorkloadPlan{{Workload: cart, State: result.Down, DownSeconds: new(40)}, {Workload: db, State: result.Down}},
		Causes:    []result.Finding{{Code: result.Outage, Message: "It has one pod.", Remedy: "Run a second."}},
	}, {Domain: "b", Doubts: []string{"a kind is unknown"}}}}}
	says(t, r, "losses", "It is a: 1 workload stays down", "db stays down cart down for about 40 s",
		"It has one pod. Run a second.", "for 1 reason a kind is unknown Lost", "for 1 reason a tie decides b probably safe")
	if !bytes.Contains(render(t, r), []byte(`<h1><a href="#node-a">`)) {
		t.Error("the headline does not link to the worst node's row")
	}
}

func TestThePageOfALargeClusterStaysSmall(t *testing.T) {
	r := build(t, shop(""), "shop")
	node := r.Nodes[0]
	node.Pods, node.Loss.Causes = slices.Repeat(node.Pods, 10), nil
	for i := range 30 {
		node.Loss.Causes = append(node.Loss.Causes, result.Finding{Message: fmt.Sprintf("%0200d", i)})
	}
	r.Nodes, r.NodeLosses.Losses = slices.Repeat([]result.ReportNode{node}, 5000), slices.Repeat([]result.Loss{node.Loss}, 5000)
	page := render(t, r)
	if nodes := bytes.Count(page, []byte(" pod slots. ")); nodes != 5000 || len(page) > 6<<20 {
		t.Errorf("the page has %d of 5000 nodes, in %d KiB", nodes, len(page)>>10)
	}
	if !bytes.Contains(page, []byte("leaves out 4000 milder cases")) {
		t.Error("the page does not say what it leaves out")
	}
}
