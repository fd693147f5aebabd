package drain

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/nodestate"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// UndoRequest says which nodes to return to service.
type UndoRequest struct {
	// Nodes names the nodes, unless Selector picks them.
	Nodes    []string
	Selector labels.Selector
	// Force also lifts someone else's cordon, and removes a mark that cannot be read.
	Force bool
	// Only, if set, leaves alone every node but those with a mark that it accepts.
	Only func(nodestate.Drain) bool
}

// errNotOurs leaves a node as it is.
var errNotOurs = errors.New("not ours")

// undoing is one node of an Undo.
type undoing struct {
	result.UncordonedNode
	uid types.UID
	// skipped is true of a node that is gone, or that the request passes over.
	skipped bool
}

// Undo takes back all that drains did to nodes, except that evicted pods stay
// where they went. A drain that is still running stops. It is safe to repeat.
func (d Drainer) Undo(ctx context.Context, request UndoRequest) (*result.UncordonResult, error) {
	s, err := d.connect()
	if err != nil {
		return nil, err
	}
	nodes, _, err := s.findNodes(ctx, choose(request.Nodes, request.Selector))
	if err != nil {
		return nil, err
	}
	var all []*undoing
	for _, node := range nodes {
		if _, err := nodestate.DrainOf(node); err != nil && !request.Force && request.Only == nil {
			return nil, fmt.Errorf("%w; use the release that wrote it, or add --force", err)
		}
		row := result.UncordonedNode{Name: node.Name, Cordoned: node.Spec.Unschedulable}
		all = append(all, &undoing{UncordonedNode: row, uid: node.UID})
	}
	if err := eachLeft(all, func(u *undoing) error { return s.disown(ctx, request, u.Name) }); err != nil {
		return nil, err
	}
	left := slice.Where(all, func(u *undoing) bool { return !u.skipped })
	dropped, err := s.dropPlaceholders(ctx, slice.Map(left, func(u *undoing) types.UID { return u.uid }))
	if err != nil {
		return nil, err
	}
	if err := eachLeft(all, func(u *undoing) error {
		u.Placeholders = slice.Count(dropped, func(pod *corev1.Pod) bool { return reservedFor(pod) == u.uid })
		return s.giveBack(ctx, request, u)
	}); err != nil {
		return nil, err
	}
	res := &result.UncordonResult{Header: result.NewHeader("UncordonResult")}
	for _, u := range all {
		u.Restored = result.List(u.Restored)
		if res.Nodes = append(res.Nodes, u.UncordonedNode); u.Cordoned && !u.skipped {
			res.Findings = append(res.Findings, result.Finding{
				Code: result.ForeignCordon, Severity: result.Warning, Objects: []ref.Object{ref.Node(u.Name)},
				Message: fmt.Sprintf("%s stays cordoned, because someone else cordoned it.", u.Name),
				Remedy:  "Add --force to lift their cordon.",
			})
		}
	}
	res.Findings = result.SortFindings(res.Findings)
	return res, nil
}

func eachLeft(all []*undoing, step func(*undoing) error) error {
	return each(all, func(u *undoing) error {
		if u.skipped {
			return nil
		}
		err := step(u)
		if u.skipped = errors.Is(err, errNotOurs) || apierrors.IsNotFound(err); err != nil && !u.skipped {
			return fmt.Errorf("uncordoning %s: %w", u.Name, err)
		}
		return nil
	})
}

// disown stops the drain that has the node. The mark goes last, so that an Undo that is cut short can be repeated.
func (s *session) disown(ctx context.Context, request UndoRequest, name string) error {
	_, err := s.editNode(ctx, name, func(node *corev1.Node) error {
		mark, _ := nodestate.DrainOf(node) // A damaged one belongs to no drain.
		if request.Only != nil && (mark == nil || !request.Only(*mark)) {
			return errNotOurs
		}
		if mark != nil {
			mark.Run = ""
			setMark(node, *mark)
		}
		return nil
	})
	return err
}

func (s *session) giveBack(ctx context.Context, request UndoRequest, u *undoing) (err error) {
	if u.Restored, err = s.restore(ctx, u.Name); err != nil {
		return err
	}
	var marked bool
	node, err := s.editNode(ctx, u.Name, func(node *corev1.Node) error {
		mark, _ := nodestate.DrainOf(node) // Force has allowed for a damaged one.
		if marked = marked || mark != nil; mark != nil && mark.Run != "" {
			return fmt.Errorf("it was %w by a later drain, by %s", ErrTakenOver, mark.By)
		}
		reopen(node, mark)
		node.Spec.Unschedulable = node.Spec.Unschedulable && !request.Force
		delete(node.Annotations, nodestate.DrainAnnotation)
		return nil
	})
	if err != nil {
		return err
	}
	u.Lifted, u.Cordoned = u.Cordoned && !node.Spec.Unschedulable, node.Spec.Unschedulable
	if marked {
		s.record(ctx, u.Name, corev1.EventTypeNormal, "DrainUndone", s.identify(ctx, Author{})+" undid the drain of the node")
	}
	return nil
}

// restore gives a node's released pods back to their ReplicaSets.
func (s *session) restore(ctx context.Context, node string) (restored []ref.Object, _ error) {
	pods, err := s.podsOn(ctx, node)
	if err != nil {
		return nil, err
	}
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !nodestate.Released(pod) || cluster.Terminating(pod) })
	if err := each(pods, func(pod *corev1.Pod) error { return s.editPod(ctx, pod, nodestate.Restore) }); err != nil {
		return nil, err
	}
	for _, pod := range pods {
		restored = append(restored, ref.To(pod))
		s.say(Info, node, "gave %s back to its ReplicaSet", ref.To(pod))
	}
	return restored, nil
}
