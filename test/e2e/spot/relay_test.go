package spot_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/slackwater-dev/slackwater/test/lab/labtest"
)

// relay stands before the lab's API server with a pod's token.
type relay struct {
	*httptest.Server
	// stalled makes the watch of all nodes deliver nothing more.
	stalled atomic.Bool

	mu   sync.Mutex
	seen []string
}

func (c cluster) relay(t *testing.T, pod *corev1.Pod) *relay {
	t.Helper()
	config := rest.CopyConfig(c.Config)
	config.BearerToken = c.Token(t, pod)
	target, err := url.Parse(config.Host)
	labtest.Must(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport, err = rest.TransportFor(config)
	labtest.Must(t, err)
	r := &relay{}
	forward.ModifyResponse = func(response *http.Response) error {
		if asked := response.Request.URL; asked.Path == "/api/v1/nodes" && asked.Query().Has("watch") && !asked.Query().Has("fieldSelector") {
			response.Body = stallable{response.Body, &r.stalled}
		}
		return nil
	}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodGet {
			r.mu.Lock()
			r.seen = append(r.seen, request.RequestURI)
			r.mu.Unlock()
		}
		forward.ServeHTTP(w, request)
	}))
	t.Cleanup(r.Close)
	return r
}

// reads returns what has been asked for.
func (r *relay) reads() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.seen)
}

type stallable struct {
	io.ReadCloser
	stalled *atomic.Bool
}

func (s stallable) Read(into []byte) (int, error) {
	n, err := s.ReadCloser.Read(into)
	if s.stalled.Load() {
		n = 0
	}
	return n, err
}
