package scheduler

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Claim returns a claim of the snapshot or one added since, or nil.
func (s *Scheduler) Claim(namespace, name string) *corev1.PersistentVolumeClaim {
	claim, err := s.listers.Core().V1().PersistentVolumeClaims().Lister().PersistentVolumeClaims(namespace).Get(name)
	if err != nil {
		return nil
	}
	return claim
}

// AddClaim creates a claim, unless there is one of that name.
func (s *Scheduler) AddClaim(claim *corev1.PersistentVolumeClaim) {
	if s.Claim(claim.Namespace, claim.Name) != nil {
		return
	}
	// A store fails only for an object without metadata.
	store := s.listers.Core().V1().PersistentVolumeClaims().Informer().GetIndexer()
	_ = store.Add(versioned(claim))
	s.OnUndo(func() { _ = store.Delete(claim) })
}

// HasUnboundClaim reports whether placing the pod also chooses a volume for it.
func (s *Scheduler) HasUnboundClaim(pod *corev1.Pod) bool {
	return slices.ContainsFunc(ClaimNames(pod), func(name string) bool {
		claim := s.Claim(pod.Namespace, name)
		return claim != nil && claim.Spec.VolumeName == ""
	})
}

// ClaimNames returns the claims that the pod mounts.
func ClaimNames(pod *corev1.Pod) []string {
	var claims []string
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			claims = append(claims, volume.PersistentVolumeClaim.ClaimName)
		}
	}
	return claims
}
