package serve

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"rouse/harness/proc"
	"rouse/harness/programs"
	"rouse/internal/fleet/hub"
	"rouse/internal/fleet/wire"
	"rouse/internal/sys"
)

// askWait is how long a seat is held for a host that does not reply. It offers again.
const askWait = 2 * time.Second

func (s *server) takeOrders() {
	s.background.Go(func() { s.pull(hub.Errands, s.Worker) })
	s.background.Go(func() { s.pull(hub.Orders, wire.Queue("")) })
	for program := range programs.Known() {
		s.lookFor(program)
	}
}

// hearBell takes the program, if any, whose queue a host has made.
func (s *server) hearBell(bell *nats.Msg) {
	if len(bell.Data) > 0 {
		s.lookFor(string(bell.Data))
	}
	s.bell.Raise()
}

// lookFor joins the queue of a program once that is installed.
func (s *server) lookFor(program string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.programs[program] || s.life.Err() != nil {
		return
	}
	_, err := proc.Find(program, "", s.env)
	if s.programs[program] = err == nil; err == nil {
		s.background.Go(func() { s.pull(hub.Orders, wire.Queue(program)) })
		s.news.Raise()
	}
}

func (s *server) lookForPrograms() {
	s.mu.Lock()
	asked := slices.Collect(maps.Keys(s.programs))
	s.mu.Unlock()
	for _, program := range asked {
		s.lookFor(program)
	}
}

// pull takes orders from a queue whenever the worker has room.
func (s *server) pull(stream, name string) {
	var queue jetstream.Consumer
	for s.life.Err() == nil {
		if seated := s.seats.changed.Next(); !s.seats.hasRoom() {
			_ = sys.Await(s.life, seated)
			continue
		}
		bell := s.bell.Next()
		var err error
		if queue == nil {
			queue, err = s.link.JS.Consumer(s.life, stream, name)
		}
		if err == nil {
			err = s.pullOne(queue)
		}
		if err != nil { // no host has made the queue, or the hub is away
			queue = nil
			ctx, cancel := context.WithTimeout(s.life, hub.Patience)
			_ = sys.Await(ctx, bell)
			cancel()
		}
	}
}

// pullOne gives up when another queue has filled the worker.
func (s *server) pullOne(queue jetstream.Consumer) error {
	connected, done := s.link.Within(s.life)
	defer done()
	ctx, cancel := context.WithTimeout(connected, hub.Patience)
	defer cancel()
	go func() {
		for seated := s.seats.changed.Next(); s.seats.hasRoom() && sys.Await(ctx, seated) == nil; {
			seated = s.seats.changed.Next()
		}
		cancel()
	}()
	message, err := queue.Next(jetstream.FetchContext(ctx))
	switch {
	case message != nil:
		s.consider(message)
	case connected.Err() != nil:
		return connected.Err()
	case ctx.Err() == nil && !errors.Is(err, nats.ErrTimeout):
		return err
	}
	return nil
}

// consider asks for an order. An acknowledgement that is lost only repeats that.
func (s *server) consider(message jetstream.Msg) {
	var order wire.Order
	if json.Unmarshal(message.Data(), &order) == nil {
		if !s.seats.reserve(order.Seat) {
			_ = message.Nak()
			return
		}
		ask, _ := json.Marshal(wire.Ask{Order: order.ID, Disk: s.disk.id})
		if reply, err := s.link.Request(hub.Asks(s.Worker, order.Host), ask, askWait); err != nil || string(reply.Data) != wire.Granted {
			s.seats.withdraw(order.Seat)
		}
	}
	_ = message.Ack()
}
