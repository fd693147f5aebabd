package file

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/slackwater-dev/slackwater/internal/source"
)

const (
	// batchBytes is how much text a core takes at a time. Replicas share their memory only within one batch.
	batchBytes = 2 << 20
	// largeBytes is more than any usual object has.
	largeBytes = 512 << 10
)

// batch is some neighbouring pieces, and then what they hold.
type batch struct {
	pieces  []*piece
	bytes   int
	entries []entry
	err     error
}

// decodeAll decodes, on every core, the pieces that split emits. The entries
// stand in the order of the input, and an error is the first in that order.
func decodeAll(ctx context.Context, d decoder, split func(emitter) error) ([]entry, error) {
	d.memory = &memoryLimit{}
	entries, err := inBatches(ctx, d, split)
	if err != nil {
		return nil, err
	}
	late, err := inBatches(ctx, d, func(emit emitter) error {
		for _, e := range entries {
			if p := e.postponed; p != nil {
				p.within, p.list = *p.list, nil
				if err := emit(p); err != nil {
					return err
				}
			}
		}
		return nil
	})
	entries = append(slices.DeleteFunc(entries, func(e entry) bool { return e.postponed != nil }), late...)
	slices.SortStableFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.file.number, b.file.number), cmp.Compare(a.line, b.line))
	})
	return entries, err
}

func inBatches(ctx context.Context, d decoder, split func(emitter) error) ([]entry, error) {
	workers, ctx := errgroup.WithContext(ctx)
	// One more than the cores, so that none idles while the next batch is cut.
	workers.SetLimit(runtime.GOMAXPROCS(0) + 1)
	var batches []*batch
	var large sync.Mutex
	next, seen := &batch{}, tally{}
	flush := func() {
		b := next
		batches, next = append(batches, b), &batch{}
		workers.Go(func() error {
			// A large document takes a hundred times its size while it is parsed, so one is enough.
			if slices.ContainsFunc(b.pieces, func(p *piece) bool { return len(p.text) > largeBytes }) {
				large.Lock()
				defer large.Unlock()
			}
			return b.decode(d)
		})
	}
	splitErr := split(func(p *piece) error {
		if err := seen.add(p); err != nil {
			return err
		}
		next.pieces = append(next.pieces, p)
		if next.bytes += len(p.text); next.bytes >= batchBytes {
			flush()
		}
		return ctx.Err()
	})
	flush()
	_ = workers.Wait() // The first error in time need not be the first in the input.

	entries := make([]entry, 0, seen.pieces)
	for _, b := range batches {
		if b.err != nil {
			return nil, b.err
		}
		entries = append(entries, b.entries...)
	}
	return entries, splitErr
}

func (b *batch) decode(d decoder) error {
	b.entries, d.replicas = make([]entry, 0, len(b.pieces)), newReplicas()
	for _, p := range b.pieces {
		if b.entries, b.err = d.decode(b.entries, p); b.err != nil {
			return b.err
		}
	}
	b.pieces = nil
	var previous *corev1.Pod
	for _, e := range b.entries {
		if pod, isPod := e.object.(*corev1.Pod); isPod {
			source.Share(pod, cmp.Or(previous, pod))
			previous = pod
		}
	}
	return nil
}
