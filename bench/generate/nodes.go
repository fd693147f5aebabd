package generate

import (
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	zones       = 3
	nodeMilli   = 15_890
	podsPerNode = 30
	daemonMilli = 100
)

var daemons = []string{"kube-proxy", "log-agent", "node-exporter"}

// NodeName returns the name of a node. They count from 0, and take the zones in turn.
func NodeName(i int) string { return fmt.Sprintf("node-%04d", i) }

func zoneOf(node int) string { return "region-1" + string(rune('a'+node%zones)) }

func addressOf(node int) string { return fmt.Sprintf("10.0.%d.%d", node/250, node%250+1) }

func (g *generator) nodes(count int) {
	for i := range count {
		g.free = append(g.free, nodeMilli)
		capacityType := "on-demand"
		if g.chance(0.3) {
			capacityType = "spot"
		}
		node := &corev1.Node{
			ObjectMeta: g.meta("", NodeName(i), map[string]string{
				corev1.LabelHostname: NodeName(i), corev1.LabelTopologyZone: zoneOf(i), corev1.LabelTopologyRegion: "region-1",
				corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64", corev1.LabelInstanceTypeStable: "standard-16",
				"karpenter.sh/capacity-type": capacityType, "karpenter.sh/nodepool": "general",
			}),
			Spec:   corev1.NodeSpec{ProviderID: "example:///" + zoneOf(i) + "/i-" + g.hex(17)},
			Status: g.nodeStatus(i),
		}
		node.CreationTimestamp = metav1.NewTime(Now.AddDate(0, -2, 0))
		node.Annotations = map[string]string{"node.alpha.kubernetes.io/ttl": "0", "volumes.kubernetes.io/controller-managed-attach-detach": "true"}
		g.emit(node)
	}
}

func (g *generator) nodeStatus(i int) corev1.NodeStatus {
	offered := func(cpu, memory string) corev1.ResourceList {
		return corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory),
			corev1.ResourcePods: resource.MustParse("110"), corev1.ResourceEphemeralStorage: resource.MustParse("90Gi"),
		}
	}
	condition := func(kind corev1.NodeConditionType, status corev1.ConditionStatus, reason string) corev1.NodeCondition {
		return corev1.NodeCondition{
			Type: kind, Status: status, Reason: reason, Message: "the kubelet reports " + reason,
			LastHeartbeatTime: metav1.NewTime(Now), LastTransitionTime: metav1.NewTime(Now.Add(-60 * 24 * time.Hour)),
		}
	}
	status := corev1.NodeStatus{
		Capacity:    offered("16", "64Gi"),
		Allocatable: offered(fmt.Sprint(nodeMilli, "m"), "60Gi"),
		Conditions: []corev1.NodeCondition{
			condition(corev1.NodeMemoryPressure, corev1.ConditionFalse, "KubeletHasSufficientMemory"),
			condition(corev1.NodeDiskPressure, corev1.ConditionFalse, "KubeletHasNoDiskPressure"),
			condition(corev1.NodePIDPressure, corev1.ConditionFalse, "KubeletHasSufficientPID"),
			condition(corev1.NodeReady, corev1.ConditionTrue, "KubeletReady"),
		},
		Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: addressOf(i)}, {Type: corev1.NodeHostName, Address: NodeName(i)}},
		NodeInfo: corev1.NodeSystemInfo{
			MachineID: g.hex(32), SystemUUID: g.hex(32), BootID: g.hex(32), KernelVersion: "6.12.0", OSImage: "Linux",
			ContainerRuntimeVersion: "containerd://2.1.0", KubeletVersion: "v1.35.0", OperatingSystem: "linux", Architecture: "amd64",
		},
	}
	for n := range 20 {
		image := imageOf(fmt.Sprint("app-", (i+n)%200))
		status.Images = append(status.Images, corev1.ContainerImage{Names: []string{image + "@" + digestOf(image), image}, SizeBytes: 80 << 20})
	}
	return status
}

func (g *generator) daemonSets() {
	g.emit(&corev1.Namespace{ObjectMeta: g.meta("", metav1.NamespaceSystem, nil)})
	count := int32(len(g.free))
	for _, name := range daemons {
		w := workload{namespace: metav1.NamespaceSystem, name: name, milli: daemonMilli, mebibytes: 128, class: nodeCritical}
		set := &appsv1.DaemonSet{
			ObjectMeta: g.meta(w.namespace, name, w.labels()),
			Spec:       appsv1.DaemonSetSpec{Selector: w.selector(), Template: w.template()},
			Status: appsv1.DaemonSetStatus{
				ObservedGeneration: 1, DesiredNumberScheduled: count, CurrentNumberScheduled: count,
				UpdatedNumberScheduled: count, NumberReady: count, NumberAvailable: count,
			},
		}
		set.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		g.emit(set)
		for node := range g.free {
			g.free[node] -= daemonMilli
			pod := g.pod(w, &set.Spec.Template, controlledBy(set, "apps/v1", "DaemonSet"), node, node)
			pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
				NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{in(metav1.ObjectNameField, NodeName(node))}}},
			}}}
			g.emit(pod)
		}
	}
}

func in(key, value string) corev1.NodeSelectorRequirement {
	return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}}
}
