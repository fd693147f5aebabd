// Package standin imitates the parts of a cluster that need machines: kubelets, a CSI attacher and
// a node autoscaler. Each is an ordinary API client, and no container runs.
package standin

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	storagelisters "k8s.io/client-go/listers/storage/v1"
	"k8s.io/client-go/tools/cache"
)

const byNode = "node"

// Kubelet serves every Node that carries NodeLabel, and the pods bound to it.
type Kubelet struct {
	client    kubernetes.Interface
	heartbeat time.Duration

	nodes       corelisters.NodeLister
	pods        corelisters.PodLister
	podIndex    cache.Indexer
	claims      corelisters.PersistentVolumeClaimLister
	volumes     corelisters.PersistentVolumeLister
	drivers     storagelisters.CSIDriverLister
	attachments storagelisters.VolumeAttachmentLister

	nodeLoop, podLoop, attachLoop *loop

	mu        sync.Mutex
	machines  map[types.UID]*machine
	runs      map[types.UID]*run
	detaching map[types.UID]time.Time
	lastIP    netip.Addr
}

// StartKubelet serves nodes until ctx ends, renewing each one's Lease once in every heartbeat.
func StartKubelet(ctx context.Context, client kubernetes.Interface, heartbeat time.Duration) (*Kubelet, error) {
	factory := informers.NewSharedInformerFactory(client, 0)
	core, storage := factory.Core().V1(), factory.Storage().V1()
	k := &Kubelet{
		client:      client,
		heartbeat:   heartbeat,
		nodes:       core.Nodes().Lister(),
		pods:        core.Pods().Lister(),
		podIndex:    core.Pods().Informer().GetIndexer(),
		claims:      core.PersistentVolumeClaims().Lister(),
		volumes:     core.PersistentVolumes().Lister(),
		drivers:     storage.CSIDrivers().Lister(),
		attachments: storage.VolumeAttachments().Lister(),
		machines:    map[types.UID]*machine{},
		runs:        map[types.UID]*run{},
		detaching:   map[types.UID]time.Time{},
		lastIP:      netip.MustParseAddr(podNetwork),
	}
	k.nodeLoop, k.podLoop, k.attachLoop = newLoop(k.syncNode), newLoop(k.syncPod), newLoop(k.syncAttachment)
	if err := errors.Join(
		core.Pods().Informer().AddIndexers(cache.Indexers{byNode: func(pod any) ([]string, error) {
			return []string{pod.(*corev1.Pod).Spec.NodeName}, nil
		}}),
		onChange(core.Nodes().Informer(), k.nodeChanged),
		onChange(core.Pods().Informer(), k.podChanged),
		onChange(storage.VolumeAttachments().Informer(), k.attachmentChanged),
	); err != nil {
		return nil, err
	}
	factory.StartWithContext(ctx)
	if err := factory.WaitForCacheSyncWithContext(ctx).AsError(); err != nil {
		return nil, fmt.Errorf("starting the stand-in kubelet: %w", err)
	}
	k.nodeLoop.start(ctx)
	k.podLoop.start(ctx)
	k.attachLoop.start(ctx)
	return k, nil
}

func (k *Kubelet) podsOn(node string) []*corev1.Pod {
	objects, _ := k.podIndex.ByIndex(byNode, node) // fails only for an unknown index
	pods := make([]*corev1.Pod, len(objects))
	for i, object := range objects {
		pods[i] = object.(*corev1.Pod)
	}
	return pods
}

func (k *Kubelet) nodeChanged(node *corev1.Node) {
	k.nodeLoop.Add(cache.MetaObjectToName(node))
	for _, pod := range k.podsOn(node.Name) {
		k.podLoop.Add(cache.MetaObjectToName(pod))
	}
}

func (k *Kubelet) podChanged(pod *corev1.Pod) {
	if pod.Spec.NodeName == "" {
		return
	}
	// Here and not only in the loop: a pod deleted without grace is gone before a worker looks.
	k.advance(pod)
	k.podLoop.Add(cache.MetaObjectToName(pod))
	if len(claimsOf(pod)) > 0 {
		k.nodeLoop.Add(cache.ObjectName{Name: pod.Spec.NodeName})
	}
}
