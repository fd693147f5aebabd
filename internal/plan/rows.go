package plan

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/budget"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/sim"
	"github.com/slackwater-dev/slackwater/internal/sim/controllers"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// planOf writes a concluded play as a plan. More is nil if no number of nodes was found to help.
func planOf(j *judgement, title string, more *growth) *result.Plan {
	remedy := more.remedy()
	if more == nil && j.growthOpen {
		remedy = "Add nodes first. --add-nodes plans that."
	}
	for i, f := range j.found {
		if f.Code == result.NoRoom && (f.Remedy == "" || more != nil && more.each > 0) {
			j.found[i].Remedy = strings.TrimSpace(remedy + " " + f.Remedy)
		}
	}
	plan := &result.Plan{
		Header: result.NewHeader("Plan"), Scenario: title, Verdict: j.verdict(), Doubts: allDoubts(j), Seconds: duration(j),
		Pods: podRows(j), Workloads: workloadRows(j), Nodes: nodeRows(j), NewNodes: newNodeRows(j),
		Findings: result.SortFindings(j.findings()),
	}
	plan.Certain = len(plan.Doubts) == 0
	if more != nil && len(more.like) < 2 {
		plan.NodesNeeded = &more.each
	}
	if more != nil && more.each > 0 {
		if plan.AddNodes = (&result.MoreNodes{Count: more.each, Like: more.names()}); len(more.like) == 1 {
			plan.NodesLike = &more.like[0].Name
		}
	}
	return plan
}

// podRows numbers the steps anew, since some start no row.
func podRows(j *judgement) []result.PodPlan {
	shown := slice.Where(j.replicas, func(r *replica) bool { return r.Action != "" })
	var steps []int
	for _, r := range shown {
		if r.Step != nil {
			steps = append(steps, *r.Step)
		}
	}
	steps = slices.Compact(slices.Sorted(slices.Values(steps)))
	rows := []result.PodPlan{}
	for _, r := range shown {
		row := result.PodPlan{
			Pod: r.Name, Workload: r.Workload, Priority: cluster.Priority(r.First.Pod), Placeholder: r.Placeholder,
			Action: r.Action, From: r.From, Budget: r.Budget, OverridesBudget: r.OverridesBudget,
			Outcome: r.Outcome, To: r.To, Reason: r.Reason, Until: r.Until, PreemptedBy: r.PreemptedBy,
			TiedWith: result.List(slices.Compact(slices.SortedFunc(slices.Values(r.TiedWith), ref.Compare))),
		}
		if r.Step != nil {
			i, _ := slices.BinarySearch(steps, *r.Step)
			row.Step = new(i + 1)
		}
		rows = append(rows, row)
	}
	slices.SortStableFunc(rows, func(a, b result.PodPlan) int { return ref.Compare(a.Pod, b.Pod) })
	return rows
}

// workloadRows leaves out the pods that stay on their node, or go with it.
func workloadRows(j *judgement) []result.WorkloadPlan {
	touched := slice.Where(j.replicas, func(r *replica) bool {
		moves := j.ready[r.Workload] != nil || r.Workload.Kind != "DaemonSet" && r.Workload.Kind != "Pod"
		return r.Action != "" && r.Outcome != result.Stays && moves
	})
	rows := []result.WorkloadPlan{}
	for _, replicas := range slice.GroupBy(touched, workloadOf) {
		name := replicas[0].Workload
		g := gaugeOf(j, name)
		row := result.WorkloadPlan{
			Workload: name, Placeholder: replicas[0].Placeholder, ReadyBefore: g.before, ReadyLowest: g.lowest, ReadyAfter: g.now,
			State: worstState(j, replicas, g), Recovers: g.now >= g.before,
			Moves: slices.Max(slice.Map(replicas, func(r *replica) int { return r.stops })),
		}
		if g.lowest > 0 {
			row.SurvivorLoad = new(float64(g.before) / float64(g.lowest))
		}
		if g.now > 0 {
			row.DownSeconds = seconds(g.down)
		}
		if row.Recovers {
			row.ReducedSeconds = seconds(g.reduced)
		}
		rows = append(rows, row)
	}
	slices.SortFunc(rows, func(a, b result.WorkloadPlan) int { return ref.Compare(a.Workload, b.Workload) })
	return rows
}

// worstState is given the replicas of one workload. One that had no Ready pod is judged by how it ends.
func worstState(j *judgement, replicas []*replica, g *gauge) result.WorkloadState {
	if g.now == 0 || g.before > 0 && g.lowest == 0 {
		return result.Down
	}
	name := replicas[0].Workload
	pods, ready := sizeOf(j.world, name).active, g.lowest
	if g.before == 0 {
		pods, ready = max(pods, len(slice.Where(replicas, func(r *replica) bool { return r.Current != nil }))), g.now
	}
	if owner, known := j.Snapshot.Workload(name); known && cluster.Replicated(name) {
		pods = min(pods, owner.Replicas) // It may be scaled down.
	}
	keeps := 2*ready >= pods
	if budgets := j.Budgets.Covering(replicas[0].First.Pod); len(budgets) > 0 && g.before > 0 {
		keeps = !slices.ContainsFunc(budgets, func(b *budget.Budget) bool { return healthOf(j, b).lowest < b.Desired })
	}
	if keeps {
		return result.Serves
	}
	return result.Degraded
}

func nodeRows(j *judgement) []result.NodePlan {
	rows := []result.NodePlan{}
	for i, t := range j.turns {
		byNode := map[string][]*departure{}
		for _, d := range t.leaving {
			byNode[d.Spec.NodeName] = append(byNode[d.Spec.NodeName], d)
		}
		for _, node := range t.nodes {
			row := result.NodePlan{Node: node, Turn: i + 1, StartSeconds: *seconds(t.begin - j.turns[0].begin), Pods: []result.PodMove{}}
			if !slices.ContainsFunc(byNode[node], blocks) {
				row.Seconds = seconds(t.end - t.begin)
			}
			for _, d := range byNode[node] {
				row.Pods = append(row.Pods, result.PodMove{Pod: d.replica.Name, To: nodeOf(d.Next)})
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func blocks(d *departure) bool {
	return d.stuck || d.replica.Outcome == result.Stuck && d.Phase != sim.Gone || d.replica.Reason == returnsReason
}

// duration is until a drain ends, or else until the last pod that counts is created, Ready or gone. It is nil if that never comes.
func duration(j *judgement) *int {
	if slices.ContainsFunc(j.leaving, blocks) || len(sim.Events[*controllers.RolloutStuck](j.Sim)) > 0 {
		return nil
	}
	if len(j.turns) > 0 {
		return seconds(j.turns[len(j.turns)-1].end - j.turns[0].begin)
	}
	for _, event := range slices.Backward(j.Log) {
		var at time.Duration
		var p *sim.Pod
		switch e := event.(type) {
		case *sim.Queued:
			at, p = e.At, e.Pod
		case *sim.Available:
			at, p = e.At, e.Pod
		case *sim.Deletion:
			at, p = e.At, e.Pod
		case *sim.Removal:
			at, p = e.At, e.Pod
		}
		if p != nil && matters(p) {
			return seconds(at)
		}
	}
	return new(0)
}

// seconds rounds up, so that a short time does not read as none.
func seconds(d time.Duration) *int { return new(int(math.Ceil(d.Seconds()))) }
