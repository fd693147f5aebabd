package observer

import (
	"reflect"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

func second(n int) time.Time { return time.Unix(int64(n), 0) }

func at(n int, c change) change {
	c.seen = second(n)
	return c
}

func TestTimes(t *testing.T) {
	const set = "ReplicaSet"
	a1, a2, a3, a4 := pod("a1", set, "n1"), pod("a2", set, "n2"), pod("a3", set, "n1"), pod("a4", set, "n3")
	pending := pod("a2", set, "")
	type pods = []corev1.Pod
	downFor := func(seconds float64) Workload {
		return Workload{Dipped: true, State: Down, Recovers: true, DownSeconds: &seconds}
	}
	reboot := pause{rest: &State{Pods: pods{pending}}, began: second(2), idle: second(3), ended: second(10)}

	for _, c := range []struct {
		name     string
		deed     Deed
		before   pods
		history  []change
		pauses   []pause
		verdict  Verdict
		seconds  float64
		finished bool
		want     Workload
	}{
		{
			name: "two gaps add up", before: pods{a1},
			history: []change{at(1, goes(a1)), at(2, comes(starting(a2))), at(4, comes(a2)), at(6, goes(a2)), at(8, comes(a4)), at(9, comes(a4))},
			verdict: Disruptive, seconds: 8, finished: true, want: downFor(5),
		},
		{
			name: "a drain ends before the replacement is Ready", deed: Deed{Exited: second(2)}, before: pods{a1},
			history: []change{at(1, goes(a1)), at(5, comes(a2))},
			verdict: Disruptive, seconds: 2, finished: true, want: downFor(4),
		},
		{
			name: "a pod is Pending until its node returns", before: pods{a1}, pauses: []pause{reboot},
			history: []change{at(1, goes(a1)), at(3, comes(pending)), at(12, comes(a2))},
			verdict: Harmful, seconds: 4, finished: true, want: downFor(4),
		},
		{
			name: "a lost pod is down from the start", deed: Deed{Lost: []string{"n1"}}, before: pods{a1},
			history: []change{at(6, comes(stuck(a1))), at(9, comes(a2))},
			verdict: Disruptive, seconds: 9, finished: true,
			want: Workload{Dipped: true, State: Down, Recovers: true, DownSeconds: new(9.0), LostAll: true},
		},
		{
			name: "a workload stays down", before: pods{a1},
			history: []change{at(1, goes(a1)), at(2, comes(pending))},
			verdict: Harmful, seconds: 2, finished: true, want: Workload{Dipped: true, State: Down},
		},
		{
			name: "one of three is left", before: pods{a1, a2, a3}, history: []change{at(1, goes(a1)), at(1, goes(a3)), at(3, comes(a4))},
			verdict: Safe, seconds: 3, finished: true, want: Workload{Dipped: true, State: Degraded, DownSeconds: new(0.0)},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := story{Deed: c.deed, before: &State{Pods: c.before}, began: second(0), history: c.history, pauses: c.pauses}
			s.after = &State{Pods: podsAfter(c.before, c.history), lost: c.deed.Lost}
			got := s.outcome()
			if got.Verdict != c.verdict || got.Seconds != c.seconds || got.Finished != c.finished || !reflect.DeepEqual(got.Workloads["a"], c.want) {
				t.Errorf("got %+v, want %s after %v s (finished: %t) and %+v", got, c.verdict, c.seconds, c.finished, c.want)
			}
		})
	}
}

func TestAWaitForQuotaShowsAsADelay(t *testing.T) {
	old, next := pod("a1", "ReplicaSet", "n1"), pod("a2", "ReplicaSet", "n2")
	for _, c := range []struct {
		quotas, createdAt int
		want              bool
	}{{1, 16, true}, {1, 7, false}, {0, 16, false}} {
		before := &State{Pods: []corev1.Pod{old}, quotas: slices.Repeat([]corev1.ResourceQuota{{ObjectMeta: old.ObjectMeta}}, c.quotas)}
		s := story{Deed: Deed{Lost: []string{"n1"}}, before: before, began: second(0)}
		s.history = []change{at(6, comes(stuck(old))), at(c.createdAt, comes(next))}
		if got := s.awaitedQuota("a"); got != c.want {
			t.Errorf("with %d quotas and a replacement at %d s: got %t", c.quotas, c.createdAt, got)
		}
	}
}

func TestAJobThatKeepsItsPodShows(t *testing.T) {
	job := stuck(pod("a1", "Job", "n1"))
	for goneAt, want := range map[int]bool{6: false, 12: true} {
		if got := (story{history: []change{at(1, comes(job)), at(goneAt, goes(job))}}).heldByJob(); got != want {
			t.Errorf("gone at %d s: got %t", goneAt, got)
		}
	}
}

func TestWhatDoesNotFinish(t *testing.T) {
	halfRolled := appsv1.Deployment{Status: appsv1.DeploymentStatus{Replicas: 2, UpdatedReplicas: 1}}
	for name, s := range map[string]story{
		"a drain that leaves a pod":       {Deed: Deed{Drained: []string{"n1"}}, after: &State{Pods: []corev1.Pod{pod("a1", "Job", "n1")}}},
		"a drain that was started again":  {Deed: Deed{Stalled: true}, after: &State{}},
		"a rollout that keeps an old pod": {after: &State{deployments: []appsv1.Deployment{halfRolled}}},
	} {
		if s.finished() {
			t.Errorf("%s counts as finished", name)
		}
	}
}
