package scheduler

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// strays are the nodes that may be in a domain of a spread that they were not in, in the snapshot. After an upgrade, all are.
type strays struct {
	all nodeSet
	// labelled has them by label key and value. A key is added when a spread first needs it.
	labelled map[string]map[string]nodeSet
}

type nodeSet map[*node]bool

// strayed is false of a node that has only gained taints, which can take it out of a spread but never into one.
func (n *node) strayed() bool {
	now, was := n.Node(), n.original
	if was == nil || was == now {
		return was == nil
	}
	return !maps.Equal(now.Labels, was.Labels) ||
		slices.ContainsFunc(was.Spec.Taints, func(t corev1.Taint) bool { return !slices.Contains(now.Spec.Taints, t) })
}

// note adds a node that has strayed.
func (x strays) note(n *node) {
	if n.strayed() {
		x.all[n] = true
		for key := range x.labelled {
			x.file(key, n)
		}
	}
}

// forget is called before a node changes or goes.
func (x strays) forget(n *node) {
	delete(x.all, n)
	for key, domains := range x.labelled {
		value := n.Node().Labels[key]
		if delete(domains[value], n); len(domains[value]) == 0 {
			delete(domains, value)
		}
	}
}

func (x strays) file(key string, n *node) {
	domains, value := x.labelled[key], n.Node().Labels[key]
	if domains[value] == nil {
		domains[value] = nodeSet{}
	}
	domains[value][n] = true
}

// by returns the strays of each value of a label.
func (x strays) by(key string) map[string]nodeSet {
	if x.labelled[key] == nil {
		x.labelled[key] = map[string]nodeSet{}
		for n := range x.all {
			x.file(key, n)
		}
	}
	return x.labelled[key]
}
