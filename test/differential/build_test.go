package differential

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/fixture"
	"github.com/slackwater-dev/slackwater/test/differential/observer"
	"github.com/slackwater-dev/slackwater/test/differential/scenario"
	"github.com/slackwater-dev/slackwater/test/lab/labtest"
)

// building is a taint that keeps the scheduler off every node until the cluster is built.
const building = "building"

// errWornLab is a cluster that is not built as planned. A controller can still make an earlier seed's pod, or remember its disk for minutes.
var errWornLab = errors.New("the lab has remains of an earlier seed")

// build makes the scenario's cluster. The real controllers create the pods, and each is bound to
// the node that the scenario names, so that a seed is the same cluster every time.
func (b bench) build(t *testing.T, s *scenario.Scenario) (*observer.State, error) {
	b.Reset(t)
	var nodes []cluster.Object
	for _, node := range s.Nodes {
		nodes = append(nodes, fixture.With(node.DeepCopy(), fixture.Taint(building)))
	}
	b.create(t, slices.Concat(nodes, s.Basics))
	b.create(t, s.Claims)
	if err := b.run(t, s.Workloads); err != nil {
		return nil, err
	}
	for _, node := range s.Nodes {
		b.open(t, node.Name)
	}
	// A budget that overlaps another is counted only when it is created.
	ctx, cancel := context.WithTimeout(t.Context(), labtest.Patience/2)
	defer cancel()
	if _, err := observer.AwaitRest(ctx, b.Client); err != nil {
		return nil, fmt.Errorf("%w: %w", errWornLab, err)
	}
	b.create(t, s.Rules)
	for _, namespace := range s.Relabelled {
		_, err := b.Client.CoreV1().Namespaces().Update(t.Context(), namespace, metav1.UpdateOptions{})
		labtest.Must(t, err)
	}
	return b.rest(t), nil
}

// create takes objects that do not depend on each other. One at a time, they would take most of a seed's time on a busy machine.
func (b bench) create(t *testing.T, objects []cluster.Object) {
	var group errgroup.Group
	group.SetLimit(16)
	for _, o := range objects {
		group.Go(func() error { return b.Lab.Lab.Create(t.Context(), o) })
	}
	labtest.Must(t, group.Wait())
}

func (b bench) rest(t *testing.T) *observer.State {
	state, err := observer.AwaitRest(patient(t), b.Client)
	labtest.Must(t, err)
	return state
}

// run creates the workloads, and returns when each pod is on its node.
func (b bench) run(t *testing.T, workloads []scenario.Workload) error {
	pods := b.Client.CoreV1().Pods("")
	none, err := pods.List(t.Context(), metav1.ListOptions{})
	labtest.Must(t, err)
	// A busy API server ends a watch that falls behind.
	changes, err := watchtools.NewRetryWatcherWithContext(patient(t), none.ResourceVersion, &cache.ListWatch{WatchFuncWithContext: pods.Watch})
	labtest.Must(t, err)
	defer changes.Stop()

	var objects []cluster.Object
	seats, wanted := map[string][]string{}, 0
	for _, w := range workloads {
		objects, seats[w.GetName()] = append(objects, w.Object), w.Nodes
		wanted += len(w.Nodes)
	}
	b.create(t, objects)

	var bindings errgroup.Group
	seen, made := map[types.UID]bool{}, map[string]int{}
	for event := range changes.ResultChan() {
		pod, ok := event.Object.(*corev1.Pod)
		if !ok || event.Type == watch.Deleted {
			return fmt.Errorf("%w: %s %v", errWornLab, event.Type, event.Object)
		}
		// The scheduler binds a DaemonSet's pods, which tolerate the taint and have one node each.
		owner := metav1.GetControllerOf(pod)
		daemon := owner != nil && owner.Kind == "DaemonSet"
		if seen[pod.UID] || daemon && pod.Spec.NodeName == "" {
			continue
		}
		app := pod.Labels["app"]
		seat := made[app]
		if ordinal, err := strconv.Atoi(pod.Labels[appsv1.PodIndexLabel]); err == nil {
			seat = ordinal // its volume is in that node's zone
		}
		if seat >= len(seats[app]) {
			return fmt.Errorf("%w: pod %s/%s is not the scenario's", errWornLab, pod.Namespace, pod.Name)
		}
		if node := seats[app][seat]; node != "" && !daemon {
			binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Name: node}}
			bindings.Go(func() error {
				return b.Client.CoreV1().Pods(pod.Namespace).Bind(t.Context(), binding, metav1.CreateOptions{})
			})
		}
		seen[pod.UID] = true
		if made[app]++; len(seen) == wanted {
			labtest.Must(t, bindings.Wait())
			// Otherwise the scheduler might yet look for room for a pod that has some, and preempt.
			return observer.AwaitScheduler(patient(t), b.Client)
		}
	}
	// A StatefulSet creates no more once one of its pods waits for a disk that an earlier seed has left attached.
	return fmt.Errorf("%w: only %d of %d pods were created: %v", errWornLab, len(seen), wanted, made)
}

func (b bench) open(t *testing.T, name string) {
	labtest.Eventually(t, func() error {
		node := b.Node(t, name)
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == building })
		_, err := b.Client.CoreV1().Nodes().Update(t.Context(), node, metav1.UpdateOptions{})
		return err
	})
}
