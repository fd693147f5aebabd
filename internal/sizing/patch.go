package sizing

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/ref"
	"github.com/slackwater-dev/slackwater/internal/result"
)

type specPatch struct {
	Replicas    int `json:"replicas,omitzero"`
	MinReplicas int `json:"minReplicas,omitzero"`
	MaxReplicas int `json:"maxReplicas,omitzero"`
	Template    struct {
		Spec struct {
			Containers []containerPatch             `json:"containers,omitempty"`
			Resources  *corev1.ResourceRequirements `json:"resources,omitempty"`
		} `json:"spec"`
	} `json:"template,omitzero"`
}

type containerPatch struct {
	Name      string                      `json:"name"`
	Resources corev1.ResourceRequirements `json:"resources"`
}

// addPatches says how to get a real workload to the recommended split.
func (q Question) addPatches(split *result.Split, best option) {
	autoscaler := q.scale.Autoscaler
	if autoscaler != nil {
		split.Autoscaler = ref.To(autoscaler)
	}
	if q.workload.Ref.IsZero() || best.Current || best.Replicas == 0 {
		return
	}
	if autoscaler != nil {
		split.Patches = append(split.Patches, patchOf(split.Autoscaler, specPatch{
			MinReplicas: best.MinReplicas, MaxReplicas: ceilDiv(max(q.scale.Most, q.Replicas)*best.Replicas, q.Replicas),
		}))
	}
	// Replicas go with the new size even under an autoscaler, which would otherwise start from too few.
	spec := specPatch{Replicas: best.Replicas}
	main := best.pod.spec.Containers[best.pod.main]
	spec.Template.Spec.Containers = []containerPatch{{main.Name, main.Resources}}
	spec.Template.Spec.Resources = best.pod.spec.Resources
	split.Patches = append(split.Patches, patchOf(q.workload.Ref, spec))
}

func patchOf(object ref.Object, spec specPatch) result.Patch {
	text, _ := json.Marshal(map[string]specPatch{"spec": spec}) // Numbers and quantities always marshal.
	return result.Patch{Object: object, Patch: string(text)}
}
