// Package v1alpha1 holds Slackwater's custom resources.
//
// +kubebuilder:object:generate=true
// +groupName=slackwater.dev
package v1alpha1

//go:generate go tool -modfile=../../tools.mod controller-gen object crd paths=. output:crd:dir=../../charts/slackwater/crds

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// SchemeGroupVersion is the group and version of every kind in this package.
var SchemeGroupVersion = schema.GroupVersion{Group: "slackwater.dev", Version: "v1alpha1"}

// AddToScheme registers the kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(SchemeGroupVersion,
		&Headroom{}, &HeadroomList{},
		&NodeDisruption{}, &NodeDisruptionList{},
	)
	metav1.AddToGroupVersion(scheme, SchemeGroupVersion)
	return nil
}
