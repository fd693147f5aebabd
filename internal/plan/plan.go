// Package plan says what a disruption would do: a drain, a loss, or an apply.
//
// A scenario is played once in package sim, which gives the log of one possible outcome. That is read into a judgement
// (read*.go), and findings are drawn from it (findings*.go). Package proof is then asked whether any other order of events
// could give another verdict (certainty*.go). All of it happens on one scheduler, and is undone afterwards.
package plan

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/budget"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/sim"
	"github.com/slackwater-dev/slackwater/internal/sim/autoscaler"
	"github.com/slackwater-dev/slackwater/internal/sim/controllers"
)

// A scenario is something that is done to a cluster. It may be played many times.
type scenario interface {
	// yieldsTo returns the removals that go first, and the nodes that the scenario may have cordoned by then.
	yieldsTo() (others []removal, ours []string)
	// stage does what comes before any pod moves, such as cordoning.
	stage(*sim.Sim)
	// start adds the scenario's own actors, and its first events.
	start(actors)
	// report adds the findings that only this scenario has. The cluster is as the play left it.
	report(*judgement)
	// review adds what only this scenario knows about other outcomes. The cluster is again as stage left it.
	review(*judgement)
}

// actors are a simulation, and those of its actors that a scenario's own have to talk to.
type actors struct {
	*sim.Sim
	owners      *controllers.Owners
	autoscalers *autoscaler.Actor
}

// world is a premise loaded for simulations. It is not safe for concurrent use.
type world struct {
	premise
	*sim.Cluster
	autoscaling *autoscaler.Groups
	// held is the room that other removals will take.
	held []heldRoom
	// These are filled on first use.
	shortfalls      map[string][]shortfall
	idle            []*corev1.Pod
	sizes           map[ref.Object]size
	awaitingStart   map[*budget.Budget]bool
	preemptedAnyway map[ref.Object]int
}

func (p premise) load() (*world, error) {
	c, err := sim.Load(p.snapshot, p.config)
	return &world{
		premise: p, Cluster: c, autoscaling: autoscaler.Load(p.snapshot, p.groups, p.launched...),
		sizes: map[ref.Object]size{}, awaitingStart: map[*budget.Budget]bool{},
	}, err
}

func (w *world) actors(ctx context.Context) actors {
	s := sim.New(ctx, w.Cluster)
	return actors{s, controllers.Start(s), w.autoscaling.In(s)}
}

// forgetHopeless still counts the nodes that those pods will get against their groups' limits.
func (w *world) forgetHopeless(ctx context.Context) {
	if hopeless := w.ForgetHopeless(); w.autoscaling.Any() {
		w.autoscaling.SetAside(sim.New(ctx, w.Cluster), hopeless)
	}
}

// play runs a scenario, calls after while the cluster is as the play left it, and puts everything back.
func (w *world) play(ctx context.Context, sc scenario, after func(*judgement)) (*judgement, error) {
	if err := w.foresee(ctx, sc); err != nil {
		return nil, err
	}
	defer w.Scheduler.Mark()()
	s := w.actors(ctx)
	s.autoscalers.Start()
	sc.stage(s.Sim)
	rewind := w.Scheduler.Mark()
	s.Resume()
	sc.start(s)
	if err := s.Run(); err != nil {
		return nil, err
	}
	j := read(w, s)
	if j.rewind = rewind; after != nil {
		after(j)
	}
	return j, nil
}

// judge plays a scenario to its verdict, and finds out whether that is certain.
func (w *world) judge(ctx context.Context, sc scenario) (*judgement, error) {
	return w.play(ctx, sc, func(j *judgement) {
		conclude(j, sc)
		j.rewind()
		certify(j, sc)
	})
}

// plan judges a scenario, and works out how many more nodes would be enough. Copies of the favoured nodes are tried first.
func (w *world) plan(ctx context.Context, sc scenario, title string, favoured []string) (*result.Plan, error) {
	j, err := w.judge(ctx, sc)
	if err != nil {
		return nil, err
	}
	more, err := adviseGrowth(ctx, sc, j, favoured)
	return planOf(j, title, more), err
}

// foresee counts, once, the pods of each workload that are preempted even without the scenario: by Pending pods, or by those of another drain.
func (w *world) foresee(ctx context.Context, sc scenario) error {
	if w.preemptedAnyway != nil {
		return nil
	}
	w.preemptedAnyway = map[ref.Object]int{}
	others, ours := sc.yieldsTo()
	if len(others) == 0 && !slices.ContainsFunc(w.Pending, cluster.MayPreempt) {
		return nil
	}
	defer w.Scheduler.Mark()()
	s := w.actors(ctx)
	if s.Resume(); len(others) > 0 {
		playRemovalsAlone(s.Sim, others, ours)
	}
	err := s.Run()
	for _, e := range sim.Events[*sim.Preemption](s.Sim) {
		w.preemptedAnyway[e.Victim.Replica.Workload]++
	}
	return err
}
