package text

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// Plan writes the verdict, then what to worry about, then the detail.
func Plan(p *Printer, plan *result.Plan) {
	if plan.Change != nil {
		change(p, plan.Scenario, plan.Change)
		return
	}
	if plan.Upgrade != nil {
		upgrade(p, plan)
		return
	}
	Verdict(p, plan)
	planTurns(p, plan)
	planNewNodes(p, plan)
	planPods(p, plan)
	planWorkloads(p, plan)
	aboutRoom := func(f result.Finding) bool { return f.Code == result.NoRoom || f.Code == result.PreemptsBystander }
	if slices.ContainsFunc(plan.Findings, aboutRoom) {
		p.Linef(Faint, "The scheduler counts what pods request, not what they use.")
	}
}

func planNewNodes(p *Printer, plan *result.Plan) {
	shown := plan.NewNodes
	if abridged(p, plan, len(shown)) {
		shown = nil
	}
	t := newTable("NEW NODE", "GROUP", "ZONE", "CPU", "MODELLED ON", "COMES IN")
	for _, n := range shown {
		cpu := cluster.Format(corev1.ResourceCPU, amountsOf(n.Allocatable)[corev1.ResourceCPU])
		t.add(n.Name, n.Group, n.Zone, cpu, ptr.Deref(n.Like, ""), about(n.Seconds))
	}
	p.table(t)
	leftOut(p, len(plan.NewNodes)-len(shown), "node is new", "nodes are new")
}

// planPods lists the pods in the order of events. Those that stay, or go with their node, are shown only under -o wide.
func planPods(p *Printer, plan *result.Plan) {
	folded := func(pod result.PodPlan) bool {
		return !p.Wide && pod.Workload.Kind == "DaemonSet" && pod.Action == result.Lose && pod.Outcome == result.Gone
	}
	pods := slice.Where(plan.Pods, func(pod result.PodPlan) bool { return (pod.Outcome != result.Stays || p.Wide) && !folded(pod) })
	slices.SortStableFunc(pods, func(a, b result.PodPlan) int {
		return cmp.Compare(ptr.Deref(a.Step, math.MaxInt), ptr.Deref(b.Step, math.MaxInt))
	})
	shown, via := pods, stopsOnTheWay(plan)
	if abridged(p, plan, len(pods)) {
		shown = slice.Where(pods, func(pod result.PodPlan) bool {
			return !pod.Placeholder && (pod.Outcome != result.Placed || !pod.PreemptedBy.IsZero())
		})
	}
	t := newTable("STEP", "POD", "ACTION", "PRIORITY", "BUDGET", "GOES TO",
		when(p.Wide || inTurns(plan), "FROM"), when(len(via) > 0, "VIA"), p.ifWide("WORKLOAD"), p.ifWide("REASON"))
	for _, pod := range shown {
		t.add(maybe(pod.Step, strconv.Itoa), pod.Pod, pod.Action, pod.Priority, pod.Budget.Name, destination(pod),
			ptr.Deref(pod.From, ""), english.List(via[pod.Pod]), pod.Workload, pod.Reason)
	}
	p.table(t)
	leftOut(p, len(pods)-len(shown), "pod finds room or is a placeholder", "pods find room or are placeholders")
	leftOut(p, slice.Count(plan.Pods, folded), "DaemonSet pod that goes with its node", "DaemonSet pods that go with their nodes")
}

func destination(pod result.PodPlan) cell {
	c := cell{"(" + string(pod.Outcome) + ")", Bad}
	switch {
	case pod.Outcome == result.Placed:
		c = cell{*pod.To, Plain}
	case pod.Outcome == result.Gone || pod.Outcome == result.Stays:
		c.tone = Faint
	case !pod.Until.IsZero():
		c.text = fmt.Sprintf("(pending until Job %s ends)", pod.Until.Name)
	}
	if pod.Placeholder {
		return cell{c.text + ", a placeholder", Faint}
	}
	return c
}

// planWorkloads lists the workloads whose pods move, or whose count of Ready pods changes.
func planWorkloads(p *Printer, plan *result.Plan) {
	workloads := slice.Where(plan.Workloads, func(w result.WorkloadPlan) bool {
		return p.Wide || !w.Placeholder && (w.Moves > 0 || w.ReadyLowest != w.ReadyBefore || w.ReadyAfter != w.ReadyBefore)
	})
	shown := workloads
	if abridged(p, plan, len(workloads)) {
		shown = slice.Where(workloads, func(w result.WorkloadPlan) bool { return w.State != result.Serves || !w.Recovers })
	}
	t := newTable("WORKLOAD", "AT WORST", "READY NOW", "AT LOWEST", "IN THE END", "MOVES", "PEAK LOAD PER POD", ownerHeading(shown))
	for _, w := range shown {
		load := maybe(w.SurvivorLoad, func(load float64) string { return fmt.Sprintf("%.0f%%", 100*load) })
		t.add(w.Workload, stateCell(w), w.ReadyBefore, w.ReadyLowest, w.ReadyAfter, w.Moves, load, w.Owner)
	}
	p.table(t)
	leftOut(p, len(workloads)-len(shown), "workload keeps serving", "workloads keep serving")
}

// ownerHeading gives a table its column of owners, under --by.
func ownerHeading(workloads []result.WorkloadPlan) string {
	return when(slices.ContainsFunc(workloads, func(w result.WorkloadPlan) bool { return w.Owner != "" }), "OWNER")
}
