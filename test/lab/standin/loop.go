package standin

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

const workers = 16

// syncFunc brings one object up to date, and says when to look again (0: at its next change).
type syncFunc func(context.Context, cache.ObjectName) (time.Duration, error)

// loop calls sync for each name that is added, never twice at once for the same name.
type loop struct {
	workqueue.TypedRateLimitingInterface[cache.ObjectName]
	sync syncFunc
}

func newLoop(sync syncFunc) *loop {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](10*time.Millisecond, time.Second)
	return &loop{workqueue.NewTypedRateLimitingQueue(backoff), sync}
}

func (l *loop) start(ctx context.Context) {
	context.AfterFunc(ctx, l.ShutDown)
	for range workers {
		go l.work(ctx)
	}
}

func (l *loop) work(ctx context.Context) {
	for {
		name, stopped := l.Get()
		if stopped {
			return
		}
		again, err := l.sync(ctx, name)
		if err == nil || apierrors.IsNotFound(err) {
			l.Forget(name)
			if again > 0 {
				l.AddAfter(name, again)
			}
		} else {
			if !apierrors.IsConflict(err) {
				logr.FromContextOrDiscard(ctx).Error(err, "will retry", "object", name)
			}
			l.AddRateLimited(name)
		}
		l.Done(name)
	}
}

// onChange calls changed with each object that is added, updated or deleted.
func onChange[T any](informer cache.SharedIndexInformer, changed func(T)) error {
	notify := func(object any) {
		if missed, ok := object.(cache.DeletedFinalStateUnknown); ok {
			object = missed.Obj
		}
		changed(object.(T))
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    notify,
		UpdateFunc: func(_, object any) { notify(object) },
		DeleteFunc: notify,
	})
	return err
}
