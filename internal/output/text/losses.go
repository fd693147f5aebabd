package text

import (
	"fmt"
	"slices"

	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// Losses writes what losing each domain would do. Of many, the safe ones are only counted, except under -o wide.
func Losses(p *Printer, report *result.LossReport) {
	if one, _ := domainNouns(report); report.Change != nil {
		change(p, "Losing one "+one, report.Change)
		return
	}
	p.Linef(VerdictTone(report.Verdict, report.Certain), "%s", LossHeadline(report))
	if !report.Certain {
		doubts(p, report.Doubts())
	}
	p.Findings(report.Findings)

	const many = 20
	shown := report.Losses
	if len(shown) > many && !p.Wide {
		shown = NotSafe(shown)
	}
	t := newTable("LOST", "NODES", "VERDICT", "PENDING", "PREEMPTED", "OUTAGES", "CAUSES")
	for _, l := range shown {
		t.add(l.Domain, l.Nodes, cell{Hedged(l.Verdict, l.Certain), VerdictTone(l.Verdict, l.Certain)}, l.Pending, l.Preempted,
			outagesCell(p, Outages(l)), join(l.Codes, func(code result.Code) string { return string(code) }))
	}
	p.table(t)
	leftOut(p, len(report.Losses)-len(shown), "that is safe to lose", "that are safe to lose")
	lossesByWorkload(p, report)
	if causes := report.Causes(); p.Wide || owned(causes) {
		p.Findings(causes)
	}
	if report.Verdict > result.Safe || !report.Certain {
		p.Linef(Faint, "To see one loss in detail, run 'plan loss NODE' or 'plan loss -l LABEL=VALUE'.")
	}
}

// lossesByWorkload gives each workload its answer. Those that keep serving are evidence that a zone can be lost, but only noise in a long table.
func lossesByWorkload(p *Printer, report *result.LossReport) {
	const many = 50
	all := report.ByWorkload()
	shown := all
	if !p.Wide && (len(all) > many || report.By == "node") {
		shown = slice.Where(all, func(w result.WorkloadLosses) bool { return w.Worst.State != result.Serves || !w.Worst.Recovers })
	}
	owner := ownerHeading(slice.Map(shown, func(w result.WorkloadLosses) result.WorkloadPlan { return w.Worst }))
	t := newTable("WORKLOAD", "AT WORST", "READY", "IF LOST", owner)
	for _, w := range shown {
		lost := english.List(w.Domains)
		if one, _ := domainNouns(report); len(w.Domains) > 1 && len(w.Domains) == len(report.Losses) {
			lost = "any " + one
		}
		t.add(w.Worst.Workload, stateCell(w.Worst), fmt.Sprintf("%d of %d", w.Worst.ReadyLowest, w.Worst.ReadyBefore), lost, w.Worst.Owner)
	}
	p.table(t)
	leftOut(p, len(all)-len(shown), "workload keeps serving", "workloads keep serving")
}

func domainNouns(report *result.LossReport) (one, many string) {
	if report.By == "node" || report.By == "zone" {
		return report.By, report.By + "s"
	}
	return "group of nodes by " + report.By, "groups of nodes by " + report.By
}

// NotSafe leaves out the losses that are certainly safe.
func NotSafe(losses []result.Loss) []result.Loss {
	return slice.Where(losses, func(l result.Loss) bool { return l.Verdict > result.Safe || !l.Certain })
}

// LossHeadline gives a loss report's verdict, and what its worst loss does.
func LossHeadline(report *result.LossReport) string {
	one, many := domainNouns(report)
	if report.Verdict == result.Safe {
		return fmt.Sprintf("Losing any one %s is %s.", one, Hedged(report.Verdict, report.Certain))
	}
	n := slice.Count(report.Losses, func(l result.Loss) bool { return l.Verdict == report.Verdict })
	subject, effect := fmt.Sprintf("%d of %d %s", n, len(report.Losses), many), "harm"
	switch {
	case len(report.Losses) == 1:
		subject = "The only " + one
	case len(report.Losses) == 2 && n == 2:
		subject = "Both " + many
	case len(report.Losses) == n:
		subject = fmt.Sprintf("All %d %s", n, many)
	}
	if report.Verdict == result.Disruptive {
		effect = "a disruption"
	}
	worst, r := report.Losses[0], &reasons{}
	down := Outages(worst)
	r.addOutages(down)
	if !slices.ContainsFunc(down, staysDown) {
		r.add(worst.Pending, "pod does not come back", "pods do not come back")
		r.add(worst.Preempted, "pod is preempted", "pods are preempted")
	}
	return fmt.Sprintf("%s would %scause %s if lost. %s is %s%s.",
		subject, when(!report.Certain, "probably "), effect, english.Agree(n, "It", "The worst"), worst.Domain, r)
}

// outagesCell names the longest outage, or under -o wide all of them.
func outagesCell(p *Printer, down []result.WorkloadPlan) string {
	write := func(w result.WorkloadPlan) string { return w.Workload.Short() + " " + Downtime(w) }
	if len(down) > 1 && !p.Wide {
		return fmt.Sprintf("%s, and %d more", write(down[0]), len(down)-1)
	}
	return join(down, write)
}
