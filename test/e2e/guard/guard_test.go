package guard_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/slackwater-dev/slackwater/internal/cluster/nodestate"
	"github.com/slackwater-dev/slackwater/internal/fixture"
	"github.com/slackwater-dev/slackwater/internal/guard"
	"github.com/slackwater-dev/slackwater/internal/slice"
	"github.com/slackwater-dev/slackwater/test/e2e/chart/charttest"
	"github.com/slackwater-dev/slackwater/test/lab/labtest"
	"github.com/slackwater-dev/slackwater/test/lab/standin"
)

func TestGuard(t *testing.T) {
	t.Parallel()
	r := install(t)
	plays := drainers(t, r.Lab)
	maps.Copy(plays, map[string]func(*scene){
		"all pods at once": allPodsAtOnce, "a caller that asks once": askOnceOnAnOpenNode, "a budget that needs all": budgetThatNeedsAll,
		"no room": noRoom, "dry runs": dryRuns, "opting out": optingOut, "a deadline": deadlineInMidHold,
		"our drain": ourDrain, "our drain in mid-hold": ourDrainInMidHold,
	})
	// These go on after the others: in a dry run, with a new leader, and through the uninstall.
	dry, inherited, left := newScene(t, r.Lab), newScene(t, r.Lab), newScene(t, r.Lab)
	for _, s := range []*scene{dry, inherited, left} {
		s.pair(web(1, standin.Never))
	}

	var replicas []charttest.GuardReplica
	// A long Lease outlasts a stall of the test machine.
	<-together(t, r.Lab, plays, func() { replicas = startReplicas(t, r, 2, "--leader-elect-lease-duration=2m") })

	for _, s := range []*scene{inherited, left} {
		s.hold(s.pods()[0].Name)
		s.awaitSurge()
	}
	for _, replica := range replicas {
		replica.Kill()
	}
	certificate := replicas[0].MountSecret(t)
	r.Kubectl(t, "patch", "secret", guard.Name, "-n", charttest.Namespace, "--type=merge", `--patch={"data": null}`)
	replica := startReplicas(t, r, 1, "--leader-elect=false", "--guard-dry-run")[0]
	if slices.Equal(certificate, replica.MountSecret(t)) {
		t.Error("the certificate was not renewed")
	}
	labtest.Must(t, dry.evict(dry.pods()[0].Name))
	dry.awaitEvent("EvictionWouldBeHeld", "would have no Ready pod")
	replica.WaitMetric(t, `slackwater_guard_evictions_total{outcome="would_hold"} 1`)
	replica.WaitMetric(t, "slackwater_guard_holds 2")
	inherited.letStart()
	inherited.awaitSettled(1)
	inherited.wantAtLeast(1)
	replica.WaitMetric(t, "slackwater_guard_holds 1")

	uninstall(t, r)
	left.awaitSettled(1)
}

func uninstall(t *testing.T, r charttest.Release) {
	helm := r.Helm(t, "uninstall", "slackwater")
	cleanup := r.Pod(t, "cleanup", "")
	if ended := r.Exec(t, cleanup).Wait(t); ended.Code != 0 || !strings.Contains(ended.Stderr, "podsRestored=1") {
		t.Fatal(ended)
	}
	r.Kubectl(t, "annotate", "-n", charttest.Namespace, "pod", cleanup.Name, standin.RunAnnotation+"=0s")
	if ended := helm.Wait(t); ended.Code != 0 {
		t.Fatal(ended)
	}
	kinds := "validatingwebhookconfiguration,service,secret,lease,role,rolebinding,clusterrole,clusterrolebinding"
	if left := r.Kubectl(t, "get", "-A", "-o", "name", "--field-selector", "metadata.name="+guard.Name, kinds); left != "" {
		t.Errorf("these are left:\n%s", left)
	}
}

// allPodsAtOnce has both replicas answer together: each request gets a connection, and each connection a replica at random.
func allPodsAtOnce(s *scene) {
	const pods = 12
	full, _ := s.pair(web(pods, standin.Never))
	s.Kubectl(s.t, "cordon", full)
	s.begin()
	var evictions sync.WaitGroup
	var held atomic.Int32
	for _, pod := range s.pods() {
		evictions.Go(func() {
			if err := s.evict(pod.Name); heldByGuard(err) {
				held.Add(1)
			} else if err != nil {
				s.t.Error(err)
			}
		})
	}
	if evictions.Wait(); held.Load() != 1 {
		s.t.Fatalf("%d evictions were held, want 1", held.Load())
	}
	// The node can be empty before the last replacement is created.
	s.until("all pods are Ready elsewhere", func() bool {
		s.letStart()
		return slice.Count(s.pods(), func(pod corev1.Pod) bool { return pod.Spec.NodeName != full && labtest.Ready(&pod) }) == pods
	})
	s.awaitSettled(pods)
	s.wantAtLeast(1)
}

// askOnceOnAnOpenNode does as the descheduler does, to a pod that likes its node.
func askOnceOnAnOpenNode(s *scene) {
	d := web(1, "1s")
	d.Spec.Template.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{Weight: 100, Preference: corev1.NodeSelectorTerm{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{s.name + "-a"}}},
		}}},
	}}
	_, empty := s.pair(d)
	s.wantNoGap(func() {
		// The replacement may be Ready before the answer is.
		if err := s.evict(s.pods()[0].Name); !heldByGuard(err) {
			labtest.Must(s.t, client.IgnoreNotFound(err))
		}
	})
	if node := s.pods()[0].Spec.NodeName; node != empty {
		s.t.Errorf("the replacement is on %s", node)
	}
	s.awaitEvent("EvictionHeld", "would have no Ready pod")
}

func budgetThatNeedsAll(s *scene) {
	full, _ := s.pair(web(3, "1s"), fixture.MinAvailable("web", "3"))
	s.begin()
	s.Kubectl(s.t, "drain", full)
	s.awaitSettled(3)
	s.wantAtLeast(3)
}

func noRoom(s *scene) {
	s.node("a")
	s.start(web(1, "0s"))
	s.begin()
	pod := s.pods()[0].Name
	s.until("the eviction passes", func() bool { return s.evict(pod) == nil })
	s.awaitEvent("EvictionUnguarded", "No copy starts first")
	s.awaitSettled(1)
}

func dryRuns(s *scene) {
	s.pair(web(1, standin.Never))
	s.begin()
	pod := s.pods()[0].Name
	labtest.Must(s.t, s.evict(pod, metav1.DryRunAll))
	labtest.Must(s.t, s.Client.CoreV1().RESTClient().Post().Namespace(s.name).Resource("pods").Name(pod).SubResource("eviction").
		Param("dryRun", metav1.DryRunAll).Body(&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod}}).Do(s.t.Context()).Error())
	if lease := s.Kubectl(s.t, "get", "lease", guard.Name, "-n", charttest.Namespace, "-o", "yaml"); strings.Contains(lease, string(s.pods()[0].UID)) {
		s.t.Errorf("a dry run was recorded:\n%s", lease)
	}
}

func optingOut(s *scene) {
	s.pair(web(1, standin.Never, fixture.Label(nodestate.GuardLabel, nodestate.GuardOff)))
	s.begin()
	labtest.Must(s.t, s.evict(s.pods()[0].Name))
}

// deadlineInMidHold is on a node whose notices the controller leaves alone, so that only the guard acts.
func deadlineInMidHold(s *scene) {
	full, _ := s.pair(web(1, standin.Never))
	s.begin()
	pod := s.pods()[0].Name
	s.hold(pod)
	s.awaitSurge()
	boot := s.Node(s.t, full).Status.NodeInfo.BootID
	notice := nodestate.Notice{ID: "1", Kind: nodestate.Preemption, BootID: boot, Deadline: time.Now().Add(40 * time.Second)}
	s.Kubectl(s.t, "annotate", "node", full, fmt.Sprint(nodestate.NoticeAnnotation, "=", notice))
	s.until("the eviction passes", func() bool { return s.evict(pod) == nil })
	s.awaitEvent("EvictionHoldExpired", "its node is about to stop")
}

// ourDrain would wait for the guard's whole limit, were it held.
func ourDrain(s *scene) {
	full, _ := s.pair(web(1, standin.Never))
	s.begin()
	if ended := s.Run(s.t, "drain", full, "--until=empty", "--fail-on=never"); ended.Code != 0 || strings.Contains(ended.Stderr, "guard") {
		s.t.Error(ended)
	}
}

func ourDrainInMidHold(s *scene) {
	full, _ := s.pair(web(1, standin.Never), fixture.MinAvailable("web", "1"))
	s.wantNoGap(func() {
		s.hold(s.pods()[0].Name)
		s.awaitSurge()
		drain := s.Spawn(s.t, "drain", full)
		drain.WaitFor(s.t, "cordoned")
		s.letStart()
		if ended := drain.Wait(s.t); ended.Code != 0 {
			s.t.Error(ended)
		}
	})
}
