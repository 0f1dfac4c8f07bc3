package wakes_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"rouse/model"
)

func TestAResultThatRacesAYieldIsActedOnOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		random, viewed := rand.New(rand.NewPCG(1, 1)), 0
		for round := range 1000 {
			id, before := fmt.Sprint("item-", round), len(w.deliveries)
			w.do(begin(id))
			// The supervisor's turn, in which it may look first or yield twice.
			looks, yields, saw := random.IntN(3) == 0, 1+random.IntN(2), false
			racers := []func(){
				func() {
					_ = w.Update("g", func(g *model.Graph) error {
						listing, err := g.ListOne(id)
						if looks {
							saw = listing.Entries[0].Status != model.Running
							g.MarkSeen(listing)
						}
						return err
					})
					for range yields {
						_ = w.Update("g", yield) // refused if it has seen the result
					}
					w.signal(idle)
				},
				func() { _ = w.Update("g", end([]model.Outcome{model.RunSucceeded, model.RunFailed}[round%2])) },
			}
			var race sync.WaitGroup
			for _, i := range random.Perm(2) {
				race.Go(racers[i])
			}
			race.Wait()
			synctest.Wait()

			woken := w.deliveries[before:]
			if saw {
				viewed++
				equal(t, id+": wakes after a view", len(woken), 0)
			} else if len(woken) != 1 || len(woken[0].News.Results) != 1 || woken[0].News.Results[0].WorkID != id {
				t.Fatalf("%s: woken by %+v", id, woken)
			}
			w.becomes(busy)
		}
		if viewed == 0 || viewed == 1000 {
			t.Errorf("the race went one way only: %d of 1000 results were viewed", viewed)
		}
	})
}

// The world itself fails any delivery to a session that is not idle.
func TestRandomSignalsOutcomesJumpsAndRestartsKeepTheRules(t *testing.T) {
	for seed := range uint64(150) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			inWorld(t, func(w *world) {
				s := &story{world: w, random: rand.New(rand.NewPCG(seed, 0)), final: map[string]model.WakeStatus{}}
				w.turn = s.answer
				for ; s.steps < 80; s.steps++ {
					s.step()
					s.check()
				}
				s.calmDown()
			})
		})
	}
}

type story struct {
	*world
	random       *rand.Rand
	steps, items int
	final        map[string]model.WakeStatus
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func (s *story) answer(ctx context.Context, delivery model.Delivery) (model.DeliveryResult, error) {
	// The step that led here may still be drawing, so each turn has its own source.
	random := rand.New(rand.NewPCG(uint64(s.Now()), uint64(len(s.deliveries))))
	result := pick(random, delivered, delivered, delivered, failed, failed, overflow, overflow, parked, lost, model.DeliveryResult{Limited: true})
	if random.IntN(6) > 0 {
		return result, nil
	}
	s.evidence[delivery.AttemptID] = result
	return hangs(ctx, delivery)
}

func (s *story) step() {
	switch n := s.random.IntN(20); {
	case n < 6:
		s.becomes(pick(s.random, idle, idle, idle, idle, busy, waiting, model.SessionGone, model.SessionUnknown))
	case n < 10:
		s.after(pick(s.random, time.Second, 30*time.Second, time.Minute, 10*time.Minute))
	case n < 13:
		s.restart()
	case n < 15:
		s.schedule(fmt.Sprint("w", s.steps), pick(s.random, 0, time.Minute), pick(s.random, 0, 5*time.Minute))
	case n < 17:
		s.items++
		s.do(begin(fmt.Sprint("item-", s.items)))
		s.do(yield)
	default:
		s.do(end(pick(s.random, model.RunSucceeded, model.RunFailed)))
	}
}

func (s *story) check() {
	all, known, overflowed := s.wakes(), map[string]bool{}, 0
	for _, wake := range all {
		equal(s, wake.WakeID+" is repeated", known[wake.WakeID], false)
		known[wake.WakeID] = true
	}
	for _, wake := range all {
		if was, ended := s.final[wake.WakeID]; ended {
			equal(s, "the final status of "+wake.WakeID, wake.Status, was)
		} else if wake.Status.Final() {
			s.final[wake.WakeID] = wake.Status
		}
		failures, overflows := 0, 0
		for i, attempt := range wake.Attempts {
			if failures >= model.MaxWakeAttempts || overflows > 1 || i > 0 && attempt.Partial != (overflows == 1) {
				s.Fatalf("attempt %d should not be as it is: %+v", i+1, wake)
			}
			switch attempt.FailureReason {
			case overflow.FailureReason:
				overflows++
				fallthrough
			case failed.FailureReason:
				failures++
			}
		}
		overflowed += min(overflows, 1)
		equal(s, wake.WakeID+" is within its attempts", wake.AttemptCount <= model.MaxWakeAttempts, true)
		if wake.RecurMs > 0 {
			base, n := wake.WakeID, 0
			if before, after, recurred := strings.Cut(base, "#occurrence-"); recurred {
				base = before
				_, _ = fmt.Sscan(after, &n)
			}
			equal(s, wake.WakeID+" has a next occurrence", known[fmt.Sprint(base, "#occurrence-", n+1)], wake.Status == model.WakeDelivered)
		}
	}
	equal(s, "at most one compaction for each wake that overflowed", s.compactions <= overflowed, true)
}

// calmDown lets everything succeed, after which every result has been told once,
// unless the person was told that it could not be.
func (s *story) calmDown() {
	s.stop()
	s.turn = nil
	s.restart()
	for range s.items {
		s.do(func(g *model.Graph) error { g.Admit(); return end(model.RunSucceeded)(g) })
	}
	s.becomes(waiting, idle)
	s.after(10 * time.Minute)
	s.check()
	status := map[string]model.WakeStatus{}
	for _, wake := range s.wakes() {
		equal(s, wake.WakeID+" has ended or recurs", wake.Status.Final() || wake.RecurMs > 0, true)
		for _, attempt := range wake.Attempts {
			status[attempt.ID] = attempt.Status
		}
	}
	if supervisor := s.graph.Header().Supervisor; supervisor.Unheard == "" {
		equal(s, "results seen", supervisor.Seen, s.items)
	}
	for item := 1; item <= s.items; item++ {
		told := 0
		for _, delivery := range s.deliveries {
			if status[delivery.AttemptID] == model.WakeDelivered && strings.Contains(delivery.Message, fmt.Sprintf(`"item-%d"`, item)) {
				told++
			}
		}
		equal(s, fmt.Sprintf("item-%d was told %d times: at most once", item, told), told <= 1, true)
	}
}
