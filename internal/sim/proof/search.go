package proof

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/sim/scheduler"
)

// effort limits a search, in nodes filtered. It is a count and not a time, so
// that the same input gives the same answer everywhere.
const effort = 60_000

// goal is the kind of future that a search looks for.
type goal int

const (
	findsHarm goal = iota
	findsSuccess
)

type answer int

const (
	impossible answer = iota
	possible
	unknown
)

// A stage is one step of a leaver's going that an arrival could notice.
type stage int

const (
	signalled stage = iota
	exited
)

// search walks every sequence of events, with upstream's filters deciding where
// a pod may go. An event is a placement, or a leaver's next stage.
type search struct {
	*movers
	goal goal
	// ordered is true where the order of placements cannot matter, so one is enough.
	ordered bool
	// stages holds what each leaver has yet to do, and placed each class's nodes so far.
	stages map[*leaver][]stage
	placed [][]string
	seen   map[string]bool
	left   int
}

func (m *movers) search(g goal) answer {
	arrivals := 0
	for _, c := range m.classes {
		arrivals += c.size()
	}
	if arrivals*m.Scheduler.NodeCount() > effort {
		return unknown // It could not follow even one sequence to its end.
	}
	s := &search{
		movers: m, goal: g, left: effort,
		stages: map[*leaver][]stage{}, placed: make([][]string, len(m.classes)), seen: map[string]bool{},
	}
	s.ordered = g == findsSuccess && !m.anyMover(m.benefits)
	for _, l := range m.leavers {
		s.stages[l] = m.stagesOf(l)
	}
	return s.explore()
}

func (m *movers) stagesOf(l *leaver) []stage {
	var stages []stage
	if !cluster.Terminating(l.Pod) && slices.ContainsFunc(m.classes, func(c *class) bool { return c.Counts(l.Rules) }) {
		stages = append(stages, signalled)
	}
	node := m.Scheduler.Node(l.Pod.Spec.NodeName)
	if !l.lingers && slices.ContainsFunc(m.classes, func(c *class) bool {
		return !node.Spec.Unschedulable || cluster.ToleratesCordon(c.Pod) ||
			c.Follows(l.Rules) || c.SharesClaim(l.Rules) || slices.ContainsFunc(c.Excludes(l.Rules), scheduler.BeyondNode)
	}) {
		stages = append(stages, exited)
	}
	return stages
}

// explore reports whether the goal can be reached from the present state.
func (s *search) explore() answer {
	state := s.fingerprint()
	if s.seen[state] {
		return impossible
	}
	s.seen[state] = true
	if s.allPlaced() {
		return map[goal]answer{findsHarm: impossible, findsSuccess: possible}[s.goal]
	}
	// stalled stays true if nothing is bound to happen next.
	stalled := true
	for i, c := range s.classes {
		if len(s.placed[i]) == s.created(c) {
			continue
		}
		moves, result := s.tryPlacing(i, c)
		if result != impossible || s.ordered {
			return result
		}
		stalled = stalled && (!moves || c.optional)
	}
	for _, l := range s.leavers {
		if len(s.stages[l]) == 0 {
			continue
		}
		if result := s.tryLeaving(l); result != impossible {
			return result
		}
		stalled = stalled && l.mayStay && !s.goesOn(l.rollout)
	}
	if s.goal == findsHarm && stalled && s.anyPending() {
		return possible
	}
	return impossible
}

// goesOn reports whether a rollout is sure to remove another old pod. One that no arrival could notice counts as removed.
func (s *search) goesOn(r *Rollout) bool {
	if r == nil {
		return false
	}
	spare := r.Spare
	for i, c := range s.classes {
		if c.rollout == r {
			spare += len(s.placed[i])
		}
	}
	for _, l := range s.leavers {
		if l.rollout == r && len(s.stages[l]) == 0 {
			spare--
		}
	}
	return spare > 0
}

// tryPlacing explores each node for the next pod of a class, and reports whether there was any.
func (s *search) tryPlacing(i int, c *class) (moves bool, result answer) {
	if s.left -= s.Scheduler.NodeCount(); s.left < 0 {
		return false, unknown
	}
	pod := *c.Pod
	pod.UID = types.UID(fmt.Sprintf("search-%d-%d", i, len(s.placed[i])))
	if s.goal == findsHarm && s.mayPreemptBeforeDetach(c) && s.preemptsBeforeDetach(&pod) {
		return false, possible
	}
	attempt := s.Scheduler.Try(&pod)
	before := s.placed[i]
	for _, node := range slices.Collect(attempt.Feasible()) {
		moves = true
		undo := s.Scheduler.Mark()
		attempt.Place(node.Name)
		s.placed[i] = slices.Sorted(slices.Values(append(slices.Clone(before), node.Name)))
		result = s.explore()
		s.placed[i] = before
		undo()
		if result != impossible {
			return true, result
		}
	}
	if !moves && s.goal == findsHarm && s.preempts(attempt) {
		return false, possible
	}
	return moves, impossible
}

// preempts is true of placeholders too: where they yield they are gone already,
// and elsewhere the search cannot follow what their going changes.
func (s *search) preempts(attempt *scheduler.Attempt) bool {
	return attempt.CanPreempt(s.Budgets)
}

func (s *search) tryLeaving(l *leaver) answer {
	defer s.Scheduler.Mark()()
	stages := s.stages[l]
	if stages[0] == signalled {
		s.Scheduler.Terminate(l.Pod)
	} else {
		s.Scheduler.Unbind(l.Pod)
	}
	s.stages[l] = stages[1:]
	defer func() { s.stages[l] = stages }()
	if s.left--; s.left < 0 {
		return unknown
	}
	return s.explore()
}

// created returns how many of the class's pods can exist by now.
func (s *search) created(c *class) int {
	count := 0
	for _, l := range c.after {
		if left := s.stages[l]; len(left) == 0 || left[0] == exited && !l.awaited {
			count++
		}
	}
	return count
}

func (s *search) allPlaced() bool {
	for i, c := range s.classes {
		if s.mustFit(c) && len(s.placed[i]) < c.size() {
			return false
		}
	}
	return true
}

// anyPending leaves out the pods that do not exist yet: their leaver stays only while some other pod has no node.
func (s *search) anyPending() bool {
	for i, c := range s.classes {
		if !c.optional && len(s.placed[i]) < s.created(c) {
			return true
		}
	}
	return false
}

func (s *search) fingerprint() string {
	var state strings.Builder
	for _, l := range s.leavers {
		state.WriteByte(byte('0' + len(s.stages[l])))
	}
	for _, nodes := range s.placed {
		state.WriteString("|" + strings.Join(nodes, ","))
	}
	return state.String()
}
