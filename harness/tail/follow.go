package tail

import "context"

// Follow calls look at once and after each signal from any of changes, until
// ctx ends.
func Follow(ctx context.Context, look func(), changes ...<-chan struct{}) {
	changed := make(chan struct{}, 1)
	for _, source := range changes {
		go relaySignals(ctx, source, changed)
	}
	for {
		look()
		select {
		case <-ctx.Done():
			return
		case <-changed:
		}
	}
}

func relaySignals(ctx context.Context, from <-chan struct{}, to chan<- struct{}) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-from:
			Signal(to)
		}
	}
}

// Signal notes a change on a channel with room for one, without waiting.
func Signal(changed chan<- struct{}) {
	select {
	case changed <- struct{}{}:
	default:
	}
}
