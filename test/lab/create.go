package lab

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/retry"
)

// Create creates objects in order, and any namespace that they need. It leaves its arguments
// unchanged. A Node goes through AddNode. A kind that is not built in must state its apiVersion and kind.
func (l *Lab) Create(ctx context.Context, objects ...runtime.Object) error {
	namespaces := map[string]bool{metav1.NamespaceDefault: true}
	for _, object := range objects {
		if node, ok := object.(*corev1.Node); ok {
			if err := l.AddNode(ctx, node); err != nil {
				return err
			}
			continue
		}
		u, err := toUnstructured(object)
		if err != nil {
			return err
		}
		// The API server's caches may not yet hold a class, quota or definition made just before.
		err = retry.OnError(wait.Backoff{Duration: 20 * time.Millisecond, Factor: 2, Steps: 9}, notSeenYet, func() error {
			return l.create(ctx, u, namespaces)
		})
		if err != nil {
			return fmt.Errorf("creating %s %s: %w", u.GetKind(), u.GetName(), err)
		}
		if claim, ok := object.(*corev1.PersistentVolumeClaim); ok {
			if err := l.awaitBinding(ctx, claim); err != nil {
				return fmt.Errorf("waiting for claim %s to bind to %s: %w", claim.Name, claim.Spec.VolumeName, err)
			}
		}
	}
	return nil
}

// awaitBinding waits for a claim that names an existing volume, lest its pods look unschedulable.
func (l *Lab) awaitBinding(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if claim.Spec.VolumeName == "" {
		return nil
	}
	if _, err := l.Client.CoreV1().PersistentVolumes().Get(ctx, claim.Spec.VolumeName, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		return nil
	}
	claims := l.Client.CoreV1().PersistentVolumeClaims(cmp.Or(claim.Namespace, metav1.NamespaceDefault))
	return wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		current, err := claims.Get(ctx, claim.Name, metav1.GetOptions{})
		return err == nil && current.Status.Phase == corev1.ClaimBound, err
	})
}

func notSeenYet(err error) bool {
	return meta.IsNoMatchError(err) || apierrors.IsForbidden(err) &&
		regexp.MustCompile(`no PriorityClass with name|not found|status unknown for quota`).MatchString(err.Error())
}

func (l *Lab) create(ctx context.Context, u *unstructured.Unstructured, namespaces map[string]bool) error {
	kind := u.GroupVersionKind()
	mapping, err := l.mapper.RESTMappingWithContext(ctx, kind.GroupKind(), kind.Version)
	if err != nil {
		l.mapper.ResetWithContext(ctx)
		return err
	}
	namespace := ""
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		namespace = cmp.Or(u.GetNamespace(), metav1.NamespaceDefault)
		if !namespaces[namespace] {
			if err := l.ensureNamespace(ctx, namespace); err != nil {
				return err
			}
			namespaces[namespace] = true
		}
	}
	_, err = l.Dynamic.Resource(mapping.Resource).Namespace(namespace).Create(ctx, u, metav1.CreateOptions{})
	return err
}

func toUnstructured(object runtime.Object) (*unstructured.Unstructured, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject())
	if err != nil {
		return nil, err
	}
	u := &unstructured.Unstructured{Object: fields}
	u.SetResourceVersion("")
	// A claim that says it is bound, but has a new UID, would be declared lost.
	unstructured.RemoveNestedField(fields, "metadata", "annotations", "pv.kubernetes.io/bind-completed")
	if u.GetKind() == "" {
		kinds, _, err := scheme.Scheme.ObjectKinds(object)
		if err != nil {
			return nil, err
		}
		u.SetGroupVersionKind(kinds[0])
	}
	return u, nil
}

// ensureNamespace also makes the default ServiceAccount, so that pods need not wait for its controller.
func (l *Lab) ensureNamespace(ctx context.Context, name string) error {
	core := l.Client.CoreV1()
	_, err := core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	if err == nil || apierrors.IsAlreadyExists(err) {
		_, err = core.ServiceAccounts(name).Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}, metav1.CreateOptions{})
	}
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
