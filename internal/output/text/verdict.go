package text

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// Verdict writes a plan's headline, how long it takes, why it is not certain, and its findings.
func Verdict(p *Printer, plan *result.Plan) {
	p.Linef(VerdictTone(plan.Verdict, plan.Certain), "%s is %s%s.", plan.Scenario, Hedged(plan.Verdict, plan.Certain), reasonsOf(plan))
	doubts(p, plan.Doubts)
	duration(p, plan)
	p.Findings(plan.Findings)
}

func doubts(p *Printer, doubts []string) {
	const shown = 3
	for _, doubt := range doubts[:min(shown, len(doubts))] {
		p.Linef(Faint, "  Not certain: %s.", doubt)
	}
	if more := len(doubts) - shown; more > 0 {
		p.Linef(Faint, "  Add -o json to see %s.", english.Count(more, "more reason"))
	}
}

// Hedged writes a verdict, with "probably" if it is not certain.
func Hedged(verdict result.Verdict, certain bool) string {
	return when(!certain, "probably ") + verdict.String()
}

// VerdictTone is Good only for what is certainly safe.
func VerdictTone(verdict result.Verdict, certain bool) Tone {
	if verdict == result.Safe && !certain {
		return Unsure
	}
	return map[result.Verdict]Tone{result.Safe: Good, result.Disruptive: Risky, result.Harmful: Bad, result.Blocked: Bad}[verdict]
}

// reasons ends a headline: ": 2 pods have no room, 1 Job fails".
type reasons []string

func (r *reasons) add(n int, one, many string) {
	if n > 0 {
		*r = append(*r, fmt.Sprintf("%d %s", n, english.Agree(n, one, many)))
	}
}

func (r *reasons) String() string { return when(len(*r) > 0, ": ") + strings.Join(*r, ", ") }

// reasonsOf counts what makes a plan's verdict, the worst first.
func reasonsOf(plan *result.Plan) *reasons {
	pods := slice.Where(plan.Pods, func(pod result.PodPlan) bool { return !pod.Placeholder })
	ending := func(outcome result.Outcome) []result.PodPlan {
		return slice.Where(pods, func(pod result.PodPlan) bool { return pod.Outcome == outcome })
	}
	pending := func(codes ...result.Code) int {
		about := objectsOf(slice.Where(plan.Findings, func(f result.Finding) bool { return slices.Contains(codes, f.Code) }))
		return slice.Count(ending(result.Pending), func(pod result.PodPlan) bool { return about.Has(pod.Pod) })
	}
	found := map[result.Code][]result.Finding{}
	for _, f := range slice.Where(plan.Findings, func(f result.Finding) bool { return f.Verdict > result.Safe && f.Consent == "" }) {
		found[f.Code] = append(found[f.Code], f)
	}
	outages := slice.Where(found[result.Outage], func(f result.Finding) bool {
		return !slices.ContainsFunc(f.Objects, func(o ref.Object) bool { return o.Kind == "Service" })
	})
	down := objectsOf(outages)

	r := &reasons{}
	r.add(slice.Count(plan.Findings, func(f result.Finding) bool { return f.Consent != "" }), "flag is missing", "flags are missing")
	r.add(len(ending(result.Stuck)), "pod cannot leave", "pods cannot leave")
	r.add(pending(result.NoRoom), "pod has no room", "pods have no room")
	r.add(pending(result.DriverMissing, result.NodeUnreachable, result.PodRefused), "pod cannot start", "pods cannot start")
	r.add(pending(result.WaitsForNode, result.NeedsLostNode), "pod waits for a lost node", "pods wait for a lost node")
	r.add(len(found[result.ClaimDeleted]), "PersistentVolumeClaim is deleted", "PersistentVolumeClaims are deleted")
	r.add(len(ending(result.Refused)), "pod is refused", "pods are refused")
	if plan.Verdict >= result.Harmful {
		r.add(slice.Count(pods, func(pod result.PodPlan) bool { return !pod.PreemptedBy.IsZero() }), "pod is preempted", "pods are preempted")
	}
	r.add(len(found[result.PodsStay]), "workload stays on the node", "workloads stay on the node")
	r.add(len(found[result.JobFails]), "Job fails", "Jobs fail")
	r.add(len(found[result.RolloutStuck]), "rollout is stuck", "rollouts are stuck")
	r.add(len(found[result.ChangeRefused])+len(found[result.PriorityClassOrder]), "object is refused", "objects are refused")
	r.addOutages(slice.Where(plan.Workloads, func(w result.WorkloadPlan) bool { return down.Has(w.Workload) }))
	r.add(len(found[result.Outage])-len(outages), "Service goes down", "Services go down")
	r.add(len(found[result.DataLeftBehind]), "volume stays behind", "volumes stay behind")
	r.add(len(found[result.DoNotDisrupt]), "workload asks not to be disrupted", "workloads ask not to be disrupted")
	r.add(len(found[result.BelowBudget]), "PodDisruptionBudget is broken", "PodDisruptionBudgets are broken")
	r.add(len(found[result.JobInterrupted]), "Job is interrupted", "Jobs are interrupted")
	r.add(len(found[result.UnmanagedPod]), "pod is never re-created", "pods are never re-created")
	if len(*r) == 0 {
		moves := func(pod result.PodPlan) bool { return pod.Action != result.Keep && pod.Action != result.Preempt }
		r.add(slice.Count(ending(result.Placed), moves), "pod finds room", "pods find room")
	}
	if slices.ContainsFunc(plan.Findings, func(f result.Finding) bool { return f.Code == result.ScaleUp }) {
		r.add(max(1, neededNodes(plan)), "new node is needed", "new nodes are needed")
	}
	return r
}

func objectsOf(findings []result.Finding) sets.Set[ref.Object] {
	return sets.New(slices.Concat(slice.Map(findings, func(f result.Finding) []ref.Object { return f.Objects })...)...)
}

// WaysPast writes the flags that would turn a no into a yes. Unfinished names what is blocked whatever the flags, or is "".
func WaysPast(p *Printer, objections []result.Objection, unfinished string) {
	const shown = 8
	flags := slice.Distinct(slice.Map(objections, func(o result.Objection) string { return o.Flag }))
	p.gapDue = true // On stderr it follows the plan on stdout.
	switch {
	case len(flags) > shown:
		p.Linef(Faint, "To accept a finding, add --allow CODE=OBJECT (-o wide shows the codes). For example: %s", flags[0])
	case unfinished != "":
		p.Linef(Faint, "To make this plan pass, add: %s", strings.Join(flags, " "))
	default:
		p.Linef(Faint, "To accept this risk, add: %s", strings.Join(flags, " "))
	}
	if unfinished != "" {
		p.Linef(Faint, "Even then, %s would not finish, because a pod cannot leave. To fix that, follow the advice above.", unfinished)
	}
}

// neededNodes leaves out those that come only for displaced placeholders.
func neededNodes(plan *result.Plan) int {
	used := map[string]bool{}
	for _, pod := range plan.Pods {
		if pod.To != nil && (!pod.Placeholder || pod.Action == result.Create) {
			used[*pod.To] = true
		}
	}
	return slice.Count(plan.NewNodes, func(n result.NewNode) bool { return used[n.Name] })
}
