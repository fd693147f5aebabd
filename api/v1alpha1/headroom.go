package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Headroom keeps room free for more pods of one shape, by holding it with
// placeholders that those pods displace. It is cluster-scoped because it spends
// the cluster's money outside any tenant's quota.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=slackwater
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63",message="the name becomes a label value, so it may have 63 characters at most"
// +kubebuilder:printcolumn:name=Mode,type=string,JSONPath=`.spec.mode`
// +kubebuilder:printcolumn:name=Desired,type=integer,JSONPath=`.status.desired`
// +kubebuilder:printcolumn:name=Reserved,type=integer,JSONPath=`.status.reserved`
// +kubebuilder:printcolumn:name=Usable,type=integer,JSONPath=`.status.usable`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Warm,type=integer,JSONPath=`.status.warm`,priority=1
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type Headroom struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec HeadroomSpec `json:"spec"`
	// +optional
	Status HeadroomStatus `json:"status,omitzero"`
}

// HeadroomList is a list of Headrooms.
//
// +kubebuilder:object:root=true
type HeadroomList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Headroom `json:"items"`
}

// HeadroomMode says whether room that has been used is made again.
//
// +kubebuilder:validation:Enum=Steady;Once
type HeadroomMode string

// The modes.
const (
	// Steady replaces every placeholder that is displaced.
	Steady HeadroomMode = "Steady"
	// Once replaces none, and keeps the rest until the duration ends.
	Once HeadroomMode = "Once"
)

// MaxHeadroomPods is the most placeholders that one Headroom may have.
const MaxHeadroomPods = 10000

// HeadroomSpec says what the room is for, and how much of it to keep.
//
// +kubebuilder:validation:XValidation:rule="has(self.workload) != has(self.pod)",message="give either workload or pod"
// +kubebuilder:validation:XValidation:rule="[has(self.pods), has(self.percent), has(self.surviveLossOf)].filter(x, x).size() <= 1",message="give only one of pods, percent and surviveLossOf"
// +kubebuilder:validation:XValidation:rule="has(self.pods) || has(self.percent) || has(self.surviveLossOf) || has(self.windows) && self.windows.size() > 0",message="give an amount: pods, percent, surviveLossOf or windows"
// +kubebuilder:validation:XValidation:rule="!(has(self.percent) || has(self.surviveLossOf)) || has(self.workload)",message="percent and surviveLossOf need a workload"
// +kubebuilder:validation:XValidation:rule="!(has(self.percent) || has(self.surviveLossOf)) || has(self.maxPods)",message="percent and surviveLossOf need maxPods, since whoever edits the workload spends the money"
// +kubebuilder:validation:XValidation:rule="(self.mode == 'Once') == has(self.duration)",message="mode Once needs a duration, and no other mode takes one"
// +kubebuilder:validation:XValidation:rule="self.mode != 'Once' || !has(self.windows) && !has(self.surviveLossOf)",message="windows and surviveLossOf need mode Steady"
// +kubebuilder:validation:XValidation:rule="self.mode == oldSelf.mode",message="mode cannot change: delete the Headroom and create it again"
// +kubebuilder:validation:XValidation:rule="self.mode != 'Once' || self.?pods == oldSelf.?pods && self.?percent == oldSelf.?percent && self.?maxPods == oldSelf.?maxPods",message="the amount cannot change in mode Once: delete the Headroom and create it again"
type HeadroomSpec struct {
	// Workload gives the placeholders its requests and placement. They follow when it changes.
	Workload *WorkloadReference `json:"workload,omitempty"`
	// Pod describes the pods that will use the room, where no one workload does.
	Pod *PodShape `json:"pod,omitempty"`

	// Pods is the amount as a count.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10000
	Pods *int32 `json:"pods,omitempty"`
	// Percent is the amount as a share of the workload's replicas, rounded up.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10000
	Percent *int32 `json:"percent,omitempty"`
	// SurviveLossOf is a node label, or the word node or zone. The amount is what
	// brings the workload back at once after all nodes with one value of it are lost.
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$`
	SurviveLossOf string `json:"surviveLossOf,omitempty"`
	// MaxPods caps the amount, windows included.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10000
	MaxPods *int32 `json:"maxPods,omitempty"`
	// ScaleDownDelay is how long percent or surviveLossOf must ask for less before
	// the amount falls. The default is 5m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,3})?[hms]){1,3}$`
	ScaleDownDelay *metav1.Duration `json:"scaleDownDelay,omitempty"`

	// Mode is Steady, which replaces the placeholders that are used, or Once, which does not.
	// +kubebuilder:default=Steady
	Mode HeadroomMode `json:"mode,omitempty"`
	// Duration is how long after its creation a Headroom of mode Once ends, such as 10h.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,3})?[hms]){1,3}$`
	Duration *metav1.Duration `json:"duration,omitempty"`
	// Windows raise the amount at set times. The largest that is open wins.
	// +kubebuilder:validation:MaxItems=50
	// +listType=atomic
	Windows []Window `json:"windows,omitempty"`

	// DoNotDisrupt keeps node autoscalers from moving the placeholders to empty a
	// node. In mode Once, a placeholder that they evict counts as used.
	DoNotDisrupt bool `json:"doNotDisrupt,omitempty"`
}

// WorkloadReference names a workload.
type WorkloadReference struct {
	// +kubebuilder:validation:Enum=Deployment;StatefulSet;ReplicaSet;ReplicationController;Job;CronJob
	Kind string `json:"kind"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// PodShape is what the scheduler needs to know of a pod.
type PodShape struct {
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=8
	// +kubebuilder:validation:XValidation:rule="self.all(name, type(self[name]) == int ? self[name] >= 0 : isQuantity(self[name]) && !self[name].startsWith('-'))",message="each request must be a quantity of 0 or more, such as 500m or 1Gi"
	Requests     corev1.ResourceList `json:"requests"`
	NodeSelector map[string]string   `json:"nodeSelector,omitempty"`
	// +listType=atomic
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
	Affinity    *corev1.Affinity    `json:"affinity,omitempty"`
	// Namespace is that of the pods that will use the room, for its quota and for
	// affinity terms that name none. The default is the namespace called default.
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace,omitempty"`
	// PriorityClassName is that of the pods that will use the room, not of the placeholders.
	// +kubebuilder:validation:MaxLength=253
	PriorityClassName string `json:"priorityClassName,omitempty"`
}

// Window is a recurring time during which more room is kept.
type Window struct {
	// Schedule is when the window opens, as five cron fields.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Schedule string `json:"schedule"`
	// TimeZone is a name such as Asia/Tokyo. The default is UTC.
	// +kubebuilder:validation:MaxLength=64
	TimeZone string `json:"timeZone,omitempty"`
	// Duration is how long it stays open, such as 2h.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,3})?[hms]){1,3}$`
	Duration metav1.Duration `json:"duration"`
	// Pods is the least amount while it is open.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=10000
	Pods int32 `json:"pods"`
}
