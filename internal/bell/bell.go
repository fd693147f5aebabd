// Package bell wakes a loop when there may be something new for it to do.
package bell

import (
	"context"
	"time"
)

// Bell wakes one loop. Rings that come while it is busy count as one.
type Bell chan struct{}

// New returns a bell that has not rung.
func New() Bell { return make(Bell, 1) }

// Ring never blocks.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// Wait returns at a ring, at the end of ctx, or at a time that is not zero.
func (b Bell) Wait(ctx context.Context, until time.Time) {
	var alarm <-chan time.Time
	if !until.IsZero() {
		alarm = time.After(time.Until(until))
	}
	select {
	case <-ctx.Done():
	case <-b:
	case <-alarm:
	}
}
