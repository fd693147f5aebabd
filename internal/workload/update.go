package workload

import (
	"fmt"
	"hash/fnv"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/internal/admission"
	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/ref"
	"github.com/slackwater-dev/slackwater/internal/result"
)

// Update is a workload's manifest, merged with what the cluster has.
type Update struct {
	// Old is nil for a new workload.
	Old *cluster.Workload
	New cluster.Workload
	// Owner controls the new pods: a Deployment's ReplicaSet, a CronJob's Job, or else New.
	Owner cluster.Workload
	// Changed is true if pods made from Old are to be replaced.
	Changed bool
}

// Apply merges a manifest as `kubectl apply` would. It returns false if that is no workload.
func Apply(snapshot *cluster.Snapshot, manifest cluster.Object) (Update, bool) {
	merged, _ := manifest.DeepCopyObject().(cluster.Object)
	w, ok := cluster.AsWorkload(merged)
	if !ok {
		return Update{}, false
	}
	var u Update
	replicas := int32(1)
	if old, exists := snapshot.Workload(w.Ref); exists {
		u.Old, u.Changed, replicas = &old, !sameTemplate(old.Template, w.Template), int32(old.Replicas)
		merged.SetUID(old.Object.GetUID())
		merged.SetOwnerReferences(old.Object.GetOwnerReferences())
		if _, isJob := merged.(*batchv1.Job); isJob {
			// The API server adds labels to a Job's template, and it cannot change anyway.
			*w.Template, u.Changed = *old.Template, false
		}
	}
	// A manifest that leaves the count to an autoscaler keeps the present one.
	keep := func(stated **int32) { *stated = new(ptr.Deref(*stated, replicas)) }
	switch o := merged.(type) {
	case *appsv1.Deployment:
		if keep(&o.Spec.Replicas); o.Spec.Paused && u.Changed {
			o.Spec.Template, u.Changed = *u.Old.Template, false
		}
	case *appsv1.ReplicaSet:
		keep(&o.Spec.Replicas)
		u.Changed = false
	case *corev1.ReplicationController:
		keep(&o.Spec.Replicas)
		u.Changed = false
	case *appsv1.StatefulSet:
		if keep(&o.Spec.Replicas); u.Old != nil && !u.Changed {
			o.Status = snapshot.StatefulSets.Get(o.Namespace, o.Name).Status
		}
	}
	u.New, _ = cluster.AsWorkload(merged)
	u.Owner = Maker(snapshot, u.New)
	return u, true
}

// Objects returns what the API server holds once the workload's controller has seen the update.
func (u Update) Objects() []cluster.Object { return []cluster.Object{u.New.Object, u.Owner.Object} }

// Pods returns how many pods the workload is to have at once. A DaemonSet has 0.
func (u Update) Pods() int {
	if job, ok := u.Owner.Object.(*batchv1.Job); ok {
		return JobPods(&job.Spec)
	}
	return u.New.Replicas
}

// Maker returns what creates a workload's pods, as it is or as the workload's
// controller would make it: a Deployment's ReplicaSet, a CronJob's next Job, or else the workload.
func Maker(snapshot *cluster.Snapshot, w cluster.Workload) cluster.Workload {
	meta := metav1.ObjectMeta{Namespace: w.Ref.Namespace, OwnerReferences: ownedBy(w)}
	maker := w.Object
	switch o := w.Object.(type) {
	case *appsv1.Deployment:
		set := currentReplicaSet(snapshot, o).DeepCopy()
		if set == nil {
			hash := templateHash(w.Template)
			meta.Name = o.Name + "-" + hash
			set = &appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{
				Template: *w.Template.DeepCopy(),
				Selector: metav1.AddLabelToSelector(new(ptr.Deref(o.Spec.Selector.DeepCopy(), metav1.LabelSelector{})), hashLabel, hash),
			}}
			set.Spec.Template.Labels = labels.Merge(w.Template.Labels, labels.Set{hashLabel: hash})
		}
		set.Spec.Replicas, maker = o.Spec.Replicas, set
	case *batchv1.CronJob:
		meta.Name = o.Name
		if snapshot.Jobs.Get(o.Namespace, o.Name) != nil {
			meta.Name += "-next"
		}
		job := &batchv1.Job{ObjectMeta: meta, Spec: *o.Spec.JobTemplate.Spec.DeepCopy()}
		if admission.Default(job); ptr.Deref(o.Spec.Suspend, false) {
			job.Spec.Suspend = o.Spec.Suspend
		}
		maker = job
	}
	made, _ := cluster.AsWorkload(maker)
	return made
}

func currentReplicaSet(snapshot *cluster.Snapshot, d *appsv1.Deployment) *appsv1.ReplicaSet {
	for _, set := range snapshot.ReplicaSets.In(d.Namespace) {
		if cluster.ControllerOf(set) == ref.To(d) && sameTemplate(&set.Spec.Template, &d.Spec.Template) {
			return set
		}
	}
	return nil
}

// sameTemplate also compares what a snapshot drops, through the digest that each template carries.
func sameTemplate(a, b *corev1.PodTemplateSpec) bool {
	unhashed := func(t *corev1.PodTemplateSpec) map[string]string {
		kept := maps.Clone(t.Labels)
		delete(kept, hashLabel)
		return kept
	}
	return cluster.TemplateDigest(a) == cluster.TemplateDigest(b) && maps.Equal(unhashed(a), unhashed(b)) && equality.Semantic.DeepEqual(a.Spec, b.Spec)
}

func templateHash(template *corev1.PodTemplateSpec) string {
	encoded, _ := template.Marshal() // It cannot fail for a template.
	hash := fnv.New32a()
	hash.Write(encoded)
	return fmt.Sprintf("%08x", hash.Sum32())
}

// RefusesChange says why the API server would not take a manifest, or returns nil.
func RefusesChange(snapshot *cluster.Snapshot, manifest cluster.Object) *admission.Refusal {
	refuse := func(reason string) *admission.Refusal {
		return &admission.Refusal{Code: result.ChangeRefused, Reason: reason, Remedy: "Delete it and create it again, or give it another name."}
	}
	if class, ok := manifest.(*schedulingv1.PriorityClass); ok {
		old, fallback := admission.Class(snapshot, class.Name), admission.Class(snapshot, "")
		policy := func(c *schedulingv1.PriorityClass) corev1.PreemptionPolicy {
			return ptr.Deref(c.PreemptionPolicy, corev1.PreemptLowerPriority)
		}
		switch {
		case old != nil && (old.Value != class.Value || policy(old) != policy(class)):
			return refuse("a class's value and preemptionPolicy cannot change")
		case old == nil && class.Value > admission.HighestPriority:
			return &admission.Refusal{Code: result.ChangeRefused, Reason: fmt.Sprintf("the highest value for a class is %d", admission.HighestPriority)}
		case class.GlobalDefault && fallback != nil && fallback.Name != class.Name:
			return &admission.Refusal{Code: result.ChangeRefused, Reason: fallback.Name + " is the default class already", Remedy: "Take globalDefault off that class first."}
		}
		return nil
	}
	w, isWorkload := cluster.AsWorkload(manifest)
	old, exists := snapshot.Workload(w.Ref)
	switch {
	case !isWorkload || !exists:
		return nil
	case !equality.Semantic.DeepEqual(selectorOf(old.Object), selectorOf(manifest)):
		return refuse("its selector cannot change")
	case w.Ref.Kind == "Job" && !equality.Semantic.DeepEqual(old.Template.Spec, w.Template.Spec):
		return refuse("a Job's template cannot change")
	}
	return nil
}

func selectorOf(o cluster.Object) *metav1.LabelSelector {
	switch o := o.(type) {
	case *appsv1.Deployment:
		return o.Spec.Selector
	case *appsv1.ReplicaSet:
		return o.Spec.Selector
	case *appsv1.StatefulSet:
		return o.Spec.Selector
	case *appsv1.DaemonSet:
		return o.Spec.Selector
	}
	return nil
}
