package fleet

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"rouse/internal/fleet/hub"
	"rouse/internal/fleet/wire"
	"rouse/internal/worker"
	"rouse/model"
)

const (
	// offerEvery paces the repetition of an offer, which a worker drops if its ask goes astray.
	offerEvery = 5 * time.Second
	// redeliverAfter passes an order on from a worker that has gone silent with it.
	redeliverAfter = 3 * time.Second
)

// An offer waits for its first asker.
type offer struct {
	runsOn string
	taken  chan model.WorkerRef
}

// A queue is a consumer that the workers of one kind share.
type queue struct{ stream, name string }

func (q queue) subject(id string) string {
	if q.stream == hub.Errands {
		return "errand." + q.name + "." + id
	}
	return "order." + q.name + "." + id
}

// Place implements [worker.Fleet]. The offer waits in a queue, from which each
// worker that could run it pulls while it has room.
func (f *Fleet) Place(ctx context.Context, o worker.Offer) (model.WorkerRef, error) {
	q, program := queue{hub.Orders, wire.Queue(o.Program)}, o.Program
	if o.RunsOn != model.OnAny {
		if err := model.CheckWorkerName(o.RunsOn); err != nil {
			return model.WorkerRef{}, err
		}
		q, program = queue{hub.Errands, o.RunsOn}, ""
	}
	order := wire.Order{Host: f.id, ID: rand.Text(), Seat: f.seat(o.Run)}
	waiting := &offer{o.RunsOn, make(chan model.WorkerRef, 1)}
	f.mu.Lock()
	f.offers[order.ID] = waiting
	f.mu.Unlock()
	offering, stop := context.WithCancel(ctx)
	defer stop()
	go f.offer(offering, q, program, order)
	select {
	case ref := <-waiting.taken:
		return ref, nil
	case <-ctx.Done():
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if delete(f.offers, order.ID); len(waiting.taken) > 0 {
		f.Vacate(<-waiting.taken, o.Run)
	}
	return model.WorkerRef{}, ctx.Err()
}

// offer keeps an order in its queue until ctx ends.
func (f *Fleet) offer(ctx context.Context, q queue, program string, order wire.Order) {
	encoded, _ := json.Marshal(order)
	for ctx.Err() == nil {
		s, changed := f.current()
		again := offerEvery
		if s != nil && s.ctx.Err() == nil {
			changed = s.ctx.Done()
			if !s.enqueue(q, program, q.subject(order.ID), encoded) {
				again = time.Second
			}
		}
		select {
		case <-changed:
		case <-time.After(again):
		case <-ctx.Done():
		}
	}
}

// enqueue reports whether the hub has the order, now or from before.
func (s *session) enqueue(q queue, program, subject string, order []byte) bool {
	ctx, cancel := context.WithTimeout(s.ctx, offerEvery)
	defer cancel()
	if s.makeQueue(ctx, q, program) != nil {
		return false
	}
	_, err := s.link.JS.Publish(ctx, subject, order)
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	return err == nil || refused && strings.Contains(refusal.Description, "per subject")
}

func (s *session) makeQueue(ctx context.Context, q queue, program string) error {
	s.mu.Lock()
	_, made := s.queues[q]
	s.mu.Unlock()
	if made {
		return nil
	}
	_, err := s.link.JS.Consumer(ctx, q.stream, q.name)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		_, err = s.link.JS.CreateConsumer(ctx, q.stream, jetstream.ConsumerConfig{
			Durable: q.name, FilterSubject: q.subject("*"), AckWait: redeliverAfter, MaxWaiting: 1 << 16, MaxAckPending: -1,
		})
	}
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.queues[q] = program
	s.mu.Unlock()
	if q.stream == hub.Errands {
		return s.link.Publish(hub.Bell(q.name), nil)
	}
	return s.link.Publish(hub.Bell(model.OnAny), []byte(program))
}

// hearAsk grants an offer to its first asker. The subject says who that is, and the hub vouches for it.
func (f *Fleet) hearAsk(message *nats.Msg) {
	var ask wire.Ask
	name, _, _ := strings.Cut(strings.TrimPrefix(message.Subject, "ask."), ".")
	if message.Subject != hub.Asks(name, f.id) || !strings.HasPrefix(message.Reply, hub.Inbox(name)+".") || json.Unmarshal(message.Data, &ask) != nil {
		return
	}
	f.mu.Lock()
	waiting := f.offers[ask.Order]
	var reply []byte
	if waiting != nil && (waiting.runsOn == model.OnAny || waiting.runsOn == name) {
		delete(f.offers, ask.Order)
		f.noteDisk(name, ask.Disk)
		waiting.taken <- model.WorkerRef{Name: name, Disk: ask.Disk}
		reply = []byte(wire.Granted)
	}
	f.mu.Unlock()
	_ = message.Respond(reply) // the first call takes the seat in any case
}

// noteDisk keeps a worker that has just come back with another disk from
// seeming to have lost the run that it asks for.
func (f *Fleet) noteDisk(name, disk string) {
	if seen := f.workers[name]; seen != nil && seen.Disk != disk {
		seen.Disk = disk
		f.changed.Raise()
	}
}

func (f *Fleet) seat(run worker.Run) string { return wire.Seat(f.header.Repo, runAbroad(run)) }

// Vacate implements [worker.Fleet].
func (f *Fleet) Vacate(ref model.WorkerRef, run worker.Run) {
	go f.link.Publish(hub.Vacate(ref.Name), []byte(f.seat(run))) //nolint:errcheck // an idle seat frees itself
}
