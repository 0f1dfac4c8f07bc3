package fleet

import (
	"context"
	"errors"
	"slices"

	"rouse/internal/fleet/packs"
	"rouse/internal/fleet/wire"
	"rouse/internal/worker"
)

// invokeSupplied is [invoke] for a call that needs commits or included files. It
// sends them only once the worker has said that it lacks them.
func invokeSupplied[Request, Result any](ctx context.Context, r remote, included included, method wire.Method[Request, Result], request Request, report func(wire.Event) error) (Result, error) {
	result, err := invoke(ctx, r, method, request, report)
	if !errors.Is(err, wire.ErrLacks) {
		return result, err
	}
	if err := r.supply(ctx, wire.NeedsOf(request), included); err != nil {
		return result, err
	}
	return invoke(ctx, r, method, request, report)
}

func (r remote) supply(ctx context.Context, needs wire.Needs, included included) error {
	r.mu.Lock()
	if r.supplying[r.ref.Name] == nil {
		r.supplying[r.ref.Name] = make(chan struct{}, 1)
	}
	turn := r.supplying[r.ref.Name]
	r.mu.Unlock()
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	stock, err := invoke(ctx, r, wire.Survey, needs, nil)
	if err == nil && stock.LacksCheckout {
		furnishing := wire.Furnishing{Graph: needs.Graph, Checkout: needs.Checkout}
		if furnishing.Files, err = included.read(); err == nil {
			_, err = invoke(ctx, r, wire.Furnish, furnishing, nil)
		}
	}
	if err != nil || len(stock.LacksCommits) == 0 {
		return err
	}
	// A worker gets no commit by asking for it.
	lacking := slices.DeleteFunc(needs.Commits, func(id string) bool { return !slices.Contains(stock.LacksCommits, id) })
	return r.ship(ctx, wire.Shipment{Graph: needs.Graph, Commits: lacking}, stock)
}

func (r remote) ship(ctx context.Context, shipment wire.Shipment, stock wire.Stock) (err error) {
	objects, selection := r.objects(), packs.Selection{Wants: shipment.Commits}
	shipment.Shallow, shipment.Exclude = objects.File("shallow"), objects.File("info/exclude")
	// If the history has been cut elsewhere since, what the worker has says too little.
	if shipment.Shallow == stock.Shallow {
		if selection.Has, err = r.shared(ctx, stock); err != nil {
			return err
		}
	}
	return r.withBucket(ctx, func(bucket packs.Bucket) (err error) {
		if shipment.Parcel, err = bucket.Send(ctx, objects, selection); err != nil {
			return err
		}
		defer bucket.Delete(shipment.Parcel)
		_, err = invoke(ctx, r, wire.Take, shipment, nil)
		return err
	})
}

// shared returns commits that both sides have.
func (r remote) shared(ctx context.Context, stock wire.Stock) ([]string, error) {
	has, _, err := r.objects().Sort(ctx, slices.DeleteFunc(stock.Has, func(id string) bool { return !packs.IsID(id) }))
	return has, err
}

// withBucket makes a transfer, and sees to it that the next does not fail for the same reason.
func (r remote) withBucket(ctx context.Context, transfer func(packs.Bucket) error) error {
	s, _ := r.current()
	if s == nil {
		return worker.ErrUnreachable
	}
	bucket, err := s.bucket(ctx, r.ref.Name)
	if err != nil {
		return err
	}
	if err = transfer(bucket); errors.Is(err, packs.ErrStuck) {
		bucket.Renew(ctx)
	}
	if err != nil {
		s.doubt(r.ref.Name)
	}
	return err
}
