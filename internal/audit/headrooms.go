package audit

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slackwater-dev/slackwater/api/v1alpha1"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/headroom"
	"github.com/slackwater-dev/slackwater/internal/result"
)

func checkHeadrooms(a *audit) {
	if len(a.Headrooms) == 0 {
		return
	}
	config := headroom.ConfigOf(a.Snapshot)
	config.Cutoff = a.Cutoff
	for _, h := range a.Headrooms {
		checkHeadroom(a, h, headroom.Want(a.Snapshot, headroom.Stored(a.Snapshot, h), config))
	}
}

func checkHeadroom(a *audit, h *v1alpha1.Headroom, intent *headroom.Intent) {
	name, target := ref.To(h), ref.Object{}
	if w := h.Spec.Workload; w != nil {
		target = ref.Object(*w)
	}
	checkCutoff(a, name, intent.Priority())
	ready := meta.FindStatusCondition(h.Status.Conditions, v1alpha1.HeadroomReady)
	switch reason, fault := intent.Fault(); {
	case reason == "InvalidSpec" || reason == "InvalidWindow":
		a.report(result.Error, result.InputInvalid, name, target).says("%s: %s", name, fault).remedy("Correct its spec.")
	case reason == "WorkloadNotFound" && a.whole(target.Kind):
		a.report(result.Error, result.PlaceholderUnusable, name, target).
			says("%s keeps no room, because %s does not exist.", name, target).remedy("Create the workload, or correct spec.workload.")
	case reason == "WorkloadNotFound":
		a.report(result.Info, result.InputIncomplete, name, target).
			says("%s was not checked: %s is not in the input.", name, target).remedy("Add the workload to the input.")
	case intent.Barred() != "":
		a.report(result.Error, result.PlaceholderUnusable, name, target).
			says("%s pays for room that its pods cannot take.", name).remedy("%s", intent.Barred())
	case reason == "" && ready != nil && ready.Status == metav1.ConditionFalse:
		// The controller has run the scheduler, and knows more than the spec shows.
		a.report(result.Warning, result.PlaceholderUnusable, name, target).
			says("%s is not ready: %d of its %d places are usable.", name, h.Status.Usable, h.Status.Desired).remedy("%s", ready.Message)
	}
}
