package standin

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// podNetwork starts a range that is reserved for benchmarks and routed nowhere.
const podNetwork = "198.18.0.0"

// PodRecords returns a record of every pod that reached a stand-in node, deleted ones too, oldest first.
func (k *Kubelet) PodRecords() []PodRecord {
	k.mu.Lock()
	defer k.mu.Unlock()
	records := make([]PodRecord, 0, len(k.runs))
	for _, r := range k.runs {
		records = append(records, r.PodRecord)
	}
	slices.SortFunc(records, func(a, b PodRecord) int { return cmp.Or(a.Bound.Compare(b.Bound), cmp.Compare(a.Pod, b.Pod)) })
	return records
}

// PodRecord returns the record of the latest pod called namespace/name.
func (k *Kubelet) PodRecord(pod string) (PodRecord, bool) {
	for _, record := range slices.Backward(k.PodRecords()) {
		if record.Pod == pod {
			return record, true
		}
	}
	return PodRecord{}, false
}

// ForgetPods drops all records. A pod that still exists starts afresh.
func (k *Kubelet) ForgetPods() {
	k.mu.Lock()
	defer k.mu.Unlock()
	clear(k.runs)
}

// advance brings the pod's run up to now. It reports false if no live stand-in serves the pod.
func (k *Kubelet) advance(pod *corev1.Pod) (run, bool) {
	node, err := k.nodes.Get(pod.Spec.NodeName)
	if err != nil || !served(node) {
		return run{}, false
	}
	m := k.machineOf(node)
	if !m.up() {
		return run{}, false
	}
	unmounted := k.awaitedVolume(pod, node)

	k.mu.Lock()
	defer k.mu.Unlock()
	now := time.Now()
	r := k.runs[pod.UID]
	if r == nil {
		k.lastIP = k.lastIP.Next()
		r = &run{ip: k.lastIP.String(), PodRecord: PodRecord{
			Pod: cache.MetaObjectToName(pod).String(), UID: pod.UID, Node: node.Name, Labels: pod.Labels, Bound: now,
		}}
		k.runs[pod.UID] = r
	}
	if !finished(pod) {
		r.step(pod, m.bootID, unmounted, now)
	}
	return *r, true
}

func (k *Kubelet) syncPod(ctx context.Context, name cache.ObjectName) (time.Duration, error) {
	pod, err := k.pods.Pods(name.Namespace).Get(name.Name)
	if err != nil {
		return 0, err
	}
	r, ok := k.advance(pod)
	if !ok {
		return 0, nil
	}
	pods := k.client.CoreV1().Pods(pod.Namespace)
	if !finished(pod) {
		want := pod.DeepCopy()
		r.report(want)
		if !equality.Semantic.DeepEqual(pod.Status, want.Status) {
			_, err := pods.UpdateStatus(ctx, want, metav1.UpdateOptions{})
			return 0, err // the change brings us back
		}
	} else if grace := pod.DeletionGracePeriodSeconds; grace != nil && *grace > 0 {
		// The UID spares a StatefulSet's new pod of the same name.
		return 0, pods.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: &metav1.Preconditions{UID: &pod.UID}})
	}
	if r.next.IsZero() || time.Until(r.next) > forever/2 {
		return 0, nil
	}
	return max(time.Until(r.next), time.Millisecond), nil
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}
