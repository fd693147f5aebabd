package admission

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	podapi "k8s.io/kubernetes/pkg/api/pod"
	api "k8s.io/kubernetes/pkg/apis/core"
	core "k8s.io/kubernetes/pkg/apis/core/v1"
	"k8s.io/kubernetes/plugin/pkg/admission/limitranger"
	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/result"
)

// Refusal is why the API server would not create a pod.
type Refusal struct {
	Code result.Code
	// By is the object that refuses, or whose absence does.
	By     ref.Object
	Reason string
	Remedy string
}

// ChangeRefused is the refusal of a manifest for a fault of its own.
func ChangeRefused(reason, remedy string) *Refusal {
	return &Refusal{Code: result.ChangeRefused, Reason: reason, Remedy: remedy}
}

// Admit returns the pod as the API server would store it. It leaves out quota,
// which depends on what else is created: see Quotas. With a refusal, the pod is
// as far as admission got.
func Admit(snapshot *cluster.Snapshot, submitted *corev1.Pod) (*corev1.Pod, *Refusal) {
	pod := submitted.DeepCopy()
	pod.Status = corev1.PodStatus{Phase: corev1.PodPending}
	if Default(pod); !cluster.HasSecurityFields(&submitted.Spec) {
		pod.Spec.SecurityContext = nil // The default would make what is unknown look empty.
	}
	for _, step := range []func(*cluster.Snapshot, *corev1.Pod) *Refusal{
		admitPriority, admitNamespace, admitServiceAccount, admitRuntimeClass, admitLimits, admitSecurity,
	} {
		if refusal := step(snapshot, pod); refusal != nil {
			return pod, refusal
		}
	}
	tolerateNodeTrouble(pod)
	mergeLabelKeys(pod)
	return pod, nil
}

// Doubts says why the API server may not do with a pod what Admit did. It takes the pod that Admit returned, refused or not.
func Doubts(snapshot *cluster.Snapshot, admitted *corev1.Pod) []string {
	doubts := []string{securityDoubt(snapshot, admitted), serviceAccountDoubt(snapshot, admitted)}
	return slices.DeleteFunc(doubts, func(doubt string) bool { return doubt == "" })
}

func admitRuntimeClass(snapshot *cluster.Snapshot, pod *corev1.Pod) *Refusal {
	if pod.Spec.RuntimeClassName == nil {
		return refusesOverhead(pod, nil)
	}
	name := *pod.Spec.RuntimeClassName
	class := snapshot.RuntimeClasses.Get("", name)
	if class == nil {
		if snapshot.Unseen("RuntimeClass") {
			return nil
		}
		return &Refusal{
			result.PodRefused, ref.Object{Kind: "RuntimeClass", Name: name},
			fmt.Sprintf("RuntimeClass %s does not exist", name), "Create the class, or take runtimeClassName out of the template.",
		}
	}
	overhead := ptr.Deref(class.Overhead, nodev1.Overhead{}).PodFixed
	if refusal := refusesOverhead(pod, overhead); refusal != nil {
		return refusal
	}
	pod.Spec.Overhead = maps.Clone(overhead)
	if class.Scheduling == nil {
		return nil
	}
	if labels.Conflicts(class.Scheduling.NodeSelector, pod.Spec.NodeSelector) {
		return &Refusal{
			result.PodRefused, ref.To(class),
			fmt.Sprintf("its nodeSelector conflicts with that of RuntimeClass %s", name), "Make the two agree.",
		}
	}
	pod.Spec.NodeSelector = labels.Merge(pod.Spec.NodeSelector, class.Scheduling.NodeSelector)
	pod.Spec.Tolerations = append(pod.Spec.Tolerations, class.Scheduling.Tolerations...)
	return nil
}

func refusesOverhead(pod *corev1.Pod, ofClass corev1.ResourceList) *Refusal {
	if len(pod.Spec.Overhead) == 0 || equality.Semantic.DeepEqual(pod.Spec.Overhead, ofClass) {
		return nil
	}
	return &Refusal{
		Code: result.PodRefused, Reason: "it states an overhead that its RuntimeClass does not give",
		Remedy: "Take overhead out of the template.",
	}
}

// admitLimits runs upstream's LimitRanger, which works on the internal pod type.
func admitLimits(snapshot *cluster.Snapshot, pod *corev1.Pod) *Refusal {
	ranges := snapshot.LimitRanges.In(pod.Namespace)
	if err := requestsWithinLimits(pod); err != nil {
		return &Refusal{Code: result.PodRefused, Reason: err.Error(), Remedy: "Raise the limit, or lower the request."}
	}
	if len(ranges) == 0 && pod.Spec.Resources == nil {
		return nil
	}
	refuse := func(by ref.Object, err error) *Refusal {
		reason := fmt.Sprintf("%s refuses it: %v", by, err)
		return &Refusal{result.PodRefused, by, reason, "Change the pod's requests and limits, or the LimitRange."}
	}
	var internal api.Pod
	if err := core.Convert_v1_Pod_To_core_Pod(pod, &internal, nil); err != nil {
		return refuse(ref.To(pod), err)
	}
	for _, limits := range ranges {
		if err := limitranger.PodMutateLimitFunc(limits, &internal); err != nil {
			return refuse(ref.To(limits), err)
		}
	}
	podapi.DefaultPodLevelResources(&internal)
	if err := core.Convert_core_Pod_To_v1_Pod(&internal, pod, nil); err != nil {
		return refuse(ref.To(pod), err)
	}
	for _, limits := range ranges {
		if err := cmp.Or(requestsWithinLimits(pod), limitranger.PodValidateLimitFunc(limits, &internal)); err != nil {
			return refuse(ref.To(limits), err)
		}
	}
	return nil
}

// requestsWithinLimits is run again after a LimitRange, whose default limit may be below the container's own request.
func requestsWithinLimits(pod *corev1.Pod) error {
	for _, c := range cluster.Containers(&pod.Spec) {
		for _, name := range slices.Sorted(maps.Keys(c.Resources.Limits)) {
			if request, limit := c.Resources.Requests[name], c.Resources.Limits[name]; request.Cmp(limit) > 0 {
				return fmt.Errorf("container %s requests %s %s, above its limit of %s", c.Name, &request, name, &limit)
			}
		}
	}
	return nil
}

// WithinLimits reports whether the namespace's LimitRanges accept a pod.
func WithinLimits(snapshot *cluster.Snapshot, pod *corev1.Pod) bool {
	return admitLimits(snapshot, pod.DeepCopy()) == nil
}
