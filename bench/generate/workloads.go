package generate

import (
	"fmt"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func (w workload) replicas() int32 { return int32(len(w.nodes)) }

// run makes the objects of a placed workload: mostly Deployments, and some StatefulSets and Jobs.
func (g *generator) run(w workload) {
	switch kind := g.random.Float64(); {
	case kind < 0.04:
		g.job(w)
		return
	case kind < 0.12:
		g.statefulSet(w)
	default:
		g.deployment(w)
	}
	g.emit(&corev1.Service{
		ObjectMeta: g.meta(w.namespace, w.name, w.labels()),
		Spec: corev1.ServiceSpec{
			ClusterIP: corev1.ClusterIPNone, Selector: w.selector().MatchLabels,
			Ports: []corev1.ServicePort{{Name: "http", Port: 80, TargetPort: intstr.FromString("http")}},
		},
	})
	if g.chance(1.0 / 3) {
		g.budget(w)
	}
}

func (g *generator) deployment(w workload) {
	n := w.replicas()
	deployment := &appsv1.Deployment{
		ObjectMeta: g.meta(w.namespace, w.name, w.labels()),
		Spec:       appsv1.DeploymentSpec{Replicas: &n, Selector: w.selector(), Template: w.template()},
		Status:     appsv1.DeploymentStatus{ObservedGeneration: 1, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n, AvailableReplicas: n},
	}
	deployment.Annotations = map[string]string{"deployment.kubernetes.io/revision": "1"}
	g.emit(deployment)

	hash := g.hex(10)
	set := &appsv1.ReplicaSet{
		ObjectMeta: g.meta(w.namespace, w.name+"-"+hash, w.labels()),
		Spec:       appsv1.ReplicaSetSpec{Replicas: &n, Selector: w.selector(), Template: w.template()},
		Status:     appsv1.ReplicaSetStatus{ObservedGeneration: 1, Replicas: n, ReadyReplicas: n, AvailableReplicas: n},
	}
	for _, labels := range []map[string]string{set.Labels, set.Spec.Selector.MatchLabels, set.Spec.Template.Labels} {
		labels[appsv1.DefaultDeploymentUniqueLabelKey] = hash
	}
	set.Annotations, set.OwnerReferences = deployment.Annotations, controlledBy(deployment, "apps/v1", "Deployment")
	g.emit(set)
	for i, node := range w.nodes {
		g.emit(g.pod(w, &set.Spec.Template, controlledBy(set, "apps/v1", "ReplicaSet"), i, node))
	}
	if g.chance(0.25) {
		g.emit(&autoscalingv2.HorizontalPodAutoscaler{
			ObjectMeta: g.meta(w.namespace, w.name, w.labels()),
			Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
				ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: w.name},
				MinReplicas:    new((n + 1) / 2), MaxReplicas: 2 * n,
			},
			Status: autoscalingv2.HorizontalPodAutoscalerStatus{CurrentReplicas: n, DesiredReplicas: n},
		})
	}
}

func (g *generator) statefulSet(w workload) {
	n := w.replicas()
	set := &appsv1.StatefulSet{
		ObjectMeta: g.meta(w.namespace, w.name, w.labels()),
		Spec: appsv1.StatefulSetSpec{
			Replicas: &n, Selector: w.selector(), Template: w.template(), ServiceName: w.name,
			VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: claimSpec("")}},
		},
		Status: appsv1.StatefulSetStatus{ObservedGeneration: 1, Replicas: n, ReadyReplicas: n, AvailableReplicas: n, CurrentReplicas: n, UpdatedReplicas: n},
	}
	g.emit(set)
	for i, node := range w.nodes {
		pod := g.pod(w, &set.Spec.Template, controlledBy(set, "apps/v1", "StatefulSet"), i, node)
		pod.Name = fmt.Sprintf("%s-%d", w.name, i)
		pod.Labels[appsv1.StatefulSetPodNameLabel] = pod.Name
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: "data", VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data-" + pod.Name},
		}})
		g.disk(w.namespace, "data-"+pod.Name, zoneOf(node))
		g.emit(pod)
	}
}

func (g *generator) job(w workload) {
	n := w.replicas()
	job := &batchv1.Job{
		ObjectMeta: g.meta(w.namespace, w.name, w.labels()),
		Spec:       batchv1.JobSpec{Parallelism: &n, Completions: &n, Template: w.template()},
	}
	job.Status = batchv1.JobStatus{StartTime: &job.CreationTimestamp, Active: n, Ready: &n}
	job.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{batchv1.ControllerUidLabel: string(job.UID)}}
	maps.Copy(job.Spec.Template.Labels, job.Spec.Selector.MatchLabels)
	job.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	g.emit(job)
	for i, node := range w.nodes {
		g.emit(g.pod(w, &job.Spec.Template, controlledBy(job, "batch/v1", "Job"), i, node))
	}
}

func (g *generator) budget(w workload) {
	n := w.replicas()
	limit, allowed := intstr.FromInt32(1), int32(1)
	if g.chance(0.5) {
		limit, allowed = intstr.FromString("25%"), (n+3)/4
	}
	g.emit(&policyv1.PodDisruptionBudget{
		ObjectMeta: g.meta(w.namespace, w.name, w.labels()),
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: w.selector(), MaxUnavailable: &limit},
		Status: policyv1.PodDisruptionBudgetStatus{
			ObservedGeneration: 1, ExpectedPods: n, CurrentHealthy: n, DesiredHealthy: n - allowed, DisruptionsAllowed: allowed,
		},
	})
}
