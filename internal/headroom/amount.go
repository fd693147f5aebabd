package headroom

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/slackwater-dev/slackwater/api/v1alpha1"
)

const defaultScaleDownDelay = 5 * time.Minute

// asked returns what pods, percent or surviveLossOf comes to now.
func (in *Intent) asked() int32 {
	switch spec := &in.Headroom.Spec; {
	case spec.Percent != nil:
		return int32(min(v1alpha1.MaxHeadroomPods, divideUp(int64(in.target.workload.Replicas)*int64(*spec.Percent), 100)))
	case in.domains != nil:
		return in.domains.needed()
	default:
		return ptr.Deref(spec.Pods, 0)
	}
}

func divideUp[N int32 | int64](a, b N) N { return (a + b - 1) / b }

func (in *Intent) capped(amount int32) int32 {
	in.uncapped = max(in.uncapped, amount)
	return min(amount, ptr.Deref(in.Headroom.Spec.MaxPods, v1alpha1.MaxHeadroomPods))
}

// damp lets the amount rise at once, but fall only after a delay. Otherwise a
// node that was bought for it could lower it, be removed, and be bought again.
// An edit to the Headroom is meant, and takes effect at once.
func (in *Intent) damp(amount int32) int32 {
	h := in.Headroom
	if h.Spec.Pods != nil || h.Generation != h.Status.ObservedGeneration || amount >= h.Status.Baseline {
		return amount
	}
	since := cmp.Or(h.Status.LowerSince, new(in.now()))
	delay := ptr.Deref(h.Spec.ScaleDownDelay, metav1.Duration{Duration: defaultScaleDownDelay})
	if !in.before(since.Add(delay.Duration)) {
		return amount
	}
	in.status.LowerSince = since
	return in.capped(h.Status.Baseline)
}

// windowed returns the largest amount of the open windows. It looks back from
// now and remembers nothing, so no downtime can make it miss one.
func (in *Intent) windowed() (amount int32) {
	now := in.snapshot.TakenAt
	for i, stated := range in.Headroom.Spec.Windows {
		w, err := parseWindow(stated, now)
		if err != nil {
			in.fault = cmp.Or(in.fault, because("InvalidWindow", "spec.windows[%d] is ignored: %v.", i, err))
			continue
		}
		opens := w.next(now.Add(-stated.Duration.Duration))
		if in.before(opens) {
			if next := in.status.NextWindow; next == nil || opens.Before(next.Time) {
				in.status.NextWindow = new(metav1.NewTime(opens.UTC()))
			}
		} else if in.before(opens.Add(stated.Duration.Duration)) {
			amount = max(amount, stated.Pods)
		}
	}
	return amount
}
