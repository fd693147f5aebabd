package sim

import (
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/sim/admission"
	"github.com/slackwater-dev/slackwater/internal/sim/startup"
)

// Kubelets start the pods that are bound, and remove those that are deleted.
type Kubelets struct {
	s *Sim
	*Disks
	// blocked has the pods that wait for a disk.
	blocked []*Pod
}

func newKubelets(s *Sim) *Kubelets {
	k := &Kubelets{s: s, Disks: newDisks(s)}
	On(s, func(e *Bound) { k.later(e.Pod, e.Wait, k.admit) })
	On(s, func(e *Deletion) {
		if p := e.Pod; p.Phase == Stopping && !s.Lingers(p.Pod) {
			s.After(k.StopsIn(p), func() { s.API.Remove(p) })
		}
	})
	On(s, func(*Removal) {
		for _, p := range take(&k.blocked) {
			k.later(p, 0, k.mount)
		}
	})
	return k
}

// later takes the next step in starting a pod, unless it has lost its node by then.
func (k *Kubelets) later(p *Pod, delay time.Duration, step func(*Pod)) {
	bound := p.Pod
	k.s.After(delay, func() {
		if p.Phase == Starting && p.Pod == bound {
			step(p)
		}
	})
}

// StopsIn returns how much longer a pod that was signalled takes to stop.
func (k *Kubelets) StopsIn(p *Pod) time.Duration {
	signalled := p.StoppedAt
	if cluster.Terminating(p.Pod) {
		signalled = min(0, p.DeletionTimestamp.Sub(k.s.Snapshot.TakenAt)-p.Grace)
	}
	return max(0, signalled+min(p.Grace, startup.TimeToStop(p.Pod))-k.s.Now())
}

// Continue has those of the pods that were starting when the snapshot was taken become Ready.
func (k *Kubelets) Continue(pods ...*corev1.Pod) {
	for _, object := range pods {
		if cluster.Starting(k.s.Snapshot, object) && k.s.Scheduler.Bound(object) && !k.s.Lingers(object) {
			if p := k.s.Track(object); p.Phase == Running && p.Pod == object {
				p.Phase = Starting
				k.later(p, 0, k.mount)
			}
		}
	}
}

func (k *Kubelets) admit(p *Pod) {
	p.nominated = false
	if node := k.s.Scheduler.Node(p.Spec.NodeName); node != nil { // See Queue.AssumeFit.
		p.Obstacle = k.s.Starts.ObstacleOn(node, p.Pod)
	}
	if p.Obstacle == nil {
		k.later(p, k.detachesIn(p), k.mount)
	}
}

func (k *Kubelets) mount(p *Pod) {
	if p.Obstacle = k.attach(p); p.Obstacle != nil {
		k.blocked = append(k.blocked, p)
		return
	}
	left := k.s.Durations.ToStart(p.Replica.Workload, p.Pod)
	if began := p.Status.StartTime; began != nil && !began.After(k.s.Snapshot.TakenAt) {
		left = max(time.Second, left-k.s.Time().Sub(began.Time))
	}
	k.later(p, left, k.reportStatus)
}

func (k *Kubelets) reportStatus(p *Pod) {
	if down := k.s.API.Ask(p.Replica, admission.Request{Operation: admissionv1.Update, Object: p.Pod, Subresource: "status"}); down != nil {
		k.s.Record(&WebhookDown{Pod: p, Webhook: down, Status: true})
		// The kubelet tries again, so a webhook that was up before the scenario may be back by then.
		if wasDown, _ := k.s.Webhooks.IsDown(*down, k.s.Endpoints.Ready); wasDown {
			p.Obstacle = startup.StatusRefused(down)
			return
		}
	}
	running := *p.Pod
	running.Status.Phase = corev1.PodRunning
	if !p.Failing {
		running.Status.Conditions = []corev1.PodCondition{
			{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(k.s.Time())},
		}
	}
	if p.Pod, p.Phase, p.warming = &running, Running, true; !p.Serving() {
		return
	}
	k.s.Record(&Readiness{Pod: p, Change: 1})
	k.s.After(k.s.Durations.MinReady(p.Replica.Workload), func() {
		p.warming = false
		k.s.Record(&Available{Pod: p})
	})
}
