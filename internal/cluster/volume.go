package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagehelper "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
)

// Shareable reports whether a claim's access modes let these pods use it from
// several nodes. With ReadWriteOnce beside it, ReadOnlyMany does so only while none writes.
func Shareable(claim *corev1.PersistentVolumeClaim, users ...*corev1.Pod) bool {
	writes := func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
			return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.Name && !v.PersistentVolumeClaim.ReadOnly
		})
	}
	has := func(mode corev1.PersistentVolumeAccessMode) bool {
		return slices.Contains(claim.Spec.AccessModes, mode)
	}
	return has(corev1.ReadWriteMany) || has(corev1.ReadOnlyMany) && (!has(corev1.ReadWriteOnce) || !slices.ContainsFunc(users, writes))
}

// AttachesOnce reports whether a claim's volume must leave one node before these
// pods can use it on another, which the scheduler does not know. It does know
// about ReadWriteOncePod, and about a volume that lives on one node.
func (s *Snapshot) AttachesOnce(claim *corev1.PersistentVolumeClaim, users ...*corev1.Pod) bool {
	if modes := claim.Spec.AccessModes; len(modes) == 0 || slices.Contains(modes, corev1.ReadWriteOncePod) || Shareable(claim, users...) {
		return false
	}
	var driver string
	if class := s.StorageClasses.Get("", storagehelper.GetPersistentVolumeClaimClass(claim)); class != nil {
		driver = class.Provisioner
	}
	if volume := s.Volumes.Get("", claim.Spec.VolumeName); volume != nil {
		if source := volume.Spec.PersistentVolumeSource; source.CSI != nil {
			driver = source.CSI.Driver
		} else if source.Local != nil || source.HostPath != nil || source.NFS != nil {
			return false
		}
	}
	known := s.CSIDrivers.Get("", driver)
	return known == nil || ptr.Deref(known.Spec.AttachRequired, true)
}
