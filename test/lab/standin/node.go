package standin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"
)

// AddNode creates a copy of node and serves it, returning once pods can be scheduled there. The
// caller gives labels, taints and allocatable (default: 4 CPUs, 16Gi, 110 pods).
func (k *Kubelet) AddNode(ctx context.Context, node *corev1.Node) error {
	nodes := k.client.CoreV1().Nodes()
	node = node.DeepCopy()
	node.ResourceVersion = ""
	describe(node)
	reportHealthy(&node.Status, "")
	created, err := nodes.Create(ctx, node, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("adding node %s: %w", node.Name, err)
	}
	// Admission taints every new node. Its controller would lift that too, but only ten nodes a second.
	return retry.RetryOnConflict(wait.Backoff{Duration: 5 * time.Millisecond, Steps: 50}, func() error {
		created.Spec.Taints = slices.DeleteFunc(created.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeNotReady })
		_, err := nodes.Update(ctx, created, metav1.UpdateOptions{})
		if apierrors.IsConflict(err) {
			if fresh, err := nodes.Get(ctx, created.Name, metav1.GetOptions{}); err == nil {
				created = fresh
			}
		}
		return err
	})
}

func (k *Kubelet) syncNode(ctx context.Context, name cache.ObjectName) (time.Duration, error) {
	node, err := k.nodes.Get(name.Name)
	if err != nil || !served(node) {
		return 0, err
	}
	m := k.machineOf(node)
	if wait := time.Until(m.downUntil); wait > 0 {
		return wait, nil
	}
	if m.woken {
		k.change(node, func(m *machine) { m.woken = false })
		k.nodeChanged(node)
	}
	if err := k.report(ctx, node, m.bootID); err != nil {
		return 0, err
	}
	if wait := k.heartbeat - time.Since(m.renewed); wait > 0 {
		return wait, nil
	}
	if err := k.renewLease(ctx, node); err != nil {
		return 0, err
	}
	k.change(node, func(m *machine) { m.renewed = time.Now() })
	return k.heartbeat, nil
}

// report writes what a kubelet owns of its Node, where that differs.
func (k *Kubelet) report(ctx context.Context, node *corev1.Node, bootID string) error {
	want := node.DeepCopy()
	describe(want)
	reportHealthy(&want.Status, bootID)
	want.Status.VolumesInUse = k.volumesInUse(node.Name)
	if equality.Semantic.DeepEqual(node, want) {
		return nil
	}
	_, err := k.client.CoreV1().Nodes().UpdateStatus(ctx, want, metav1.UpdateOptions{}) // takes labels and annotations too
	return err
}

func describe(node *corev1.Node) {
	defaults := labels.Set{corev1.LabelHostname: node.Name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"}
	node.Labels = labels.Merge(defaults, node.Labels)
	node.Labels[NodeLabel] = NodeLabelValue
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, "volumes.kubernetes.io/controller-managed-attach-detach", "true")

	status := &node.Status
	if len(status.Allocatable) == 0 {
		status.Allocatable = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourceMemory: resource.MustParse("16Gi")}
	}
	if _, ok := status.Allocatable[corev1.ResourcePods]; !ok {
		status.Allocatable[corev1.ResourcePods] = resource.MustParse("110")
	}
	if len(status.Capacity) == 0 {
		status.Capacity = status.Allocatable.DeepCopy()
	}
}

func reportHealthy(status *corev1.NodeStatus, bootID string) {
	status.NodeInfo.BootID = cmp.Or(bootID, status.NodeInfo.BootID, string(uuid.NewUUID()))
	now := metav1.Now()
	for _, want := range []corev1.NodeCondition{
		{Type: corev1.NodeMemoryPressure, Status: corev1.ConditionFalse},
		{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse},
		{Type: corev1.NodePIDPressure, Status: corev1.ConditionFalse},
		{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady"},
	} {
		want.LastHeartbeatTime, want.LastTransitionTime = now, now
		i := slices.IndexFunc(status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == want.Type })
		switch {
		case i < 0:
			status.Conditions = append(status.Conditions, want)
		case status.Conditions[i].Status != want.Status:
			status.Conditions[i] = want
		}
	}
}

func (k *Kubelet) renewLease(ctx context.Context, node *corev1.Node) error {
	leases := k.client.CoordinationV1().Leases(corev1.NamespaceNodeLease)
	now := metav1.NowMicro()
	patch := fmt.Appendf(nil, `{"spec":{"renewTime":%q}}`, now.UTC().Format(metav1.RFC3339Micro))
	_, err := leases.Patch(ctx, node.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	if apierrors.IsNotFound(err) {
		_, err = leases.Create(ctx, &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{
				Name:            node.Name,
				OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID}},
			},
			Spec: coordinationv1.LeaseSpec{HolderIdentity: &node.Name, LeaseDurationSeconds: new(int32(40)), RenewTime: &now},
		}, metav1.CreateOptions{})
	}
	return err
}
