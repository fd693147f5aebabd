package audit

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/budget"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/english"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// selection is what one budget selects once every workload has its replicas.
type selection struct {
	*budget.Budget
	subjects []*subject
	// now and fewest are its expected pods today, and with every autoscaler at its minimum.
	now, fewest int
}

func checkBudgets(a *audit) {
	covered := map[*budget.Budget]*selection{}
	for _, b := range a.budgets.All() {
		covered[b] = &selection{Budget: b}
	}
	for _, s := range a.subjects {
		for b, selected := range budgetsOf(a, s) {
			covered[b].add(s, selected)
		}
	}
	idle := idleBudgets(a)
	for _, b := range a.budgets.All() {
		switch c, fault := covered[b], malformed(b.Object); {
		case fault != "":
			a.report(result.Error, result.InputInvalid, b.Ref).
				says("The API server refuses PodDisruptionBudget %s: %s.", b.Ref.Short(), fault).
				remedy("Give it a valid selector, and one amount: a whole number with no quotes, or a percentage up to 100%%.")
		case len(c.subjects) > 0:
			checkBudget(a, c)
		case !idle[b] && b.Manager() == "" && len(b.Pods) == 0 && b.Object.Status.CurrentHealthy == 0 && b.Object.Status.ExpectedPods == 0:
			selectsNothing(a, b)
		}
	}
}

// malformed says why a budget cannot be created, or returns "".
func malformed(o *policyv1.PodDisruptionBudget) string {
	if _, err := metav1.LabelSelectorAsSelector(o.Spec.Selector); err != nil && unsubmitted(o) {
		return "its selector is broken: " + err.Error()
	}
	if o.Spec.MinAvailable != nil && o.Spec.MaxUnavailable != nil {
		return "it sets both minAvailable and maxUnavailable"
	}
	stated := cmp.Or(o.Spec.MaxUnavailable, o.Spec.MinAvailable)
	if stated == nil {
		return ""
	}
	if n, err := intstr.GetScaledValueFromIntOrPercent(stated, 100, true); err != nil || n < 0 || n > 100 && stated.Type == intstr.String {
		return fmt.Sprintf("its amount is %q", stated)
	}
	return ""
}

// budgetsOf counts the subject's pods under each budget, and reports any that is under several.
func budgetsOf(a *audit, s *subject) map[*budget.Budget]int {
	selected := map[*budget.Budget]int{}
	var overlapping []*budget.Budget
	for _, pod := range s.pods() {
		covering := a.budgets.Covering(pod)
		for _, b := range covering {
			selected[b]++
		}
		if len(covering) > 1 && overlapping == nil {
			overlapping = covering
		}
	}
	if overlapping != nil && !s.is("DaemonSet") {
		overlap := slice.Map(overlapping, func(b *budget.Budget) ref.Object { return b.Ref })
		a.report(result.Error, result.PDBOverlap, append(overlap, s.Ref)...).
			says("The pods of %s can never be evicted: %s select them, and the Eviction API refuses a pod with more than one budget.",
				s.Ref, english.List(overlap)).
			remedy("%s", budget.OverlapAdvice(overlapping, "Delete all but one, or narrow their selectors."))
	}
	return selected
}

// add counts a subject, of whose pods so many are selected.
func (c *selection) add(s *subject, selected int) {
	c.subjects = append(c.subjects, s)
	switch scaled := budget.NeedsScale(c.Object); {
	case scaled && s.is("Pod"):
	case scaled || selected == len(s.pods()):
		c.now, c.fewest = c.now+s.Now, c.fewest+s.Fewest
	default:
		c.now, c.fewest = c.now+selected, c.fewest+selected
	}
}

// idleBudgets finds those whose workload is scaled to 0 or has finished.
func idleBudgets(a *audit) map[*budget.Budget]bool {
	idle := map[*budget.Budget]bool{}
	for _, w := range a.Workloads() {
		pod := &corev1.Pod{ObjectMeta: w.Template.ObjectMeta}
		pod.Namespace = w.Ref.Namespace
		for _, b := range a.budgets.Covering(pod) {
			idle[b] = true
		}
	}
	return idle
}

func checkBudget(a *audit, c *selection) {
	objects := append([]ref.Object{c.Ref}, slice.Map(c.subjects, func(s *subject) ref.Object { return s.Ref })...)
	of := english.List(objects[1:])
	evicted := slices.ContainsFunc(c.subjects, func(s *subject) bool { return !s.is("DaemonSet") })
	stance := c.Stance(a.Snapshot)
	if stance.Opens && c.NeverAllows() {
		return
	}
	if cause := c.noScale(); cause != "" {
		a.report(errorIf(evicted), result.PDBNoScale, objects...).
			says("PodDisruptionBudget %s allows no eviction of %s: it sets %s, but %s.", c.Ref.Short(), of, amount(c.Object), cause).
			remedy("%s", c.Advice("Set minAvailable to a whole number, or take those pods out of its selector."))
		return
	}
	if slices.ContainsFunc(c.subjects, (*subject).uncounted) {
		return
	}
	if slices.ContainsFunc(c.subjects, func(s *subject) bool { return s.Template == nil && !s.is("Pod") }) {
		// The owner's own replica count is unread, but the disruption controller knows it.
		c.now = max(c.now, c.Expected, int(c.Object.Status.ExpectedPods))
		c.fewest = c.now
	}
	switch {
	case !c.allowsAt(c.fewest) && stance.Why != "":
		a.report(errorIf(stance.Doubt == ""), result.PDBNeverAllows, objects...).
			says("PodDisruptionBudget %s allows no eviction of %s: %s.", c.Ref.Short(), of, stance.Why).remedy("%s", stance.Remedy)
	case !c.allowsAt(c.fewest):
		neverAllows(a, c, objects)
	case len(c.Pods) > 0 && c.Allowed() == 0 && c.Healthy < c.now && a.whole("Pod") && c.Object.Status.DisruptionsAllowed == 0:
		remedy := "Repair the pods that are not Ready."
		if stance.Operator == "" {
			remedy += " To let a drain evict those, set unhealthyPodEvictionPolicy: AlwaysAllow."
		}
		a.report(result.Warning, result.PDBUnhealthy, objects...).
			says("PodDisruptionBudget %s allows no eviction now: it needs %d Ready, and %s has %d of %d.",
				c.Ref.Short(), c.Desired, of, c.Healthy, c.now).
			remedy("%s", remedy)
	}
}

// noScale says why the disruption controller cannot count the budget, or returns "".
func (c *selection) noScale() string {
	if !budget.NeedsScale(c.Object) {
		return ""
	}
	if s := slice.First(c.subjects, (*subject).uncounted); s != nil {
		return fmt.Sprintf("a %s has no replica count to measure against", s.Ref.Kind)
	}
	if !slices.ContainsFunc(c.subjects, func(s *subject) bool { return !s.is("Pod") }) {
		return "a pod with no owner has no replica count to measure against"
	}
	return c.Failure
}

func (c *selection) allowsAt(pods int) bool {
	stated := c.Object.Spec.MinAvailable != nil || c.Object.Spec.MaxUnavailable != nil
	return stated && budget.Desired(c.Object, pods) < pods
}

func neverAllows(a *audit, c *selection, objects []ref.Object) {
	name, of := c.Ref.Short(), english.List(objects[1:])
	// An operator may hold its pod on purpose, and move it when asked to.
	operator := c.Manager()
	f := a.report(errorIf(!c.allowsAt(c.now) && operator == ""), result.PDBNeverAllows, objects...)
	if c.allowsAt(c.now) {
		f.says("PodDisruptionBudget %s allows no eviction of %s whenever the autoscaler is at its minimum of %d: it sets %s.",
			name, of, c.fewest, amount(c.Object))
	} else {
		f.says("PodDisruptionBudget %s never allows an eviction of %s: it sets %s, with %s.",
			name, of, amount(c.Object), english.Count(c.now, "pod"))
	}
	const plenty = 100
	enough := c.fewest + 1
	for enough < c.fewest+plenty && !c.allowsAt(enough) {
		enough++
	}
	switch s := c.subjects[0]; {
	case operator != "":
		f.remedy("Change it through %s, which owns it, unless that operator moves the pod itself during a drain.", operator)
	case c.allowsAt(enough) && len(c.subjects) == 1 && cluster.Replicated(s.Ref):
		f.remedy("Raise %s to %d, or set maxUnavailable: 1 instead.", s.replicas(), enough)
		guardClosedBudget(a, c, f)
	default:
		f.remedy("Set maxUnavailable: 1, or a minAvailable below the number of pods.")
	}
}

func amount(o *policyv1.PodDisruptionBudget) string {
	switch {
	case o.Spec.MaxUnavailable != nil:
		return "maxUnavailable: " + o.Spec.MaxUnavailable.String()
	case o.Spec.MinAvailable != nil:
		return "minAvailable: " + o.Spec.MinAvailable.String()
	}
	return "neither minAvailable nor maxUnavailable"
}

func selectsNothing(a *audit, b *budget.Budget) {
	for _, kind := range []string{"Deployment", "StatefulSet"} {
		if w, found := a.Workload(ref.Object{Kind: kind, Namespace: b.Ref.Namespace, Name: b.Ref.Name}); found {
			a.report(result.Warning, result.PDBSelectsNothing, b.Ref, w.Ref).
				says("PodDisruptionBudget %s selects no pod, not even those of %s.", b.Ref.Short(), w.Ref).
				remedy("Give it the selector of that %s.", kind)
			return
		}
	}
	if a.whole("Pod") {
		a.report(result.Warning, result.PDBSelectsNothing, b.Ref).
			says("PodDisruptionBudget %s selects no pod, so it protects nothing.", b.Ref.Short()).
			remedy("Correct its selector or its namespace, or delete it.")
		return
	}
	a.report(result.Info, result.PDBSelectsNothing, b.Ref).
		says("PodDisruptionBudget %s was not checked: it selects no pod in the input, though an operator or another file may make some.",
			b.Ref.Short()).
		remedy("Audit the running cluster to be sure.")
}
