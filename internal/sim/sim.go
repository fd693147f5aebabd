// Package sim plays what happens to a cluster, as events in virtual time.
//
// Actors react to events, and record more. This package has those that every scenario needs: the API server, the scheduler,
// the kubelets and the Services' endpoints. Packages controllers and drainer have the rest. The outcome is a log, and is one
// of those that are possible: package proof says what holds for all of them.
package sim

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slackwater-dev/slackwater/internal/cluster/placeholder"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/sim/admission"
	"github.com/slackwater-dev/slackwater/internal/sim/scheduler"
	"github.com/slackwater-dev/slackwater/internal/sim/workload"
)

// Sim is one play of a scenario. Every change that it makes to its Cluster goes into the scheduler's journal, which can undo it.
type Sim struct {
	*Cluster
	Clock
	Log []Event
	// Step counts the scenario's moves. Whoever makes one adds to it.
	Step     int
	Replicas []*Replica

	API      *APIServer
	Queue    *Queue
	Kubelets *Kubelets
	Services *Services

	ctx      context.Context
	err      error
	pods     map[types.UID]*Pod
	watchers []func(Event)
}

// New starts a simulation in which nothing has happened yet.
func New(ctx context.Context, c *Cluster) *Sim {
	s := &Sim{Cluster: c, Clock: newClock(), ctx: ctx, pods: map[types.UID]*Pod{}}
	s.API, s.Queue, s.Kubelets, s.Services = newAPIServer(s), newQueue(s), newKubelets(s), newServices(s)
	return s
}

// Run plays until nothing more happens.
func (s *Sim) Run() error {
	for {
		if s.RunFor(math.MaxInt64-s.Now()) != nil || !anyActs(s.idle) {
			return s.Err()
		}
	}
}

// RunFor plays what is due within a time from now.
func (s *Sim) RunFor(d time.Duration) error {
	for limit, more := s.Now()+d, true; more && s.Err() == nil; {
		more = s.tick(limit)
	}
	return s.Err()
}

// Err says why the play was cut short, if it was.
func (s *Sim) Err() error { return cmp.Or(s.err, s.ctx.Err()) }

// Time returns the virtual time of day.
func (s *Sim) Time() time.Time { return s.Snapshot.TakenAt.Add(s.Now()) }

// Resume takes up the pods that were on the move before the scenario. They compete for room, but what becomes of them is excused.
func (s *Sim) Resume() {
	for _, object := range s.Pending {
		s.Record(&Queued{Pod: s.Track(object)})
	}
	for _, object := range s.Terminating {
		if s.Scheduler.Bound(object) && !s.Lingers(object) {
			p := s.Track(object)
			p.Replica.Excused = true
			s.API.Delete(p, Earlier)
		}
	}
}

// Pod returns the pod with this UID, or nil if the simulation has not touched it.
func (s *Sim) Pod(uid types.UID) *Pod { return s.pods[uid] }

// Track returns the simulation's record of a pod that the scheduler or the snapshot has.
func (s *Sim) Track(object *corev1.Pod) *Pod {
	if p := s.pods[object.UID]; p != nil {
		return p
	}
	r := s.NewReplica(ref.To(object), object)
	p := &Pod{Pod: object, Phase: Running, Replica: r}
	if node := object.Spec.NodeName; node == "" {
		p.Phase, p.Unbound, p.Shape, r.Excused = Pending, object, scheduler.ShapeOf(object), true
	} else {
		r.From = &node
	}
	s.pods[object.UID], r.First, r.Current = p, p, p
	return p
}

// NewReplica adds a replica that has no pod yet. Its pods will be like this one.
func (s *Sim) NewReplica(name ref.Object, like *corev1.Pod) *Replica {
	r := &Replica{Index: len(s.Replicas), Name: name, Workload: s.Snapshot.WorkloadOf(like), Placeholder: placeholder.Is(like)}
	r.Excused = r.Placeholder
	s.Replicas = append(s.Replicas, r)
	return r
}

// Plan makes a replica's next pod, from what admission makes of it. API.Create then submits it.
func (s *Sim) Plan(r *Replica, admitted *corev1.Pod, refusal *admission.Refusal) *Pod {
	object := *admitted
	object.UID = types.UID(fmt.Sprintf("planned-%d", len(s.pods)))
	p := &Pod{Pod: &object, Replica: r, Serial: len(s.pods) + 1, Refusal: refusal}
	s.pods[object.UID], r.First, r.Current = p, cmp.Or(r.First, p), p
	s.Record(&Planned{Pod: p, Admitted: admitted})
	makeSchedulable(s, p)
	p.Unbound, p.Shape, p.Invalid = p.Pod, s.Scheduler.ShapeOf(p.Pod), p.Refusal != nil
	return p
}

// Assume records an assumption about a replica, unless it is empty.
func (s *Sim) Assume(r *Replica, assumption workload.Assumption) {
	if assumption.What != "" {
		s.Record(&Assumed{Replica: r, Assumption: assumption})
	}
}
