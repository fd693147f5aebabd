package sim

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/sim/admission"
	"github.com/slackwater-dev/slackwater/internal/sim/webhook"
	"github.com/slackwater-dev/slackwater/internal/sim/workload"
)

// APIServer creates and deletes pods, and keeps the budgets' counts.
type APIServer struct {
	s *Sim
	// refused has the pods that their controller submits again, when quota comes free or a webhook is back.
	refused []*Pod
	wake    func()
}

func newAPIServer(s *Sim) *APIServer {
	a := &APIServer{s: s}
	a.wake = s.Waker(retries, a.retry)
	On(s, func(*Removal) { a.wake() })
	On(s, func(e *Readiness) {
		for _, b := range s.Budgets.Covering(e.Pod.Pod) {
			b.Healthy += e.Change
			s.Scheduler.OnUndo(func() { b.Healthy -= e.Change })
			s.Record(&BudgetChange{Budget: b, Pod: e.Pod, Change: e.Change, Healthy: b.Healthy})
		}
		if slices.ContainsFunc(a.refused, func(p *Pod) bool { return p.Awaited != nil }) {
			a.wake()
		}
	})
	return a
}

// Create submits a planned pod.
func (a *APIServer) Create(p *Pod) {
	p.Phase = Refused
	a.s.Record(&Submitted{Pod: p})
	if p.Invalid {
		return
	}
	if p.Refusal = a.WebhookRefusal(p); p.Refusal == nil {
		p.Refusal = a.s.Charge(p.Unbound)
	}
	if p.Refusal != nil {
		if !cluster.ControllerOf(p.Pod).IsZero() {
			a.refused = append(a.refused, p)
		}
		return
	}
	if p.Phase = Pending; !p.Replica.Unplaceable {
		a.s.Record(&Queued{Pod: p})
	}
}

func (a *APIServer) retry() {
	for _, p := range take(&a.refused) {
		if p.Phase == Refused {
			a.Create(p)
		}
	}
}

// WebhookRefusal returns nil unless a webhook that is down keeps the pod or its claims from being created, or the pod from being bound.
func (a *APIServer) WebhookRefusal(p *Pod) *admission.Refusal {
	requests := []admission.Request{webhook.Create(p.Unbound, ""), webhook.Create(p.Unbound, "binding")}
	for _, claim := range p.NewClaims {
		requests = append(requests, webhook.Create(claim, ""))
	}
	if p.Awaited = a.Ask(p.Replica, requests...); p.Awaited != nil {
		a.s.Record(&WebhookDown{Pod: p, Webhook: p.Awaited})
	}
	return webhook.Refusal(p.Awaited)
}

// Ask returns the first webhook that requests about a replica need, and that is down at this moment. It returns nil if none is.
func (a *APIServer) Ask(r *Replica, requests ...admission.Request) *admission.Webhook {
	ruling := a.s.Webhooks.Ask(a.s.Services.Ready, requests...)
	for _, doubt := range ruling.Doubts {
		if !r.Excused {
			a.s.Assume(r, workload.Assumption{What: doubt})
		}
	}
	return ruling.Down
}

// Delete signals a pod, with its own grace period.
func (a *APIServer) Delete(p *Pod, cause Cause) { a.DeleteWithin(p, cause, cluster.Grace(&p.Spec)) }

// DeleteWithin signals a pod, unless that has been done. One that has a node holds its room until its kubelet removes it.
func (a *APIServer) DeleteWithin(p *Pod, cause Cause, grace time.Duration) {
	was := p.Phase
	if was >= Stopping {
		return
	}
	a.end(p, Stopping, cause)
	p.StoppedAt, p.Grace = a.s.Now(), grace
	if was >= Starting {
		a.s.Scheduler.Terminate(p.Pod)
	} else if was < Pending {
		p.Phase = Gone
	}
	a.s.Record(&Deletion{Pod: p})
	if was == Pending {
		a.Remove(p)
	}
}

// MarkLost ends a pod whose node has died. Its object stays until someone deletes it.
func (a *APIServer) MarkLost(p *Pod) { a.end(p, Lost, NodeLost) }

func (a *APIServer) end(p *Pod, phase Phase, cause Cause) {
	served := p.Serving()
	if p.Phase, p.Cause = phase, cause; p.Replica.Current == p {
		p.Replica.Current = nil
	}
	if served {
		a.s.Record(&Readiness{Pod: p, Change: -1})
	}
}

// Remove takes away the object of a pod that has ended.
func (a *APIServer) Remove(p *Pod) {
	if p.Phase == Gone {
		return
	}
	a.s.Scheduler.Unbind(p.Pod)
	a.s.Refund(p.Pod)
	p.Phase = Gone
	a.s.Record(&Removal{Pod: p})
}

// Forget frees the quota of a pod whose object stays. Like one that has finished, it still counts towards count/pods.
func (a *APIServer) Forget(p *Pod) {
	object := *p.Pod
	object.Status.Phase = corev1.PodFailed
	a.s.Refund(p.Pod)
	a.s.Quotas.Restore(&object)
	a.s.Scheduler.OnUndo(func() { a.s.Quotas.Release(&object) })
	a.wake()
}

func take(pods *[]*Pod) []*Pod {
	taken := slices.Clip(*pods)
	*pods = nil
	return taken
}
