package controller

import (
	"context"
	"net/http"
	"path"

	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/slackwater-dev/slackwater/internal/guard"
)

// addCertRotation has every replica keep a certificate in the Secret, and its authority in the webhook's configuration.
// The chart renders neither, so there is nothing for helm template to make up, or for Argo CD to put back.
func addCertRotation(mgr manager.Manager, opts Options) error {
	if opts.Guard.CertSecret == "" {
		return nil
	}
	return rotator.AddRotator(rotatorManager{mgr, opts.Guard.CertSecret}, &rotator.CertRotator{
		SecretKey: types.NamespacedName{Namespace: opts.Namespace, Name: opts.Guard.CertSecret}, CertDir: opts.Guard.CertDir,
		CAName: guard.Name + "-ca", CAOrganization: "slackwater", DNSName: guard.Name + "." + opts.Namespace + ".svc",
		Webhooks: []rotator.WebhookInfo{{Name: guard.Name, Type: rotator.Validating}},
		IsReady:  make(chan struct{}), FieldOwner: "slackwater",
	})
}

// rotatorManager is the manager as the rotator gets it.
type rotatorManager struct {
	manager.Manager
	secret string
}

// Add lets the manager outlive the part. The rotator gives up if its Secret is missing, and that must not stop the drains of spot nodes.
func (m rotatorManager) Add(part manager.Runnable) error {
	return m.Manager.Add(everyReplica(func(ctx context.Context) error {
		if err := part.Start(ctx); err != nil && ctx.Err() == nil {
			guardErrors.Inc()
			m.GetLogger().Error(err, "This replica no longer renews the guard's certificate: restart it once the cause is gone")
		}
		return nil
	}))
}

// everyReplica runs whether or not the replica leads.
type everyReplica func(context.Context) error

func (run everyReplica) Start(ctx context.Context) error { return run(ctx) }
func (everyReplica) NeedLeaderElection() bool            { return false }

// GetConfig has clients list and watch only the one Secret, so that RBAC can confine them to it.
// The rotator has no such option, and would read every Secret of the namespace.
func (m rotatorManager) GetConfig() *rest.Config {
	config := rest.CopyConfig(m.Manager.GetConfig())
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return secretSelector{next, m.secret} })
	return config
}

type secretSelector struct {
	next http.RoundTripper
	name string
}

func (s secretSelector) RoundTrip(request *http.Request) (*http.Response, error) {
	if path.Base(request.URL.Path) == "secrets" {
		request = request.Clone(request.Context())
		query := request.URL.Query()
		query.Set("fieldSelector", fields.OneTermEqualSelector("metadata.name", s.name).String())
		request.URL.RawQuery = query.Encode()
	}
	return s.next.RoundTrip(request)
}
