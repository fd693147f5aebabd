package cluster

import corev1 "k8s.io/api/core/v1"

// DigestAnnotation is on the pod template of every workload that was read. It
// holds a short digest of the whole template, taken before fields such as env
// values were dropped. It is never written to a cluster.
const DigestAnnotation = "slackwater.dev/template-digest"

// TemplateDigest is equal for a manifest and the object made from it, and for a
// Deployment and its current ReplicaSet. It is "" for a template built in memory.
func TemplateDigest(template *corev1.PodTemplateSpec) string {
	return template.Annotations[DigestAnnotation]
}
