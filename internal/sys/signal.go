package sys

import (
	"context"
	"sync"
)

// Signal tells any number of waiters that something changed. Take Next before
// looking, so that no change falls in between.
type Signal struct {
	mu    sync.Mutex
	next  chan struct{}
	count int
}

// Next is closed at the next Raise.
func (s *Signal) Next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

// Count is the number of raises so far.
func (s *Signal) Count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.count
}

// Raise releases the waiters.
func (s *Signal) Raise() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count++
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}

// Await waits for an event, or returns the error of ctx.
func Await(ctx context.Context, event <-chan struct{}) error {
	select {
	case <-event:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
