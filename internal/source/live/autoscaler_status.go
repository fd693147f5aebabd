package live

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/platform"
	"github.com/slackwater-dev/slackwater/internal/slice"
	"github.com/slackwater-dev/slackwater/internal/source"
)

const (
	// statusPeriod is how often a Cache gets the cluster autoscaler's status. A watch would need more rights, and start with a list.
	statusPeriod  = 30 * time.Second
	statusTimeout = 10 * time.Second
)

// statuses gets the cluster autoscaler's status ConfigMap by name: in the usual namespaces, and in those of its Deployments.
// The list has an error only if none was found.
func (c *client) statuses(ctx context.Context, deployments []*appsv1.Deployment) list {
	namespaces := sets.New(platform.AutoscalerNamespaces...)
	for _, d := range deployments {
		if platform.RunsClusterAutoscaler(d) {
			namespaces.Insert(d.Namespace)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	found := list{kind: source.AutoscalerStatuses}
	for _, namespace := range sets.List(namespaces) {
		request := c.rest.Get().AbsPath("/api/v1/namespaces", namespace, "configmaps", platform.AutoscalerStatusName)
		if body, err := request.SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(ctx); err == nil {
			found.objects = append(found.objects, source.ReadAutoscalerStatus(namespace, body))
		} else if !apierrors.IsNotFound(err) {
			found.err = cmp.Or(found.err, err)
		}
	}
	if len(found.objects) > 0 {
		found.err = nil
	}
	return found
}

func deploymentsIn(lists []list) []*appsv1.Deployment {
	l := slice.First(lists, func(l list) bool { return l.kind.Kind == "Deployment" })
	return slice.Map(l.objects, func(o cluster.Object) *appsv1.Deployment { return o.(*appsv1.Deployment) })
}

// statusPoll is the last answer of statuses, for those who cannot wait for a request.
type statusPoll struct {
	start sync.Once
	last  atomic.Pointer[list]
}

// polledStatuses starts the polling, when it is first called.
func (c *Cache) polledStatuses() list {
	c.poll.start.Do(func() {
		c.poll.last.Store(&list{kind: source.AutoscalerStatuses, err: ErrPending})
		go c.pollStatuses()
	})
	return *c.poll.last.Load()
}

func (c *Cache) pollStatuses() {
	deployments, filled := All[*appsv1.Deployment](c), NewSignal()
	ctx, stop := context.WithCancel(c.ctx)
	c.Notify(ctx, filled, func(Change) bool { return false })
	for ctx.Err() == nil && !deployments.Listed() && !refused(deployments.Err()) {
		filled.Wait(ctx, time.Time{})
	}
	stop()
	wait.UntilWithContext(c.ctx, func(ctx context.Context) {
		before := c.poll.last.Load()
		now := c.client.statuses(ctx, deployments.List())
		// While the server is away the last status stays, and grows stale.
		if now.err != nil && !refused(now.err) && len(before.objects) > 0 {
			return
		}
		c.poll.last.Store(&now)
		if errors.Is(before.err, ErrPending) || !slices.EqualFunc(before.objects, now.objects, sameStatus) {
			c.publish(Change{})
		}
	}, statusPeriod)
}

// sameStatus leaves out the time, which the autoscaler rewrites every few seconds.
func sameStatus(before, after cluster.Object) bool {
	a, b := before.(*cluster.AutoscalerStatus), after.(*cluster.AutoscalerStatus)
	return a.Unreadable == b.Unreadable && a.Unhealthy == b.Unhealthy && slices.Equal(a.Groups, b.Groups)
}
