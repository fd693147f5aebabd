package scheduler

import (
	"maps"
	"reflect"
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Shape is equal for pods that the scheduler cannot tell apart.
type Shape string

// ShapeOf returns the shape of an unbound pod.
func ShapeOf(pod *corev1.Pod) Shape {
	seen := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Labels: pod.Labels}, Spec: pod.Spec}
	// The service account's volume has a random name in every pod.
	seen.Spec.Volumes = slices.DeleteFunc(slices.Clone(pod.Spec.Volumes), func(v corev1.Volume) bool { return !Attaches(v) })
	encoded, _ := seen.Marshal() // Protobuf sorts map keys, and cannot fail for a Pod.
	// Equal strings compare at once where they share memory.
	return Shape(unique.Make(string(encoded)).Value())
}

// shaped is a pod with its shape.
type shaped struct {
	*corev1.Pod
	shape Shape
}

// ShapeOf is the function of that name, worked out once for the replicas of an owner. The pod must not change afterwards.
func (s *state) ShapeOf(pod *corev1.Pod) Shape {
	if slices.ContainsFunc(pod.Spec.Volumes, Attaches) { // It is then one of a kind.
		return ShapeOf(pod)
	}
	last := &s.parse(pod).last
	if last.Pod == nil || !maps.Equal(last.Labels, pod.Labels) || !reflect.DeepEqual(&last.Spec, &pod.Spec) {
		*last = shaped{pod, ShapeOf(pod)}
	}
	return last.shape
}

// Attaches reports whether a volume has any bearing on where its pod may go.
func Attaches(v corev1.Volume) bool {
	return v.VolumeSource != corev1.VolumeSource{} && v.Projected == nil && v.Secret == nil && v.ConfigMap == nil &&
		v.DownwardAPI == nil && v.EmptyDir == nil && v.HostPath == nil && v.Image == nil
}
