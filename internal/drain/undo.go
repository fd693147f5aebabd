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
	"github.com/slackwater-dev/slackwater/internal/nodestate"
	"github.com/slackwater-dev/slackwater/internal/ref"
	"github.com/slackwater-dev/slackwater/internal/result"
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

// Undo takes back all that drains did to nodes, except that evicted pods stay
// where they went. A drain that is still running stops. It is safe to repeat.
func (d Drainer) Undo(ctx context.Context, request UndoRequest) (*result.UncordonResult, error) {
	s, err := d.connect()
	if err != nil {
		return nil, err
	}
	nodes, err := s.findNodes(ctx, request.Nodes, request.Selector)
	if err != nil {
		return nil, err
	}
	res := &result.UncordonResult{Header: result.NewHeader("UncordonResult"), Nodes: make([]result.UncordonedNode, len(nodes))}
	err = each(nodes, func(node *corev1.Node) error {
		row := &res.Nodes[slices.Index(nodes, node)]
		*row = result.UncordonedNode{Name: node.Name, Cordoned: node.Spec.Unschedulable, Restored: []ref.Object{}}
		if err := s.undo(ctx, request, row); err != nil && !errors.Is(err, errNotOurs) && !apierrors.IsNotFound(err) {
			return fmt.Errorf("uncordoning %s: %w", node.Name, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, row := range res.Nodes {
		if row.Cordoned {
			res.Findings = append(res.Findings, result.Finding{
				Code: result.ForeignCordon, Severity: result.Warning, Objects: []ref.Object{ref.Node(row.Name)},
				Message: fmt.Sprintf("%s stays cordoned, because someone else cordoned it.", row.Name),
				Remedy:  "Add --force to lift their cordon.",
			})
		}
	}
	res.Findings = result.SortFindings(res.Findings)
	return res, nil
}

// undo removes the mark last, so that one that is cut short can still be told from a finished one.
func (s *session) undo(ctx context.Context, request UndoRequest, row *result.UncordonedNode) error {
	node, err := s.editNode(ctx, row.Name, func(node *corev1.Node) error {
		mark, err := nodestate.DrainOf(node)
		switch {
		case request.Only != nil && (mark == nil || !request.Only(*mark)):
			return errNotOurs
		case err != nil && !request.Force:
			return fmt.Errorf("%w; use the release that wrote it, or --force", err)
		case mark != nil:
			mark.Run = ""
			setMark(node, *mark)
		}
		return nil
	})
	if err != nil {
		return err
	}
	_, marked := node.Annotations[nodestate.DrainAnnotation]
	cleared, err := s.clear(ctx, node.Name, node.UID)
	if err != nil {
		return err
	}
	after, err := s.editNode(ctx, row.Name, func(node *corev1.Node) error {
		mark, _ := nodestate.DrainOf(node) // Force has allowed for a damaged one.
		if mark != nil && mark.Run != "" {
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
	row.Cordoned, row.Lifted = after.Spec.Unschedulable, node.Spec.Unschedulable && !after.Spec.Unschedulable
	row.Restored, row.Placeholders = result.List(cleared.restored), cleared.placeholders
	if marked || row.Lifted {
		s.record(ctx, row.Name, corev1.EventTypeNormal, "DrainUndone", s.identify(ctx, Author{})+" undid the drain of the node")
	}
	return nil
}

// traces is what a drain had left beside its mark.
type traces struct {
	restored     []ref.Object
	placeholders int
}

// clear gives a node's released pods back to their ReplicaSets, and removes its placeholders.
func (s *session) clear(ctx context.Context, node string, uid types.UID) (found traces, err error) {
	pods, err := s.podsOn(ctx, node)
	if err != nil {
		return found, err
	}
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
		_, released := nodestate.SurgeOf(pod)
		return !released || cluster.Terminating(pod)
	})
	if err := each(pods, func(pod *corev1.Pod) error { return s.editPod(ctx, pod, nodestate.Restore) }); err != nil {
		return found, err
	}
	for _, pod := range pods {
		found.restored = append(found.restored, ref.To(pod))
		s.say(Info, node, "gave %s back to its ReplicaSet", ref.To(pod))
	}
	found.placeholders, err = s.dropPlaceholders(ctx, uid)
	return found, err
}
