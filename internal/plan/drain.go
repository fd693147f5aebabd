package plan

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/nodestate"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/evacuate"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/sim"
	"github.com/slackwater-dev/slackwater/internal/sim/drainer"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// DrainOptions are the flags of a drain that bear on what it does to pods.
type DrainOptions struct {
	Nodes  []string
	Filter evacuate.Filter
	Policy evacuate.Policy
	// Surge starts a Deployment's replacement first, and Reserve asks for nodes first even where no autoscaler shows.
	Surge, Reserve bool
	// MaxUnavailable is how many nodes are drained at a time. Under a deadline all are.
	MaxUnavailable int
	// Rolling returns each node to service before the next is cordoned.
	Rolling bool
	// Exec is true if a command runs on each node once it is drained.
	Exec bool
	// BalancerWait is how long each node is out of external load balancers before its pods go. Zero leaves it in them.
	BalancerWait time.Duration
	// Until says what the last nodes wait for.
	Until evacuate.Until
	Model Model
}

// DrainPlan is a plan, and what a drain needs to follow it.
type DrainPlan struct {
	*result.Plan
	// Nodes is in the order of draining.
	Nodes []string
	// These are for evacuate.Policy.
	First, Backends, Last []ref.Object
	Reservations          []Reservation
	// Behind has the workloads whose budget holds a pod only until their controller has created another.
	Behind []ref.Object
	// StartingBackends are about to answer for a webhook that leaving pods need, and that has no other pod which stays.
	StartingBackends []ref.Object
	// SurgeRefusals says why a pod that was to surge is evicted without.
	SurgeRefusals map[ref.Object]string
}

// Drain plans a drain. It covers every pod, even if the drain would be blocked.
func Drain(ctx context.Context, snapshot *cluster.Snapshot, options DrainOptions) (DrainPlan, error) {
	w, err := options.Model.world(ctx, snapshot)
	if err != nil {
		return DrainPlan{}, err
	}
	if options.Nodes, err = knownNodes(w.Snapshot, options.Nodes); err != nil {
		return DrainPlan{}, err
	}
	if !options.Rolling {
		w.forgetHopeless(ctx)
	}
	d := newDrain(w.Snapshot, options)
	j, err := judgeInBestOrder(ctx, d, w)
	if err == nil {
		j, err = checkSurgeAdvice(ctx, d, w, j)
	}
	if err != nil {
		return DrainPlan{}, err
	}
	plan := DrainPlan{Nodes: slices.Concat(d.turns...), Behind: d.behind, First: d.Policy.First, Last: d.Policy.Last}
	for _, e := range sim.Events[*drainer.BackendsApart](j.Sim) {
		plan.Backends, plan.StartingBackends = append(plan.Backends, e.Leaving...), append(plan.StartingBackends, e.Starting...)
	}
	plan.SurgeRefusals = surgeRefusals(j)
	title := "Draining " + english.List(plan.Nodes)
	plan.Reservations = reservations(j)
	if len(plan.Reservations) == 0 && d.reservesBlindly(w) {
		plan.Plan, plan.Reservations, err = reserve(ctx, d, w, j, title)
		if plan.Plan == nil && err == nil && slices.ContainsFunc(j.leaving, (*departure).stalled) {
			options.Reserve = false // No node will come, so no surge may wait for one.
			return Drain(ctx, snapshot, options)
		}
	}
	if plan.Plan == nil && err == nil {
		var more *growth
		more, err = adviseGrowth(ctx, d, j, options.Nodes)
		plan.Plan = planOf(j, title, more)
	}
	return plan, err
}

// drain is the scenario of a drain.
type drain struct {
	DrainOptions
	// turns has the groups of nodes that are drained together.
	turns  [][]string
	others []removal
	// stalls says why a pod's replacement did not start beside it, in an earlier play.
	stalls map[drainer.Departure]string
	// behind is DrainPlan.Behind, from the last play that was concluded.
	behind []ref.Object
}

func newDrain(snapshot *cluster.Snapshot, options DrainOptions) *drain {
	size := options.Policy.WaveSize(options.MaxUnavailable, len(options.Nodes))
	nodes := evacuate.Nodes(snapshot, options.Nodes)
	if options.Rolling {
		nodes = halfDrainedFirst(snapshot, nodes)
	}
	return &drain{
		DrainOptions: options, turns: slices.Collect(slices.Chunk(nodes, size)),
		others: removalsOf(snapshot, options.Nodes), stalls: map[drainer.Departure]string{},
	}
}

// halfDrainedFirst starts with the nodes that an earlier run left cordoned: until they return, they are unavailable too.
func halfDrainedFirst(snapshot *cluster.Snapshot, nodes []string) []string {
	halfDrained := func(name string) bool {
		mark, _ := nodestate.DrainOf(snapshot.Node(name)) // A drain refuses a damaged one.
		return mark != nil && snapshot.Node(name).Spec.Unschedulable
	}
	return append(slice.Where(nodes, halfDrained), slices.DeleteFunc(nodes, halfDrained)...)
}

func (d *drain) chosen(node string) bool {
	_, found := slices.BinarySearch(d.Nodes, node)
	return found
}

// revisits reports whether a pod can be moved to a node that is drained later.
func (d *drain) revisits() bool { return d.Rolling && len(d.turns) > 1 }

func (d *drain) treatmentOf(j *judgement, pod *corev1.Pod) evacuate.Treatment {
	return d.Filter.Treat(pod, evacuate.Orphaned(j.Snapshot, pod), j.Snapshot.TakenAt)
}

func (d *drain) yieldsTo() ([]removal, []string) { return d.others, d.Nodes }

func (d *drain) stage(s *sim.Sim) {
	cordonRemovals(s, d.others)
	if !d.revisits() {
		s.Cordon(d.Nodes...)
	}
}

func (d *drain) start(s actors) {
	yieldToRemovals(s.Sim, d.others, d.Nodes)
	options := drainer.Options{
		Turns: d.turns, Filter: d.Filter, Policy: d.Policy, Rolling: d.Rolling, BalancerWait: d.BalancerWait,
		Until: d.Until, Surge: d.Surge, Stalls: d.stalls,
	}
	// Under a deadline there is no time to wait for nodes, unless the user says so.
	if !d.Policy.HasDeadline() || d.Reserve {
		options.Reserve = s.autoscalers.Reserve
	}
	drainer.Start(s.Sim, s.owners, options)
}

func (d *drain) report(j *judgement) {
	d.behind = nil
	for _, e := range j.leaving {
		e.replica.surgeStalls = d.stalls[e.key()] != ""
	}
	reportRemovals(j, d.others)
	for _, report := range []func(*drain, *judgement){reportTreatment, reportPodsUnderExec, reportPods, reportBudgets, reportOrphans} {
		report(d, j)
	}
	reportOperators(j)
}
