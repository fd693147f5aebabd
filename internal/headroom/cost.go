package headroom

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
)

const (
	// HoursPerMonth is a twelfth of a year, as the clouds' calculators have it.
	HoursPerMonth = 730
	// AnyNode stands in Prices.Nodes for every instance type that is not named there.
	AnyNode = "default"
)

// Prices are for one hour, in any one currency.
type Prices struct {
	// CPU and GiB are what a requested core and gibibyte cost, where requests are billed.
	CPU, GiB float64
	// Nodes has the price of a node, by instance type.
	Nodes map[string]float64
}

// Cost is what a Headroom costs an hour, under each way of billing. It is nil where a price is missing.
type Cost struct {
	ByRequest *float64
	// ByNode charges each placeholder its largest share of any resource of its node.
	ByNode *float64
}

func (p Prices) of(snapshot *cluster.Snapshot, placeholders []*corev1.Pod) (cost Cost) {
	var byRequest, byNode float64
	priced := len(p.Nodes) > 0
	for _, pod := range placeholders {
		requests, node := cluster.Requests(pod), snapshot.Node(pod.Spec.NodeName)
		byRequest += p.CPU*float64(requests[corev1.ResourceCPU])/1000 + p.GiB*float64(requests[corev1.ResourceMemory])/(1<<30)
		price, known := p.Nodes[node.Labels[corev1.LabelInstanceTypeStable]]
		if !known {
			price, known = p.Nodes[AnyNode]
		}
		byNode, priced = byNode+price*share(requests, node), priced && known
	}
	if p.CPU > 0 || p.GiB > 0 {
		cost.ByRequest = &byRequest
	}
	if priced {
		cost.ByNode = &byNode
	}
	return cost
}

func share(requests cluster.Amounts, node *corev1.Node) (largest float64) {
	offers := cluster.AmountsOf(node.Status.Allocatable)
	for name, amount := range requests {
		largest = max(largest, float64(amount)/float64(max(amount, offers[name])))
	}
	return largest
}
