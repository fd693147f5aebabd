package cli

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/slackwater-dev/slackwater/internal/output/text"
)

// await runs work that changes nothing, and shows if it is slow.
func await[T any](cmd *cobra.Command, doing string, work func() (T, error)) (T, error) {
	defer showIfSlow(cmd, doing)()
	return abandonable(cmd.Context(), work)
}

// awaitLosses is await for work that plans losses, and counts them too. Where there is no terminal, a line now and then does.
func awaitLosses[T any](cmd *cobra.Command, doing string, work func(progress func(done, total int)) (T, error)) (T, error) {
	var status atomic.Pointer[string]
	status.Store(&doing)
	progress := text.Counter(cmd.ErrOrStderr(), "losses planned")
	if isTerminal(cmd.ErrOrStderr()) {
		progress = func(done, total int) {
			status.Store(new(fmt.Sprintf("%s: %d of %d losses planned", doing, done, total)))
		}
	}
	defer showStatusIfSlow(cmd, func() string { return *status.Load() })()
	return abandonable(cmd.Context(), func() (T, error) { return work(progress) })
}

// abandonable returns at once at Ctrl-C, and leaves the work to end with the process.
func abandonable[T any](ctx context.Context, work func() (T, error)) (none T, _ error) {
	var answer T
	done := make(chan error, 1)
	go func() {
		var err error
		answer, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return answer, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// showIfSlow has a terminal count the seconds of some work, once it has taken
// one, until the returned function is called.
func showIfSlow(cmd *cobra.Command, work string) (stop func()) {
	return showStatusIfSlow(cmd, func() string { return work })
}

// showIfServerIsSlow is showIfSlow from the first request on. Until then, a credential plugin may be asking for a code on the same terminal.
func showIfServerIsSlow(cmd *cobra.Command, work string, config *rest.Config) (stop func()) {
	start := sync.OnceValue(func() func() { return showIfSlow(cmd, work) })
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return promhttp.RoundTripperFunc(func(request *http.Request) (*http.Response, error) {
			start()
			return next.RoundTrip(request)
		})
	})
	return func() { start()() }
}

func showStatusIfSlow(cmd *cobra.Command, status func() string) (stop func()) {
	if !isTerminal(cmd.ErrOrStderr()) {
		return func() {}
	}
	done, began := make(chan struct{}), time.Now()
	var showing sync.WaitGroup
	showing.Go(func() {
		progress := text.NewProgress(cmd.ErrOrStderr(), true)
		defer progress.Close()
		for ticks := time.Tick(time.Second); ; {
			select {
			case <-done:
				return
			case <-ticks:
				progress.Status(fmt.Sprintf("%s (%s)", status(), time.Since(began).Round(time.Second)))
			}
		}
	})
	return func() {
		close(done)
		showing.Wait()
	}
}
