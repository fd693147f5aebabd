package admission

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/storage/names"
	podutil "k8s.io/kubernetes/pkg/api/pod"
	"k8s.io/kubernetes/pkg/api/service"
	"k8s.io/kubernetes/pkg/apis/apps"
	appsvalidation "k8s.io/kubernetes/pkg/apis/apps/validation"
	"k8s.io/kubernetes/pkg/apis/batch"
	batchvalidation "k8s.io/kubernetes/pkg/apis/batch/validation"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/pkg/apis/core/validation"
	"k8s.io/kubernetes/pkg/apis/policy"
	policyvalidation "k8s.io/kubernetes/pkg/apis/policy/validation"
	"k8s.io/kubernetes/pkg/capabilities"
	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/internal/cluster"
)

// Validate runs the API server's validation of a new object on a whole manifest. It passes the kinds that it does not know.
func Validate(manifest cluster.Object) field.ErrorList {
	capabilities.Setup(true, 0) // Clusters run with --allow-privileged, and leave the rest to Pod Security.
	o, _ := manifest.DeepCopyObject().(cluster.Object)
	if pod, isPod := o.(*corev1.Pod); isPod {
		pod.Spec.ServiceAccountName = cmp.Or(pod.Spec.ServiceAccountName, "default") // Admission comes before validation.
	}
	Default(o)
	o.SetManagedFields(nil)
	if o.GetName() == "" {
		o.SetName(o.GetGenerateName()[:min(len(o.GetGenerateName()), names.MaxGeneratedNameLength)] + "xxxxx")
	}
	// Upstream validates the API server's internal types.
	internal, err := serverTypes().UnsafeConvertToVersion(o, runtime.InternalGroupVersioner)
	if runtime.IsNotRegisteredError(err) {
		return nil
	} else if err != nil {
		return field.ErrorList{field.Invalid(field.NewPath("metadata", "annotations"), nil, err.Error())}
	}
	errs := validateInternal(internal)
	// Upstream goes through maps in any order.
	slices.SortStableFunc(errs, func(a, b *field.Error) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Error(), b.Error()))
	})
	return errs
}

func validateInternal(o runtime.Object) field.ErrorList {
	switch o := o.(type) {
	case *apps.Deployment:
		return appsvalidation.ValidateDeployment(o, optionsFor(&o.Spec.Template))
	case *apps.ReplicaSet:
		return appsvalidation.ValidateReplicaSet(o, optionsFor(&o.Spec.Template))
	case *apps.StatefulSet:
		gated := appsvalidation.StatefulSetValidationOptions{AllowStatefulSetRecreateStrategy: true}
		return appsvalidation.ValidateStatefulSet(o, gated, optionsFor(&o.Spec.Template))
	case *apps.DaemonSet:
		return appsvalidation.ValidateDaemonSet(o, optionsFor(&o.Spec.Template))
	case *batch.Job:
		return validateJob(o)
	case *batch.CronJob:
		return batchvalidation.ValidateCronJobCreate(o, optionsFor(&o.Spec.JobTemplate.Spec.Template))
	case *policy.PodDisruptionBudget:
		return policyvalidation.ValidatePodDisruptionBudget(o, policyvalidation.PodDisruptionBudgetValidationOptions{})
	case *core.Pod:
		return validatePod(o)
	case *core.ReplicationController:
		return validation.ValidateReplicationController(o, optionsFor(o.Spec.Template))
	case *core.Service:
		return validateService(o)
	case *core.PersistentVolumeClaim:
		return validation.ValidatePersistentVolumeClaim(o, validation.ValidationOptionsForPersistentVolumeClaim(o, o))
	case *core.LimitRange:
		return validation.ValidateLimitRange(o)
	case *core.ResourceQuota:
		return validation.ValidateResourceQuota(o)
	case *core.Namespace:
		return validation.ValidateNamespace(o)
	}
	return nil
}

// optionsFor takes a template for its own predecessor. That allows each gated feature that it uses, and what older releases let in.
func optionsFor(template *core.PodTemplateSpec) validation.PodValidationOptions {
	return podutil.GetValidationOptionsFromPodTemplate(template, template)
}

func validatePod(pod *core.Pod) field.ErrorList {
	if pod.UID != "" {
		return nil // It is from a dump, with all that a pod gains after its creation.
	}
	podutil.DefaultPodLevelResources(pod)
	options := podutil.GetValidationOptionsFromPodSpecAndMeta(&pod.Spec, &pod.Spec, &pod.ObjectMeta, &pod.ObjectMeta)
	options.ResourceIsPod = true
	return validation.ValidatePodCreate(pod, options)
}

func validateJob(job *batch.Job) field.ErrorList {
	// The API server makes the selector, and puts the Job's name in a label.
	if !ptr.Deref(job.Spec.ManualSelector, false) {
		generated := labels.Set{batch.JobNameLabel: job.Name}
		job.Spec.ManualSelector, job.Spec.Selector = new(true), &metav1.LabelSelector{MatchLabels: generated}
		job.Spec.Template.Labels = labels.Merge(job.Spec.Template.Labels, generated)
	}
	options := batchvalidation.JobValidationOptions{PodValidationOptions: optionsFor(&job.Spec.Template)}
	return batchvalidation.ValidateJobCreate(job, options)
}

// validateService first does what the API server's allocators would.
func validateService(s *core.Service) field.ErrorList {
	if s.Spec.ClusterIP != "" && len(s.Spec.ClusterIPs) == 0 {
		s.Spec.ClusterIPs = []string{s.Spec.ClusterIP}
	}
	if service.NeedsHealthCheck(s) {
		s.Spec.HealthCheckNodePort = cmp.Or(s.Spec.HealthCheckNodePort, 30000)
	}
	return validation.ValidateServiceCreate(s)
}

// RefusesInvalid weighs what Validate found in a manifest. What one leaves out may come from the stored object, or from admission.
// There is then a doubt, with the refusal or in its place.
func RefusesInvalid(snapshot *cluster.Snapshot, m cluster.Manifest) (refusal *Refusal, doubt string) {
	if len(m.Invalid) == 0 {
		return nil, ""
	}
	errs, exists := m.Invalid, snapshot.Has(m.Object)
	if exists {
		errs = slices.DeleteFunc(slices.Clone(errs), func(err *field.Error) bool { return onlyOnCreate(m.Ref.Kind, err) })
	}
	refuse := func(err *field.Error) *Refusal {
		return ChangeRefused(Describe(err), "Correct the manifest.")
	}
	switch wrong := slices.IndexFunc(errs, func(err *field.Error) bool { return !Omission(err) }); {
	case len(errs) == 0:
		return nil, ""
	case wrong >= 0:
		return refuse(errs[wrong]), ""
	case exists && strings.Contains(errs[0].Field, "template.spec."):
		// A template is planned as a whole, and an apply removes what the last one set.
		return refuse(errs[0]), fmt.Sprintf("%s keeps what its manifest leaves out, if no earlier apply set that", m.Ref)
	case exists:
		return nil, fmt.Sprintf("%s is refused unless it keeps what its manifest leaves out: %s", m.Ref, Describe(errs[0]))
	case mayFillIn(snapshot, m.Object, errs[0]):
		return nil, fmt.Sprintf("%s is refused unless admission fills in what it leaves out: %s", m.Ref, Describe(errs[0]))
	}
	return refuse(errs[0]), ""
}

// Omission reports whether the fault is only that something is left out.
func Omission(err *field.Error) bool {
	return err.Type == field.ErrorTypeRequired || err.Type == field.ErrorTypeNotFound
}

// onlyOnCreate knows the rules that an update is spared, and the specs that it keeps as they are stored.
func onlyOnCreate(kind string, err *field.Error) bool {
	return kind == "Pod" || kind == "PersistentVolumeClaim" && Omission(err) ||
		err.Field == "metadata.name" || err.Field == "spec.serviceName" || strings.HasPrefix(err.Field, "spec.volumeClaimTemplates") ||
		err.Field == "spec.schedule" && strings.Contains(err.Detail, "TZ")
}

func mayFillIn(snapshot *cluster.Snapshot, o cluster.Object, err *field.Error) bool {
	_, isPod := o.(*corev1.Pod)
	return isPod && strings.Contains(err.Field, ".resources") && len(snapshot.LimitRanges.In(o.GetNamespace())) > 0 ||
		len(mutatingWebhooks(snapshot).For(Request{Operation: admissionv1.Create, Object: o})) > 0
}

// Describe is the API server's complaint without its regular expressions. It quotes only a short value.
func Describe(err *field.Error) string {
	const longest = 63
	text := err.Field
	if value := reflect.ValueOf(err.BadValue); value.Kind() == reflect.String && value.Len() > 0 && value.Len() <= longest {
		text += fmt.Sprintf(" %q", value.String())
	}
	text += " " + cmp.Or(map[field.ErrorType]string{
		field.ErrorTypeRequired: "is required", field.ErrorTypeNotFound: "is not found", field.ErrorTypeDuplicate: "is given twice",
	}[err.Type], "is not valid")
	if detail, _, _ := strings.Cut(err.Detail, " (e.g. "); detail != "" {
		text += fmt.Sprintf(" (%s)", strings.TrimSuffix(detail, "."))
	}
	return text
}
