package controller

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/nodestate"
	"github.com/slackwater-dev/slackwater/internal/guard"
	"github.com/slackwater-dev/slackwater/internal/slice"
	"github.com/slackwater-dev/slackwater/internal/source/live"
)

// GuardOptions are the flags of the eviction guard.
type GuardOptions struct {
	Enabled, DryRun bool
	MaxHold         time.Duration
	// Host and Port are where the webhook listens, with the certificate in CertDir.
	Host    string
	Port    int
	CertDir string
	// CertSecret names the Secret that is mounted at CertDir, if the controller is to fill and renew it.
	CertSecret string
}

var (
	guardEvictions = served.NewCounterVec(prometheus.CounterOpts{
		Name: "slackwater_guard_evictions_total", Help: "Evictions that the guard has answered, by outcome. A repeated answer other than passed counts once.",
	}, []string{"outcome"})
	guardHolds = served.NewGauge(prometheus.GaugeOpts{
		Name: "slackwater_guard_holds", Help: "Evictions that the guard holds now.",
	})
	guardErrors = served.NewCounter(prometheus.CounterOpts{
		Name: "slackwater_guard_errors_total", Help: "Evictions that passed unjudged, and steps of the guard that failed.",
	})
)

// addGuard has every replica answer evictions (guard_webhook.go), and the leader act on the holds (guard_holds.go).
// All that they tell each other is in one Lease (guard_store.go).
func addGuard(ctx context.Context, mgr manager.Manager, cache *live.Cache, opts Options) error {
	if !opts.Guard.Enabled {
		return addGuardCleanup(mgr, cache, opts)
	}
	g := guard.Guard{Namespace: opts.Namespace, MaxHold: opts.Guard.MaxHold, DryRun: opts.DryRun || opts.Guard.DryRun}
	store := newGuardStore(ctx, mgr, cache, opts.Namespace)
	err := errors.Join(addGuardWebhook(mgr, cache, store, g, opts.Guard), addCertRotation(mgr, opts))
	// A dry run of the guard alone still ends the holds that were begun before it.
	if opts.DryRun {
		return err
	}
	return errors.Join(err, addHolds(mgr, cache, store, g))
}

// surroundings returns all that the guard reads about one pod. A snapshot of the whole cluster would take too long for each eviction.
func surroundings(cache *live.Cache, pod *corev1.Pod) []cluster.Object {
	namespace := pod.Namespace
	objects := appendFound([]cluster.Object{pod}, live.All[*corev1.Node](cache).Get("", pod.Spec.NodeName))
	surge, _ := nodestate.SurgeOf(pod)
	if set := live.All[*appsv1.ReplicaSet](cache).Get(namespace, cluster.ControllerOf(pod).Name); set != nil {
		surge.Deployment = cluster.ControllerOf(set).Name
	}
	d := live.All[*appsv1.Deployment](cache).Get(namespace, surge.Deployment)
	if d == nil {
		return objects
	}
	selector, _ := metav1.LabelSelectorAsSelector(d.Spec.Selector) // The API server has checked it.
	objects = appendFound(objects, slice.Where(live.All[*corev1.Pod](cache).In(namespace), func(other *corev1.Pod) bool {
		return other.UID != pod.UID && selector.Matches(labels.Set(other.Labels))
	})...)
	objects = appendFound(objects, slice.Where(live.All[*appsv1.ReplicaSet](cache).In(namespace), func(set *appsv1.ReplicaSet) bool {
		return metav1.IsControlledBy(set, d)
	})...)
	objects = appendFound(objects, live.All[*corev1.Namespace](cache).Get("", namespace))
	objects = appendFound(objects, live.All[*policyv1.PodDisruptionBudget](cache).In(namespace)...)
	objects = appendFound(objects, live.All[*corev1.Service](cache).In(namespace)...)
	return append(appendFound(objects, live.All[*corev1.PersistentVolumeClaim](cache).In(namespace)...), d)
}

// appendFound leaves out what is nil.
func appendFound[T interface {
	cluster.Object
	comparable
}](objects []cluster.Object, found ...T) []cluster.Object {
	var none T
	for _, o := range found {
		if o != none {
			objects = append(objects, o)
		}
	}
	return objects
}
