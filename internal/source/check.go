package source

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
)

// check finds what a plan could not rest on, most of which the API server would refuse.
// The fault is "" for a sound object.
func check(o cluster.Object) (fault, remedy string) {
	if o.GetName() == "" && o.GetGenerateName() == "" {
		return "has no name", "Set metadata.name."
	}
	spec, runsPods := podSpecOf(o)
	if !runsPods {
		return "", ""
	}
	if _, isPod := o.(*corev1.Pod); isPod && len(spec.Containers) == 0 {
		return "has no containers", "Give the whole Pod."
	}
	if spec == nil || len(spec.Containers) == 0 {
		return "has no pod template", "If it is a patch, give the whole object, as 'kubectl kustomize' prints it."
	}
	if replicas := replicasOf(o); replicas != nil && *replicas != nil && **replicas < 0 {
		return fmt.Sprintf("has %d replicas", **replicas), "Set spec.replicas to 0 or more."
	}
	return checkAmounts(spec)
}

func checkAmounts(spec *corev1.PodSpec) (fault, remedy string) {
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			if fault, remedy = checkResources(&containers[i].Resources); fault != "" {
				return fault + " in container " + containers[i].Name, remedy
			}
		}
	}
	if spec.Resources != nil {
		if fault, remedy = checkResources(spec.Resources); fault != "" {
			return fault + " in spec.resources", remedy
		}
	}
	if fault, remedy = checkResources(&corev1.ResourceRequirements{Requests: spec.Overhead}); fault != "" {
		return fault + " in spec.overhead", remedy
	}
	return "", ""
}

func checkResources(r *corev1.ResourceRequirements) (fault, remedy string) {
	if name := negative(r.Requests, r.Limits); name != "" {
		return fmt.Sprintf("asks for a negative amount of %s", name), "Ask for 0 or more."
	}
	if name := excessive(r); name != "" {
		return fmt.Sprintf("asks for more %s than can be counted", name), "Check the amount and its unit."
	}
	return "", ""
}

// mostUnits, in bytes or thousandths of a CPU, is far above any node. Thousands
// of such requests still add up within an int64, past which one may read as 0.
const mostUnits = 1 << 50

// excessive returns the first resource, by name, whose request is over mostUnits.
// A limit counts only where it stands in for the request.
func excessive(r *corev1.ResourceRequirements) (first corev1.ResourceName) {
	for _, list := range []corev1.ResourceList{r.Requests, r.Limits} {
		for name, amount := range list {
			if request, stated := r.Requests[name]; stated {
				amount = request
			}
			units := amount.AsApproximateFloat64()
			if name == corev1.ResourceCPU {
				units *= 1000
			}
			if units > mostUnits && (first == "" || name < first) {
				first = name
			}
		}
	}
	return first
}

// negative returns the first resource, by name, that is below 0.
func negative(lists ...corev1.ResourceList) corev1.ResourceName {
	var names []corev1.ResourceName
	for _, list := range lists {
		for name, amount := range list {
			if amount.Sign() < 0 {
				names = append(names, name)
			}
		}
	}
	if len(names) == 0 {
		return ""
	}
	return slices.Min(names)
}

func podSpecOf(o cluster.Object) (spec *corev1.PodSpec, runsPods bool) {
	if pod, isPod := o.(*corev1.Pod); isPod {
		return &pod.Spec, true
	}
	w, hasTemplate := cluster.AsWorkload(o)
	if hasTemplate {
		spec = &w.Template.Spec
	}
	return spec, cluster.BuiltIn(w.Ref)
}
