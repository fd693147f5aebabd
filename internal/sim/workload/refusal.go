package workload

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/shell"
	"github.com/slackwater-dev/slackwater/internal/sim/admission"
)

// RefusesChange says why the API server would not take a manifest, or returns nil. It knows
// the common mistakes only: upstream's validation needs the fields that a snapshot drops.
func RefusesChange(snapshot *cluster.Snapshot, manifest cluster.Object) *admission.Refusal {
	switch o := manifest.(type) {
	case *cluster.CustomWorkload:
		return nil // Its own schema decides.
	case *schedulingv1.PriorityClass:
		return refusesClass(snapshot, o)
	case *corev1.Pod:
		if old := snapshot.Pods.Get(o.Namespace, o.Name); old != nil && movesOrResizes(&old.Spec, &o.Spec) {
			return immutable("a Pod's containers, requests and nodeSelector")
		}
	}
	w, isWorkload := cluster.AsWorkload(manifest)
	if !isWorkload {
		return nil
	}
	if old, exists := snapshot.Workload(w.Ref); exists {
		if field := changedForGood(old, w); field != "" {
			return immutable(field)
		}
	}
	if fault := malformed(w); fault != "" {
		return admission.ChangeRefused(fault, "Correct the manifest.")
	}
	return nil
}

func immutable(field string) *admission.Refusal {
	return admission.ChangeRefused(field+" cannot change", "Delete it and create it again, or give it another name.")
}

func refusesClass(snapshot *cluster.Snapshot, class *schedulingv1.PriorityClass) *admission.Refusal {
	old, fallback := admission.Class(snapshot, class.Name), admission.Class(snapshot, "")
	policy := func(c *schedulingv1.PriorityClass) corev1.PreemptionPolicy {
		return ptr.Deref(c.PreemptionPolicy, corev1.PreemptLowerPriority)
	}
	switch {
	case old != nil && (old.Value != class.Value || policy(old) != policy(class)):
		return immutable("a class's value and preemptionPolicy")
	case old == nil && class.Value > admission.HighestPriority:
		return admission.ChangeRefused(fmt.Sprintf("the highest value for a class is %d", admission.HighestPriority), "")
	case class.GlobalDefault && fallback != nil && fallback.Name != class.Name:
		return admission.ChangeRefused(fallback.Name+" is the default class already", "Take globalDefault off that class first.")
	}
	return nil
}

// movesOrResizes compares only what the manifest states, since admission adds to a pod.
func movesOrResizes(stored, stated *corev1.PodSpec) bool {
	return !labels.SelectorFromSet(stated.NodeSelector).Matches(labels.Set(stored.NodeSelector)) ||
		slices.ContainsFunc(stated.Containers, func(c corev1.Container) bool {
			i := named(stored.Containers, c.Name)
			return i < 0 || !equality.Semantic.DeepDerivative(c.Resources.Requests, stored.Containers[i].Resources.Requests)
		})
}

// changedForGood names a field that an update changes, but may not.
func changedForGood(old, w cluster.Workload) string {
	same := equality.Semantic.DeepEqual
	if !same(old.Selector, w.Selector) {
		return "its selector"
	}
	switch was := old.Object.(type) {
	case *batchv1.Job:
		if !sameSpec(old.Template, w.Template) {
			return "a Job's template"
		}
	case *appsv1.StatefulSet:
		spec := w.Object.(*appsv1.StatefulSet).Spec
		sameClaim := func(a, b corev1.PersistentVolumeClaim) bool { return a.Name == b.Name && same(a.Spec, b.Spec) }
		switch {
		case !slices.EqualFunc(was.Spec.VolumeClaimTemplates, spec.VolumeClaimTemplates, sameClaim):
			return "its volumeClaimTemplates"
		case was.Spec.ServiceName != cmp.Or(spec.ServiceName, was.Spec.ServiceName):
			return "its serviceName"
		case was.Spec.PodManagementPolicy != spec.PodManagementPolicy:
			return "its podManagementPolicy"
		}
	}
	return ""
}

// malformed repeats a little of admission.Validate, which not every manifest has been through. A rollout of such a one might never end.
func malformed(w cluster.Workload) string {
	switch o := w.Object.(type) {
	case *batchv1.Job:
		return malformedJob(&o.Spec)
	case *batchv1.CronJob:
		return malformedJob(&o.Spec.JobTemplate.Spec)
	case *corev1.ReplicationController:
		return "" // Its selector defaults to its template's labels.
	}
	selector, err := metav1.LabelSelectorAsSelector(w.Selector)
	if err != nil || selector.Empty() || !selector.Matches(labels.Set(w.Template.Labels)) {
		return "its selector must match its template's labels"
	}
	return ""
}

func malformedJob(spec *batchv1.JobSpec) string {
	switch {
	case JobPods(spec) < 0:
		return "its parallelism and completions must not be negative"
	case spec.Template.Spec.RestartPolicy == corev1.RestartPolicyAlways:
		return "a Job's template needs restartPolicy Never or OnFailure"
	}
	return ""
}

// ReportedRefusal is not nil if the workload's controller says that it fails to create pods.
// Its message is not in a snapshot.
func ReportedRefusal(w cluster.Workload) *admission.Refusal {
	const failedCreate = "FailedCreate"
	var fails bool
	switch o := w.Object.(type) {
	case *appsv1.Deployment:
		fails = slices.ContainsFunc(o.Status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Reason == failedCreate })
	case *appsv1.ReplicaSet:
		fails = slices.ContainsFunc(o.Status.Conditions, func(c appsv1.ReplicaSetCondition) bool { return c.Reason == failedCreate })
	case *corev1.ReplicationController:
		fails = slices.ContainsFunc(o.Status.Conditions, func(c corev1.ReplicationControllerCondition) bool { return c.Reason == failedCreate })
	}
	if !fails {
		return nil
	}
	return &admission.Refusal{
		Code: result.PodRefused, Reason: "its controller reports that the API server refuses its pods, as a webhook, a policy or a missing ServiceAccount can",
		Remedy: shell.Inline("kubectl", "describe", "-n", w.Ref.Namespace, w.Ref.Kind+"/"+w.Ref.Name) + " shows the cause.",
	}
}
