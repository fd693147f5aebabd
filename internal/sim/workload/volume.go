package workload

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	storagehelper "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/sim/admission"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// Assumption is something that had to be taken for granted about a new pod. The zero value is none.
type Assumption struct {
	What string
	// Unread is true if it is about something that a fuller input would have had.
	Unread bool
}

// UnknownVolume says why the input does not show where the volume of a claim can be used, if it does not.
// The claim is nil if there is none of that name, and mounted is true if a pod has been running with it.
func UnknownVolume(snapshot *cluster.Snapshot, namespace, name string, claim *corev1.PersistentVolumeClaim, mounted bool) Assumption {
	assume := func(unread bool, format string, args ...any) Assumption {
		return Assumption{fmt.Sprintf(format, args...) + ", so the plan assumes that the volume follows its pod to any node", unread}
	}
	switch {
	case claim == nil && (mounted || snapshot.Unseen("PersistentVolumeClaim")):
		return assume(true, "%s is not in the input", ref.Object{Kind: "PersistentVolumeClaim", Namespace: namespace, Name: name})
	case claim == nil:
		return Assumption{} // It really is missing, and the scheduler says so.
	case claim.Spec.VolumeName != "" && snapshot.Volumes.Get("", claim.Spec.VolumeName) == nil:
		return assume(true, "PersistentVolume/%s is not in the input", claim.Spec.VolumeName)
	case claim.Spec.VolumeName != "":
		return Assumption{}
	}
	className := storagehelper.GetPersistentVolumeClaimClass(claim)
	class := snapshot.StorageClasses.Get("", className)
	if kind := unseenStorage(snapshot, class); kind != "" {
		return assume(true, "the input has no %s", kind)
	}
	if claim.Status.Phase == corev1.ClaimPending && !claim.CreationTimestamp.IsZero() {
		return Assumption{} // It really has no volume yet, and the scheduler says whether that matters.
	}
	free := func(v *corev1.PersistentVolume) bool {
		return v.Spec.ClaimRef == nil && v.Spec.StorageClassName == className
	}
	if class != nil && !snapshot.WaitsForPod(claim) || class == nil && slices.ContainsFunc(snapshot.Volumes, free) {
		return assume(false, "a claim of class %s gets its volume before its pod gets a node", cmp.Or(className, `""`))
	}
	return Assumption{}
}

// unseenStorage names a kind without which the scheduler finds no volume for a claim of this class, which may be nil.
func unseenStorage(snapshot *cluster.Snapshot, class *storagev1.StorageClass) string {
	needed := []string{"StorageClass", "PersistentVolume"}
	if class != nil {
		switch driver := snapshot.CSIDrivers.Get("", class.Provisioner); {
		case class.Provisioner == storagehelper.NotSupportedProvisioner:
			needed = []string{"PersistentVolume"}
		case driver != nil && ptr.Deref(driver.Spec.StorageCapacity, false):
			needed = []string{"CSIStorageCapacity"}
		default:
			return ""
		}
	}
	return slice.First(needed, snapshot.Unseen)
}

// EphemeralQuota is given a quota's answer to the claim of an ephemeral volume, which is nil if it was admitted.
func EphemeralQuota(refusal *admission.Refusal) Assumption {
	if refusal == nil {
		return Assumption{}
	}
	return Assumption{What: fmt.Sprintf("%s may have no room for the claim of an ephemeral volume", refusal.By)}
}
