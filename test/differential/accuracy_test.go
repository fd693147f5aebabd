package differential

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/slackwater-dev/slackwater/internal/slice"
	"github.com/slackwater-dev/slackwater/test/differential/observer"
)

// flawless has certain and right plans, half of them for tight clusters and half harmful. Each drain takes 20 s, and web is down for 8.
func flawless(seeds int) (all tally) {
	for i := range seeds {
		verdict := []observer.Verdict{observer.Harmful, observer.Disruptive}[i%2]
		all = append(all, comparison{
			recording: recording{Command: []string{"drain"}, FreeCPU: float64(i % 2), Observed: observer.Outcome{
				Verdict: verdict, Seconds: 20, Finished: true, Workloads: map[string]observer.Workload{"web": {Dipped: true, DownSeconds: new(8.0)}},
			}},
			plan: plan{
				Verdict: verdict, Certain: true, Seconds: new(20.0),
				Workloads: []plannedWorkload{{Workload: "Deployment/shop/web", DownSeconds: new(8.0)}},
			},
		})
	}
	return all
}

func TestTheAccuracyCheckFailsAtAnyNumberOfSeeds(t *testing.T) {
	wrong := func(p *plan) { p.Verdict = observer.Safe }
	unsure := func(p *plan) { p.Certain = false }
	slow := func(p *plan) { p.Seconds = new(26.0) }
	longer := func(p *plan) { p.Workloads[0].DownSeconds = new(12.0) }
	unlisted := func(p *plan) { p.Workloads = nil }
	for _, c := range []struct {
		seeds int
		// The check passes with this many spoilt plans, and complains of one more.
		allowed   int
		spoil     func(*plan)
		complaint string
	}{
		{1, 0, wrong, "0 of 1 verdicts are right"},
		{8, 2, wrong, "5 of 8 verdicts are right"},
		{60, 6, wrong, "53 of 60 verdicts are right"},
		{300, 15, wrong, "284 of 300 verdicts are right"},
		{2, 1, unsure, "0 of 2 plans are certain"},
		{60, 17, unsure, "42 of 60 plans are certain"},
		{300, 60, unsure, "239 of 300 plans are certain"},
		{20, 4, slow, "15 of 20 durations"},
		{300, 30, slow, "269 of 300 durations"},
		{20, 4, unlisted, "15 of 20 downtimes"},
		{20, 4, longer, "15 of 20 outages"},
	} {
		all := flawless(c.seeds)
		for i := range c.allowed {
			c.spoil(&all[i].plan)
		}
		if got := slices.Concat(all.checkVerdicts(), all.checkTimes()); len(got) > 0 {
			t.Errorf("with %d of %d spoilt: got %q, want no complaint", c.allowed, c.seeds, got)
		}
		c.spoil(&all[c.allowed].plan)
		if got := slices.Concat(all.checkVerdicts(), all.checkTimes()); !strings.Contains(strings.Join(got, "\n"), c.complaint) {
			t.Errorf("got %q, want %q", got, c.complaint)
		}
	}
}

func TestPlansMustDoAsWellAsASecondRun(t *testing.T) {
	missing := func(misses int) tally {
		all := flawless(40)
		for i := range misses {
			all[i].plan.Workloads[0].DownSeconds = nil
		}
		return all
	}
	reruns := slice.Map(flawless(40), func(c comparison) comparison { return c.foretoldBy(c.Observed) })
	if got := missing(16).checkBeside(reruns); len(got) != 1 {
		t.Errorf("beside a lab that repeats itself: got %q, want a complaint", got)
	}
	if got := missing(16).checkBeside(missing(15)); len(got) > 0 {
		t.Errorf("beside a lab that does not: got %q, want no complaint", got)
	}
}

func TestAFullSweepNeedsHardSeeds(t *testing.T) {
	all := flawless(2 * fullSweep)
	if got := all.checkMix(); len(got) > 0 {
		t.Errorf("got %q, want no complaint", got)
	}
	if got := all.where(comparison.roomy).checkMix(); len(got) != 2 {
		t.Errorf("got %q, want complaints that no cluster is tight and no seed harmful", got)
	}
}

func TestChanceIsTheBinomialTail(t *testing.T) {
	if got, want := (share{2, 10}).chance(0.5), (1+10+45)/1024.0; math.Abs(got-want) > 1e-12 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWhichDowntimesCountAndHold(t *testing.T) {
	for _, c := range []struct {
		name              string
		command           string
		planned, observed *float64
		want              share
	}{
		{"never down", "drain", new(0.0), new(0.0), share{}},
		{"stays down", "drain", nil, nil, share{}},
		{"3 s off", "drain", new(5.0), new(2.0), share{1, 1}},
		{"more than 3 s off", "drain", new(0.0), new(3.1), share{0, 1}},
		{"a quarter off", "drain", new(30.0), new(40.0), share{1, 1}},
		{"more than a quarter off", "drain", new(51.0), new(40.0), share{0, 1}},
		{"stays down only in the plan", "drain", nil, new(4.0), share{0, 1}},
		{"stays down only on the bench", "drain", new(4.0), nil, share{0, 1}},
		{"the bench notices a loss sooner", "loss", new(55.0), new(9.0), share{1, 1}},
		{"that does not widen the margin", "loss", new(60.0), new(9.0), share{0, 1}},
		{"the plan forgets the wait", "loss", new(9.0), new(9.0), share{0, 1}},
	} {
		all := flawless(1)
		all[0].Command[0], all[0].plan.Workloads[0].DownSeconds = c.command, c.planned
		all[0].Observed.Workloads["web"] = observer.Workload{Dipped: true, DownSeconds: c.observed, LostAll: c.command == "loss"}
		if got, _ := all.held(comparison.timedDowntimes); got != c.want {
			t.Errorf("%s: %s hold by the hardest count, want %s", c.name, got, c.want)
		}
		if got, _ := all.held(comparison.downtimes); got != cmp.Or(c.want, share{1, 1}) {
			t.Errorf("%s: %s hold", c.name, got)
		}
	}
}
