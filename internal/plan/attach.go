package plan

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagehelper "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/scheduler"
)

// The scheduler does not know that a ReadWriteOnce disk attaches to one node at
// a time. It may put a second user on another node, where that never starts.

type claimName struct{ namespace, name string }

// attach says why a pod that has a node cannot start there, or returns "".
func (s *sim) attach(p *pod) string {
	for _, name := range scheduler.ClaimNames(p.Pod) {
		holders := where(s.sharers(p, name), func(other *pod) bool { return other.phase == up && other.Status.Phase == corev1.PodRunning })
		switch {
		case len(holders) == 0:
		case holders[0].Spec.NodeName != p.Spec.NodeName:
			return fmt.Sprintf("claim %s is ReadWriteOnce, and %s has it attached to %s", name, holders[0].replica.Pod, holders[0].Spec.NodeName)
		case !p.replica.excused && !keepsCompany(p.Pod):
			s.risk(result.Harmful, "pods of %s share ReadWriteOnce claim %s, and one that lands on another node cannot start", p.replica.Workload, name)
		}
	}
	return ""
}

// sharers returns the other pods, running or yet to, that mount a claim which attaches to one node only.
func (s *sim) sharers(p *pod, name string) []*pod {
	claim := claimName{p.Namespace, name}
	others := where(s.newUsers[claim], func(other *pod) bool { return other != p && other.phase != gone })
	stored := where(s.usersOf(claim), func(other *corev1.Pod) bool { return other.UID != p.UID && s.Scheduler.Bound(other) })
	if len(others)+len(stored) == 0 || !s.attachesOnce(claim) {
		return nil
	}
	for _, other := range stored {
		others = append(others, s.track(other))
	}
	return others
}

// sharesDisk reports whether a pod that fits may still fail to start.
func (s *sim) sharesDisk(p *pod) bool {
	return slices.ContainsFunc(scheduler.ClaimNames(p.Pod), func(name string) bool { return len(s.sharers(p, name)) > 0 })
}

func (w *world) usersOf(claim claimName) []*corev1.Pod {
	if w.users == nil {
		w.users = map[claimName][]*corev1.Pod{}
		for _, pod := range w.snapshot.Pods {
			for _, name := range scheduler.ClaimNames(pod) {
				w.users[claimName{pod.Namespace, name}] = append(w.users[claimName{pod.Namespace, name}], pod)
			}
		}
	}
	return w.users[claim]
}

// attachesOnce is true of a ReadWriteOnce claim, unless its volume is known to need no attaching.
func (w *world) attachesOnce(name claimName) bool {
	claim := w.Scheduler.Claim(name.namespace, name.name)
	if claim == nil || !slices.Equal(claim.Spec.AccessModes, []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}) {
		return false
	}
	var driver string
	if class := w.snapshot.StorageClasses.Get("", storagehelper.GetPersistentVolumeClaimClass(claim)); class != nil {
		driver = class.Provisioner
	}
	if volume := w.snapshot.Volumes.Get("", claim.Spec.VolumeName); volume != nil {
		if source := volume.Spec.PersistentVolumeSource; source.CSI != nil {
			driver = source.CSI.Driver
		} else if source.Local != nil || source.HostPath != nil || source.NFS != nil {
			return false
		}
	}
	known := w.snapshot.CSIDrivers.Get("", driver)
	return known == nil || ptr.Deref(known.Spec.AttachRequired, true)
}

// keepsCompany reports whether the pod must share its node with some other, the usual way to share a disk.
func keepsCompany(pod *corev1.Pod) bool {
	affinity := ptr.Deref(ptr.Deref(pod.Spec.Affinity, corev1.Affinity{}).PodAffinity, corev1.PodAffinity{})
	return slices.ContainsFunc(affinity.RequiredDuringSchedulingIgnoredDuringExecution, func(term corev1.PodAffinityTerm) bool {
		return term.TopologyKey == corev1.LabelHostname
	})
}
