package traffic

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/platform"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// Access is one way in which clients reach a Service. Its traffic policies decide which pods can answer them.
// With only Service set, it is from anywhere in the cluster.
type Access struct {
	Service *corev1.Service
	// External is through a load balancer, under externalTrafficPolicy: Local.
	External bool
	// Node is where the clients are, under internalTrafficPolicy: Local.
	Node string
}

// Endpoints finds the pods behind each Access. It is not safe for concurrent use.
type Endpoints struct {
	snapshot *cluster.Snapshot
	routes   *Routes
	services cluster.SelectorIndex[*corev1.Service]
	// These are filled on first use, pods a namespace at a time.
	pods      map[string]map[Access][]*corev1.Pod
	ready     map[Access]int
	uncovered map[*corev1.Service][]*corev1.Node
}

// EndpointsOf indexes the Services that choose their pods by selector.
func EndpointsOf(snapshot *cluster.Snapshot) *Endpoints {
	services := indexByService(slice.Where(snapshot.Services, Selects), func(s *corev1.Service) *corev1.Service { return s })
	return &Endpoints{snapshot, RoutesOf(snapshot), services, map[string]map[Access][]*corev1.Pod{}, map[Access]int{}, nil}
}

// Selects reports whether Kubernetes finds the Service's endpoints. Otherwise someone else lists them, and we cannot know them.
func Selects(service *corev1.Service) bool {
	return len(service.Spec.Selector) > 0 && service.Spec.Type != corev1.ServiceTypeExternalName
}

// Through returns the ways in which a Ready pod on this node is reached. The node is nil for a pod that has none.
func (e *Endpoints) Through(pod *corev1.Pod, node *corev1.Node) []Access {
	var ways []Access
	for _, service := range e.services.Selecting(pod) {
		if len(service.Spec.Ports) > 0 && !slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return Serves(pod, port) }) {
			continue
		}
		if ways = append(ways, Access{Service: service}); node == nil {
			continue
		}
		if staysOnNode(service) {
			ways = append(ways, Access{Service: service, Node: node.Name})
		}
		if InBalancers(node) && e.reachedLocally(service, pod) {
			ways = append(ways, Access{Service: service, External: true})
		}
	}
	return ways
}

// Serves is false if the port's target is a name that none of the pod's containers has.
func Serves(pod *corev1.Pod, port corev1.ServicePort) bool {
	if port.TargetPort.Type == intstr.Int {
		return true
	}
	return slices.ContainsFunc(cluster.Containers(&pod.Spec), func(c *corev1.Container) bool {
		return slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.Name == port.TargetPort.StrVal })
	})
}

func staysOnNode(service *corev1.Service) bool {
	return ptr.Deref(service.Spec.InternalTrafficPolicy, "") == corev1.ServiceInternalTrafficPolicyLocal
}

// From returns how the pods of a node reach a Service.
func From(node string, service *corev1.Service) Access {
	if !staysOnNode(service) {
		node = ""
	}
	return Access{Service: service, Node: node}
}

// FromOutside returns how clients reach a Service through its load balancer, if it has one.
func (e *Endpoints) FromOutside(service *corev1.Service) Access {
	local := slices.ContainsFunc(e.Pods(Access{Service: service}), func(pod *corev1.Pod) bool { return e.reachedLocally(service, pod) })
	return Access{Service: service, External: local}
}

func (e *Endpoints) reachedLocally(service *corev1.Service, pod *corev1.Pod) bool {
	return nodePath(service) == NodeLocal &&
		slices.ContainsFunc(e.routes.To(pod), func(r Route) bool { return r.Service == service && r.Path == NodeLocal })
}

// Uncovered returns each Service under internalTrafficPolicy: Local that some nodes cannot reach, with those nodes.
func (e *Endpoints) Uncovered() map[*corev1.Service][]*corev1.Node {
	if e.uncovered != nil {
		return e.uncovered
	}
	e.uncovered = map[*corev1.Service][]*corev1.Node{}
	for _, service := range e.snapshot.Services {
		if !staysOnNode(service) || !Selects(service) {
			continue
		}
		for _, node := range e.snapshot.Nodes {
			if e.Ready(From(node.Name, service)) == 0 {
				e.uncovered[service] = append(e.uncovered[service], node)
			}
		}
	}
	return e.uncovered
}

// Pods returns the snapshot's active pods behind an Access, Ready or not.
func (e *Endpoints) Pods(way Access) []*corev1.Pod {
	namespace := way.Service.Namespace
	if e.pods[namespace] == nil {
		behind := map[Access][]*corev1.Pod{}
		for _, pod := range e.snapshot.Pods.In(namespace) {
			if cluster.Active(pod) {
				for _, way := range e.Through(pod, e.snapshot.Node(pod.Spec.NodeName)) {
					behind[way] = append(behind[way], pod)
				}
			}
		}
		e.pods[namespace] = behind
	}
	return e.pods[namespace][way]
}

// Ready counts the snapshot's usable endpoints of an Access.
func (e *Endpoints) Ready(way Access) int {
	count, known := e.ready[way]
	if !known {
		count = slice.Count(e.Pods(way), cluster.Ready)
		e.ready[way] = count
	}
	return count
}

// ThroughAnyNode returns the Services that work now, and whose load balancer needs some node, whichever it is.
func (e *Endpoints) ThroughAnyNode() []*corev1.Service {
	var services []*corev1.Service
	for _, route := range e.routes.All {
		if route.Path != NodeCluster || !Selects(route.Service) || slices.Contains(services, route.Service) {
			continue
		}
		if slices.ContainsFunc(e.Pods(Access{Service: route.Service}), func(pod *corev1.Pod) bool {
			return cluster.Ready(pod) && (!route.Assumed || !gatedByBalancer(pod))
		}) {
			services = append(services, route.Service)
		}
	}
	return services
}

// InBalancers reports whether a cloud's load balancers have the node as a target. A cordon does not take it out.
func InBalancers(node *corev1.Node) bool {
	if value, labelled := node.Labels[corev1.LabelNodeExcludeBalancers]; labelled {
		if excluded, err := strconv.ParseBool(value); excluded || err != nil {
			return false
		}
	}
	return node.DeletionTimestamp == nil &&
		!slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == platform.ScaleDownTaint })
}
