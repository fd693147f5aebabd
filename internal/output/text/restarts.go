package text

import (
	"fmt"
	"slices"
	"time"

	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// Restarts writes a headline, a row for each restart, and then the pods that hide one.
func Restarts(p *Printer, report result.Restarts) {
	tone := Risky
	if len(report.Restarts) == 0 {
		tone = Good
	}
	p.Linef(tone, "%s", RestartsHeadline(report))
	p.Findings(report.Findings)
	nodes := newTable("NODE", "BACK AT", "DOWN", "CAUSE", "PODS", "SILENT", "CERTAIN", "EVIDENCE")
	for _, r := range report.Restarts {
		nodes.add(r.Node, r.At.Format(time.RFC3339), TimeDown(r), r.Cause, len(r.Pods), len(SilentPods(r)), yesNo(r.Certain), r.Evidence)
	}
	p.table(nodes)
	pods := newTable("POD", "NODE", "BACK AT", "SILENT")
	for _, r := range report.Restarts {
		if p.Wide {
			for _, pod := range r.Pods {
				pods.add(pod.Pod, r.Node, r.At.Format(time.RFC3339), yesNo(pod.Silent))
			}
		} else if silent := SilentPods(r); len(silent) > 0 {
			p.Linef(Plain, "On %s, the restart count does not show it for %s.", r.Node, english.List(silent))
		}
	}
	p.table(pods)
	if slices.Equal(report.Sources, []result.RestartSource{result.FromSnapshot}) {
		p.Linef(Faint, "There is no NodeDisruption record, and one snapshot can miss a restart or show a false one.")
		p.Linef(Faint, "To be certain, add --since with an earlier snapshot.")
	}
}

// RestartsHeadline counts restarts in a sentence or two.
func RestartsHeadline(report result.Restarts) string {
	if len(report.Restarts) == 0 {
		return "No node shows signs of a restart."
	}
	suspected, silent := slice.Count(report.Restarts, func(r result.Restart) bool { return !r.Certain }), 0
	for _, r := range report.Restarts {
		silent += len(SilentPods(r))
	}
	found := english.Count(len(report.Restarts), "node restart") + when(suspected > 0, fmt.Sprintf(", %d of them suspected", suspected))
	if suspected == len(report.Restarts) {
		found = english.Count(suspected, "suspected node restart")
	}
	return "Found " + found + "." + when(silent > 0, " "+english.Count(silent, "pod")+" restarted with no rise in the restart count.")
}

// TimeDown writes how long a node was down, or "" if that is unknown.
func TimeDown(r result.Restart) string {
	return maybe(r.DownSeconds, func(seconds int64) string { return (time.Duration(seconds) * time.Second).String() })
}

// SilentPods returns the pods whose restart count hides the restart.
func SilentPods(r result.Restart) (pods []ref.Object) {
	for _, pod := range r.Pods {
		if pod.Silent {
			pods = append(pods, pod.Pod)
		}
	}
	return pods
}
