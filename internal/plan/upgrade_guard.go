package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/platform"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/sim"
	"github.com/slackwater-dev/slackwater/internal/sim/upgrader"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

const guardDoubt = "it counts on the eviction guard, which lets evictions pass if it is down or a copy does not start in time"

// guardedWorkloads returns those of which the guard held a pod.
func guardedWorkloads(j *judgement) []ref.Object {
	return slice.Distinct(slice.Map(sim.Events[*upgrader.Guarded](j.Sim), func(e *upgrader.Guarded) ref.Object { return e.Pod.Replica.Workload }))
}

// suffering returns the workloads that go down, or have a pod that outstays its drain.
func suffering(j *judgement) map[ref.Object]bool {
	hurt := map[ref.Object]bool{}
	for name := range j.ready {
		hurt[name] = goesDown(j, name)
	}
	for _, e := range sim.Events[*upgrader.Overdue](j.Sim) {
		hurt[e.Pod.Replica.Workload] = true
	}
	return hurt
}

// savedByGuard returns the workloads that it held a pod of, and that came to no harm.
func savedByGuard(j *judgement) []ref.Object {
	hurt := suffering(j)
	return slices.SortedFunc(slices.Values(slice.Where(guardedWorkloads(j), func(name ref.Object) bool { return !hurt[name] })), ref.Compare)
}

// reportGuard says why an installed guard does not help where it is needed.
func reportGuard(j *judgement) {
	if len(guardedWorkloads(j)) > 0 {
		j.doubt(guardDoubt)
	}
	hurt := suffering(j)
	failures := slice.Where(sim.Events[*upgrader.Unprotected](j.Sim), func(e *upgrader.Unprotected) bool { return hurt[e.Pod.Replica.Workload] })
	for _, group := range slice.GroupBy(failures, func(e *upgrader.Unprotected) ref.Object { return e.Pod.Replica.Workload }) {
		r := j.of(group[0].Pod)
		f := about([]*replica{r}, result.SurgeRefused, result.Warning, result.Safe)
		f.Message = fmt.Sprintf("The eviction guard does not help %s: %s.", r.Workload, group[0].Why)
		j.report(f, false)
	}
}

// leftToGuard is given one workload's pods. It reports whether the guard keeps one of them serving in any order of nodes, given room.
func leftToGuard(u *upgrade, j *judgement, pods []*departure) bool {
	if u.Guard == nil || slices.ContainsFunc(pods, func(d *departure) bool { return !u.prospect.Protects(d.object, d.budgets) }) {
		return false
	}
	failed := func(e *upgrader.Unprotected) bool { return e.Pod.Replica.Workload == pods[0].replica.Workload }
	j.doubt(guardDoubt)
	return !slices.ContainsFunc(sim.Events[*upgrader.Unprotected](j.Sim), failed)
}

// reportGuardOverdue is for pods that the guard still holds when the drain's time is up.
func reportGuardOverdue(u *upgrade, j *judgement, pods []*departure, forced bool) {
	f := about(replicasOf(pods), result.UpgradeFails, result.Error, result.Blocked)
	if forced {
		f.Code, f.Severity = result.SurgeRefused, result.Warning
	}
	f.Message = fmt.Sprintf("The eviction guard still holds %s when the drain's timeout of %s ends.", podList(pods), english.About(u.DrainTimeout))
	f.Remedy = "Set the chart's guard.maxHold below that timeout."
	j.report(f, false)
}

// skipsClosedBudgets reports whether the platform asks for no eviction that a budget would refuse, so that the guard never sees one.
func (u *upgrade) skipsClosedBudgets() bool {
	return u.Procedure == platform.Drift && u.DrainTimeout == 0
}

// heldInVain returns the overdue pods whose budget the guard would open, or make needless.
func heldInVain(u *upgrade, j *judgement) (pods []*departure) {
	for _, o := range overdueOf(j) {
		d, b := o.departure, o.departure.onlyBudget()
		if b == nil || o.Refusal == nil || len(o.Refusal.Budgets) == 0 || !b.NeverAllows() || b.Desired != b.Expected {
			continue
		}
		if u.prospect.Replaces(b, d.object) || !u.skipsClosedBudgets() && u.prospect.Protects(d.object, d.budgets) {
			pods = append(pods, d)
		}
	}
	return pods
}

// adviseGuard says what an installed guard saves. Where one could save more, it plays the upgrade again, and advises only what worked.
func adviseGuard(ctx context.Context, j *judgement, u *upgrade, findings []result.Finding, pool *result.PoolUpgrade) error {
	if saved := savedByGuard(j); len(saved) > 0 {
		pool.Assumptions = append(pool.Assumptions, fmt.Sprintf("The eviction guard is up, and keeps %s serving.", english.List(saved)))
	}
	held := heldInVain(u, j)
	down := slice.Where(j.leaving, func(d *departure) bool {
		return u.Guard == nil && goesDown(j, d.replica.Workload) && u.prospect.Protects(d.object, d.budgets)
	})
	if len(held)+len(down) == 0 || u.Guard != nil && !u.skipsClosedBudgets() || replaysFor(j) == 0 {
		return nil
	}
	changed := *u
	if changed.Guard, changed.Fixed = &u.prospect.Guard, fixable(j); !u.skipsClosedBudgets() {
		for _, d := range held {
			delete(changed.Fixed, d.onlyBudget().Ref)
		}
	}
	played, err := j.world.play(ctx, &changed, func(played *judgement) { conclude(played, &changed) })
	if err != nil || addsHarm(j, played) {
		return err
	}
	hurt := suffering(j)
	saves := slice.Where(savedByGuard(played), func(name ref.Object) bool { return hurt[name] })
	if len(saves) > 0 && u.Guard == nil {
		t := poolUpgradeOf(played, &changed)
		pool.Trials = append(pool.Trials, result.UpgradeTrial{
			Fixed: len(changed.Fixed) > 0, Change: "the eviction guard", Settings: t.Settings, UpgradeEnd: t.UpgradeEnd, Saves: saves,
		})
	}
	saved := func(d *departure) bool { return slices.Contains(saves, d.replica.Workload) }
	held, down = slice.Where(held, saved), slice.Where(down, saved)
	for i := range findings {
		offerGuard(u, &findings[i], held, down)
	}
	return nil
}

// addsHarm reports whether a second play has a kind of harm that the first lacks.
func addsHarm(first, second *judgement) bool {
	return slices.ContainsFunc(second.found, func(f result.Finding) bool {
		return f.Verdict >= result.Harmful && !slices.ContainsFunc(first.found, func(known result.Finding) bool { return known.Code == f.Code })
	})
}

// offerGuard adds the guard as a way out, if the finding is about one of the pods that the guard saves.
func offerGuard(u *upgrade, f *result.Finding, held, down []*departure) {
	named := func(d *departure) bool { return slices.Contains(f.Objects, d.replica.Name) }
	ofBudget := (f.Code == result.PDBNeverAllows || f.Code == result.BudgetOverridden) && slices.ContainsFunc(held, named)
	switch {
	case ofBudget && u.Guard != nil:
		f.Remedy = "Delete the budget. The eviction guard then starts a replacement first, but Karpenter does not ask it while the budget is closed."
	case ofBudget && u.skipsClosedBudgets():
		f.OfferOperators(u.prospect.TurnOn + ", and then delete the budget, since Karpenter passes over a closed one")
	case ofBudget:
		f.OfferOperators(u.prospect.TurnOn + ", which opens the budget by starting a replacement first")
	case f.Code == result.Outage && f.Remedy != "" && slices.ContainsFunc(down, named):
		f.OfferOperators(u.prospect.TurnOn)
	}
}
