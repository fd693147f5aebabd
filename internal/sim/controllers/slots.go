package controllers

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/sim"
	"github.com/slackwater-dev/slackwater/internal/sim/workload"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// slotRollout follows the controllers whose pods each have a place of their
// own: an ordinal of a StatefulSet, or a node of a DaemonSet.
type slotRollout struct {
	// slots are in the order of creation, and are updated from the last.
	slots   []*slot
	surplus []*sim.Replica
	// awaited is a surplus pod that is never gone. The surplus behind it stays, and no pod is updated.
	awaited *sim.Replica
	behind  []*sim.Replica
	// ordered creates a pod only when those before it are Ready.
	ordered                  bool
	maxUnavailable, maxSurge int
}

type slot struct {
	create func() *sim.Replica
	// holder has the slot now. outdated is true if it is to be replaced.
	holder   *sim.Replica
	outdated bool
	// former is the pod that the holder replaces, until it is gone.
	former *sim.Replica
	// taken is true if a pod was stuck in the slot before the snapshot. It is the former, if the change has to wait for it.
	taken bool
}

func newStatefulRollout(s *sim.Sim, f *factory, set *appsv1.StatefulSet) *slotRollout {
	r := &slotRollout{ordered: set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement, maxUnavailable: 1}
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil && rolling.MaxUnavailable != nil {
		r.maxUnavailable = max(1, scaled(rolling.MaxUnavailable, f.New.Replicas, false))
	}
	first := workload.FirstOrdinal(set)
	for ordinal := first; ordinal < first+f.New.Replicas; ordinal++ {
		r.slots = append(r.slots, &slot{create: func() *sim.Replica { return f.create(s, f.Owner, fmt.Sprintf("%s-%d", set.Name, ordinal), nil) }})
	}
	rolls := f.Changed && set.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType
	for _, object := range slice.Where(s.Snapshot.PodsOf(f.New.Ref), cluster.Active) {
		ordinal := workload.Ordinal(object.Name)
		if i := ordinal - first; i >= 0 && i < len(r.slots) {
			r.slots[i].holder, r.slots[i].outdated = s.Track(object).Replica, rolls && ordinal >= workload.Partition(set)
		} else {
			r.surplus = append(r.surplus, s.Track(object).Replica)
		}
	}
	r.noteLeavers(s)
	heldUp := rolls || r.ordered && f.Old != nil && !sameOrdinals(*f.Old, f.New)
	r.noteLingerers(s, slice.Where(s.Snapshot.PodsOf(f.New.Ref), s.Lingers), first, heldUp)
	return r
}

func sameOrdinals(a, b cluster.Workload) bool {
	first := func(w cluster.Workload) int {
		if set, ok := w.Object.(*appsv1.StatefulSet); ok {
			return workload.FirstOrdinal(set)
		}
		return 0
	}
	return a.Replicas == b.Replicas && first(a) == first(b)
}

// noteLingerers takes note of a StatefulSet's pods that would never be gone. Only a change that has to wait for them is held up.
func (r *slotRollout) noteLingerers(s *sim.Sim, pods []*corev1.Pod, first int, heldUp bool) {
	last := -1
	for _, object := range pods {
		ordinal := workload.Ordinal(object.Name)
		switch i := ordinal - first; {
		case i < 0 || i >= len(r.slots):
			if heldUp && r.ordered && ordinal > last && (cluster.Active(object) || cluster.Terminating(object)) {
				r.awaited, last = s.Track(object).Replica, ordinal
			}
		case cluster.Terminating(object): // It keeps its name.
			if r.slots[i].taken = true; heldUp {
				r.slots[i].former = s.Track(object).Replica
			}
		}
	}
	// The highest ordinal goes first.
	stays := func(old *sim.Replica) bool { return workload.Ordinal(old.Name.Name) < last }
	r.behind = slice.Where(r.surplus, stays)
	r.surplus = slices.DeleteFunc(r.surplus, stays)
}

func newDaemonRollout(s *sim.Sim, f *factory, set *appsv1.DaemonSet) *slotRollout {
	r := &slotRollout{}
	example, _ := f.Admit(s.Snapshot, workload.NewPod(f.Owner, set.Name))
	holders := map[string]*sim.Replica{}
	for node := range s.Scheduler.Nodes() {
		for _, object := range s.Scheduler.PodsOn(node.Name) {
			if cluster.Active(object) && cluster.ControllerOf(object) == f.New.Ref {
				holders[node.Name] = s.Track(object).Replica
			}
		}
	}
	for _, object := range s.Pending {
		if cluster.ControllerOf(object) == f.New.Ref {
			holders[workload.PinnedTo(object)] = s.Track(object).Replica
		}
	}
	rolls := f.Changed && set.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType
	for node := range s.Scheduler.Nodes() {
		holder := holders[node.Name]
		switch {
		case workload.DaemonRunsOn(example, node):
			pin := func(pod *corev1.Pod) { workload.PinToNode(pod, node.Name) }
			r.slots = append(r.slots, &slot{
				holder: holder, outdated: rolls && holder != nil, create: func() *sim.Replica { return f.create(s, f.Owner, "", pin) },
			})
		case holder != nil && !workload.DaemonStaysOn(example, node):
			r.surplus = append(r.surplus, holder)
		}
	}
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		r.maxUnavailable, r.maxSurge = scaled(rolling.MaxUnavailable, len(r.slots), true), scaled(rolling.MaxSurge, len(r.slots), true)
	}
	if r.maxSurge == 0 {
		r.maxUnavailable = max(1, r.maxUnavailable)
	}
	r.noteLeavers(s)
	return r
}

// scaled reads a malformed amount, which the API server refuses, as 0.
func scaled(amount *intstr.IntOrString, total int, roundUp bool) int {
	n, _ := intstr.GetScaledValueFromIntOrPercent(amount, total, roundUp)
	return n
}

func (r *slotRollout) noteLeavers(s *sim.Sim) {
	mayDelete(s, r.surplus, !r.ordered, nil)
	mayDelete(s, r.stuck(), false, nil)
}

func (r *slotRollout) advance(s *sim.Sim) bool {
	moved, waits := r.fill(s)
	if waits && r.ordered {
		return moved
	}
	if len(r.surplus) > 0 {
		for _, old := range r.surplus {
			remove(s, old, sim.Unwanted)
		}
		r.surplus = nil
		return true
	}
	return r.awaited == nil && r.update(s) || moved
}

// fill creates the missing pods, and removes those that a surge has replaced.
func (r *slotRollout) fill(s *sim.Sim) (moved, waits bool) {
	for _, slot := range r.slots {
		switch former := slot.former; {
		case slot.taken:
		case former != nil && former.Current != nil && available(slot.holder):
			remove(s, former, sim.RolledOut)
			slot.former, moved = nil, true
		case slot.holder == nil && (former == nil || former.First.Phase != sim.Stopping) && (!waits || !r.ordered):
			if slot.holder, slot.former, moved = slot.create(), nil, true; former != nil {
				succeeds(slot.holder, former)
			}
		}
		waits = waits || !slot.available()
	}
	return moved, waits
}

func (s *slot) available() bool { return s.holder != nil && available(s.holder) }

// update starts to replace as many outdated pods as the strategy allows.
func (r *slotRollout) update(s *sim.Sim) bool {
	busy := len(slice.Where(r.slots, func(s *slot) bool { return !s.available() }))
	moved := false
	for _, slot := range slices.Backward(r.slots) {
		serving := slot.available()
		if !slot.outdated || serving && busy >= max(r.maxUnavailable, r.maxSurge) {
			continue
		}
		if slot.former, slot.holder, slot.outdated, moved = slot.holder, nil, false, true; serving {
			busy++
		}
		if r.maxSurge > 0 && serving {
			slot.holder = slot.create()
		} else {
			remove(s, slot.former, sim.RolledOut)
		}
	}
	return moved
}

func (r *slotRollout) stuck() []*sim.Replica {
	var old []*sim.Replica
	for _, slot := range r.slots {
		if slot.outdated && !slot.holder.Placeholder {
			old = append(old, slot.holder)
		} else if slot.holder == nil && slot.former != nil && slot.former.First.Phase != sim.Gone {
			old = append(old, slot.former)
		}
	}
	if old = append(old, r.behind...); len(old) > 0 && r.awaited != nil {
		old = append(old, r.awaited)
	}
	return old
}
