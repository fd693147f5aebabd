package nodestate

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// exclusion is our value of Kubernetes' label that takes a node out of external load balancers. Any other is someone else's.
const exclusion = "slackwater"

// LeaveBalancers labels the node, unless it is out already. A label that parses
// as false does not count: Kubernetes' service controller keeps such a node in.
func LeaveBalancers(node *corev1.Node, mark *Drain) {
	value, set := node.Labels[corev1.LabelNodeExcludeBalancers]
	if out, err := strconv.ParseBool(value); !set || err == nil && !out {
		mark.BalancerLabel = value
		metav1.SetMetaDataLabel(&node.ObjectMeta, corev1.LabelNodeExcludeBalancers, exclusion)
	}
}

// RejoinBalancers undoes LeaveBalancers. The mark may be nil.
func RejoinBalancers(node *corev1.Node, mark *Drain) {
	switch {
	case node.Labels[corev1.LabelNodeExcludeBalancers] != exclusion:
	case mark != nil && mark.BalancerLabel != "":
		node.Labels[corev1.LabelNodeExcludeBalancers] = mark.BalancerLabel
	default:
		delete(node.Labels, corev1.LabelNodeExcludeBalancers)
	}
}
