package scenario

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

type kind string

// A kind is also the start of its workloads' names.
const (
	deployment  kind = "web"
	statefulSet kind = "db"
	job         kind = "task"
	daemonSet   kind = "agent"
	barePod     kind = "bare"
)

// app is a workload as drawn by the dice, before it is written as an object.
type app struct {
	kind      kind
	name      string
	namespace string
	replicas  int
	version   int
	class     string
	hosts     []*host

	cpu, memory, sidecarCPU, initCPU int
	limitsOnly                       bool

	pool, notInZone                 string
	toleratesTaint, toleratesCordon bool
	toleratesDeadNode               bool
	port                            int32
	avoids, follows                 relation
	spread                          string
	skew                            int

	privileged, hardened bool

	// probed is true if its readiness probe shows its start-up time.
	probed bool
	// start is the seconds until a pod is Ready, and preStop those that it sleeps before it is signalled.
	start, preStop int

	strategy          strategy
	parallel, volumes bool
	backoffLimit      int
	ignoresDisruption bool
}

// totalCPU counts the sidecar throughout, since it starts before the init container.
func (a *app) totalCPU() int { return a.sidecarCPU + max(a.cpu, a.initCPU) }

func (a *app) selects(h *host) bool {
	return (a.pool == "" || a.pool == h.pool) && a.notInZone != h.zone
}

// fill adds workloads until that share of the CPU is requested.
func (g *generator) fill(percent int) {
	if g.chance(50) {
		agent := &app{kind: daemonSet, name: g.name(string(daemonSet)), namespace: platform, class: highClass, cpu: 100, memory: 128, start: 2}
		g.secure(agent, g.security[platform].late)
		for _, h := range g.hosts {
			h.run(agent)
		}
		g.add(agent)
	}
	full := func() bool {
		offered, requested, _ := g.cpu()
		return requested*100 >= offered*percent
	}
	run := func(a *app) {
		for len(a.hosts) < a.replicas && (!full() || g.redundant && len(a.hosts) < 2) {
			if !g.place(a) {
				break
			}
		}
		if len(a.hosts) > 0 {
			g.add(a)
		}
	}
	if g.chance(40) {
		g.backend = g.drawBackend()
		run(g.backend)
	}
	if g.chance(25) {
		spare := &app{
			kind: deployment, name: g.name("spare"), namespace: shop, replicas: g.between(1, 4),
			class: spareClass, cpu: oneOf(g.dice, 500, 1000), memory: 512, start: 1,
		}
		g.secure(spare, false)
		run(spare)
	}
	// Memory can run out first, so the target may be out of reach.
	for tries := 0; tries < 200*len(g.hosts) && !full(); tries++ {
		run(g.resident())
	}
}

// resident draws a workload that runs before anything is done.
func (g *generator) resident() *app {
	kinds := slices.Concat(slices.Repeat([]kind{deployment}, 8), slices.Repeat([]kind{statefulSet}, 3))
	if g.AttachLimits {
		kinds = append(kinds, slices.Repeat([]kind{statefulSet}, 8)...)
	}
	if !g.redundant {
		kinds = append(kinds, job, barePod)
	}
	a := g.draw(oneOf(g.dice, kinds...))
	switch {
	case g.redundant:
		a.replicas, a.cpu, a.memory, a.initCPU = max(a.replicas, 2), min(a.cpu, 500), min(a.memory, 1024), min(a.initCPU, 750)
		a.port, a.pool, a.avoids, a.follows, a.toleratesCordon = 0, "", relation{}, relation{}, false
	case a.kind == deployment && a.replicas == 1 && g.Action == Loss:
		a.volumes = g.chance(40)
	}
	g.secure(a, g.security[a.namespace].late)
	return a
}

// addBacklog sometimes adds a pod that is Pending before anything is done.
func (g *generator) addBacklog() {
	if _, _, widest := g.cpu(); g.chance(15) {
		backlog := &app{
			kind: deployment, name: g.name("backlog"), namespace: shop, replicas: 1, class: politeClass, cpu: widest + 100, memory: 256, start: 2,
		}
		g.secure(backlog, false)
		g.Workloads = append(g.Workloads, Workload{g.object(backlog), []string{""}})
	}
}

func (g *generator) add(a *app) {
	a.replicas = len(a.hosts)
	w := Workload{Object: g.object(a)}
	for _, h := range a.hosts {
		w.Nodes = append(w.Nodes, h.name)
	}
	g.apps, g.Workloads = append(g.apps, a), append(g.Workloads, w)
	if a.volumes {
		g.addVolumes(a)
	}
}

func (g *generator) draw(k kind) *app {
	a := &app{
		kind: k, name: g.name(string(k)), namespace: oneOf(g.dice, shop, shop, shop, platform), replicas: 1,
		class: oneOf(g.dice, "", "", "", "", lowClass, lowClass, highClass, highClass, politeClass),
		cpu:   oneOf(g.dice, 100, 250, 250, 500, 500, 750, 1000, 1500), limitsOnly: g.chance(10),
	}
	a.memory = a.cpu * oneOf(g.dice, 1, 1, 2, 2, 3, 6)
	if g.chance(20) {
		a.sidecarCPU = oneOf(g.dice, 50, 100, 250)
	}
	if g.chance(10) {
		a.initCPU = a.cpu + 250
	}
	g.drawTimes(a)
	switch k {
	case deployment:
		a.replicas, a.strategy = oneOf(g.dice, 1, 2, 2, 3, 3, 4, 5), oneOf(g.dice, usual, usual, surgeFirst, stopFirst, recreate)
		if g.large && a.strategy == usual {
			a.replicas *= 3
		}
	case statefulSet:
		a.replicas, a.parallel, a.volumes = g.between(1, 3), g.chance(50), g.chance(60) || g.AttachLimits
	case job:
		a.replicas, a.backoffLimit, a.ignoresDisruption = g.between(1, 2), oneOf(g.dice, 0, 1, 6), g.chance(25)
	case daemonSet:
		return a
	case barePod:
	}
	g.constrain(a)
	return a
}

func (g *generator) constrain(a *app) {
	topology := func() string { return oneOf(g.dice, corev1.LabelHostname, corev1.LabelTopologyZone) }
	a.toleratesTaint, a.toleratesCordon, a.toleratesDeadNode = g.chance(30), g.chance(3), g.chance(4)
	neighbours := g.appsIn(a.namespace)
	if g.chance(10) {
		a.pool = oneOf(g.dice, g.hosts...).pool
	}
	if g.chance(10) {
		a.notInZone = oneOf(g.dice, g.hosts...).zone
	}
	if g.chance(10) {
		a.port = oneOf[int32](g.dice, 8080, 9090)
	}
	if g.chance(20) {
		a.spread, a.skew = topology(), oneOf(g.dice, 1, 1, 2)
	}
	if g.chance(15) {
		a.avoids = relation{a, oneOf(g.dice, corev1.LabelHostname, topology())}
	} else if len(neighbours) > 0 && g.chance(5) {
		a.avoids = relation{oneOf(g.dice, neighbours...), corev1.LabelHostname}
	}
	if len(neighbours) > 0 && g.chance(8) {
		a.follows = relation{oneOf(g.dice, neighbours...), topology()}
	}
}
