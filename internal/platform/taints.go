package platform

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/slice"
)

// ScaleDownTaint is on a node that the cluster autoscaler is removing. Load balancers leave such a node out.
const ScaleDownTaint = "ToBeDeletedByClusterAutoscaler"

// remover is a tool that empties nodes, and how it marks the one that it has chosen.
type remover struct {
	name string
	// taint is the start of its taints' keys.
	taint string
	// label counts only on a cordoned node.
	label string
	// forced is true if it acts because the cloud is about to stop the machine.
	forced bool
}

var removers = []remover{
	// kubernetes-sigs/karpenter, pkg/apis/v1/taints.go: "disrupted" since v1, and "disruption" before.
	{name: "Karpenter", taint: "karpenter.sh/disrupt"},
	// kubernetes-sigs/cluster-autoscaler, pkg/utils/taints.
	{name: "the cluster autoscaler", taint: ScaleDownTaint},
	// aws/aws-node-termination-handler, pkg/node/node.go. By default it does not taint.
	{name: "aws-node-termination-handler", taint: "aws-node-termination-handler/", label: "aws-node-termination-handler/event-id", forced: true},
	// GoogleCloudPlatform/k8s-node-termination-handler, and GKE's own.
	{name: "GKE's termination handler", taint: "cloud.google.com/impending-node-termination", forced: true},
	// MicrosoftDocs/azure-aks-docs, articles/aks/node-auto-drain.md.
	{name: "AKS auto-drain", taint: "remediator.kubernetes.azure.com/unschedulable", forced: true},
}

func (r remover) owns(taint corev1.Taint) bool { return strings.HasPrefix(taint.Key, r.taint) }

func (r remover) empties(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, r.owns) || node.Spec.Unschedulable && node.Labels[r.label] != ""
}

// AboutToStop reports whether a termination handler is emptying the node. None of them says how much time is left.
func AboutToStop(node *corev1.Node) bool {
	return slices.ContainsFunc(removers, func(r remover) bool { return r.forced && r.empties(node) })
}

// Remover names the tool, other than Slackwater, that is emptying the node. It returns "" if none is.
func Remover(node *corev1.Node) string {
	return slice.First(removers, func(r remover) bool { return r.empties(node) }).name
}

// stateTaints are the starts of the other keys that come and go with a node's health and age.
var stateTaints = []string{
	"node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "DeletionCandidateOfClusterAutoscaler", "karpenter.sh/unregistered",
	"slackwater.dev/guard",
}

// Transient reports whether a taint tells of a node's state, rather than of what it is for.
func Transient(taint corev1.Taint) bool {
	return slices.ContainsFunc(stateTaints, func(prefix string) bool { return strings.HasPrefix(taint.Key, prefix) }) ||
		slices.ContainsFunc(removers, func(r remover) bool { return r.owns(taint) })
}
