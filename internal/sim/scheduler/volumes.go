package scheduler

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	csitranslation "k8s.io/csi-translation-lib"
	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// Claim returns a claim of the snapshot or one added since, or nil.
func (s *Scheduler) Claim(namespace, name string) *corev1.PersistentVolumeClaim {
	claim, _ := s.listers.Core().V1().PersistentVolumeClaims().Lister().PersistentVolumeClaims(namespace).Get(name) // Not found is nil.
	return claim
}

// AddClaim creates a claim, unless there is one of that name.
func (s *Scheduler) AddClaim(claim *corev1.PersistentVolumeClaim) {
	if s.Claim(claim.Namespace, claim.Name) == nil {
		s.store(s.listers.Core().V1().PersistentVolumeClaims().Informer(), claim)
	}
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

// volumesOf returns the volumes that the pod's claims are bound to.
func (s *Scheduler) volumesOf(pod *corev1.Pod) (volumes []*corev1.PersistentVolume) {
	for _, name := range ClaimNames(pod) {
		if claim := s.Claim(pod.Namespace, name); claim != nil {
			if v := s.snapshot.Volumes.Get("", claim.Spec.VolumeName); v != nil {
				volumes = append(volumes, v)
			}
		}
	}
	return volumes
}

// unusedAttachments leaves out those of the disks that a pod mounts. Such a disk counts towards
// its node's limit through that pod, and is detached when the pod goes.
func (s *Scheduler) unusedAttachments() cluster.Set[*storagev1.VolumeAttachment] {
	return slice.Where(s.snapshot.Attachments, func(a *storagev1.VolumeAttachment) bool {
		v := s.snapshot.Volumes.Get("", ptr.Deref(a.Spec.Source.PersistentVolumeName, ""))
		return v == nil || v.Spec.ClaimRef == nil || !slices.ContainsFunc(s.snapshot.PodsOn(a.Spec.NodeName), func(pod *corev1.Pod) bool {
			return pod.Namespace == v.Spec.ClaimRef.Namespace && slices.Contains(ClaimNames(pod), v.Spec.ClaimRef.Name) && !cluster.Finished(pod)
		})
	})
}

// KeepAttached has the disks of a pod that is gone count towards the limit of the node that it had, as they do until they are detached.
// Upstream then counts a disk twice for the pod that wants it back.
func (s *Scheduler) KeepAttached(pod *corev1.Pod) {
	for _, v := range slice.Where(s.volumesOf(pod), func(v *corev1.PersistentVolume) bool { return v.Spec.CSI != nil }) {
		attachment := &storagev1.VolumeAttachment{Spec: storagev1.VolumeAttachmentSpec{
			Attacher: v.Spec.CSI.Driver, NodeName: pod.Spec.NodeName, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: &v.Name},
		}}
		attachment.Name = fmt.Sprintf("%s-%s", pod.UID, v.Name)
		s.store(s.listers.Storage().V1().VolumeAttachments().Informer(), attachment)
	}
}

// Reaches returns a test for the nodes on which the pod's bound volumes can be used.
func (s *Scheduler) Reaches(pod *corev1.Pod) func(*corev1.Node) bool {
	selectors, labelled := []*nodeaffinity.LazyErrorNodeSelector{}, &corev1.Node{}
	for _, affinity := range s.affinitiesOf(pod) {
		selectors = append(selectors, nodeaffinity.NewLazyErrorNodeSelector(affinity))
	}
	return func(node *corev1.Node) bool {
		labelled.Labels = node.Labels // Upstream shows a volume nothing else.
		return matchAll(selectors, labelled)
	}
}

// Reach is equal for pods whose bound volumes can be used on the same nodes.
type Reach string

// ReachOf returns a pod's.
func (s *Scheduler) ReachOf(pod *corev1.Pod) Reach {
	return Reach(fmt.Sprintf("%q", slice.Map(s.affinitiesOf(pod), func(affinity *corev1.NodeSelector) []byte {
		encoded, _ := affinity.Marshal() // It cannot fail for a NodeSelector.
		return encoded
	})))
}

func (s *Scheduler) affinitiesOf(pod *corev1.Pod) (affinities []*corev1.NodeSelector) {
	for _, v := range s.volumesOf(pod) {
		if stated := v.Spec.NodeAffinity; stated != nil && stated.Required != nil {
			affinities = append(affinities, stated.Required)
		}
	}
	return affinities
}

// parsedReach returns the node affinity of the pod's bound volumes. The plugin
// parses that anew for every node, which takes longer than all other filters together.
func (s *Scheduler) parsedReach(pod *corev1.Pod) (reach []*nodeaffinity.LazyErrorNodeSelector) {
	for _, v := range s.volumesOf(pod) {
		// An in-tree volume's affinity is translated first, so it is left to the plugin.
		if stated := v.Spec.NodeAffinity; !s.Unindexed && stated != nil && stated.Required != nil && (v.Spec.CSI != nil || v.Spec.Local != nil) {
			reach = append(reach, nodeaffinity.NewLazyErrorNodeSelector(stated.Required))
		}
	}
	return reach
}

func (a *Attempt) reaches(n *node) bool { return matchAll(a.reach, n.Node()) }

func matchAll(selectors []*nodeaffinity.LazyErrorNodeSelector, node *corev1.Node) bool {
	return !slices.ContainsFunc(selectors, func(selector *nodeaffinity.LazyErrorNodeSelector) bool {
		matches, _ := selector.Match(node)
		return !matches
	})
}

// CSINode returns the drivers and attach limits of a node of the snapshot or one added since, or nil.
func (s *Scheduler) CSINode(name string) *storagev1.CSINode {
	found, _ := s.listers.Storage().V1().CSINodes().Lister().Get(name) // Not found is nil.
	return found
}

// AddCSINode gives a new node its drivers and attach limits.
func (s *Scheduler) AddCSINode(drivers *storagev1.CSINode) {
	s.store(s.listers.Storage().V1().CSINodes().Informer(), drivers)
}

// Drivers returns the CSI drivers without which the pod's volumes cannot be mounted. By default the scheduler does not look for them.
func (s *Scheduler) Drivers(pod *corev1.Pod) []string {
	var drivers []string
	for _, v := range pod.Spec.Volumes {
		if v.CSI != nil {
			drivers = append(drivers, v.CSI.Driver)
		}
	}
	for _, v := range s.volumesOf(pod) {
		if driver := driverOf(v); driver != "" {
			drivers = append(drivers, driver)
		}
	}
	return drivers
}

// driverOf also knows which driver has taken over from a cloud's in-tree plugin.
func driverOf(v *corev1.PersistentVolume) string {
	if v.Spec.CSI != nil {
		return v.Spec.CSI.Driver
	}
	// Both fail for a volume that needs no driver, and then return "".
	translator := csitranslation.New()
	plugin, _ := translator.GetInTreePluginNameFromSpec(v, nil)
	driver, _ := translator.GetCSINameFromInTreeName(plugin)
	return driver
}
