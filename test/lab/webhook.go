package lab

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
)

// DenyEvictions has an admission webhook ask deny about each eviction, until Reset. The pod is
// namespace/name. An error refuses with its text and code 400, or with its own code if it comes from
// package k8s.io/apimachinery/pkg/api/errors. deny may be called concurrently.
func (l *Lab) DenyEvictions(ctx context.Context, deny func(pod string) error) error {
	return l.addWebhook(ctx, "pods/eviction", func(request *admissionv1.AdmissionRequest) ([]byte, error) {
		return nil, deny(request.Namespace + "/" + request.Name)
	})
}

// MutatePods has an admission webhook pass each new pod through mutate, until Reset. mutate may be
// called concurrently.
func (l *Lab) MutatePods(ctx context.Context, mutate func(*corev1.Pod)) error {
	return l.addWebhook(ctx, "pods", func(request *admissionv1.AdmissionRequest) ([]byte, error) {
		var pod corev1.Pod
		if err := json.Unmarshal(request.Object.Raw, &pod); err != nil {
			return nil, err
		}
		mutate(&pod)
		return json.Marshal([]map[string]any{
			{"op": "replace", "path": "/metadata", "value": &pod.ObjectMeta},
			{"op": "replace", "path": "/spec", "value": &pod.Spec},
		})
	})
}

// webhook answers admission reviews with a JSON patch, or refuses with an error.
type webhook func(*admissionv1.AdmissionRequest) (patch []byte, refusal error)

func (l *Lab) addWebhook(ctx context.Context, resource string, hook webhook) error {
	name := "lab-" + rand.String(8)
	url := l.serve(webhook(func(request *admissionv1.AdmissionRequest) ([]byte, error) {
		switch {
		case request.UserInfo.Username != KubeletUser:
			return hook(request)
		case request.Name == name:
			return nil, errors.New(probeSeen)
		default:
			return nil, nil // the probe of another webhook
		}
	}))
	if err := l.Create(ctx, &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name:         "webhook.lab.slackwater.dev",
			ClientConfig: registrationv1.WebhookClientConfig{URL: &url, CABundle: l.creds.cert},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create},
				Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{resource}},
			}},
			SideEffects:             new(registrationv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}); err != nil {
		return err
	}
	return l.awaitWebhook(ctx, resource, name)
}

const probeSeen = "the webhook is in force"

// awaitWebhook makes dry runs until the webhook refuses one. They are KubeletUser's, so Removals omits them.
func (l *Lab) awaitWebhook(ctx context.Context, resource, name string) error {
	client, err := l.clientFor(KubeletUser)
	if err != nil {
		return err
	}
	pods, probe, dryRun := client.CoreV1().Pods(metav1.NamespaceDefault), metav1.ObjectMeta{Name: name}, []string{metav1.DryRunAll}
	var answer error
	if err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		if resource == "pods" {
			_, answer = pods.Create(ctx, &corev1.Pod{ObjectMeta: probe}, metav1.CreateOptions{DryRun: dryRun})
		} else {
			answer = pods.EvictV1(ctx, &policyv1.Eviction{ObjectMeta: probe, DeleteOptions: &metav1.DeleteOptions{DryRun: dryRun}})
		}
		return answer != nil && strings.Contains(answer.Error(), probeSeen), nil
	}); err != nil {
		return fmt.Errorf("waiting for the API server to call the webhook: %w", cmp.Or(answer, err))
	}
	return nil
}

func (hook webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil || review.Request == nil {
		http.Error(w, "not an AdmissionReview", http.StatusBadRequest)
		return
	}
	patch, refusal := hook(review.Request)
	response := &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: refusal == nil}
	if status, ok := errors.AsType[*apierrors.StatusError](refusal); ok {
		response.Result = &status.ErrStatus
	} else if refusal != nil {
		response.Result = &metav1.Status{Message: refusal.Error()}
	} else if patch != nil {
		response.Patch, response.PatchType = patch, new(admissionv1.PatchTypeJSONPatch)
	}
	review.Request, review.Response = nil, response
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review) // the API server reports a broken reply
}
