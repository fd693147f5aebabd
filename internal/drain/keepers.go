package drain

import (
	"context"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/nodestate"
	"github.com/slackwater-dev/slackwater/internal/cluster/placeholder"
	"github.com/slackwater-dev/slackwater/internal/slice"
	"github.com/slackwater-dev/slackwater/internal/source/live"
)

// keeperPatience is how long the evictions wait for a keeper's pod.
const keeperPatience = 15 * time.Second

// keepNodes puts a keeper beside some placeholders, until the wave ends. A placeholder goes before its pod is evicted, and
// a StatefulSet makes the next pod only once that has stopped. Karpenter would remove the empty node in between.
//
// An annotation on the Node would do too, but needs the right to patch it, and would outlive a drain that is killed.
func (w wave) keepNodes(ctx context.Context, e *evacuation, holders []*corev1.Pod) {
	jobs := w.keeperJobs(e.snapshot, holders)
	if len(jobs) == 0 {
		return
	}
	err := w.createJobs(ctx, e, jobs)
	if err == nil {
		err = w.awaitKeepers(ctx, jobs)
	}
	if err != nil && ctx.Err() == nil {
		w.say(Warning, "", "the node autoscaler may remove a new node before its pods arrive: %v", err)
	}
}

func (w wave) keeperJobs(snapshot *cluster.Snapshot, holders []*corev1.Pod) (jobs []*batchv1.Job) {
	nodes, pods := live.All[*corev1.Node](w.cache), live.All[*corev1.Pod](w.cache)
	for name, holder := range onePerNode(holders) {
		node := nodes.Get("", name)
		// Where a node may run no more pods, a keeper would take a replacement's place.
		full := node != nil && int64(slice.Count(pods.On(name), cluster.Active)) >= node.Status.Allocatable.Pods().Value()
		if full || w.Placeholders.Namespace == "" || slices.Contains(names(w.nodes), name) {
			continue
		}
		options := placeholder.Options{
			Labels: map[string]string{nodestate.ReserveLabel: string(reservedFor(holder))}, Class: holder.Spec.PriorityClassName, Image: w.Placeholders.Image,
		}
		jobs = append(jobs, w.placeholderJob("keep-"+name, holder.UID, placeholder.Keeper(snapshot, holder, options)))
	}
	return jobs
}

func (w wave) awaitKeepers(ctx context.Context, jobs []*batchv1.Job) error {
	pods, since := live.All[*corev1.Pod](w.cache), w.clock.Now()
	return w.await(ctx, live.NewSignal(), func() ([]string, error) {
		ofJob := byJob(pods.In(w.Placeholders.Namespace))
		i := slices.IndexFunc(jobs, func(job *batchv1.Job) bool { return ofJob[job.Name] == nil })
		switch {
		case i < 0:
			return nil, nil
		case w.clock.Since(since) > keeperPatience:
			return nil, fmt.Errorf("the Job %s/%s has no pod; a quota or an admission policy may forbid it", jobs[i].Namespace, jobs[i].Name)
		}
		return []string{"a placeholder that keeps node " + jobs[i].Spec.Template.Spec.NodeName}, nil
	})
}

// onePerNode leaves out the pods that have no node.
func onePerNode(pods []*corev1.Pod) map[string]*corev1.Pod {
	onNode := map[string]*corev1.Pod{}
	for _, pod := range pods {
		onNode[pod.Spec.NodeName] = pod
	}
	delete(onNode, "")
	return onNode
}
