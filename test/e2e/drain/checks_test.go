package drain_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/test/lab"
	"github.com/slackwater-dev/slackwater/test/lab/labtest"
	"github.com/slackwater-dev/slackwater/test/lab/standin"
)

// run runs slackwater, which must exit with the code.
func (s *scene) run(code int, args ...string) labtest.Result {
	s.t.Helper()
	return s.ends(code, s.Spawn(s.t, args...))
}

func (s *scene) ends(code int, p *labtest.Process) labtest.Result {
	s.t.Helper()
	r := p.Wait(s.t)
	if r.Code != code {
		s.t.Fatalf("want exit code %d, got %s", code, r)
	}
	s.t.Log(r.Stderr)
	return r
}

func (s *scene) drain(code int, args ...string) result.DrainResult {
	s.t.Helper()
	var answer result.DrainResult
	labtest.Must(s.t, json.Unmarshal([]byte(s.run(code, append([]string{"drain", "-o", "json"}, args...)...).Stdout), &answer))
	return answer
}

func (s *scene) says(r labtest.Result, phrases ...string) {
	s.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(r.Stdout+r.Stderr, phrase) {
			s.t.Errorf("the output lacks %q:\n%s", phrase, r)
		}
	}
}

// requests lists what slackwater asked of the scene's pods, granted or not.
func (s *scene) requests() []lab.Removal {
	s.t.Helper()
	return slices.DeleteFunc(s.Removals(s.t), func(r lab.Removal) bool {
		return !strings.HasPrefix(r.Pod, s.name+"/") || !strings.HasPrefix(r.UserAgent, "slackwater")
	})
}

func (s *scene) removed() []lab.Removal {
	s.t.Helper()
	return slices.DeleteFunc(s.requests(), func(r lab.Removal) bool { return !r.Granted() })
}

// lives returns what the kubelet saw of an app's pods, oldest first.
func (s *scene) lives(app string) []standin.PodRecord {
	records := slices.DeleteFunc(s.PodRecords(), func(r standin.PodRecord) bool {
		return !strings.HasPrefix(r.Pod, s.name+"/") || r.Labels["app"] != app
	})
	slices.SortFunc(records, func(a, b standin.PodRecord) int { return a.Bound.Compare(b.Bound) })
	return records
}

// lowest returns the fewest pods that an app had serving just after any of them was signalled.
func (s *scene) lowest(app string) int {
	lives := s.lives(app)
	lowest := len(lives)
	for _, leaving := range lives {
		if at := leaving.Signalled; !at.IsZero() {
			lowest = min(lowest, len(slices.DeleteFunc(slices.Clone(lives), func(r standin.PodRecord) bool {
				return r.Ready.IsZero() || r.Ready.After(at) || !r.Signalled.IsZero() && !r.Signalled.After(at)
			})))
		}
	}
	return lowest
}

// traces lists all that a drain has left on the scene's nodes and pods.
func (s *scene) traces() []string {
	s.t.Helper()
	nodes, err := s.Client.CoreV1().Nodes().List(s.t.Context(), metav1.ListOptions{LabelSelector: "pool=" + s.name})
	labtest.Must(s.t, err)
	var found []string
	for _, node := range nodes.Items {
		if node.Spec.Unschedulable {
			found = append(found, "cordon on "+node.Name)
		}
		found = append(found, ourKeys(&node)...)
	}
	return append(found, s.strays()...)
}

// strays lists released pods and placeholders.
func (s *scene) strays() (found []string) {
	s.t.Helper()
	for _, pod := range s.pods("") {
		found = append(found, ourKeys(&pod)...)
	}
	jobs, err := s.Client.BatchV1().Jobs(s.name).List(s.t.Context(), metav1.ListOptions{})
	labtest.Must(s.t, err)
	for _, job := range jobs.Items {
		found = append(found, ourKeys(&job)...)
	}
	return found
}

func ourKeys(o metav1.Object) (found []string) {
	for _, keys := range []map[string]string{o.GetLabels(), o.GetAnnotations()} {
		for key := range keys {
			if strings.HasPrefix(key, "slackwater.dev/") || key == corev1.LabelNodeExcludeBalancers {
				found = append(found, key+" on "+o.GetName())
			}
		}
	}
	return found
}

// becomes waits until list gives exactly the items wanted.
func (s *scene) becomes(list func() []string, want ...string) {
	s.t.Helper()
	labtest.Eventually(s.t, func() error {
		if got := list(); !slices.Equal(got, want) {
			return fmt.Errorf("found %q, want %q", got, want)
		}
		return nil
	})
}

func (s *scene) wantUntouched() {
	s.t.Helper()
	if traces, requests := s.traces(), s.requests(); len(traces)+len(requests) > 0 {
		s.t.Errorf("the cluster was changed: %q %+v", traces, requests)
	}
}

func (s *scene) wantEmpty(node string) {
	s.t.Helper()
	for _, pod := range s.PodsOn(s.t, node) {
		if !cluster.OfDaemonSet(&pod) {
			s.t.Errorf("%s is still on %s", pod.Name, node)
		}
	}
}

// wantWaiting checks that a drain names what it waits for, and so has not ended.
func (s *scene) wantWaiting(p *labtest.Process, what string) {
	s.t.Helper()
	p.WaitFor(s.t, what)
	if p.Exited() {
		s.t.Fatalf("the drain did not wait: %s", p.Wait(s.t))
	}
}

// laterClock runs ahead of the real one by as much as a test says.
type laterClock struct{ ahead atomic.Int64 }

func (c *laterClock) skip(d time.Duration)            { c.ahead.Add(int64(d)) }
func (c *laterClock) Now() time.Time                  { return time.Now().Add(time.Duration(c.ahead.Load())) }
func (c *laterClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }
