package plan

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/scheduler"
	"github.com/slackwater-dev/slackwater/internal/words"
)

// growth is a number of copies of one node.
type growth struct {
	nodes int
	like  *corev1.Node
}

func (g *growth) remedy() string {
	if g == nil || g.nodes == 0 {
		return "More nodes like the present ones would not be enough."
	}
	return fmt.Sprintf("%s like %s %s enough.", words.Count(g.nodes, "more node"), g.like.Name, words.Agree(g.nodes, "is", "are"))
}

// add puts a node and its pods into the scheduler.
func (w *world) add(node *corev1.Node, pods []*corev1.Pod) {
	w.Scheduler.SetNode(node)
	for _, pod := range pods {
		w.Scheduler.Bind(pod)
	}
}

func (w *world) grow(g growth) (undo func()) {
	undo = w.Scheduler.Mark()
	for node, daemons := range copies(w.snapshot, g.like, g.nodes) {
		w.add(node, daemons)
	}
	return undo
}

// growthFor returns copies of one node with which no replica lacks room, or nil if it finds none.
func (w *world) growthFor(ctx context.Context, sc scenario, played *sim, favoured []string, lacks func(*replica) bool) (*growth, error) {
	if slices.ContainsFunc(played.replicas, (*replica).stranded) {
		return nil, nil
	}
	if !slices.ContainsFunc(played.replicas, lacks) {
		return &growth{}, nil
	}
	var guesses []growth
	_, err := w.rehearse(ctx, sc, func(s *sim, _ func()) {
		lacking := where(s.replicas, lacks)
		for _, like := range distinctNodes(w.snapshot, favoured) {
			if nodes := s.guessNodes(like, lacking); nodes > 0 {
				guesses = append(guesses, growth{nodes, like})
			}
		}
	})
	if err != nil {
		return nil, err
	}
	// A guess fills new nodes with what was left over. Only a whole play shows that it is enough.
	const tried = 3
	for _, g := range guesses[:min(tried, len(guesses))] {
		if enough, err := w.growUntilEnough(ctx, sc, g, lacks); enough != nil || err != nil {
			return enough, err
		}
	}
	return nil, nil
}

func (w *world) growUntilEnough(ctx context.Context, sc scenario, g growth, lacks func(*replica) bool) (*growth, error) {
	for housed := -1; g.nodes <= maxAddedNodes; g.nodes += 1 + g.nodes/10 {
		undo := w.grow(g)
		s, err := w.rehearse(ctx, sc, func(*sim, func()) {})
		undo()
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(s.replicas, lacks) {
			return &g, nil
		}
		onCopies := where(s.replicas, func(r *replica) bool {
			return r.current.bound() && !staysWithNode(r.current.Pod) && w.snapshot.Node(r.current.Spec.NodeName) == nil
		})
		if len(onCopies) <= housed {
			break
		}
		housed = len(onCopies)
	}
	return nil, nil
}

// guessNodes returns how many copies of a node these replicas fill, or 0 if one does not fit on any.
func (s *sim) guessNodes(like *corev1.Node, lacking []*replica) int {
	defer s.Scheduler.Mark()()
	var waiting []*pod
	for _, r := range lacking {
		if r.current != nil {
			s.Scheduler.Unbind(r.current.Pod)
			waiting = append(waiting, r.current)
		}
	}
	nodes := 0
	for node, daemons := range copies(s.snapshot, like, maxAddedNodes) {
		s.add(node, daemons)
		before, full := len(waiting), map[scheduler.Shape]bool{}
		waiting = slices.DeleteFunc(waiting, func(p *pod) bool {
			if full[p.shape] {
				return false
			}
			attempt := s.Scheduler.Try(p.unbound)
			if full[p.shape] = !attempt.Fits(node.Name); !full[p.shape] {
				attempt.Place(node.Name)
			}
			return !full[p.shape]
		})
		if nodes++; len(waiting) == 0 {
			return nodes
		}
		if len(waiting) == before {
			break
		}
	}
	return 0
}
