package plan

import (
	"context"
	"fmt"
	"iter"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/sim"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// growth is a number of copies of each of some nodes.
type growth struct {
	each int
	like []*corev1.Node
}

func (g growth) names() []string { return slice.Map(g.like, (*corev1.Node).GetName) }

// String reads "2 more nodes like a", or "1 more node like each of a and b".
func (g growth) String() string {
	return fmt.Sprintf("%s like %s%s", english.Count(g.each, "more node"), english.Agree(len(g.like), "", "each of "), english.List(g.names()))
}

func (g *growth) remedy() string {
	if g == nil || g.each == 0 {
		return "More nodes like the present ones would not be enough."
	}
	return fmt.Sprintf("%s %s enough.", g, english.Agree(g.each, "is", "are"))
}

func grow(w *world, g growth) (undo func()) {
	undo = w.Scheduler.Mark()
	for _, like := range g.like {
		for c := range copies(w.Snapshot, like, g.each) {
			w.AddNode(c)
		}
	}
	return undo
}

// adviseGrowth is growthFor, for the replicas that lack a node. It leaves the number open where a whole fleet would have to move many times over.
func adviseGrowth(ctx context.Context, sc scenario, played *judgement, favoured []string) (*growth, error) {
	if played.revisits() && replaysFor(played) == 0 && slices.ContainsFunc(played.replicas, (*replica).lacksNode) {
		played.growthOpen = true
		return nil, nil
	}
	return growthFor(ctx, sc, played, favoured, (*replica).lacksNode, playsFor(played))
}

// growthFor returns copies of nodes with which no replica lacks room, or nil if it finds none. It tries each guess in at most so many plays.
func growthFor(ctx context.Context, sc scenario, played *judgement, favoured []string, lacks func(*replica) bool, plays int) (*growth, error) {
	if !slices.ContainsFunc(played.replicas, lacks) {
		if slices.ContainsFunc(played.replicas, func(r *replica) bool { return r.cannotStart() || !r.Excused && r.waitsForLostNodes() }) {
			return nil, nil
		}
		return &growth{}, nil
	}
	var guesses []growth
	if _, err := played.world.play(ctx, sc, func(j *judgement) { guesses = guessGrowth(j, favoured, lacks) }); err != nil {
		return nil, err
	}
	largeDrain := len(played.turns) > 0 && plays == fewestPlays
	if last := len(guesses) - 1; largeDrain && last > 0 && len(guesses[last].like) > 1 {
		// Among so many pods some need each kind of node, if not in this play then in the next.
		guesses, played.growthOpen = guesses[last:], true
	}
	for _, g := range guesses {
		if enough, err := growUntilEnough(ctx, played, sc, g, lacks, plays); enough != nil || err != nil {
			return enough, err
		}
	}
	return nil, nil
}

// guessGrowth fills new nodes with what was left over: first of one kind at a time, and then of all. Only a whole play shows that a guess is enough.
func guessGrowth(j *judgement, favoured []string, lacks func(*replica) bool) (guesses []growth) {
	all, kinds := slice.Where(j.replicas, lacks), nodesToCopy(j.world, favoured)
	atOnce := all
	for _, t := range j.turns {
		// In a rolling drain, the room that one turn needs serves the next too, unless that needs another kind of node.
		if own := slice.Where(replicasOf(t.leaving), lacks); j.rolling && len(own) > 0 {
			atOnce = own
			break
		}
	}
	const tried = 3
	for i := 0; i < len(kinds) && len(guesses) < tried; i++ {
		if g := guessNodes(j, kinds[i:i+1], atOnce); g.each > 0 {
			guesses = append(guesses, g)
		}
	}
	if g := guessNodes(j, kinds, all); len(g.like) > 1 {
		if len(atOnce) < len(all) {
			g.each = max(1, guessNodes(j, g.like, atOnce).each)
		}
		guesses = append(guesses, g)
	}
	return guesses
}

const fewestPlays = 3

// playsFor returns how often one search may play a scenario. It goes by the pods that move, so that the same input gives the same answer.
func playsFor(j *judgement) int { return max(fewestPlays, 10_000/(1+len(j.replicas))) }

// growUntilEnough adds to a guess until no replica lacks room. If the plays run out, the last has half as many nodes again.
func growUntilEnough(ctx context.Context, played *judgement, sc scenario, g growth, lacks func(*replica) bool, plays int) (*growth, error) {
	w := played.world
	for progress := math.MinInt; g.each*len(g.like) <= maxAddedNodes; g.each += 1 + g.each/10 {
		if plays--; plays < 0 {
			played.growthOpen = true
			break
		} else if plays == 0 {
			g.each = min(g.each+g.each/2, maxAddedNodes/len(g.like))
		}
		undo := grow(w, g)
		j, err := w.play(ctx, sc, nil)
		undo()
		if err != nil {
			return nil, err
		}
		onCopies := slice.Where(j.replicas, func(r *replica) bool {
			return r.Current.Bound() && !cluster.StaysWithNode(r.Current.Pod) && w.Snapshot.Node(r.Current.Spec.NodeName) == nil
		})
		if slices.ContainsFunc(onCopies, (*replica).cannotStart) {
			break
		}
		if !slices.ContainsFunc(j.replicas, lacks) {
			return &g, nil
		}
		now := len(onCopies)
		if j.revisits() { // So many pods move that any new node gets some.
			now = -slice.Count(j.replicas, lacks)
		}
		if now <= progress {
			break
		}
		progress = now
	}
	return nil, nil
}

// guessNodes adds a copy of each kind in turn, and keeps those that take a pod. It returns nothing if a pod fits on none.
func guessNodes(j *judgement, kinds []*corev1.Node, lacking []*replica) (g growth) {
	defer j.Scheduler.Mark()()
	var waiting []*sim.Pod
	for _, r := range lacking {
		if r.Current != nil {
			j.Scheduler.Unbind(r.Current.Pod)
			waiting = append(waiting, r.Current)
		}
	}
	next, used := make([]func() (sim.NewNode, bool), len(kinds)), make([]int, len(kinds))
	for i, like := range kinds {
		var stop func()
		next[i], stop = iter.Pull(copies(j.Snapshot, like, maxAddedNodes))
		defer stop()
	}
	for len(waiting) > 0 {
		before := len(waiting)
		for i, like := range kinds {
			c, more := next[i]()
			if !more || len(waiting) == 0 {
				break
			}
			undo, had := j.Scheduler.Mark(), len(waiting)
			j.AddNode(c)
			if waiting = j.Fill(c.Node, waiting); len(waiting) == had {
				undo()
				continue
			}
			if used[i]++; used[i] == 1 {
				g.like = append(g.like, like)
			}
			g.each = max(g.each, used[i])
		}
		if len(waiting) == before {
			return growth{}
		}
	}
	return g
}
