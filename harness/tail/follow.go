package tail

import "context"

// Follow calls look at once and after each signal, until ctx ends.
func Follow(ctx context.Context, changed <-chan struct{}, look func()) {
	for {
		look()
		select {
		case <-ctx.Done():
			return
		case <-changed:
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
