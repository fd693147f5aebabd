package html

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/output/text"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// verdict is one statement at the top of the page. Target is the id of the row or section that has the detail.
type verdict struct {
	Tone                text.Tone
	Topic, Text, Target string
}

// Headline is the first thing that the page says.
func Headline(r *result.Report) string { return verdictsOf(r)[0].Text }

// verdictsOf says what losing a node and losing a zone do, the worst first.
func verdictsOf(r *result.Report) []verdict {
	verdicts := slices.Concat([]verdict{lossVerdict(r, r.NodeLosses)}, zoneVerdicts(r))
	slices.SortStableFunc(verdicts, func(a, b verdict) int { return cmp.Compare(b.Tone, a.Tone) })
	return verdicts
}

func lossVerdict(r *result.Report, losses *result.LossReport) verdict {
	if r.Namespace != "" {
		return teamVerdict(r, losses)
	}
	v := verdict{text.VerdictTone(losses.Verdict, losses.Certain), "Losing a " + losses.By, text.LossHeadline(losses), "losses"}
	if rows := lossTableOf(losses).Rows; len(rows) > 0 {
		v.Target = losses.By + "-" + rows[0].Domain
	}
	return v
}

// teamVerdict is green only if every loss is certainly safe for all: a plan that harms another team proves nothing about this one.
func teamVerdict(r *result.Report, losses *result.LossReport) verdict {
	exposed := func(w result.ReportWorkload) exposure {
		if losses.By == "zone" {
			return inWords("", w.Zone)
		}
		return inWords("", w.Node)
	}
	v := verdict{Topic: "Losing a " + losses.By, Target: "workloads"}
	hurt := slice.Where(r.Workloads, func(w result.ReportWorkload) bool { return exposed(w).Hurts() })
	if len(hurt) == 0 {
		certain := len(text.NotSafe(losses.Losses)) == 0
		v.Tone = text.VerdictTone(result.Safe, certain)
		v.Text = fmt.Sprintf("Losing any one %s is %s for namespace %s.", losses.By, text.Hedged(result.Safe, certain), r.Namespace)
		return v
	}
	worst := slices.MaxFunc(hurt, func(a, b result.ReportWorkload) int { return slices.Compare(exposed(a).Harm(), exposed(b).Harm()) })
	for _, w := range hurt {
		v.Tone = max(v.Tone, exposed(w).Tone)
	}
	v.Target = "workload-" + worst.Workload.String()
	v.Text = fmt.Sprintf("%d of %s in %s %s at risk if a %s is lost. %s is %s (%s).", len(hurt), english.Count(len(r.Workloads), "workload"),
		r.Namespace, english.Agree(len(hurt), "is", "are"), losses.By, english.Agree(len(hurt), "It", "The worst"), worst.Workload.Name, exposed(worst).State)
	return v
}

func zoneVerdicts(r *result.Report) (verdicts []verdict) {
	target := "zones"
	if r.Namespace != "" {
		target = "workloads"
	}
	say := func(tone text.Tone, format string, args ...any) {
		verdicts = append(verdicts, verdict{tone, "Losing a zone", fmt.Sprintf(format, args...), target})
	}
	unlabelled := len(r.Nodes)
	for _, zone := range r.Zones {
		unlabelled -= zone.Nodes
	}
	switch {
	case r.ZoneLosses != nil:
		verdicts = append(verdicts, lossVerdict(r, r.ZoneLosses))
	case len(r.Zones) == 1 && unlabelled == 0:
		say(text.Risky, "Every node is in zone %s, so losing that zone stops everything.", r.Zones[0].Name)
	case len(r.Zones) > 1:
		say(text.Unsure, "The loss of a zone is not planned, so it may be harmful. To plan it, leave out --plan-zones=false.")
		if i := slices.IndexFunc(r.Zones, func(z result.Zone) bool { return len(z.Lacks) > 0 }); i >= 0 {
			say(text.Bad, "If zone %s is lost, the other zones have %s for its pods.", r.Zones[i].Name, shortage(r.Zones[i].Lacks))
		}
		if worst := slices.MaxFunc(r.Zones, func(a, b result.Zone) int { return len(a.Down) - len(b.Down) }); len(worst.Down) > 0 {
			say(text.Risky, "Losing zone %s takes down %s.", worst.Name, english.Count(len(worst.Down), "workload"))
		}
	}
	if unlabelled > 0 {
		say(text.Unsure, "%s %s no zone label, so the effect of losing %s zone is unknown.",
			english.Count(unlabelled, "node"), english.Agree(unlabelled, "has", "have"), english.Agree(unlabelled, "its", "their"))
	}
	return verdicts
}

// otherAnswers sum up the sections that are not about losses, and never make the headline.
func otherAnswers(r *result.Report) (answers []verdict) {
	if len(r.Upgrades) > 0 {
		worst := slices.MaxFunc(r.Upgrades, func(a, b *result.Plan) int { return cmp.Compare(a.Verdict, b.Verdict) })
		pool := worst.Upgrade.Pools[0]
		answers = append(answers, verdict{
			text.VerdictTone(worst.Verdict, worst.Certain), "Upgrades",
			fmt.Sprintf("The upgrade of %s is %s: it %s.", poolName(pool), text.Hedged(worst.Verdict, worst.Certain), text.UpgradeEnd(pool.UpgradeEnd)),
			fmt.Sprint("upgrade-", slices.Index(r.Upgrades, worst)),
		})
	}
	fixes := slices.Concat(slice.Map(r.Fixes, func(group result.OwnedFixes) []result.ReportFix { return group.Fixes })...)
	answers = append(answers, verdict{text.Plain, "Fixes", fixHeadline(fixes), "fixes"})
	if len(r.Restarts.Restarts) > 0 {
		answers = append(answers, verdict{text.Risky, "Restarts", text.RestartsHeadline(r.Restarts), "restarts"})
	}
	return answers
}
