package generate

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const diskClass, diskDriver = "zonal", "disk.example.com"

func (g *generator) storageClass() {
	g.emit(&storagev1.StorageClass{
		ObjectMeta: g.meta("", diskClass, nil), Provisioner: diskDriver, VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	})
}

func claimSpec(volume string) corev1.PersistentVolumeClaimSpec {
	return corev1.PersistentVolumeClaimSpec{
		AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("20Gi")}},
		StorageClassName: new(diskClass), VolumeName: volume,
	}
}

// disk makes a claim that is bound to a volume in one zone.
func (g *generator) disk(namespace, name, zone string) {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: g.meta(namespace, name, nil)}
	claim.Annotations = map[string]string{"pv.kubernetes.io/bind-completed": "yes"}
	claim.Spec, claim.Status.Phase = claimSpec("pvc-"+string(claim.UID)), corev1.ClaimBound
	g.emit(claim)
	g.emit(&corev1.PersistentVolume{
		ObjectMeta: g.meta("", claim.Spec.VolumeName, nil),
		Spec: corev1.PersistentVolumeSpec{
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: diskDriver, VolumeHandle: "vol-" + g.hex(17)}},
			Capacity:               claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes, StorageClassName: diskClass,
			ClaimRef: &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: namespace, Name: name, UID: claim.UID},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{in(corev1.LabelTopologyZone, zone)},
			}}}},
		},
		Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeBound},
	})
}
