package admission

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/slackwater-dev/slackwater/api/v1alpha1"
	"github.com/slackwater-dev/slackwater/internal/cluster"
)

// lifetime is the minor versions from and before which Kubernetes serves a type. Zero is no bound.
type lifetime struct {
	introduced, removed int
	replacement         string
}

// forgotten are the removed types that client-go does not have, or has with no date.
// They are from Kubernetes' Deprecated API Migration Guide and, for alpha versions, from its changelogs.
var forgotten = map[string]lifetime{
	"apiextensions.k8s.io/v1beta1 CustomResourceDefinition": {removed: 22, replacement: "apiextensions.k8s.io/v1"},
	"apiregistration.k8s.io/v1beta1 APIService":             {removed: 22, replacement: "apiregistration.k8s.io/v1"},
	"autoscaling/v2beta1 HorizontalPodAutoscaler":           {removed: 25, replacement: "autoscaling/v2"},
	"autoscaling/v2beta2 HorizontalPodAutoscaler":           {removed: 26, replacement: "autoscaling/v2"},
	"extensions/v1beta1 PodSecurityPolicy":                  {removed: 16},
	"policy/v1beta1 PodSecurityPolicy":                      {removed: 25},

	"batch/v2alpha1 CronJob":                                {removed: 21, replacement: "batch/v1"},
	"node.k8s.io/v1alpha1 RuntimeClass":                     {removed: 24, replacement: "node.k8s.io/v1"},
	"rbac.authorization.k8s.io/v1alpha1 ClusterRole":        alphaRBAC,
	"rbac.authorization.k8s.io/v1alpha1 ClusterRoleBinding": alphaRBAC,
	"rbac.authorization.k8s.io/v1alpha1 Role":               alphaRBAC,
	"rbac.authorization.k8s.io/v1alpha1 RoleBinding":        alphaRBAC,
	"scheduling.k8s.io/v1alpha1 PriorityClass":              {removed: 23, replacement: "scheduling.k8s.io/v1"},
	"settings.k8s.io/v1alpha1 PodPreset":                    {removed: 20},
}

var alphaRBAC = lifetime{removed: 23, replacement: "rbac.authorization.k8s.io/v1"}

// onlyKind has the one kind of each built-in group that client-go lacks.
var onlyKind = map[string]string{"apiextensions.k8s.io": "CustomResourceDefinition", "apiregistration.k8s.io": "APIService"}

// lifetimeOf returns false for a type that is not built in.
func lifetimeOf(stated schema.GroupVersionKind) (l lifetime, builtIn bool) {
	l, builtIn = forgotten[stated.GroupVersion().String()+" "+stated.Kind]
	o, err := scheme.Scheme.New(stated)
	if builtIn || err != nil {
		return l, builtIn
	}
	if o, ok := o.(interface{ APILifecycleIntroduced() (int, int) }); ok {
		_, l.introduced = o.APILifecycleIntroduced()
	}
	if o, ok := o.(interface{ APILifecycleRemoved() (int, int) }); ok {
		_, l.removed = o.APILifecycleRemoved()
	}
	if o, ok := o.(interface {
		APILifecycleReplacement() schema.GroupVersionKind
	}); ok {
		l.replacement = o.APILifecycleReplacement().GroupVersion().String()
	}
	return l, true
}

// BuiltIn reports whether a type is, or was, one of Kubernetes' own.
func BuiltIn(stated schema.GroupVersionKind) bool {
	_, builtIn := lifetimeOf(stated)
	return builtIn
}

// Serves says why an API server of this version would not take a manifest of the stated type.
// If that depends on which version it is exactly, there is a doubt and no refusal.
func Serves(server cluster.Version, stated schema.GroupVersionKind) (refusal *Refusal, doubt string) {
	name := fmt.Sprintf("%s in %s", stated.Kind, stated.GroupVersion())
	switch l, builtIn := lifetimeOf(stated); {
	case stated.Version == "":
		return ChangeRefused("it states no apiVersion", "Add its apiVersion."), ""
	case !builtIn && misspelt(stated):
		return ChangeRefused("there is no kind "+name, "Check the spelling of its kind and apiVersion."), ""
	case l.removed > 0 && l.removed <= server.Oldest:
		refusal = ChangeRefused(fmt.Sprintf("Kubernetes 1.%d removed %s", l.removed, name),
			"Move it to a version that 'kubectl api-resources' lists, or leave it out.")
		if l.replacement != "" {
			refusal.Remedy = fmt.Sprintf("Move it to %s.", l.replacement)
		}
		return refusal, ""
	case l.introduced > server.Newest:
		return ChangeRefused(fmt.Sprintf("%s needs Kubernetes 1.%d", name, l.introduced),
			"Use a version that 'kubectl api-resources' lists, or upgrade the cluster first."), ""
	case l.removed > 0 && l.removed <= server.Newest:
		return nil, fmt.Sprintf("Kubernetes 1.%d removed %s, and the input does not show the API server's version", l.removed, name)
	case strings.Contains(stated.Version, "alpha") && scheme.Scheme.IsGroupRegistered(stated.Group):
		return nil, name + " is an alpha API, which a cluster serves only if its release has it and it is turned on"
	}
	return nil, ""
}

// misspelt tells a mistake, such as Deploymnet in apps/v1, from a custom resource, among types that are not built in.
func misspelt(stated schema.GroupVersionKind) bool {
	switch group := stated.Group; {
	case group == v1alpha1.SchemeGroupVersion.Group:
		return stated.GroupVersion() != v1alpha1.SchemeGroupVersion || stated.Kind != "Headroom" && stated.Kind != "NodeDisruption"
	case onlyKind[group] != "":
		return stated.Version != "v1" || stated.Kind != onlyKind[group]
	case !strings.Contains(group, "."):
		return true // A custom resource's group must have a dot.
	case scheme.Scheme.IsGroupRegistered(group):
		return !strings.Contains(stated.Version, "alpha") // Those come and go between releases.
	}
	return strings.HasSuffix(stated.Group, ".k8s.io") && inAnotherGroup(stated.Kind)
}

// inAnotherGroup finds a built-in kind under a misspelt group, such as Ingress in network.k8s.io.
func inAnotherGroup(kind string) bool {
	return slices.ContainsFunc(scheme.Scheme.PrioritizedVersionsAllGroups(), func(version schema.GroupVersion) bool {
		return version.Version == "v1" && scheme.Scheme.Recognizes(version.WithKind(kind))
	})
}
