package observer

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// controller says how far the controller of one object has come.
type controller struct {
	app string
	// caughtUp is true if it has seen its object and its pods as they are, and has none too many.
	caughtUp bool
	// lacks is the template of a pod that it has yet to create.
	lacks *corev1.PodTemplateSpec
}

func (s *State) controllers() (all []controller) {
	add := func(owner metav1.Object, template corev1.PodTemplateSpec, want int, caughtUp bool) {
		c := controller{app: template.Labels["app"], caughtUp: caughtUp}
		if len(s.ownedBy(owner)) < want {
			c.lacks = &template
		}
		all = append(all, c)
	}
	for _, set := range s.replicaSets {
		pods, want := s.ownedBy(&set), int(*set.Spec.Replicas)
		add(&set, set.Spec.Template, want, set.Status.ObservedGeneration == set.Generation && len(pods) <= want &&
			int(set.Status.Replicas) == len(pods) && int(set.Status.AvailableReplicas) == count(pods, ready))
	}
	for _, set := range s.statefulSets {
		pods, want := s.ownedBy(&set), int(*set.Spec.Replicas)
		if set.Spec.PodManagementPolicy == appsv1.OrderedReadyPodManagement && slices.ContainsFunc(pods, unbound) {
			want = len(pods) // it waits for that pod
		}
		// One that is refused a pod writes no status, so rolloutsEnded judges the rest.
		add(&set, set.Spec.Template, want, len(pods) <= want)
	}
	for _, set := range s.daemonSets {
		caughtUp := set.Status.ObservedGeneration == set.Generation && len(s.ownedBy(&set)) <= len(s.Nodes)
		add(&set, set.Spec.Template, len(s.Nodes), caughtUp) // each tolerates every taint
	}
	for _, job := range s.jobs {
		if !failed(&job) {
			add(&job, job.Spec.Template, int(*job.Spec.Parallelism), true)
		}
	}
	return all
}

// rolloutsEnded names a rollout that is neither complete nor held up by a pod.
func (s *State) rolloutsEnded() error {
	heldUp := func(name string) bool {
		return s.refused[name] != "" || len(s.where(func(pod *corev1.Pod) bool { return app(pod) == name && unbound(pod) })) > 0
	}
	for _, d := range s.deployments {
		var asked, made, available int32
		for _, set := range s.replicaSets {
			if metav1.IsControlledBy(&set, &d) {
				asked, made, available = asked+*set.Spec.Replicas, made+set.Status.Replicas, available+set.Status.AvailableReplicas
			}
		}
		caughtUp := d.Status.ObservedGeneration == d.Generation && asked >= *d.Spec.Replicas &&
			d.Status.Replicas == made && d.Status.AvailableReplicas == available
		complete := d.Status.UpdatedReplicas == *d.Spec.Replicas && made == *d.Spec.Replicas
		if !caughtUp || !complete && !heldUp(d.Name) {
			return fmt.Errorf("%s is still rolling", d.Name)
		}
	}
	for _, set := range s.statefulSets {
		outdated := count(s.ownedBy(&set), func(pod *corev1.Pod) bool {
			return pod.Labels[appsv1.StatefulSetRevisionLabel] != set.Status.UpdateRevision
		})
		if (set.Status.ObservedGeneration != set.Generation || outdated > 0) && !heldUp(set.Name) {
			return fmt.Errorf("%s is still rolling", set.Name)
		}
	}
	for _, set := range s.daemonSets {
		if int(set.Status.UpdatedNumberScheduled) < len(s.Nodes) && !heldUp(set.Name) {
			return fmt.Errorf("%s is still rolling", set.Name)
		}
	}
	return nil
}

func (s *State) ownedBy(owner metav1.Object) []*corev1.Pod {
	return s.where(func(pod *corev1.Pod) bool { return metav1.IsControlledBy(pod, owner) })
}

func count(pods []*corev1.Pod, counts func(*corev1.Pod) bool) (n int) {
	for _, pod := range pods {
		if counts(pod) {
			n++
		}
	}
	return n
}
