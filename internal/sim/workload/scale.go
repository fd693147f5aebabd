package workload

import (
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/sim/admission"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// Autoscalers finds each workload's HorizontalPodAutoscaler.
type Autoscalers map[ref.Object]*autoscalingv2.HorizontalPodAutoscaler

// AutoscalersOf indexes a snapshot's autoscalers by their target.
func AutoscalersOf(snapshot *cluster.Snapshot) Autoscalers {
	index := Autoscalers{}
	for _, a := range snapshot.Autoscalers {
		index[TargetOf(a)] = a
	}
	return index
}

// TargetOf names the workload that an autoscaler scales.
func TargetOf(a *autoscalingv2.HorizontalPodAutoscaler) ref.Object {
	return ref.Object{Kind: a.Spec.ScaleTargetRef.Kind, Namespace: a.Namespace, Name: a.Spec.ScaleTargetRef.Name}
}

// Scaled returns a copy of a Replicated workload with another count.
func Scaled(w cluster.Workload, replicas int) cluster.Object {
	scaled, _ := cluster.AsWorkload(w.Object.DeepCopyObject().(cluster.Object))
	if scaled.ReplicasField != nil {
		*scaled.ReplicasField = new(int32(replicas))
	}
	return scaled.Object
}

// Scale is how many replicas a workload has now, and the range in which they move.
type Scale struct {
	Now, Fewest, Most int
	// Autoscaler is nil if the count is fixed.
	Autoscaler *autoscalingv2.HorizontalPodAutoscaler
}

// ScaleOf returns a workload's scale. One that is set to 0 stays there, as its autoscaler stands back.
func (a Autoscalers) ScaleOf(w cluster.Workload) Scale {
	autoscaler := a[w.Ref]
	if autoscaler == nil || w.Replicas <= 0 {
		n := max(0, w.Replicas)
		return Scale{Now: n, Fewest: n, Most: n}
	}
	fewest := max(1, int(ptr.Deref(autoscaler.Spec.MinReplicas, 1)))
	most := max(fewest, int(autoscaler.Spec.MaxReplicas))
	return Scale{Now: min(max(w.Replicas, fewest), most), Fewest: fewest, Most: most, Autoscaler: autoscaler}
}

// Typical returns a new pod of the workload as admission would store it, with
// what webhooks added to those that run.
func Typical(snapshot *cluster.Snapshot, w cluster.Workload) (*corev1.Pod, *admission.Refusal) {
	return AdmitLike(snapshot, NewPod(w, w.Ref.Name+"-0"), Sibling(snapshot, w))
}

// Sibling returns a pod of the workload for AdmitLike, or nil. A DaemonSet's
// pod would pass on its node.
func Sibling(snapshot *cluster.Snapshot, w cluster.Workload) *corev1.Pod {
	if w.Ref.Kind == "DaemonSet" {
		return nil
	}
	return slice.First(snapshot.PodsOf(w.Ref), cluster.Active)
}

// OnePerNode reports whether a host port or required anti-affinity keeps two
// such pods off one node, whichever revision they are of.
func OnePerNode(pod *corev1.Pod) bool {
	return cluster.HasHostPort(pod) || slices.ContainsFunc(AntiAffinity(&pod.Spec), func(t corev1.PodAffinityTerm) bool {
		here := len(t.Namespaces) == 0 || slices.Contains(t.Namespaces, pod.Namespace)
		return here && len(t.MatchLabelKeys) == 0 && cluster.Matches(t.LabelSelector, pod.Labels)
	})
}

// AntiAffinity returns a pod's required anti-affinity terms.
func AntiAffinity(spec *corev1.PodSpec) []corev1.PodAffinityTerm {
	if spec.Affinity == nil || spec.Affinity.PodAntiAffinity == nil {
		return nil
	}
	return spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
}
