package sim

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/sim/admission"
	"github.com/slackwater-dev/slackwater/internal/sim/workload"
)

// makeSchedulable does what other controllers do for a new pod, and takes out of it whatever the model cannot follow.
func makeSchedulable(s *Sim, p *Pod) {
	spec := &p.Spec
	s.Coverage.DropDevices(spec)
	if spec.NodeName != "" {
		// It skips the scheduler. The kubelet checks room, but neither cordons nor NoSchedule taints.
		spec.Affinity = spec.Affinity.DeepCopy()
		workload.PinToNode(p.Pod, spec.NodeName)
		anyTaint := corev1.Toleration{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}
		spec.NodeName, spec.PreemptionPolicy, spec.Tolerations = "", new(corev1.PreemptNever), append(slices.Clone(spec.Tolerations), anyTaint)
	}
	if s.Snapshot.Unseen("Namespace") && spec.Affinity != nil {
		spec.Affinity = inAnyNamespace(spec.Affinity)
	}
	if owner, found := s.Snapshot.OwnerOf(p.Pod); found && p.Replica.From == nil {
		createClaims(s, p, owner)
	}
	var volumes []corev1.Volume
	for _, volume := range spec.Volumes {
		if volume.Ephemeral != nil && volume.Ephemeral.VolumeClaimTemplate != nil {
			volume = createEphemeralClaim(s, p, volume)
		}
		if source := volume.PersistentVolumeClaim; source != nil {
			claim := claimName{p.Namespace, source.ClaimName}
			stored := s.Scheduler.Claim(claim.namespace, claim.name)
			if unknown := workload.UnknownVolume(s.Snapshot, claim.namespace, claim.name, stored, p.Replica.From != nil); unknown.What != "" {
				s.Assume(p.Replica, unknown)
				continue
			}
			s.Kubelets.newUsers[claim] = append(s.Kubelets.newUsers[claim], p)
		}
		volumes = append(volumes, volume)
	}
	spec.Volumes = volumes
}

// inAnyNamespace lets a pod follow others wherever they are, as no Namespace in the input has the labels that it selects.
func inAnyNamespace(affinity *corev1.Affinity) *corev1.Affinity {
	if affinity.PodAffinity == nil {
		return affinity
	}
	affinity = affinity.DeepCopy()
	terms := affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	for i := range terms {
		if terms[i].NamespaceSelector != nil {
			terms[i].NamespaceSelector = &metav1.LabelSelector{}
		}
	}
	return affinity
}

// createClaims does what a StatefulSet does before it creates a pod. If a claim is refused, so is the pod.
func createClaims(s *Sim, p *Pod, owner cluster.Workload) {
	for _, claim := range s.ClaimsOf(owner, p.Name) {
		if p.Refusal == nil && s.Scheduler.Claim(claim.Namespace, claim.Name) == nil {
			p.NewClaims = append(p.NewClaims, claim)
			if p.Refusal = admission.ClaimOutOfRange(s.Snapshot, claim); p.Refusal == nil {
				p.Refusal = s.book(claim)
			}
		}
		addClaim(s, claim)
	}
}

// createEphemeralClaim returns the volume with the claim that each pod gets afresh.
func createEphemeralClaim(s *Sim, p *Pod, volume corev1.Volume) corev1.Volume {
	template := volume.Ephemeral.VolumeClaimTemplate
	claim := &corev1.PersistentVolumeClaim{Spec: template.Spec}
	claim.Annotations = template.Annotations // One of them may name the class.
	claim.Namespace, claim.Name = p.Namespace, fmt.Sprintf("%s-%s", p.UID, volume.Name)
	claim = admission.Claim(s.Snapshot, claim)
	addClaim(s, claim)
	p.NewClaims = append(p.NewClaims, claim)
	p.Refusal = cmp.Or(p.Refusal, admission.ClaimOutOfRange(s.Snapshot, claim))
	// A replacement gets the quota of the claim that goes with its predecessor, unless that stays: for a surge, or on a dead node.
	// Old pods of a rollout free theirs in their own time.
	if old := p.Replica.First; p.Replica.From == nil || !old.Ended() || s.Lingers(old.Pod) {
		s.Assume(p.Replica, workload.EphemeralQuota(s.book(claim)))
	}
	volume.VolumeSource = corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}}
	return volume
}

func addClaim(s *Sim, claim *corev1.PersistentVolumeClaim) {
	s.Kubelets.NewClaims = append(s.Kubelets.NewClaims, claim)
	s.Scheduler.AddClaim(claim)
}
