package traffic

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/platform"
)

// Route is one cloud load balancer in front of one port of a Service.
type Route struct {
	// Front is the Ingress or Service that asks for the balancer.
	Front ref.Object
	// Service is nil if the input lacks it.
	Service *corev1.Service
	Port    corev1.ServicePort
	// Path is "" if it is unknown. Assumed is true if it rests on a controller's
	// default, which may have been changed.
	Path    Path
	Assumed bool
	// ThroughPods is true if nodes are the targets, and their pods answer the checks.
	ThroughPods bool
	// Settings is nil if the health check is unknown.
	Settings *Settings
}

// TargetsNodes reports whether the balancer sends requests to nodes.
func (r Route) TargetsNodes() bool { return r.Path == NodeLocal || r.Path == NodeCluster }

// Probe returns the readiness probe of the container that the route reaches or,
// if that is unclear, the pod's first. It returns nil if there is none.
func (r Route) Probe(pod *corev1.Pod) *Check {
	serves := func(p corev1.ContainerPort) bool {
		return r.Port.TargetPort == intstr.FromInt32(p.ContainerPort) || r.Port.TargetPort == intstr.FromString(p.Name)
	}
	containers := slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers)
	i := slices.IndexFunc(containers, func(c corev1.Container) bool { return slices.ContainsFunc(c.Ports, serves) })
	if i < 0 {
		i = slices.IndexFunc(containers, func(c corev1.Container) bool { return c.ReadinessProbe != nil })
	}
	if i < 0 || containers[i].ReadinessProbe == nil {
		return nil
	}
	return checkOf(containers[i].ReadinessProbe)
}

// Routes are all of a cluster's routes.
type Routes struct {
	All   []Route
	index cluster.SelectorIndex[Route]
}

// RoutesOf finds the balancers that a snapshot's Ingresses and Services ask for.
func RoutesOf(snapshot *cluster.Snapshot) *Routes {
	var all []Route
	for _, ingress := range snapshot.Ingresses {
		all = append(all, ingressRoutes(snapshot, ingress)...)
	}
	for _, service := range snapshot.Services {
		all = append(all, serviceRoutes(service)...)
	}
	return &Routes{All: all, index: indexByService(all, func(r Route) *corev1.Service { return r.Service })}
}

// indexByService finds items by the pods that their Service selects. An item may have no Service.
func indexByService[T any](items []T, serviceOf func(T) *corev1.Service) cluster.SelectorIndex[T] {
	var selectors []cluster.Selector[T]
	for _, item := range items {
		if s := serviceOf(item); s != nil && len(s.Spec.Selector) > 0 {
			selector := labels.SelectorFromValidatedSet(s.Spec.Selector)
			selectors = append(selectors, cluster.Selector[T]{Owner: item, Namespace: s.Namespace, Labels: selector})
		}
	}
	return cluster.IndexSelectors(selectors)
}

// To returns the routes that reach a pod, in a fixed order.
func (r *Routes) To(pod *corev1.Pod) []Route {
	routes := r.index.Selecting(pod)
	for i := range routes {
		if route := &routes[i]; route.Assumed && gatedByBalancer(pod) {
			route.Path, route.Assumed, route.ThroughPods = Pod, false, false
		}
	}
	return routes
}

// gatedByBalancer finds the readiness gates that only pod targets get.
func gatedByBalancer(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
		return platform.BalancerGate(string(gate.ConditionType))
	})
}

func ingressRoutes(snapshot *cluster.Snapshot, ingress *networkingv1.Ingress) []Route {
	var routes []Route
	controller := controllerOf(snapshot, ingress)
	for _, backend := range backendsOf(ingress) {
		service := snapshot.Services.Get(ingress.Namespace, backend.Name)
		port := portOf(service, backend.Port)
		if isALB(ingress, controller) {
			routes = append(routes, albRoute(ingress, controller, service, port))
		} else if service != nil && isGKE(ingress, service, port) {
			routes = append(routes, gkeRoute(snapshot, ingress, service, port))
		}
	}
	return routes
}

func serviceRoutes(service *corev1.Service) []Route {
	var routes []Route
	groups, _ := negsOf(service)
	for _, port := range service.Spec.Ports {
		route := Route{Front: ref.To(service), Service: service, Port: port, Path: Pod}
		if _, exposed := groups.ExposedPorts[strconv.Itoa(int(port.Port))]; exposed {
			routes = append(routes, route)
		}
		if service.Spec.Type != corev1.ServiceTypeLoadBalancer {
			continue
		}
		route.Path, route.Assumed = nodePath(service), true
		routes = append(routes, *cmp.Or(nlbRoute(service, port), &route))
	}
	return routes
}

func backendsOf(ingress *networkingv1.Ingress) []networkingv1.IngressServiceBackend {
	var backends []networkingv1.IngressServiceBackend
	add := func(b *networkingv1.IngressBackend) {
		// "use-annotation" stands for an ALB's redirect or fixed response.
		if b != nil && b.Service != nil && b.Service.Port.Name != "use-annotation" && !slices.Contains(backends, *b.Service) {
			backends = append(backends, *b.Service)
		}
	}
	add(ingress.Spec.DefaultBackend)
	for _, rule := range ingress.Spec.Rules {
		for _, path := range ptr.Deref(rule.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
			add(&path.Backend)
		}
	}
	return backends
}

func portOf(service *corev1.Service, wanted networkingv1.ServiceBackendPort) corev1.ServicePort {
	for _, port := range ptr.Deref(service, corev1.Service{}).Spec.Ports {
		if port.Port == wanted.Number || wanted.Name != "" && port.Name == wanted.Name {
			return port
		}
	}
	return corev1.ServicePort{}
}

func classOf(ingress *networkingv1.Ingress) string {
	return cmp.Or(ingress.Annotations["kubernetes.io/ingress.class"], ptr.Deref(ingress.Spec.IngressClassName, ""))
}

// controllerOf returns what an Ingress's class names, or "" if the input lacks the class.
func controllerOf(snapshot *cluster.Snapshot, ingress *networkingv1.Ingress) string {
	name := classOf(ingress)
	for _, class := range snapshot.IngressClasses {
		if class.Name == name || name == "" && class.Annotations[networkingv1.AnnotationIsDefaultIngressClass] == "true" {
			return class.Spec.Controller
		}
	}
	return ""
}

func hasNodePorts(service *corev1.Service) bool {
	return service.Spec.Type == corev1.ServiceTypeNodePort || service.Spec.Type == corev1.ServiceTypeLoadBalancer
}

func nodePath(service *corev1.Service) Path {
	if service.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal {
		return NodeLocal
	}
	return NodeCluster
}
