package sim

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/utils/third_party/forked/golang/btree"
)

// Rank orders the actors that have something to do at the same instant.
type Rank int

// The ranks, from first to last. Each acts on all that those before it have done.
const (
	timers Rank = iota
	Controllers
	// retries come after a back-off, and so after any first try.
	retries
	scheduling
	Drainers
)

// Clock is a queue of things to do in virtual time.
type Clock struct {
	now   time.Duration
	due   *btree.BTree[appointment]
	count int
	// idle has what is done when nothing else is left. Each reports whether it did anything.
	idle []func() bool
	// backOffs counts what is due only to end a back-off, and backingOff has what is done when nothing else is.
	backOffs   int
	backingOff []func() bool
}

func newClock() Clock {
	const degree = 16
	return Clock{due: btree.New(degree, func(a, b appointment) bool {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.rank, b.rank), cmp.Compare(a.serial, b.serial)) < 0
	})}
}

// Now returns the time since the simulation began.
func (c *Clock) Now() time.Duration { return c.now }

// After does something once a delay has passed, unless it is cancelled.
func (c *Clock) After(delay time.Duration, do func()) (cancel func()) {
	a := c.add(c.now+max(0, delay), timers, do)
	return func() { c.due.Delete(a) }
}

// AfterBackOff is After for a wait that may last minutes, and that holds up nobody else.
func (c *Clock) AfterBackOff(delay time.Duration, do func()) {
	c.backOffs++
	c.After(delay, func() {
		c.backOffs--
		do()
	})
}

// WhenBackingOff is WhenIdle for when only back-offs are left.
func (c *Clock) WhenBackingOff(act func() (acted bool)) { c.backingOff = append(c.backingOff, act) }

// Waker returns a function that has an actor act at this instant, once, however often it is called.
func (c *Clock) Waker(rank Rank, act func()) (wake func()) {
	awake := false
	return func() {
		if !awake {
			awake = true
			c.add(c.now, rank, func() {
				awake = false
				act()
			})
		}
	}
}

// WhenIdle adds a last resort, for when every actor waits for another. The earliest that does anything is enough.
func (c *Clock) WhenIdle(act func() (acted bool)) { c.idle = append(c.idle, act) }

func (c *Clock) add(at time.Duration, rank Rank, do func()) appointment {
	c.count++
	a := appointment{at, rank, c.count, do}
	c.due.ReplaceOrInsert(a)
	return a
}

// tick does the next thing that is due by a limit, and reports whether there was one.
func (c *Clock) tick(limit time.Duration) bool {
	if c.backOffs > 0 && c.backOffs == c.due.Len() && anyActs(c.backingOff) {
		return true
	}
	next, found := c.due.Min()
	if !found || next.at > limit {
		return false
	}
	c.due.DeleteMin()
	c.now = next.at
	next.do()
	return true
}

func anyActs(acts []func() bool) bool {
	return slices.ContainsFunc(acts, func(act func() bool) bool { return act() })
}

type appointment struct {
	at     time.Duration
	rank   Rank
	serial int
	do     func()
}
