package nodestate

import (
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

// SurgeAnnotation marks a pod that a drain released from its ReplicaSet, so
// that the ReplicaSet would start a replacement. It holds a Surge.
const SurgeAnnotation = "slackwater.dev/surge"

// Surge is all that a later run needs to finish or undo a pod's release.
type Surge struct {
	Version    int    `json:"version"`
	Deployment string `json:"deployment"`
	// Hash is the pod-template-hash label that was taken off.
	Hash string `json:"hash"`
}

// Annotation returns the value of SurgeAnnotation that holds the record.
func (s Surge) Annotation() string {
	s.Version = Version
	text, _ := json.Marshal(s) // Strings and a number cannot fail.
	return string(text)
}

// SurgeOf returns the record of a pod that is released now. A pod that has its
// label back belongs to its ReplicaSet again, whatever the annotation says.
func SurgeOf(pod *corev1.Pod) (Surge, bool) {
	text, marked := pod.Annotations[SurgeAnnotation]
	if !marked || pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] != "" {
		return Surge{}, false
	}
	var surge Surge
	err := json.Unmarshal([]byte(text), &surge)
	return surge, err == nil && surge.Version == Version && surge.Deployment != ""
}
