// Package source reads a cluster from files or from its API server, reduces
// every object to one allow-list of fields, and saves the result.
package source

import (
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/slackwater-dev/slackwater/internal/cluster"
)

// kinds is all that is ever read. A new kind needs a row here, its reducer, and
// a Set in cluster.Snapshot.
var kinds = []*kind{
	kindOf[corev1.Pod](corev1.SchemeGroupVersion, namespaced, "pods", "po"),
	kindOf[corev1.Node](corev1.SchemeGroupVersion, clusterWide, "nodes", "no"),
	kindOf[appsv1.ReplicaSet](appsv1.SchemeGroupVersion, namespaced, "replicasets", "rs"),
	kindOf[appsv1.Deployment](appsv1.SchemeGroupVersion, namespaced, "deployments", "deploy"),
	kindOf[appsv1.StatefulSet](appsv1.SchemeGroupVersion, namespaced, "statefulsets", "sts"),
	kindOf[appsv1.DaemonSet](appsv1.SchemeGroupVersion, namespaced, "daemonsets", "ds"),
	kindOf[corev1.ReplicationController](corev1.SchemeGroupVersion, namespaced, "replicationcontrollers", "rc"),
	kindOf[batchv1.Job](batchv1.SchemeGroupVersion, namespaced, "jobs"),
	kindOf[batchv1.CronJob](batchv1.SchemeGroupVersion, namespaced, "cronjobs", "cj"),
	kindOf[autoscalingv2.HorizontalPodAutoscaler](autoscalingv2.SchemeGroupVersion, namespaced, "horizontalpodautoscalers", "hpa"),
	kindOf[policyv1.PodDisruptionBudget](policyv1.SchemeGroupVersion, namespaced, "poddisruptionbudgets", "pdb"),
	kindOf[corev1.Namespace](corev1.SchemeGroupVersion, clusterWide, "namespaces", "ns"),
	kindOf[schedulingv1.PriorityClass](schedulingv1.SchemeGroupVersion, clusterWide, "priorityclasses", "pc"),
	kindOf[nodev1.RuntimeClass](nodev1.SchemeGroupVersion, clusterWide, "runtimeclasses"),
	kindOf[corev1.LimitRange](corev1.SchemeGroupVersion, namespaced, "limitranges", "limits"),
	kindOf[corev1.ResourceQuota](corev1.SchemeGroupVersion, namespaced, "resourcequotas", "quota"),
	kindOf[corev1.Service](corev1.SchemeGroupVersion, namespaced, "services", "svc"),
	kindOf[networkingv1.Ingress](networkingv1.SchemeGroupVersion, namespaced, "ingresses", "ing"),
	kindOf[corev1.PersistentVolume](corev1.SchemeGroupVersion, clusterWide, "persistentvolumes", "pv"),
	kindOf[corev1.PersistentVolumeClaim](corev1.SchemeGroupVersion, namespaced, "persistentvolumeclaims", "pvc"),
	kindOf[storagev1.StorageClass](storagev1.SchemeGroupVersion, clusterWide, "storageclasses", "sc"),
	kindOf[storagev1.CSINode](storagev1.SchemeGroupVersion, clusterWide, "csinodes"),
	kindOf[storagev1.CSIDriver](storagev1.SchemeGroupVersion, clusterWide, "csidrivers"),
	kindOf[storagev1.CSIStorageCapacity](storagev1.SchemeGroupVersion, namespaced, "csistoragecapacities"),
	kindOf[storagev1.VolumeAttachment](storagev1.SchemeGroupVersion, clusterWide, "volumeattachments"),
}

type scope bool

const (
	namespaced  scope = true
	clusterWide scope = false
)

// kind is one type of object, in the version that a Snapshot holds.
type kind struct {
	schema.GroupVersionKind
	scope      scope
	resource   string
	shortNames []string
	new        func() cluster.Object
}

// pointerTo is an API object whose struct is T.
type pointerTo[T any] interface {
	*T
	cluster.Object
}

func kindOf[T any, P pointerTo[T]](version schema.GroupVersion, scope scope, resource string, shortNames ...string) *kind {
	return &kind{
		GroupVersionKind: version.WithKind(reflect.TypeFor[T]().Name()),
		scope:            scope,
		resource:         resource,
		shortNames:       shortNames,
		new:              func() cluster.Object { return P(new(T)) },
	}
}

// KindNamed resolves what kubectl accepts for a kind: Deployment, deployments,
// deploy or deployment.apps.
func KindNamed(name string) (kind string, isNamespaced, ok bool) {
	name, group, _ := strings.Cut(strings.ToLower(name), ".")
	for _, k := range kinds {
		named := name == strings.ToLower(k.Kind) || name == k.resource || slices.Contains(k.shortNames, name)
		if named && slices.Contains([]string{"", k.Group, k.Version + "." + k.Group}, group) {
			return k.Kind, k.scope == namespaced, true
		}
	}
	return "", false, false
}
