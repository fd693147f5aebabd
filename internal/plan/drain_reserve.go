package plan

import (
	"context"
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/sim"
	"github.com/slackwater-dev/slackwater/internal/sim/autoscaler"
)

// Reservation is room to ask for, shaped like Pod, before the pod For is evicted.
type Reservation struct {
	For ref.Object
	Pod *corev1.Pod
}

// reservations returns the room that a play asked its autoscalers for.
func reservations(j *judgement) (all []Reservation) {
	for _, e := range sim.Events[*autoscaler.Reserved](j.Sim) {
		if e.For.Serial == 0 { // A drain plans again before any other pod's turn.
			all = append(all, Reservation{For: e.For.Replica.Name, Pod: e.Like})
		}
	}
	return all
}

// reservesBlindly is true if only the user's word says that there is an autoscaler for these nodes. The groups that show may be others'.
func (d *drain) reservesBlindly(w *world) bool {
	known := slices.ContainsFunc(d.Nodes, func(node string) bool { return w.groups.Of(node) != nil })
	return d.Reserve && (!known || len(w.groups.Problems) > 0)
}

// reserve plans the drain again with the nodes that placeholders would bring.
// It returns no plan if none is needed, or none would help.
func reserve(ctx context.Context, d *drain, w *world, played *judgement, title string) (*result.Plan, []Reservation, error) {
	// A drain acts on this answer, so the search is not cut short.
	more, err := growthFor(ctx, d, played, d.Nodes, (*replica).lacksRoom, math.MaxInt)
	if err != nil || more == nil || more.each == 0 {
		return nil, nil, err
	}
	var wanting map[ref.Object]bool
	if _, err := w.play(ctx, d, func(j *judgement) {
		j.rewind()
		wanting = wantRoom(j)
	}); err != nil {
		return nil, nil, err
	}

	defer grow(w, *more)()
	j, err := w.judge(ctx, d)
	if err != nil {
		return nil, nil, err
	}
	var reservations []Reservation
	var pods []ref.Object
	for _, e := range j.leaving {
		if wanting[e.replica.Name] && e.Next != nil && e.Serial == 0 {
			reservations, pods = append(reservations, Reservation{For: e.replica.Name, Pod: e.Next.Unbound}), append(pods, e.replica.Name)
		}
	}
	j.report(result.Finding{
		Code: result.RoomReserved, Severity: result.Info, Objects: pods,
		Message: fmt.Sprintf("%s will ask the node autoscaler for room. The plan counts on %s.",
			english.Count(len(pods), "placeholder"), more),
	}, true)
	j.doubt("it counts on the node autoscaler")
	return planOf(j, title, more), reservations, nil
}

// wantRoom returns the pods to reserve for. Where a crowded pod only came too
// late, its placeholder would take another pod's room and bring no node, so then every pod needs one.
func wantRoom(j *judgement) map[ref.Object]bool {
	contested := slices.ContainsFunc(j.leaving, func(e *departure) bool {
		return e.replica.lacksRoom() && e.Next != nil && j.Scheduler.Try(e.Next.Unbound).Best() != ""
	})
	wanting := map[ref.Object]bool{}
	for _, e := range j.leaving {
		wanting[e.replica.Name] = !e.replica.Excused && (contested || e.stuck || e.replica.lacksRoom())
	}
	return wanting
}
