package admission

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	storageutil "k8s.io/kubernetes/pkg/apis/storage/util"

	"github.com/slackwater-dev/slackwater/internal/cluster"
)

// Claim returns a new claim as the API server would store it: one that names no
// class gets the newest default.
func Claim(snapshot *cluster.Snapshot, submitted *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	claim := submitted.DeepCopy()
	Default(claim)
	var newest *storagev1.StorageClass
	for _, class := range snapshot.StorageClasses {
		if storageutil.IsDefaultAnnotation(class.ObjectMeta) && (newest == nil || newest.CreationTimestamp.Before(&class.CreationTimestamp)) {
			newest = class
		}
	}
	if claim.Spec.StorageClassName == nil && newest != nil {
		claim.Spec.StorageClassName = &newest.Name
	}
	return claim
}
