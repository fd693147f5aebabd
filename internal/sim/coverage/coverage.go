// Package coverage lists what the simulation understands of a pod. A plan that touches anything else is not certain.
package coverage

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/sim/scheduler"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// Checker holds the pods of one snapshot against the tables. It is safe for concurrent use.
type Checker struct {
	snapshot  *cluster.Snapshot
	scheduler *scheduler.Scheduler
	// devices are the extended resources that a running pod got from a DeviceClass.
	devices map[corev1.ResourceName]bool
}

// New returns a Checker. Of the scheduler it reads only the names of the profiles.
func New(snapshot *cluster.Snapshot, s *scheduler.Scheduler) *Checker {
	return &Checker{snapshot, s, devicesOf(snapshot)}
}

// Gaps says what the simulation does not understand of a pod, in one clause for each field.
// They call the pod by the given name, which is usually its workload's, so that replicas share them.
func (c *Checker) Gaps(name ref.Object, pod *corev1.Pod) (gaps []string) {
	sets := func(field, why string) {
		gaps = append(gaps, fmt.Sprintf("%s sets %s, and %s", name, field, why))
	}
	podSpec().apply(reflect.ValueOf(&pod.Spec), sets)
	// The API server copies these annotations into the pod's security contexts.
	var profiles []string
	for key, value := range pod.Annotations {
		if strings.HasPrefix(key, corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix) &&
			strings.HasPrefix(value, corev1.DeprecatedAppArmorBetaProfileNamePrefix) {
			profiles = append(profiles, key)
		}
	}
	slices.Sort(profiles)
	for _, key := range profiles {
		sets("a Localhost profile in the annotation "+key, nodeSupports)
	}
	if pod.Spec.SchedulerName != "" && !c.scheduler.Handles(pod) {
		sets("spec.schedulerName to "+pod.Spec.SchedulerName, "the plan assumes that this scheduler works like the default one")
	}
	for _, device := range c.deviceRequests(&pod.Spec) {
		sets("a request for "+string(device), claimsDevices)
	}
	owner := cluster.ControllerOf(pod)
	if job := c.snapshot.Jobs.Get(owner.Namespace, owner.Name); owner.Kind == "Job" && job != nil {
		if by := job.Spec.ManagedBy; by != nil && *by != batchv1.JobControllerName {
			sets("spec.managedBy to "+*by, "the plan assumes that this controller works like the Job controller")
		}
		if job.Spec.Scheduling != nil {
			sets("spec.scheduling", placesAlone)
		}
	}
	// A Node owns the mirror of a static pod.
	if !owner.IsZero() && owner.Kind != "Node" && !cluster.BuiltIn(owner) {
		gaps = append(gaps, fmt.Sprintf("an operator manages %s, and the plan assumes that it re-creates the same pod", owner))
	}
	return slice.Distinct(gaps)
}

// How many minor versions a cluster may be from the embedded Kubernetes.
//
// A field that our Go types lack is dropped when a pod is decoded, so no table can find it. A new field
// is alpha, and so turned off, for at least one release: our types have what the next one turns on, and no more.
const olderMinors, newerMinors = 3, 1

// VersionGap says why the tables may not hold for a cluster of this version, or returns "".
func VersionGap(v cluster.Version) string {
	switch {
	case v.Stated != "" && v.Newest < scheduler.Minor-olderMinors:
		return fmt.Sprintf("the cluster runs Kubernetes %s, whose scheduler may differ from the 1.%d that made this plan",
			v.Stated, scheduler.Minor)
	case v.Oldest > scheduler.Minor+newerMinors:
		return fmt.Sprintf("the cluster runs Kubernetes %s, whose pods may have fields that this program, built for 1.%d, cannot read",
			v.Stated, scheduler.Minor)
	}
	return ""
}
