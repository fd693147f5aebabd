package headroom_test

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slackwater-dev/slackwater/api/v1alpha1"
	"github.com/slackwater-dev/slackwater/internal/fixture"
)

func launch(t *testing.T, c *fixture.Cluster) (*v1alpha1.Headroom, *batchv1.Job) {
	t.Helper()
	h := fixture.Headroom("web", 10, fixture.Once(time.Hour))
	h.UID, h.CreationTimestamp = "first", metav1.NewTime(fixture.Now.Add(-time.Minute))
	_, in := wantAt(c, h, fixture.Now)
	job := in.Apply[0].(*batchv1.Job)
	if job.CreationTimestamp = metav1.NewTime(fixture.Now); *job.Spec.ActiveDeadlineSeconds != 59*60 {
		t.Errorf("the Job ends after %d s, want the 59 minutes that are left", *job.Spec.ActiveDeadlineSeconds)
	}
	return h, job
}

// The controller died between making the Job and writing the status, and all the room was used meanwhile.
func TestSpentJobStaysUntilTheStatusKnowsOfIt(t *testing.T) {
	h, job := launch(t, replicas(0))
	job.Status.Failed = 10
	for _, deletes := range []int{0, 1} {
		status, in := assessAt(t, replicas(0).Add(job), h, fixture.Now)
		if h.Status = status; len(in.Apply) != 0 || len(in.Delete) != deletes {
			t.Fatalf("%d applied and %d deleted, want 0 and %d", len(in.Apply), len(in.Delete), deletes)
		}
	}
	status, in := assessAt(t, replicas(0), h, fixture.Now)
	if expect(t, status, v1alpha1.HeadroomReady, "Used", ""); len(in.Apply) > 0 {
		t.Error("it is filled again")
	}
}

func TestNamesakeDoesNotInheritASpentJob(t *testing.T) {
	h, job := launch(t, replicas(0))
	job.Status.Failed, h.UID = 10, "second"
	if _, in := wantAt(replicas(0).Add(job), h, fixture.Now); len(in.Apply) != 1 || in.Apply[0].GetName() == job.Name {
		t.Errorf("it applies %v", in.Apply)
	}
}

func TestOnceOutlastsItsWorkloadsMoves(t *testing.T) {
	apart := fixture.Avoids("web", corev1.LabelHostname)
	h, job := launch(t, running(nodes("9", "9"), "a", apart))
	h.Status.FilledAt = &job.CreationTimestamp
	for name, c := range map[string]*fixture.Cluster{"grown": running(nodes("9", "9"), "ab", apart), "deleted": nodes("9", "9")} {
		if status, in := assessAt(t, c.Add(job), h, fixture.Now); status.Desired != 10 || len(in.Apply)+len(in.Delete) > 0 {
			t.Errorf("with its workload %s: %d desired, %d applied and %d deleted", name, status.Desired, len(in.Apply), len(in.Delete))
		}
	}
}

// A LimitRange is how a cluster bounds a tenant's pods, so placeholders must not follow past it.
func TestNoRoomIsBoughtForARefusedPod(t *testing.T) {
	limit := &corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Namespace: fixture.Namespace, Name: "small"}, Spec: corev1.LimitRangeSpec{
		Limits: []corev1.LimitRangeItem{{Type: corev1.LimitTypeContainer, Max: fixture.Resources("500m", "")}},
	}}
	for _, h := range []*v1alpha1.Headroom{fixture.Headroom("web", 2), fixture.Headroom("web", 2, fixture.Once(time.Hour))} {
		status, in := assessAt(t, replicas(0).Add(limit), h, fixture.Now)
		if expect(t, status, v1alpha1.HeadroomReady, "WorkloadRefused", "LimitRange/default/small"); len(in.Apply) > 0 {
			t.Errorf("mode %q makes placeholders", h.Spec.Mode)
		}
	}
}

func TestDryRunWritesNothingAndSaysSo(t *testing.T) {
	_, in := wantAt(replicas(0), fixture.Headroom("web", 2, fixture.Once(time.Hour)), fixture.Now)
	in.Withhold()
	if reason, _ := in.Fault(); reason != "DryRun" || len(in.Apply) > 0 {
		t.Errorf("the fault is %q, and it applies %v", reason, in.Apply)
	}
}
