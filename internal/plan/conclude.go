package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/slackwater-dev/slackwater/internal/ref"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/scheduler"
)

// conclude reads the end of the play into the rows and findings.
func (s *sim) conclude() {
	s.explainPending()
	s.findReturns()
	for _, r := range s.replicas {
		r.conclude()
	}
	s.reportHomeless()
	s.reportRefused()
	s.reportDisplaced()
	s.reportStopped()
	s.reportDips()
	s.reportBlindSpots()
}

func (r *replica) conclude() {
	p := r.current
	if r.Action == "" && r.From == nil && p.bound() {
		r.Action, r.Reason = result.Keep, "it was Pending already"
	}
	switch {
	case r.Outcome != "":
	case p == nil:
		r.Outcome = result.Gone
	case p.phase == unborn:
		r.Outcome, r.Reason = result.Stuck, "its replacement is created only once it is gone"
	case p.phase == refused:
		r.Outcome, r.Reason = result.Refused, p.refusal.Reason
	case p.phase == queued:
		r.Outcome = result.Pending
	default:
		r.Outcome, r.To = result.Placed, new(p.Spec.NodeName)
	}
}

// explainPending settles the outcome of the pods that wait now, and says why they do.
func (s *sim) explainPending() {
	reasons := map[scheduler.Shape]string{}
	for _, p := range s.queue {
		if r := p.replica; p.phase == queued && r.Action != "" && r.Outcome == "" {
			if reasons[p.shape] == "" {
				reasons[p.shape] = s.Scheduler.Try(p.Pod).Explain()
			}
			r.Outcome, r.Reason = result.Pending, reasons[p.shape]
		}
	}
}

// findReturns ends each Job that got room in this play, and sees who takes it.
func (s *sim) findReturns() {
	waiting := where(s.queue, func(p *pod) bool { return p.phase == queued && p.replica.Action != "" })
	if len(waiting) == 0 {
		return
	}
	defer s.Scheduler.Mark()()
	slices.SortStableFunc(waiting, inQueueOrder)
	started := where(s.replicas, func(r *replica) bool {
		return r.Workload.Kind == "Job" && !r.Placeholder && r.current.bound() && r.current.serial > 0
	})
	for _, job := range groupBy(started, func(r *replica) ref.Object { return r.Workload }) {
		for _, r := range job {
			s.Scheduler.Unbind(r.current.Pod)
		}
		noRoom := map[scheduler.Shape]bool{}
		waiting = slices.DeleteFunc(waiting, func(p *pod) bool {
			if noRoom[p.shape] {
				return false
			}
			attempt := s.Scheduler.Try(p.Pod)
			node := attempt.Best()
			if noRoom[p.shape] = node == ""; node != "" {
				attempt.Place(node)
				p.replica.Until = job[0].Workload
			}
			return node != ""
		})
	}
}

// result writes the plan. It needs nothing of the scheduler.
func (s *sim) result(title string, more *growth) *result.Plan {
	plan := &result.Plan{
		Header: result.NewHeader("Plan"), Scenario: title, Verdict: s.verdict(), Doubts: s.allDoubts(),
		Pods: []result.PodPlan{}, Workloads: []result.WorkloadPlan{},
	}
	plan.Certain = len(plan.Doubts) == 0
	workloads := map[ref.Object]bool{}
	for _, r := range s.replicas {
		if r.Action == "" {
			continue
		}
		row := r.PodPlan
		row.TiedWith = result.List(slices.Compact(slices.SortedFunc(slices.Values(row.TiedWith), ref.Compare)))
		plan.Pods = append(plan.Pods, row)
		if r.Outcome != result.Stays && (s.ready[r.Workload] != nil || r.Workload.Kind != "DaemonSet" && r.Workload.Kind != "Pod") {
			workloads[r.Workload] = true
		}
	}
	slices.SortStableFunc(plan.Pods, func(a, b result.PodPlan) int { return ref.Compare(a.Pod, b.Pod) })
	for _, name := range slices.SortedFunc(maps.Keys(workloads), ref.Compare) {
		g := s.gaugeOf(name)
		row := result.WorkloadPlan{Workload: name, ReadyBefore: g.before, ReadyLowest: g.lowest, ReadyAfter: g.now}
		if g.lowest > 0 {
			row.SurvivorLoad = new(float64(g.before) / float64(g.lowest))
		}
		plan.Workloads = append(plan.Workloads, row)
	}
	findings := slices.Concat(s.findings, s.found)
	for i, f := range findings {
		if f.Code == result.NoRoom && i >= len(s.findings) {
			findings[i].Remedy = cmp.Or(f.Remedy, more.remedy())
		}
	}
	plan.Findings = result.SortFindings(findings)
	if more != nil {
		plan.NodesNeeded = &more.nodes
		if more.nodes > 0 {
			plan.NodesLike = &more.like.Name
		}
	}
	return plan
}

func (s *sim) allDoubts() []string {
	return result.List(slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.doubts, s.unsure)))))
}
