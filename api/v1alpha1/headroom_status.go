package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HeadroomStatus says how much room there is. It is also all that the
// controller remembers across a restart.
type HeadroomStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Desired is the number of placeholders that there should be now.
	// +optional
	Desired int32 `json:"desired"`
	// Reserved is the number that have a node.
	// +optional
	Reserved int32 `json:"reserved"`
	// Usable is how many more pods can start now, up to Desired, without hurting
	// a real pod or using the placeholders of another Headroom.
	// +optional
	Usable int32 `json:"usable"`
	// Warm is how many placeholders are on nodes that have the workload's images.
	// It is unset where there is no workload.
	Warm *int32 `json:"warm,omitempty"`

	// Baseline is the amount outside windows.
	Baseline int32 `json:"baseline,omitempty"`
	// LowerSince is when percent or surviveLossOf began to ask for less than Baseline.
	LowerSince *metav1.Time `json:"lowerSince,omitempty"`
	// NextWindow is when the first of the closed windows opens.
	NextWindow *metav1.Time `json:"nextWindow,omitempty"`

	// FilledAt is when the placeholders of mode Once were made. They are not made again.
	FilledAt *metav1.Time `json:"filledAt,omitempty"`
	// EndsAt is when those that are left are removed.
	EndsAt *metav1.Time `json:"endsAt,omitempty"`

	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// The types of a Headroom's conditions.
const (
	// HeadroomReady is true while all the desired room is reserved and usable.
	HeadroomReady = "Ready"
	// HeadroomSurvivesLoss is true while any one loss leaves room for the pods
	// that it takes. It is there only with surviveLossOf.
	HeadroomSurvivesLoss = "SurvivesLoss"
	// HeadroomCaveats is there, and true, while the room may serve less well than the numbers say.
	HeadroomCaveats = "Caveats"
)
