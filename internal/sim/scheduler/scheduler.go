// Package scheduler runs upstream's scheduler plugins on a snapshot, with no
// API client. It owns only the node list, the loop, an index and an undo journal.
//
// A Scheduler is not safe for concurrent use. Parallel work builds one each.
package scheduler

import (
	"cmp"
	"context"
	"fmt"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/dynamic-resource-allocation/resourceslice/tracker"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/defaultpreemption"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/dynamicresources"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodevolumelimits"
	fwkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/kubernetes/pkg/scheduler/metrics"
	"k8s.io/kubernetes/pkg/scheduler/util/assumecache"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/platform"
)

// Minor is the Kubernetes minor version whose scheduler is embedded.
const Minor = 37

// Scheduler is a cluster's nodes and bound pods, which may be changed and put back.
type Scheduler struct {
	*state
	// Hasty takes the first node that fits, and the first likely victims. It is
	// for estimating how bad an outcome is, once its verdict is proven.
	Hasty bool
	// Unindexed shows the plugins every pod, as upstream does. Tests and benchmarks compare with that.
	Unindexed bool

	snapshot *cluster.Snapshot
	// ctx only carries a silent logger to the plugins.
	ctx      context.Context
	listers  informers.SharedInformerFactory
	profiles map[string]*profile
	fallback *profile
	// configured is false for upstream's default profile.
	configured bool
	// members remembers which of the snapshot's nodes make up each domain of a spread.
	members map[spreadScope]map[string][]*corev1.Node
	// unspread has the latest answer of TryUnspread for each shape.
	unspread map[Shape]*Attempt
	search   search
}

type profile struct {
	framework.Framework
	// preemption is nil where the profile disables it.
	preemption *defaultpreemption.DefaultPreemption
	scorers    []scorer
}

// New loads a snapshot's nodes and bound pods.
func New(snapshot *cluster.Snapshot, cfg *Config) (*Scheduler, error) {
	metrics.Register() // The framework dereferences them.
	s := &Scheduler{
		state:    newState(snapshot),
		snapshot: snapshot,
		ctx:      logr.NewContext(context.Background(), logr.Discard()),
		listers:  informers.NewSharedInformerFactory(nil, 0),
		profiles: map[string]*profile{},
		members:  map[spreadScope]map[string][]*corev1.Node{},
		unspread: map[Shape]*Attempt{}, configured: cfg != nil,
		// The index knows nothing of a spread that the configuration adds.
		Unindexed: cfg.requiresSpread(),
	}
	profiles, err := cfg.profiles()
	if err != nil {
		return nil, err
	}
	for i := range profiles {
		if s.profiles[profiles[i].SchedulerName], err = s.newProfile(&profiles[i]); err != nil {
			return nil, fmt.Errorf("scheduler profile %s: %w", profiles[i].SchedulerName, err)
		}
	}
	s.fallback = cmp.Or(s.profiles[corev1.DefaultSchedulerName], s.profiles[profiles[0].SchedulerName])
	s.fillListers()
	return s, nil
}

// Handles reports whether the pod's scheduler is one of the modelled profiles.
// Any other pod is placed as if by the default one, or else the first.
func (s *Scheduler) Handles(pod *corev1.Pod) bool {
	return s.profiles[pod.Spec.SchedulerName] != nil || s.StandsIn(pod)
}

// StandsIn reports whether the pod's scheduler is taken to rule out the same nodes as the default one. Its scores may differ.
func (s *Scheduler) StandsIn(pod *corev1.Pod) bool {
	return pod.Spec.SchedulerName == platform.PackingScheduler && s.profiles[platform.PackingScheduler] == nil
}

func (s *Scheduler) newProfile(cfg *config.KubeSchedulerProfile) (*profile, error) {
	// The framework has no accessor for a plugin, so catch each as it is made.
	made, registry := map[string]fwk.Plugin{}, plugins.NewInTreeRegistry()
	for name, newPlugin := range registry {
		registry[name] = func(ctx context.Context, args runtime.Object, handle fwk.Handle) (_ fwk.Plugin, err error) {
			made[name], err = newPlugin(ctx, args, serial{handle})
			return made[name], err
		}
	}
	// No device is ever loaded, but several plugins ask the manager.
	slices, err := tracker.StartTracker(s.ctx, tracker.Options{SliceInformer: s.listers.Resource().V1().ResourceSlices()})
	if err != nil {
		return nil, err
	}
	claims := assumecache.NewAssumeCache(logr.Discard(), silentInformer{}, "ResourceClaim", "", nil)
	p := &profile{}
	p.Framework, err = fwkruntime.NewFramework(s.ctx, registry, cfg,
		fwkruntime.WithInformerFactory(s.listers),
		fwkruntime.WithSnapshotSharedLister(s.lister()),
		fwkruntime.WithMutableSnapshotLister(s.lister()),
		fwkruntime.WithSharedDRAManager(dynamicresources.NewDRAManager(s.ctx, claims, slices, s.listers)),
		fwkruntime.WithSharedCSIManager(nodevolumelimits.NewCSIManager(s.listers.Storage().V1().CSINodes().Lister())),
		fwkruntime.WithPodNominator(noNominator{}),
	)
	if err != nil {
		return nil, err
	}
	if p.preemption, _ = made[defaultpreemption.Name].(*defaultpreemption.DefaultPreemption); p.preemption != nil {
		p.preemption.MoreImportantVictim = moreImportant
	}
	for _, enabled := range p.ListPlugins().Score.Enabled {
		p.scorers = append(p.scorers, scorer{made[enabled.Name].(fwk.ScorePlugin), int64(enabled.Weight)})
	}
	return p, nil
}

// fillListers loads the informers' stores by hand: they are never started.
func (s *Scheduler) fillListers() {
	core, apps, storage := s.listers.Core().V1(), s.listers.Apps().V1(), s.listers.Storage().V1()
	fill(core.Namespaces().Informer(), s.snapshot.Namespaces)
	fill(core.Services().Informer(), s.snapshot.Services)
	fill(core.ReplicationControllers().Informer(), s.snapshot.ReplicationControllers)
	fill(apps.ReplicaSets().Informer(), s.snapshot.ReplicaSets)
	fill(apps.StatefulSets().Informer(), s.snapshot.StatefulSets)
	fill(core.PersistentVolumes().Informer(), s.snapshot.Volumes)
	fill(core.PersistentVolumeClaims().Informer(), s.snapshot.Claims)
	fill(storage.StorageClasses().Informer(), s.snapshot.StorageClasses)
	fill(storage.CSINodes().Informer(), s.snapshot.CSINodes)
	fill(storage.CSIDrivers().Informer(), s.snapshot.CSIDrivers)
	fill(storage.CSIStorageCapacities().Informer(), s.snapshot.StorageCapacities)
	fill(storage.VolumeAttachments().Informer(), s.unusedAttachments())
}

func fill[T cluster.Object](informer cache.SharedIndexInformer, objects cluster.Set[T]) {
	for _, o := range objects {
		_ = informer.GetIndexer().Add(versioned(o)) // A store fails only for an object without metadata.
	}
}

// store adds an object for the plugins to find, until that is undone.
func (s *Scheduler) store(informer cache.SharedIndexInformer, o cluster.Object) {
	fill(informer, cluster.Set[cluster.Object]{o})
	s.OnUndo(func() { _ = informer.GetIndexer().Delete(o) })
}

// versioned gives an object the resourceVersion that the volume binder's cache
// insists on comparing.
func versioned(o cluster.Object) metav1.Object {
	switch o := o.(type) {
	case *corev1.PersistentVolume:
		numbered := *o
		numbered.ResourceVersion = "1"
		return &numbered
	case *corev1.PersistentVolumeClaim:
		numbered := *o
		numbered.ResourceVersion = "1"
		if o.Spec.VolumeName != "" {
			// The binder goes by an annotation that hand-written claims lack.
			numbered.Annotations = labels.Merge(o.Annotations, labels.Set{volume.AnnBindCompleted: "yes"})
		}
		return &numbered
	}
	return o
}

type noNominator struct{ fwk.PodNominator }

func (noNominator) NominatedPodsForNode(string) []fwk.PodInfo { return nil }

type silentInformer struct{}

func (silentInformer) AddEventHandler(cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error) {
	return nil, nil
}
