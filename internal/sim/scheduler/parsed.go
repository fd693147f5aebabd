package scheduler

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/internal/cluster"
)

// parsed is a pod's affinity terms and summed requests. Working those out takes longer than placing the pod, so replicas share them.
type parsed struct {
	*framework.PodInfo
	requests cluster.Amounts
	last     shaped
}

// parseKey groups the pods that are likely to parse alike. Those that have started also state their requests in their status.
type parseKey struct {
	namespace, owner string
	started          bool
}

// parse leaves out affinity terms that do not parse, as upstream does. Its answer is shared, and must not be changed.
func (s *state) parse(pod *corev1.Pod) *parsed {
	key := parseKey{namespace: pod.Namespace, started: len(pod.Status.ContainerStatuses) > 0}
	if len(pod.OwnerReferences) > 0 {
		key.owner = pod.OwnerReferences[0].Name
	}
	last := s.lastParsed[key]
	if last == nil || !parseAlike(last.Pod, pod) {
		info, _ := framework.NewPodInfo(new(*pod)) // The caller may go on to set other fields.
		info.CalculateResource()
		last = &parsed{PodInfo: info}
		s.lastParsed[key] = last
	}
	return last
}

// parseAlike compares every field that a PodInfo is worked out from, but for the namespace.
func parseAlike(a, b *corev1.Pod) bool {
	x, y := ptr.Deref(a.Spec.Affinity, corev1.Affinity{}), ptr.Deref(b.Spec.Affinity, corev1.Affinity{})
	return cluster.SameRequests(a, b) && cluster.Same(x.PodAffinity, y.PodAffinity) && cluster.Same(x.PodAntiAffinity, y.PodAntiAffinity)
}

// podInfo returns upstream's record of a pod.
func (s *state) podInfo(pod *corev1.Pod) *framework.PodInfo {
	info := *s.parse(pod).PodInfo
	info.Pod = pod
	return &info
}

// Requests is cluster.Requests. Replicas share one Amounts, which must not be changed.
func (s *state) Requests(pod *corev1.Pod) cluster.Amounts {
	p := s.parse(pod)
	if p.requests == nil {
		p.requests = cluster.Requests(pod)
	}
	return p.requests
}
