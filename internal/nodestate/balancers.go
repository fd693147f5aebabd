package nodestate

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Our values of Kubernetes' label that takes a node out of external load balancers. Any other is someone else's.
const (
	exclusion = "slackwater"
	// exclusionOver is followed by the value that it replaced.
	exclusionOver = exclusion + "-was-"
)

// LeaveBalancers labels the node, unless it is out already. A label that parses
// as false does not count: Kubernetes' service controller keeps such a node in.
func LeaveBalancers(node *corev1.Node) {
	value, set := node.Labels[corev1.LabelNodeExcludeBalancers]
	if !set {
		metav1.SetMetaDataLabel(&node.ObjectMeta, corev1.LabelNodeExcludeBalancers, exclusion)
	} else if out, err := strconv.ParseBool(value); err == nil && !out {
		node.Labels[corev1.LabelNodeExcludeBalancers] = exclusionOver + value
	}
}

// RejoinBalancers undoes LeaveBalancers.
func RejoinBalancers(node *corev1.Node) {
	value := node.Labels[corev1.LabelNodeExcludeBalancers]
	if theirs, replaced := strings.CutPrefix(value, exclusionOver); replaced {
		node.Labels[corev1.LabelNodeExcludeBalancers] = theirs
	} else if value == exclusion {
		delete(node.Labels, corev1.LabelNodeExcludeBalancers)
	}
}
