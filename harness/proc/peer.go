package proc

import (
	"context"
	"iter"
	"time"

	"rouse/harness/jsonrpc"
)

// hangUpGrace lets a program save its conversation once its input is closed.
const hangUpGrace = time.Second

// StartPeer starts a program that speaks JSON-RPC on its standard streams.
// Closing the peer ends the program.
func (s Spec) StartPeer(ctx context.Context) (*jsonrpc.Peer, error) {
	child, ours, err := s.StartWithInput(ctx)
	if err != nil {
		return nil, err
	}
	pull, release := pullFromAnyGoroutine(Events[jsonrpc.Message](child.Stdout))
	next := func() (jsonrpc.Message, error) {
		if message, ok := pull(); ok {
			return message, nil
		}
		return jsonrpc.Message{}, child.NoOutcome()
	}
	return &jsonrpc.Peer{Out: ours, Next: next, Running: child.Running, Close: func() {
		ours.Close()
		defer time.AfterFunc(hangUpGrace, child.stop).Stop()
		release()
		child.drain()
	}}, nil
}

// pullFromAnyGoroutine is like [iter.Pull], which may be tied to its caller's
// thread. After release it runs values to their end.
func pullFromAnyGoroutine[T any](values iter.Seq[T]) (pull func() (T, bool), release func()) {
	passed := make(chan T)
	wanted, release := context.WithCancel(context.Background())
	go func() {
		defer close(passed)
		for value := range values {
			select {
			case passed <- value:
			case <-wanted.Done():
			}
		}
	}()
	return func() (T, bool) {
		value, ok := <-passed
		return value, ok
	}, release
}
