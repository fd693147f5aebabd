package admission

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/platform"
	"github.com/slackwater-dev/slackwater/internal/result"
)

// namespaceSelectors are read by the PodNodeSelector admission plugin, and by OpenShift's own.
var namespaceSelectors = []string{"scheduler.alpha.kubernetes.io/node-selector", platform.OpenShiftNodeSelector}

func admitNamespace(snapshot *cluster.Snapshot, pod *corev1.Pod) *Refusal {
	namespace := snapshot.Namespaces.Get("", pod.Namespace)
	if refusal := namespaceRefuses(snapshot, pod.Namespace); refusal != nil || namespace == nil {
		return refusal
	}
	// Where the plugin is off, this only makes the model stricter than the cluster.
	for _, key := range namespaceSelectors {
		if required, err := labels.ConvertSelectorToLabelsMap(namespace.Annotations[key]); err == nil && len(required) > 0 {
			pod.Spec.NodeSelector = labels.Merge(required, pod.Spec.NodeSelector)
		}
	}
	return nil
}

// namespaceRefuses is the NamespaceLifecycle plugin, which sees every new object.
func namespaceRefuses(snapshot *cluster.Snapshot, name string) *Refusal {
	by := ref.Object{Kind: "Namespace", Name: name}
	switch namespace := snapshot.Namespaces.Get("", name); {
	case namespace == nil && listsNamespaces(snapshot) && len(snapshot.Pods.In(name)) == 0:
		return &Refusal{result.PodRefused, by, fmt.Sprintf("namespace %s does not exist", name), "Create the namespace first."}
	case namespace != nil && namespace.Status.Phase == corev1.NamespaceTerminating:
		return &Refusal{result.PodRefused, by, fmt.Sprintf("namespace %s is being deleted", name), "Create it again once it is gone."}
	}
	return nil
}

// listsNamespaces tells a full list, which has the default namespace, from a
// Namespace or two among manifests.
func listsNamespaces(snapshot *cluster.Snapshot) bool {
	return !snapshot.Unseen("Namespace") && snapshot.Namespaces.Get("", corev1.NamespaceDefault) != nil
}

// mergeNamespace keeps what a manifest does not state. Labels such as Pod Security's are often set by another hand.
func mergeNamespace(manifest, old *corev1.Namespace) *corev1.Namespace {
	if old == nil {
		return manifest
	}
	merged := old.DeepCopy()
	merged.Labels, merged.Annotations = labels.Merge(old.Labels, manifest.Labels), labels.Merge(old.Annotations, manifest.Annotations)
	return merged
}

// refusesLabels is what the PodSecurity plugin does to a Namespace. It lets labels stay that were invalid before.
func refusesLabels(namespace, old *corev1.Namespace) *Refusal {
	_, invalid := securityPolicy(namespace)
	_, before := securityPolicy(old)
	if len(invalid) == 0 || fmt.Sprint(invalid) == fmt.Sprint(before) {
		return nil
	}
	return ChangeRefused(invalid[0].Error(), "Correct the label.")
}
