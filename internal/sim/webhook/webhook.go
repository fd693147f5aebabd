// Package webhook says what admission webhooks and policies make of a request. What a webhook answers
// cannot be known, but one that fails closed refuses everything while it has no pod to answer.
package webhook

import (
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/cluster"
	"github.com/slackwater-dev/slackwater/internal/cluster/ref"
	"github.com/slackwater-dev/slackwater/internal/cluster/traffic"
	"github.com/slackwater-dev/slackwater/internal/result"
	"github.com/slackwater-dev/slackwater/internal/sim/admission"
	"github.com/slackwater-dev/slackwater/internal/slice"
)

// Chain is the webhooks and policies that a request must get past, with the endpoints that answer for them.
type Chain struct {
	*admission.Webhooks
	Policies  *admission.Policies
	Snapshot  *cluster.Snapshot
	Endpoints *traffic.Endpoints
}

// ChainOf returns a snapshot's chain.
func ChainOf(snapshot *cluster.Snapshot) Chain {
	return Chain{admission.NewWebhooks(snapshot), admission.NewPolicies(snapshot), snapshot, traffic.EndpointsOf(snapshot)}
}

// Ruling is what a chain makes of some requests.
type Ruling struct {
	// Down is the first webhook that surely matches and cannot answer, or nil.
	Down   *admission.Webhook
	Doubts []string
}

// Ask is given a count of each Service's usable endpoints at the time.
func (c Chain) Ask(ready func(traffic.Access) int, requests ...admission.Request) (r Ruling) {
	for _, request := range requests {
		r.Doubts = append(r.Doubts, slice.Map(c.Policies.For(request), MayDeny)...)
		for _, hook := range c.For(request) {
			switch down, doubt := c.IsDown(hook, ready); {
			case doubt != "":
				r.Doubts = append(r.Doubts, fmt.Sprintf("webhook %s fails closed, and %s", hook.Name, doubt))
			case down && r.Down == nil:
				r.Down = &hook
			}
		}
	}
	return r
}

// AskNow is Ask for the cluster as it is, before any pod moves.
func (c Chain) AskNow(requests ...admission.Request) Ruling {
	return c.Ask(c.Endpoints.Ready, requests...)
}

// Access returns the way to a webhook's pods. Its Service is nil if the snapshot has none.
func (c Chain) Access(service ref.Object) traffic.Access {
	return traffic.Access{Service: c.Snapshot.Services.Get(service.Namespace, service.Name)}
}

// IsDown reports whether a webhook surely refuses what it matches, or else why it may.
func (c Chain) IsDown(hook admission.Webhook, ready func(traffic.Access) int) (down bool, doubt string) {
	if hook.MissingPort != 0 && !hook.Conditional {
		return true, ""
	} else if hook.MissingPort != 0 {
		return false, "may match while " + Silence(&hook)
	}
	access := c.Access(hook.Service)
	service := access.Service
	if hook.Service.IsZero() || service != nil && (!traffic.Selects(service) || ready(access) > 0) {
		return false, ""
	}
	pods := c.Backends(hook.Service)
	switch {
	case service == nil && !c.Snapshot.Whole("Service"), service != nil && len(pods) == 0 && !c.Snapshot.Whole("Pod"):
		return false, fmt.Sprintf("the pods of %s are not in the input", hook.Service)
	case slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return cluster.Starting(c.Snapshot, pod) }):
		return false, fmt.Sprintf("a pod of %s is only just starting", hook.Service)
	case hook.Conditional:
		return false, fmt.Sprintf("may match while %s has no Ready pod", hook.Service)
	}
	return true, ""
}

// Create is the request that creates an object, or one of its subresources.
func Create(o cluster.Object, subresource string) admission.Request {
	return admission.Request{Operation: admissionv1.Create, Object: o, Subresource: subresource}
}

// Update is the request that changes an object.
func Update(o cluster.Object) admission.Request {
	return admission.Request{Operation: admissionv1.Update, Object: o}
}

// Delete is the request that deletes an object.
func Delete(o cluster.Object) admission.Request {
	return admission.Request{Operation: admissionv1.Delete, Object: o}
}

// Backends returns the pods that a webhook's Service selects.
func (c Chain) Backends(service ref.Object) []*corev1.Pod {
	if access := c.Access(service); access.Service != nil && traffic.Selects(access.Service) {
		return c.Endpoints.Pods(access)
	}
	return nil
}

// Refusal is what a request gets from a webhook that is down. It is nil for no webhook.
func Refusal(down *admission.Webhook) *admission.Refusal {
	if down == nil {
		return nil
	}
	remedy := "Run the webhook's pods on several nodes, and leave their namespace out of its namespaceSelector."
	if down.MissingPort != 0 {
		remedy = Repair(down)
	}
	return &admission.Refusal{
		Code: result.WebhookDown, By: down.Configuration, Remedy: remedy,
		Reason: fmt.Sprintf("webhook %s of %s fails closed, and %s", down.Name, down.Configuration.Name, Silence(down)),
	}
}

// Silence says why a webhook that is down does not answer.
func Silence(hook *admission.Webhook) string {
	if hook.MissingPort != 0 {
		return fmt.Sprintf("%s has no port %d to answer on", hook.Service, hook.MissingPort)
	}
	return fmt.Sprintf("%s has no Ready pod to answer", hook.Service)
}

// Repair is the way out of a webhook that is down already.
func Repair(hook *admission.Webhook) string {
	if hook.MissingPort != 0 {
		return fmt.Sprintf("Set the webhook's clientConfig.service.port to a port of %s.", hook.Service)
	}
	return fmt.Sprintf("Repair the pods of %s first, or delete the webhook if its program is gone.", hook.Service)
}

// MayDeny is the doubt about a policy that matches a request.
func MayDeny(policy ref.Object) string {
	return fmt.Sprintf("%s may deny a request, and its rules are not evaluated", policy)
}
