package drain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slackwater-dev/slackwater/internal/source/live"
)

const (
	// tick is how often a wait looks at the clock when nothing changes.
	tick = time.Second
	// A wait is first named after remindAfter, and then every remindEvery.
	remindAfter = 5 * time.Second
	remindEvery = 30 * time.Second
	maxReminded = 10
	// The API server is asked every probeEvery, and may leave that unanswered for silentAfter.
	probeEvery, silentAfter = 2 * time.Second, 5 * time.Second
)

// reminder tells the observer what a run is waiting for.
type reminder struct {
	*session
	next   time.Time
	status string
}

func (s *session) newReminder() *reminder {
	return &reminder{session: s, next: s.clock.Now().Add(remindAfter)}
}

// update takes a summary, which may be empty, and a phrase for each thing awaited.
func (r *reminder) update(summary string, waits []string) {
	if waits = slices.Compact(slices.Sorted(slices.Values(waits))); len(waits) > 0 {
		summary = strings.TrimPrefix(summary+"; waiting for "+waits[0], "; ")
	}
	if summary != r.status {
		r.status = summary
		r.say(Status, "", "%s", summary)
	}
	if now := r.clock.Now(); !now.Before(r.next) && len(waits) > 0 {
		r.next = now.Add(remindEvery)
		for _, wait := range waits[:min(len(waits), maxReminded)] {
			r.say(Waiting, "", "waiting for %s", wait)
		}
		if more := len(waits) - maxReminded; more > 0 {
			r.say(Waiting, "", "waiting for %d more", more)
		}
	}
}

// showIfSlow gives some work a status if it takes a tick, unless it has been stopped by then.
func (s *session) showIfSlow(work string) (stop func()) {
	var once sync.Once
	timer := time.AfterFunc(tick, func() { once.Do(func() { s.say(Status, "", "%s", work) }) })
	return func() {
		timer.Stop()
		once.Do(func() {}) // This waits for a status that is on its way.
	}
}

// await calls check whenever the cluster changes or wake is signalled, until it lists nothing to wait for.
func (s *session) await(ctx context.Context, wake live.Signal, check func() (waits []string, err error)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.cache.Notify(ctx, wake, nil)
	for reminder := s.newReminder(); ; {
		waits, err := check()
		if err != nil || len(waits) == 0 {
			return err
		}
		waits = s.unlessSilent(waits)
		reminder.update("", waits)
		if wake.Wait(ctx, time.Now().Add(tick)); ctx.Err() != nil {
			return whileWaiting(context.Cause(ctx), waits)
		}
	}
}

func whileWaiting(cause error, waits []string) error {
	if len(waits) == 0 {
		return cause
	}
	return fmt.Errorf("%w while waiting for %w", cause, several(waits))
}

// several makes one error of the first of some phrases, and a count of the rest.
func several(phrases []string) error {
	switch len(phrases) {
	case 0:
		return nil
	case 1:
		return errors.New(phrases[0])
	}
	return fmt.Errorf("%s (and %d more)", slices.Min(phrases), len(phrases)-1)
}

// watchServer tells when the API server stops answering, until ctx ends. Watches cannot:
// behind a proxy or a dead link they stay open, and the cluster just seems to stand still.
func (s *session) watchServer(ctx context.Context) {
	for live.Sleep(ctx, probeEvery) == nil {
		probing, cancel := context.WithTimeout(ctx, silentAfter)
		err := retry(probing, func() error { return s.client.Discovery().RESTClient().Get().AbsPath("/version").Do(probing).Error() })
		cancel()
		switch silent := err != nil && transient(err); {
		case ctx.Err() != nil || s.silent.Swap(silent) == silent:
		case silent:
			s.say(Warning, "", "the API server has not answered for %s; the drain keeps trying", silentAfter)
		default:
			s.say(Info, "", "the API server answers again")
		}
	}
}

// unlessSilent replaces what a wait seems to be for, while nothing new can be known about it.
func (s *session) unlessSilent(waits []string) []string {
	if len(waits) > 0 && s.silent.Load() {
		return []string{"the API server, which does not answer"}
	}
	return waits
}
