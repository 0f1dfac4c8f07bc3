package delivery_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"rouse/harness"
	"rouse/harness/delivery"
	"rouse/model"
)

// playedSession shows its opening observations a second apart, and after each send
// the next of its replies.
type playedSession struct {
	harness.Supervisor
	opening []harness.Observation
	replies [][]harness.Observation
	parks   bool
	sendErr error

	sent     chan []harness.Observation
	shown    harness.Observation
	sentWhen []model.SessionState
}

func (p *playedSession) Observe(ctx context.Context, _ model.Session, _ harness.Sought, see func(harness.Observation)) {
	for observations := p.opening; ctx.Err() == nil; {
		for _, p.shown = range observations {
			see(p.shown)
			time.Sleep(time.Second)
		}
		select {
		case observations = <-p.sent:
		case <-ctx.Done():
		}
	}
}

func (p *playedSession) Send(context.Context, model.Session, model.Delivery, []string) error {
	synctest.Wait()
	if p.sentWhen = append(p.sentWhen, p.shown.State); len(p.replies) > 0 {
		p.sent <- p.replies[0]
		p.replies = p.replies[1:]
	}
	return p.sendErr
}

func (p *playedSession) Withdraw(context.Context, model.Session, string, []string) (bool, error) {
	return p.parks, nil
}

func sighted(state model.SessionState, wake harness.Progress) harness.Observation {
	return harness.Observation{SessionStatus: harness.SessionStatus{State: state}, Wake: wake}
}

func TestAnAttemptEndsAsTheSessionShows(t *testing.T) {
	type observations = []harness.Observation
	var (
		idle, busy      = sighted(model.SessionIdle, harness.WakeUnseen), sighted(model.SessionBusy, harness.WakeUnseen)
		gone, waiting   = sighted(model.SessionGone, harness.WakeUnseen), sighted(model.SessionWaiting, harness.WakeUnseen)
		queued, begun   = sighted(model.SessionIdle, harness.WakeQueued), sighted(model.SessionBusy, harness.WakeBegun)
		answered        = sighted(model.SessionIdle, harness.WakeAnswered)
		slow            = harness.Observation{SessionStatus: idle.SessionStatus, Lag: 20 * time.Second}
		delivered, held = model.WakeDelivered, model.WakeWaitingPermission
		failed          = model.WakeRetryableFailed
	)
	for name, test := range map[string]struct {
		session playedSession
		settle  bool
		kind    model.WakeStatus
		lost    bool
		sends   int
	}{
		"sent only once idle":           {session: playedSession{opening: observations{busy, waiting, waiting, waiting, busy, idle}, replies: []observations{{begun, answered}}}, kind: delivered, sends: 1},
		"a turn with no end record":     {session: playedSession{opening: observations{idle}, replies: []observations{{begun, idle}}}, kind: delivered, sends: 1},
		"a dialog that answers itself":  {session: playedSession{opening: observations{idle}, replies: []observations{{begun, waiting, answered}}}, kind: delivered, sends: 1},
		"a dialog":                      {session: playedSession{opening: observations{idle}, replies: []observations{{begun, waiting}}}, kind: held, sends: 1},
		"parked once":                   {session: playedSession{opening: observations{idle}, parks: true, replies: []observations{{queued}, {begun, answered}}}, kind: delivered, sends: 2},
		"parked every time":             {session: playedSession{opening: observations{idle}, parks: true}, kind: failed, sends: 3},
		"a queue that is slow to start": {session: playedSession{opening: observations{slow}, parks: true, replies: []observations{{slow, slow, slow, slow, slow, answered}}}, kind: delivered, sends: 1},
		"never taken up":                {session: playedSession{opening: observations{idle}}, kind: failed, sends: 1},
		"unreachable":                   {session: playedSession{opening: observations{idle}, sendErr: errors.New("refused")}, kind: failed, sends: 1},
		"unknown":                       {session: playedSession{opening: observations{harness.Unknown("who knows")}}, kind: failed},
		"gone before":                   {session: playedSession{opening: observations{busy, gone}}, kind: failed, lost: true},
		"gone during":                   {session: playedSession{opening: observations{idle}, replies: []observations{{begun, gone}}}, kind: failed, sends: 1},
		"settled while it runs":         {session: playedSession{opening: observations{begun, begun, begun, answered}}, settle: true, kind: delivered},
		"settled as never sent":         {session: playedSession{opening: observations{idle}}, settle: true, kind: failed, lost: true},
		"settled as parked":             {session: playedSession{opening: observations{queued}, parks: true}, settle: true, kind: failed, lost: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				session := &test.session
				session.sent = make(chan observations, 3)
				attempt := func() (model.DeliveryResult, error) {
					if test.settle {
						return delivery.Settle(t.Context(), session, model.Session{}, "token", nil)
					}
					return delivery.Deliver(t.Context(), session, model.Session{}, model.Delivery{AttemptID: "token"}, nil)
				}
				if got, err := attempt(); err != nil || got.Kind != test.kind || got.Lost != test.lost || len(session.sentWhen) != test.sends {
					t.Errorf("got %+v, %v after %d sends; want %s, lost %t, after %d", got, err, len(session.sentWhen), test.kind, test.lost, test.sends)
				}
				for _, state := range session.sentWhen {
					if state != model.SessionIdle {
						t.Errorf("sent while %s", state)
					}
				}
			})
		})
	}
}

func TestACancelledAttemptIsLeftUnjudged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		session := &playedSession{opening: []harness.Observation{sighted(model.SessionBusy, harness.WakeBegun)}}
		if got, err := delivery.Settle(ctx, session, model.Session{}, "token", nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}
