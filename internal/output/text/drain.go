package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// Drain writes how a drain ended. Progress has told of each pod, so only -o wide lists those that went well.
func Drain(p *Printer, r *result.DrainResult) {
	nodes := map[result.NodeState][]string{}
	var cordoned []string
	for _, node := range r.Nodes {
		if nodes[node.State] = append(nodes[node.State], node.Name); node.Cordoned {
			cordoned = append(cordoned, node.Name)
		}
	}
	switch r.Outcome {
	case result.DrainDone:
		p.Linef(Good, "Drained %s in %s%s.", english.List(nodes[result.NodeDrained]), exactly(r.Seconds), departures(r.Pods))
	case result.DrainRefused:
		p.Linef(Bad, "Nothing was changed, because %s.", r.Reason)
	case result.DrainUnfinished:
		p.Linef(Bad, "The drain did not finish: %s.", strings.TrimSuffix(strings.ReplaceAll(r.Reason, "\n", "; "), "."))
		for _, state := range []result.NodeState{result.NodeDrained, result.NodeUnfinished, result.NodeUntouched} {
			if len(nodes[state]) > 0 && len(r.Nodes) > 1 {
				p.Linef(Plain, "  %s: %s", state, english.List(nodes[state]))
			}
		}
	}
	if r.Outcome != result.DrainRefused {
		drainSummary(p, r)
	}
	if p.gap(); len(r.Refusals) > 0 {
		Verdict(p, r.Plan)
		if slices.ContainsFunc(r.Refusals, func(o result.Objection) bool { return o.Flag == "" }) {
			p.Linef(Faint, "No flag is offered, because a pod would still be unable to leave. Follow the advice above, then drain again.")
		} else {
			WaysPast(p, r.Refusals, "")
		}
	}
	p.Findings(r.Findings)
	drainedPods(p, r.Pods)
	if r.Outcome == result.DrainUnfinished && len(cordoned) > 0 {
		p.Linef(Plain, "%s %s cordoned. To resume the drain, run the same command again. To undo it, run 'slackwater uncordon'.",
			english.List(cordoned), english.Agree(len(cordoned), "stays", "stay"))
	}
}

func departures(pods []result.DrainedPod) string {
	r := &reasons{}
	for _, how := range []result.How{result.Evicted, result.Surged, result.Deleted, result.Vanished} {
		r.add(slice.Count(pods, func(pod result.DrainedPod) bool { return pod.How == how }), "pod "+string(how), "pods "+string(how))
	}
	return cmp.Or(r.String(), ": no pod had to leave")
}

func drainedPods(p *Printer, pods []result.DrainedPod) {
	t := newTable("POD", "NODE", "HOW", "GRACE", "NOTE")
	for _, pod := range pods {
		overrode := strings.TrimSpace("overrode PodDisruptionBudget " + pod.Budget.Short())
		notes := nonEmpty(when(pod.OverrodeBudget, overrode), when(pod.CutShort, "grace period cut short"), pod.Reason)
		if len(notes) > 0 || pod.GoneAt == nil || p.Wide {
			grace := maybe(pod.GraceSeconds, func(seconds int64) string { return fmt.Sprintf("%ds", seconds) })
			t.add(pod.Pod, pod.Node, pod.How, grace, strings.Join(notes, "; "))
		}
	}
	p.table(t)
}

// Uncordon writes what was undone.
func Uncordon(p *Printer, r *result.UncordonResult) {
	for _, node := range r.Nodes {
		if node.Lifted {
			p.Linef(Good, "%s is uncordoned.", node.Name)
		} else if !node.Cordoned {
			p.Linef(Plain, "%s was not cordoned.", node.Name)
		}
		if n := len(node.Restored); n > 0 {
			p.Linef(Plain, "%s %s.", english.List(node.Restored),
				english.Agree(n, "is back in its ReplicaSet", "are back in their ReplicaSets"))
		}
		if n := node.Placeholders; n > 0 {
			p.Linef(Plain, "%s for %s %s removed.", english.Count(n, "placeholder"), node.Name, english.Agree(n, "is", "are"))
		}
	}
	p.Findings(r.Findings)
}
