package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// NodeDisruption records one incident on one node, and is kept after the node
// is gone. The controller writes it; creating one does nothing.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=nd,categories=slackwater
// +kubebuilder:printcolumn:name=Node,type=string,JSONPath=`.spec.nodeName`
// +kubebuilder:printcolumn:name=Cause,type=string,JSONPath=`.spec.cause`
// +kubebuilder:printcolumn:name=Phase,type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name=Stops,type=string,JSONPath=`.status.summary`
// +kubebuilder:printcolumn:name=Down,type=integer,JSONPath=`.status.downSeconds`,description="Seconds for which the node was silent"
// +kubebuilder:printcolumn:name=Deadline,type=string,JSONPath=`.spec.deadline`,priority=1
// +kubebuilder:printcolumn:name=Dry-Run,type=boolean,JSONPath=`.spec.dryRun`,priority=1
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type NodeDisruption struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec NodeDisruptionSpec `json:"spec"`
	// Status is not a subresource, so that an incident and its pods are stored in one write.
	// +optional
	Status NodeDisruptionStatus `json:"status,omitzero"`
}

// NodeDisruptionList is a list of NodeDisruptions.
//
// +kubebuilder:object:root=true
type NodeDisruptionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeDisruption `json:"items"`
}

// Cause is what began an incident.
//
// +kubebuilder:validation:Enum=Preemption;Maintenance;Restart;Lost
type Cause string

// The causes.
const (
	// CausePreemption means that the cloud gave notice that it takes the machine back.
	CausePreemption Cause = "Preemption"
	// CauseMaintenance means that the cloud gave notice of a planned stop.
	CauseMaintenance Cause = "Maintenance"
	// CauseRestart means that the machine or its container runtime started afresh, with no notice.
	CauseRestart Cause = "Restart"
	// CauseLost means that the Node was deleted while it had pods, with no notice.
	CauseLost Cause = "Lost"
)

// NodeDisruptionSpec says what happened to which machine.
type NodeDisruptionSpec struct {
	// +kubebuilder:validation:MinLength=1
	NodeName string `json:"nodeName"`
	Cause    Cause  `json:"cause"`
	// Deadline is when the notice said that the machine would stop.
	Deadline *metav1.Time `json:"deadline,omitempty"`
	// NoticeID is the id of that notice.
	NoticeID string `json:"noticeID,omitempty"`
	// BootID is the boot that the incident ended, or threatened.
	BootID     string `json:"bootID,omitempty"`
	ProviderID string `json:"providerID,omitempty"`
	// DryRun is true if the controller only recorded what it would have done.
	DryRun bool `json:"dryRun,omitempty"`
}

// Phase is where an incident stands.
//
// +kubebuilder:validation:Enum=Noticed;Cancelled;Gone;Returned
type Phase string

// The phases.
const (
	// PhaseNoticed means that a notice is in force.
	PhaseNoticed Phase = "Noticed"
	// PhaseCancelled means that the notice was withdrawn or lapsed, and the machine ran on.
	PhaseCancelled Phase = "Cancelled"
	// PhaseGone means that the Node was deleted.
	PhaseGone Phase = "Gone"
	// PhaseReturned means that a machine is running under the node's name again.
	PhaseReturned Phase = "Returned"
)

// NodeDisruptionStatus says how the incident went.
type NodeDisruptionStatus struct {
	Phase Phase `json:"phase,omitempty"`
	// NoticedAt is when the controller learnt of the incident.
	NoticedAt *metav1.Time `json:"noticedAt,omitempty"`
	// DownAt is the node's last heartbeat. It is unset if the node came back
	// before Kubernetes missed it.
	DownAt *metav1.Time `json:"downAt,omitempty"`
	// EndedAt is when the incident reached its present phase, unless that is Noticed.
	EndedAt *metav1.Time `json:"endedAt,omitempty"`
	// DownSeconds is the time from DownAt to the node's return.
	DownSeconds *int64 `json:"downSeconds,omitempty"`
	// NewBootID is the boot with which the node returned.
	NewBootID string `json:"newBootID,omitempty"`
	// Summary counts the pods by how they stopped.
	Summary string `json:"summary,omitempty"`
	// +listType=atomic
	Pods []PodStop `json:"pods,omitempty"`
}

// Stop is how a pod's containers ended.
//
// +kubebuilder:validation:Enum=Graceful;CutShort;NoSignal;Unknown
type Stop string

// The ways to stop.
const (
	// StopGraceful means that the pod exited by itself after SIGTERM.
	StopGraceful Stop = "Graceful"
	// StopCutShort means that the pod got SIGTERM, and was killed before it had finished.
	StopCutShort Stop = "CutShort"
	// StopNoSignal means that the pod died without being told to stop.
	StopNoSignal Stop = "NoSignal"
	// StopUnknown means that there is no evidence, or none yet.
	StopUnknown Stop = "Unknown"
)

// PodStop is what an incident did to one pod.
type PodStop struct {
	// Pod is namespace/name.
	Pod  string    `json:"pod"`
	UID  types.UID `json:"uid,omitempty"`
	Stop Stop      `json:"stop"`
	// Daemon is true for a DaemonSet's pod or a static one, which no drain removes.
	Daemon bool `json:"daemon,omitempty"`
	// StartedAt is when the pod's newest container had started, before the incident.
	StartedAt *metav1.Time `json:"startedAt,omitempty"`
	// RestartCount is the sum over its containers, before the incident.
	RestartCount int32 `json:"restartCount,omitempty"`
	// SignalBy is the last moment at which the pod could be signalled and still
	// have its grace period. It is unset without a notice.
	SignalBy *metav1.Time `json:"signalBy,omitempty"`
	// DeletedAt is when the pod was evicted or deleted, and GraceSeconds the time that it was given.
	DeletedAt    *metav1.Time `json:"deletedAt,omitempty"`
	GraceSeconds *int64       `json:"graceSeconds,omitempty"`
	// Restarted is true if the same Pod object outlived its containers.
	Restarted bool `json:"restarted,omitempty"`
	// Silent is true if it runs again, and its restart count does not show it.
	Silent bool `json:"silent,omitempty"`
}
