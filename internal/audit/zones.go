package audit

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/plan"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/sim/scheduler"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// usualZones is how many zones a cluster is taken to have if the input shows none of its nodes.
const usualZones = 3

// PlanZones returns Options.Zones. That is nil for manifests, and for a cluster of one zone.
func PlanZones(ctx context.Context, snapshot *cluster.Snapshot, model plan.Model) (*result.LossReport, error) {
	if plannable := snapshot.CheckForVerdict() == nil; !plannable || countZones(snapshot.Nodes) < 2 || len(snapshot.Pods) == 0 {
		return nil, nil
	}
	return plan.EachLoss(ctx, snapshot, plan.EachZone, model)
}

func countZones(nodes []*corev1.Node) int { return len(slice.Distinct(slice.Map(nodes, cluster.Zone))) }

// checkZoneLosses comes after checkPlacement, and leaves out the workloads that have all their pods in one place.
func checkZoneLosses(a *audit) {
	if a.Zones == nil {
		return
	}
	unchecked := map[ref.Object]*subject{}
	for _, s := range a.subjects {
		unchecked[s.Ref] = s
	}
	for _, f := range slice.Where(a.findings, func(f result.Finding) bool { return f.Code == result.OneFailureDomain }) {
		delete(unchecked, f.Objects[0])
	}
	for _, w := range a.Zones.ByWorkload() {
		if s := unchecked[w.Worst.Workload]; s != nil && losesMajority(w.Worst) {
			reportZoneLoss(a, s, w)
		}
	}
}

// losesMajority leaves out a workload that only falls below a strict budget, as a budget is for drains. Half is too few only if it lasts.
func losesMajority(w result.WorkloadPlan) bool {
	lost := w.ReadyBefore - w.ReadyLowest
	return w.State != result.Serves && lost > 1 && (lost > w.ReadyLowest || lost == w.ReadyLowest && !w.Recovers)
}

func reportZoneLoss(a *audit, s *subject, losses result.WorkloadLosses) {
	w, until := losses.Worst, "until the zone is back"
	if w.Recovers {
		until = "until Kubernetes has replaced the others"
	}
	f := a.report(result.Warning, result.ZoneLoss, s.Ref).
		says("If zone %s is lost, %s has %d of its %d pods Ready, %s.", losses.Domains[0], s.Ref, w.ReadyLowest, w.ReadyBefore, until)
	f.Extent.Pods = w.ReadyBefore - w.ReadyLowest + max(0, w.ReadyBefore-w.ReadyAfter)
	const spread = "Give it a topologySpreadConstraint on " + corev1.LabelTopologyZone
	switch zones := countZones(a.pools.Of(s.pod).Nodes); {
	case zones < usualZones && w.ReadyBefore-w.ReadyLowest <= (w.ReadyBefore+1)/2:
		f.remedy("Its pods can run in only %s, so one zone always holds half of them or more. Give it nodes in a third zone.", english.Count(zones, "zone"))
		f.NeedsNodes = true
	case len(scheduler.ClaimNames(s.running[0])) > 0 && !w.Recovers:
		f.remedy("%s. A disk cannot leave its zone, so then re-create one replica with a new volume, and let it copy its data.", spread)
	default:
		f.remedy("%s, and restart it: the scheduler never moves a running pod.", spread)
	}
}

// checkSpreads finds the zone spreads that keep replacements Pending. A dead zone counts as one with no pod, so each other zone may hold only maxSkew.
func checkSpreads(a *audit) {
	for _, s := range a.subjects {
		if s.uncounted() || s.holdsRoom() {
			continue
		}
		for _, spread := range s.pod.Spec.TopologySpreadConstraints {
			if bindsToZones(s.pod, spread) {
				checkSpread(a, s, spread)
			}
		}
	}
}

func bindsToZones(pod *corev1.Pod, spread corev1.TopologySpreadConstraint) bool {
	selector, err := metav1.LabelSelectorAsSelector(spread.LabelSelector)
	return spread.TopologyKey == corev1.LabelTopologyZone && spread.WhenUnsatisfiable == corev1.DoNotSchedule &&
		err == nil && selector.Matches(labels.Set(pod.Labels))
}

func checkSpread(a *audit, s *subject, spread corev1.TopologySpreadConstraint) {
	zones := usualZones
	if len(a.Nodes) > 0 {
		zones = countZones(a.pools.Of(s.pod).Nodes)
	}
	countsDeadNodes := ptr.Deref(spread.NodeTaintsPolicy, "") != corev1.NodeInclusionPolicyHonor
	needsAllZones := int(ptr.Deref(spread.MinDomains, 1)) >= zones
	most := int(spread.MaxSkew) * (zones - 1)
	if zones < 2 || s.Now <= most || !countsDeadNodes && !needsAllZones {
		return
	}
	var fixes []string
	if countsDeadNodes {
		fixes = append(fixes, "set nodeTaintsPolicy: Honor")
	}
	if needsAllZones {
		fixes = append(fixes, "remove minDomains")
	}
	f := a.report(result.Warning, result.SpreadBlocksRecovery, s.Ref).
		says("If one of %d zones is lost, the topology spread of %s keeps its replacement pods Pending. "+
			"The dead zone still counts, so a zone that has %s gets no more.", zones, s.Ref, english.Count(int(spread.MaxSkew), "pod"))
	f.Extent.Pods = s.Now - most
	f.remedy("In the constraint, %s. Or set whenUnsatisfiable: ScheduleAnyway.", english.List(fixes))
}
