package standin

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	resourcehelper "k8s.io/component-helpers/resource"
	schedulinghelper "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// bin is the autoscaler's estimate of one node. It knows requests, node affinity, taints, host ports
// and anti-affinity by host name, and deliberately shares no code with the planner under test.
type bin struct {
	node *corev1.Node
	free corev1.ResourceList
	pods []*corev1.Pod
}

// newBin fills a node with its DaemonSets' pods, and with those of pods that are bound to it and not expendable.
func newBin(ctx context.Context, node *corev1.Node, daemons []appsv1.DaemonSet, pods []*corev1.Pod) *bin {
	b := &bin{node: node, free: node.Status.Allocatable.DeepCopy()}
	for i := range daemons {
		template := &daemons[i].Spec.Template
		b.take(ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: daemons[i].Namespace, Labels: template.Labels}, Spec: template.Spec})
	}
	for _, pod := range pods {
		if pod.Spec.NodeName != node.Name || finished(pod) || expendable(pod) {
			continue
		}
		if owner := metav1.GetControllerOfNoCopy(pod); owner == nil || owner.Kind != "DaemonSet" {
			b.add(pod)
		}
	}
	return b
}

// take adds the pod if it fits.
func (b *bin) take(ctx context.Context, pod *corev1.Pod) bool {
	for name, amount := range requests(pod) {
		if amount.Cmp(b.free[name]) > 0 {
			return false
		}
	}
	matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(b.node) // an invalid term matches nothing
	_, tainted := schedulinghelper.FindMatchingUntoleratedTaint(logr.FromContextOrDiscard(ctx), b.node.Spec.Taints, pod.Spec.Tolerations,
		func(t *corev1.Taint) bool {
			return t.Effect != corev1.TaintEffectPreferNoSchedule && t.Key != corev1.TaintNodeNotReady // which a new node has briefly
		}, true)
	if !matches || tainted || b.node.Spec.Unschedulable || slices.ContainsFunc(b.pods, func(other *corev1.Pod) bool {
		return avoids(pod, other) || avoids(other, pod) || shareHostPort(pod, other)
	}) {
		return false
	}
	b.add(pod)
	return true
}

func (b *bin) add(pod *corev1.Pod) {
	b.pods = append(b.pods, pod)
	for name, amount := range requests(pod) {
		free := b.free[name]
		free.Sub(amount)
		b.free[name] = free
	}
}

func requests(pod *corev1.Pod) corev1.ResourceList {
	list := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	list[corev1.ResourcePods] = resource.MustParse("1")
	return list
}

func largestFirst(a, b *corev1.Pod) int {
	x, y := requests(a), requests(b)
	return cmp.Or(y.Cpu().Cmp(*x.Cpu()), y.Memory().Cmp(*x.Memory()), cmp.Compare(a.Name, b.Name))
}

func avoids(pod, other *corev1.Pod) bool {
	affinity := pod.Spec.Affinity
	if affinity == nil || affinity.PodAntiAffinity == nil {
		return false
	}
	return slices.ContainsFunc(affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, func(term corev1.PodAffinityTerm) bool {
		inScope := term.NamespaceSelector != nil || slices.Contains(term.Namespaces, other.Namespace) ||
			len(term.Namespaces) == 0 && pod.Namespace == other.Namespace
		selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
		return inScope && term.TopologyKey == corev1.LabelHostname && err == nil && selector.Matches(labels.Set(other.Labels))
	})
}

func shareHostPort(a, b *corev1.Pod) bool {
	taken := hostPorts(a)
	return slices.ContainsFunc(hostPorts(b), func(port int32) bool { return slices.Contains(taken, port) })
}

func hostPorts(pod *corev1.Pod) (ports []int32) {
	for _, container := range pod.Spec.Containers {
		for _, port := range container.Ports {
			if port.HostPort != 0 {
				ports = append(ports, port.HostPort)
			}
		}
	}
	return ports
}
