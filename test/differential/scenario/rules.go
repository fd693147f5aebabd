package scenario

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slackwater-dev/slackwater/internal/fixture"
)

const (
	spareClass  = "spare" // of placeholders
	lowClass    = "low"
	politeClass = "polite" // never preempts
	highClass   = "high"
)

func (g *generator) addClasses() {
	polite := fixture.PriorityClass(politeClass, 500)
	polite.PreemptionPolicy = new(corev1.PreemptNever)
	// With nothing to attach, a lost node's volume is not held for six minutes.
	driver := &storagev1.CSIDriver{ObjectMeta: metav1.ObjectMeta{Name: fixture.Driver}, Spec: storagev1.CSIDriverSpec{AttachRequired: new(false)}}
	g.Basics = append(g.Basics,
		fixture.PriorityClass(spareClass, -10), fixture.PriorityClass(lowClass, 100), polite, fixture.PriorityClass(highClass, 1000), driver)
}

func (g *generator) addRules() {
	for _, a := range g.apps {
		if (a.kind == deployment || a.kind == statefulSet) && a.class != spareClass && g.chance(40) {
			g.addBudget(a)
		}
	}
	if g.chance(25) {
		g.addQuota()
	}
	if g.chance(10) {
		standard := fixture.PriorityClass("standard", 200)
		standard.GlobalDefault = true
		g.Rules = append(g.Rules, standard)
	}
}

func (g *generator) addBudget(a *app) {
	g.Rules = append(g.Rules, oneOf(g.dice,
		fixture.MaxUnavailable(a.name, "1"), fixture.MaxUnavailable(a.name, "1"), fixture.MaxUnavailable(a.name, "50%"),
		fixture.MinAvailable(a.name, "1"), fixture.MinAvailable(a.name, "50%"), fixture.MinAvailable(a.name, "75%"),
		fixture.MinAvailable(a.name, strconv.Itoa(a.replicas-1)),
	))
	if g.chance(4) {
		second := fixture.MaxUnavailable(a.name, "2")
		second.Name += "-too"
		g.Rules = append(g.Rules, second)
	}
}

// addQuota limits CPU or pods to about what is in use: a little less, just that, or more.
func (g *generator) addQuota() {
	_, cpu, _ := g.cpu()
	pods := 0
	for _, w := range g.Workloads {
		pods += len(w.Nodes)
	}
	g.Rules = append(g.Rules, oneOf(g.dice,
		fixture.Quota("team", corev1.ResourceRequestsCPU, millicores(cpu+oneOf(g.dice, -100, 0, 500, 1000, 4000))),
		fixture.Quota("team", corev1.ResourcePods, strconv.Itoa(pods+oneOf(g.dice, -1, 0, 1, 2, 10))),
	))
}
