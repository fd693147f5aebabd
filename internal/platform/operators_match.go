package platform

import (
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/slackwater-dev/slackwater/internal/slice"
)

// signature recognises an operator's objects by all of the parts that are set. The zero one matches nothing.
type signature struct {
	owner schema.GroupKind
	// name is a pattern for path.Match.
	name string
	// Any one of labels is enough. A budget has them in its selector.
	labels []podLabel
}

// A podLabel with no value stands for any.
type podLabel struct{ key, value string }

func hasAny(have map[string]string, wanted []podLabel) bool {
	return slices.ContainsFunc(wanted, func(l podLabel) bool { return have[l.key] != "" && (l.value == "" || have[l.key] == l.value) })
}

func (s signature) matches(o *metav1.ObjectMeta, labels map[string]string) bool {
	if s.labels != nil && !hasAny(labels, s.labels) {
		return false
	}
	if named, _ := path.Match(s.name, o.Name); s.name != "" && !named {
		return false
	}
	if s.owner.Empty() {
		return s.labels != nil
	}
	return slices.ContainsFunc(o.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.Kind == s.owner.Kind && schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).Group == s.owner.Group
	})
}

// OperatorOf returns the operator that manages a pod, or nil if it is none of the table's.
func OperatorOf(pod *corev1.Pod) *Operator {
	return slice.First(operators, func(o *Operator) bool { return o.pods.matches(&pod.ObjectMeta, pod.Labels) })
}

// OperatorOfBudget returns the operator that opens and closes a budget, or nil if it is none of the table's.
func OperatorOfBudget(budget *policyv1.PodDisruptionBudget) *Operator {
	if budget.Spec.Selector == nil {
		return nil
	}
	return slice.First(operators, func(o *Operator) bool { return o.budgets.matches(&budget.ObjectMeta, budget.Spec.Selector.MatchLabels) })
}

// Primary reports whether the pod's operator gives its role to another pod before it may leave.
func Primary(pod *corev1.Pod) bool {
	o := OperatorOf(pod)
	return o != nil && o.Opens == Switchover && hasAny(pod.Labels, o.budgets.labels)
}

// ServesVolumes reports whether the pod serves the volumes of its node. It is needed until they are detached, and nowhere else.
func ServesVolumes(pod *corev1.Pod) bool {
	o := OperatorOf(pod)
	return o != nil && o.Driver != ""
}

// StoresReplicas reports whether the pod keeps, on its node, copies of other pods' volumes.
func StoresReplicas(pod *corev1.Pod) bool {
	o := OperatorOf(pod)
	return o != nil && (o.Opens == Detach || o.Opens == SameNode)
}

// RoleLabels returns the keys of the labels that a switchover exchanges.
func (o *Operator) RoleLabels() (keys []string) {
	for _, l := range o.budgets.labels {
		keys = append(keys, l.key)
	}
	return keys
}

// SeesClosed reports whether the operator takes the node to be draining.
func (o *Operator) SeesClosed(node *corev1.Node) bool {
	return node.Spec.Unschedulable || slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return slices.Contains(o.Taints, t.Key) })
}
