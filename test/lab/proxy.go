package lab

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
)

// Faults are the shares of requests, from 0 to 1, that a Proxy spoils. The zero value spoils none.
type Faults struct {
	// Seed fixes the sequence of faults. Which request meets which still depends on their order.
	Seed uint64
	// Throttled requests get a 429. Half carry Retry-After, on which client-go retries unseen.
	Throttled float64
	// Failed requests get a 500, and never reach the API server.
	Failed float64
	// LostReplies are writes that take effect and still get a 500.
	LostReplies float64
	// DroppedWatches are cut within a second.
	DroppedWatches float64
}

// FaultCounts say how often a Proxy has injected each fault.
type FaultCounts struct{ Throttled, Failed, LostReplies, DroppedWatches int }

// Proxy stands between a client and the API server, and injects faults. Credentials pass through.
type Proxy struct {
	// Kubeconfig and Config act as AdminUser, through the proxy.
	Kubeconfig string
	Config     *rest.Config

	forward httputil.ReverseProxy

	mu     sync.Mutex
	faults Faults
	dice   *rand.Rand
	counts FaultCounts
}

// StartProxy starts a proxy on loopback, which runs until the lab stops.
func (l *Lab) StartProxy(faults Faults) (*Proxy, error) {
	target, err := url.Parse(l.Config.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(l.Config))
	if err != nil {
		return nil, err
	}
	p := &Proxy{Config: rest.CopyConfig(l.Config), forward: httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      silent(),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			refuse(w, apierrors.NewServiceUnavailable(err.Error()))
		},
	}}
	p.SetFaults(faults)
	p.Config.Host = l.serve(http.HandlerFunc(p.handle))
	p.Kubeconfig, err = l.writeKubeconfig(p.Config.Host, p.Config.BearerToken)
	return p, err
}

// SetFaults replaces the faults and starts their sequence anew. Faults{} turns them off.
func (p *Proxy) SetFaults(faults Faults) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults, p.dice = faults, rand.New(rand.NewPCG(faults.Seed, 0))
}

// Injected counts the faults since the proxy started.
func (p *Proxy) Injected() FaultCounts {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.counts
}

func (p *Proxy) handle(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	f, roll, detail := p.faults, p.dice.Float64(), p.dice.Float64()
	p.mu.Unlock()
	injected := errors.New("injected by the lab's proxy")
	beyond := roll - f.Throttled - f.Failed
	switch {
	case roll < f.Throttled:
		p.count(&p.counts.Throttled)
		if detail < 0.5 {
			w.Header().Set("Retry-After", "1")
		}
		refuse(w, apierrors.NewTooManyRequestsError(injected.Error()))
	case beyond < 0:
		p.count(&p.counts.Failed)
		refuse(w, apierrors.NewInternalError(injected))
	case beyond < f.LostReplies && r.Method != http.MethodGet:
		p.count(&p.counts.LostReplies)
		p.forward.ServeHTTP(httptest.NewRecorder(), r)
		refuse(w, apierrors.NewInternalError(injected))
	case beyond < f.DroppedWatches && r.URL.Query().Get("watch") == "true":
		p.dropWatch(w, r, time.Duration(detail*float64(time.Second)))
	default:
		p.forward.ServeHTTP(w, r)
	}
}

// dropWatch lets a watch open, and cuts it after a time.
func (p *Proxy) dropWatch(w http.ResponseWriter, r *http.Request, after time.Duration) {
	ctx, cut := context.WithCancel(r.Context())
	defer cut()
	forward := p.forward
	forward.ModifyResponse = func(*http.Response) error {
		time.AfterFunc(after, func() {
			if ctx.Err() == nil {
				p.count(&p.counts.DroppedWatches)
				cut()
			}
		})
		return nil
	}
	forward.ServeHTTP(w, r.WithContext(ctx))
}

func (p *Proxy) count(counter *int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	*counter++
}

func refuse(w http.ResponseWriter, err *apierrors.StatusError) {
	status := err.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status) // the client may have left
}
