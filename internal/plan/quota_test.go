package plan_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	f "github.com/slackwater-dev/slackwater/internal/fixture"
	"github.com/slackwater-dev/slackwater/internal/plan"
	"github.com/slackwater-dev/slackwater/internal/result"
)

// A pod on a dead node is never gone, and nor is the claim of its ephemeral volume.
func TestWhatALostPodKeepsOfItsQuota(t *testing.T) {
	scratch := func(template *corev1.PodTemplateSpec) {
		source := &corev1.EphemeralVolumeSource{VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{}}
		source.VolumeClaimTemplate.Spec.StorageClassName = new("disk")
		template.Spec.Volumes = []corev1.Volume{{Name: "scratch", VolumeSource: corev1.VolumeSource{Ephemeral: source}}}
	}
	class := &storagev1.StorageClass{Provisioner: "disk.example.com", VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer)}
	class.Name = "disk"
	for _, c := range []struct {
		resource corev1.ResourceName
		limit    string
		deleted  bool
		want     expect
	}{
		{"pods", "2", false, expect{verdict: "safe"}},
		{"count/pods", "2", false, expect{verdict: "harmful", codes: codes(result.QuotaExceeded)}},
		{"count/pods", "3", false, expect{verdict: "safe"}},
		{"count/pods", "2", true, expect{verdict: "safe"}},
		{"persistentvolumeclaims", "0", false, expect{verdict: "probably safe", codes: codes(result.NotModelled)}},
		{"persistentvolumeclaims", "0", true, expect{verdict: "safe"}},
	} {
		t.Run(fmt.Sprint(c.resource, "=", c.limit, " deleted=", c.deleted), func(t *testing.T) {
			snapshot := nodes("4", "4", "4").Run(f.Deployment("web", 2, scratch), "n1", "n2").Add(class, f.Quota("team", c.resource, c.limit)).Snapshot()
			c.want.check(t, must(plan.Loss(t.Context(), snapshot, []string{"n1"}, plan.Model{NodesDeleted: c.deleted}))(t))
			each := must(plan.EachLoss(t.Context(), snapshot, plan.EachNode, plan.Model{NodesDeleted: c.deleted}))(t)
			if !strings.HasSuffix(c.want.verdict, each.Verdict.String()) {
				t.Errorf("--each node is %s", each.Verdict)
			}
		})
	}
}
