package cli

import (
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/slackwater-dev/slackwater/internal/render"
)

// showIfSlow has a terminal count the seconds of some work, once it has taken
// one, until the returned function is called.
func showIfSlow(cmd *cobra.Command, work string) (stop func()) {
	if !isTerminal(cmd.ErrOrStderr()) {
		return func() {}
	}
	done, began := make(chan struct{}), time.Now()
	var showing sync.WaitGroup
	showing.Go(func() {
		progress := render.NewProgress(cmd.ErrOrStderr(), true)
		defer progress.Close()
		for ticks := time.Tick(time.Second); ; {
			select {
			case <-done:
				return
			case <-ticks:
				progress.Status(fmt.Sprintf("%s (%s)", work, time.Since(began).Round(time.Second)))
			}
		}
	})
	return func() {
		close(done)
		showing.Wait()
	}
}
