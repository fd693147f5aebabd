package scenario

import (
	"slices"

	"github.com/slackwater-dev/slackwater/internal/fixture"
)

// writeManifests makes one or two changes, each to another workload.
func (g *generator) writeManifests() {
	changeable := slices.DeleteFunc(slices.Clone(g.apps), func(a *app) bool {
		// A DaemonSet would take minutes to roll over a large cluster.
		return a.kind == job || a.kind == barePod || a.class == spareClass || a.kind == daemonSet && g.large
	})
	g.Shuffle(len(changeable), func(i, j int) { changeable[i], changeable[j] = changeable[j], changeable[i] })
	if i := slices.Index(changeable, g.backend); i > 0 && g.chance(50) {
		changeable[0], changeable[i] = changeable[i], changeable[0]
	}
	for i := range oneOf(g.dice, 1, 1, 2) {
		var a *app
		if i < len(changeable) && g.chance(55) {
			a = g.changed(*changeable[i])
		} else {
			a = g.newcomer()
		}
		g.Manifests = append(g.Manifests, g.object(a))
	}
}

func (g *generator) changed(a app) *app {
	for range oneOf(g.dice, 1, 1, 2) {
		switch oneOf(g.dice, "image", "image", "size", "size", "more", "fewer") {
		case "image":
			a.version++
		case "size":
			a.cpu = a.cpu * oneOf(g.dice, 50, 150, 200) / 100
		case "more":
			a.replicas += g.between(1, 3)
		case "fewer":
			a.replicas = max(1, a.replicas-g.between(1, 2))
		}
	}
	return &a
}

// newcomer may bring a class of its own, or name one that does not exist.
func (g *generator) newcomer() *app {
	a := g.draw(oneOf(g.dice, deployment, deployment, deployment, statefulSet, job, job, daemonSet, barePod))
	a.volumes = false // nothing would provision them
	a.probed = true   // it has no pod to go by
	g.secure(a, true)
	if g.chance(20) {
		a.class = g.name("urgent")
		if g.chance(80) {
			g.Manifests = append(g.Manifests, fixture.PriorityClass(a.class, 2000))
		}
	}
	return a
}
