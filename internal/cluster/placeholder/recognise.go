// Package placeholder knows the pods that exist only to hold room.
package placeholder

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/nodestate"
)

// Is reports whether the pod exists to be displaced: it is one of ours, or has
// negative priority and only pauses or sleeps.
func Is(pod *corev1.Pod) bool {
	return Ours(pod) || cluster.Priority(pod) < 0 && Idle(&pod.Spec)
}

// Ours reports whether a Headroom or a drain made the pod.
func Ours(pod *corev1.Pod) bool {
	return pod.Labels[nodestate.HeadroomLabel] != "" || pod.Labels[nodestate.ReserveLabel] != ""
}

// Idle reports whether every container only pauses or sleeps.
func Idle(spec *corev1.PodSpec) bool {
	for i := range spec.Containers {
		if c := &spec.Containers[i]; !Pauses(c) && !slices.Equal(c.Command, []string{cluster.SleepCommand}) {
			return false
		}
	}
	return len(spec.Containers) > 0
}

// Pauses reports whether the container runs Kubernetes' pause program, which
// exits as soon as it is signalled.
func Pauses(c *corev1.Container) bool {
	image, _, _ := strings.Cut(c.Image, "@")
	name, _, _ := strings.Cut(path.Base(image), ":")
	return slices.Contains([]string{"pause", "pause-amd64", "pause-arm64"}, name)
}
