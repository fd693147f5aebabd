package html_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/slackwater-dev/slackwater/internal/audit"
	"github.com/slackwater-dev/slackwater/internal/cluster"
	f "github.com/slackwater-dev/slackwater/internal/fixture"
	"github.com/slackwater-dev/slackwater/internal/report"
)

// fourNodes has a pod of web on each, and can lose any one.
func fourNodes(cpu string, zones ...string) *f.Cluster {
	c := f.NewCluster()
	for i, name := range []string{"a", "b", "c", "d"} {
		node := f.Node(name, "4", "16Gi")
		if zones[i] != "" {
			f.Zone(zones[i])(node)
		}
		c.Add(node)
	}
	return c.Run(f.Deployment("web", 4, f.Requests(cpu, "")), "a", "b", "c", "d")
}

func TestTheHeadlineIsGreenOnlyIfEveryLossIsSurelySafe(t *testing.T) {
	roomy := func() *f.Cluster { return fourNodes("1", "east", "east", "west", "west") }
	lopsided := func() *f.Cluster { return fourNodes("2", "east", "east", "east", "west") }
	var counted []*cluster.Snapshot
	skipZones := func(c *f.Cluster) *cluster.Snapshot {
		counted = append(counted, c.Snapshot())
		return counted[len(counted)-1]
	}
	unlisted := cluster.New(cluster.Reading{Unlisted: []string{"ResourceQuota"}}, roomy().Snapshot().Objects()...)
	headline := regexp.MustCompile(`id="verdict" class="card (\w+)">\n<h1><a .*?>(.*)</a></h1>`)
	for name, c := range map[string]struct {
		snapshot   *cluster.Snapshot
		tone, says string
	}{
		"all is safe":        {roomy().Snapshot(), "safe", "Losing any one node is safe."},
		"a harmful zone":     {lopsided().Snapshot(), "harmful", "zone"},
		"one zone":           {fourNodes("1", "east", "east", "east", "east").Snapshot(), "disruptive", "Every node is in zone east"},
		"no zone labels":     {fourNodes("1", "", "", "", "").Snapshot(), "unsure", "4 nodes have no zone label"},
		"a node in no zone":  {fourNodes("1", "east", "east", "west", "").Snapshot(), "unsure", "1 node has no zone label"},
		"zones not planned":  {skipZones(roomy()), "unsure", "is not planned"},
		"counted, and short": {skipZones(lopsided()), "harmful", "If zone east is lost"},
		"counted, and down":  {skipZones(roomy().Run(f.Deployment("api", 2), "a", "b")), "disruptive", "Losing zone east takes down 1 workload."},
		"not certain":        {unlisted, "unsure", "probably safe"},
	} {
		r, err := report.Build(t.Context(), c.snapshot, report.Options{Audit: audit.Options{SkipZones: slices.Contains(counted, c.snapshot)}})
		if err != nil {
			t.Fatal(err)
		}
		page := string(render(t, r))
		if got := headline.FindStringSubmatch(page); got == nil || got[1] != c.tone || !strings.Contains(got[2], c.says) {
			t.Errorf("%s: got %q, want %s and %q", name, got, c.tone, c.says)
		}
		if strings.Contains(page, `class="tag safe">probably`) {
			t.Errorf("%s: a loss that is only probably safe is green", name)
		}
	}
}

func TestEveryOutageIsNamedHoweverManyCausesThereAre(t *testing.T) {
	c := fourNodes("1", "", "", "", "")
	for i := range 105 {
		c.Run(f.Deployment(fmt.Sprintf("app-%03d", i), 1), "a")
	}
	says(t, build(t, c.Snapshot(), "many"), "losses", "105 workloads go down", "default/app-000 down", "default/app-104 down", "leaves out 5 more causes")
}
