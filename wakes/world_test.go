package wakes_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"rouse/model"
	"rouse/model/words"
	"rouse/wakes"
)

var (
	delivered = model.DeliveryResult{Kind: model.WakeDelivered}
	failed    = model.DeliveryResult{Kind: model.WakeRetryableFailed, FailureReason: "no answer"}
	overflow  = model.DeliveryResult{Kind: model.WakeRetryableFailed, FailureReason: "too long", Overflow: true}
	parked    = model.DeliveryResult{Kind: model.WakeWaitingPermission}
	lost      = model.DeliveryResult{Kind: model.WakeRetryableFailed, FailureReason: "never arrived", Lost: true}
)

// world stands behind all five seams, for one session with one graph. It lives
// in a synctest bubble, and a restart keeps only its saved rows.
type world struct {
	*testing.T
	// turn answers a delivery; nil delivers it.
	turn       func(context.Context, model.Delivery) (model.DeliveryResult, error)
	compactErr error
	noCompact  bool

	mu    sync.Mutex
	graph *model.Graph
	saved model.Rows
	root  *wakes.Root
	stop  func()
	state model.SessionState
	// report is nil while nobody watches, or the watch lags.
	report      func(wakes.Status)
	storeErr    error
	calls       int
	standing    int
	deliveries  []model.Delivery
	compactions int
	// evidence is what a later host can find out of each attempt.
	evidence map[string]model.DeliveryResult
}

func inWorld(t *testing.T, test func(w *world)) {
	synctest.Test(t, func(t *testing.T) { test(newWorld(t)) })
}

func newWorld(t *testing.T) *world {
	settings := model.DefaultSettings()
	settings.Budget.Turns = 0
	w := &world{T: t, state: model.SessionBusy, evidence: map[string]model.DeliveryResult{}}
	w.graph = model.NewGraph(model.Header{ID: "g", Settings: settings, Supervisor: model.Supervisor{SessionID: "s"}})
	w.start()
	t.Cleanup(func() { w.stop() })
	return w
}

func (w *world) start() {
	config := wakes.Config{SessionID: "s", Store: w, Clock: w, Idleness: w, Courier: w, Compactor: w, Standby: w.standby}
	if w.noCompact {
		config.Compactor = nil
	}
	w.root = wakes.NewRoot(config)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { w.root.Run(ctx) })
	w.stop = func() { cancel(); running.Wait() }
	w.root.Poke("g")
	synctest.Wait()
}

func (w *world) restart() {
	w.stop()
	var err error
	if w.graph, err = model.Restore(*clone(&w.saved)); err != nil {
		w.Fatal(err)
	}
	w.start()
}

func clone[Row any](row *Row) (copied *Row) {
	encoded, _ := json.Marshal(row)
	_ = json.Unmarshal(encoded, &copied)
	return copied
}

func keep[Row any](table *[]*Row, rows []*Row, seq func(*Row) int) {
	for _, row := range rows {
		if seq(row) > len(*table) {
			*table = append(*table, nil)
		}
		(*table)[seq(row)-1] = clone(row)
	}
}

func (w *world) View(_ string, read func(*model.Graph) error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.calls++
	return read(w.graph)
}

func (w *world) Update(id string, change func(*model.Graph) error) error {
	w.mu.Lock()
	if w.calls++; w.storeErr != nil {
		defer w.mu.Unlock()
		return w.storeErr
	}
	rows, err := w.graph.Step(w.Now(), change)
	if rows.Header != nil {
		w.saved.Header = clone(rows.Header)
	}
	keep(&w.saved.Updates, rows.Updates, func(r *model.Update) int { return r.Revision })
	keep(&w.saved.Claims, rows.Claims, func(r *model.Claim) int { return r.Seq })
	keep(&w.saved.Records, rows.Records, func(r *model.Record) int { return r.Seq })
	keep(&w.saved.Wakes, rows.Wakes, func(r *model.Wake) int { return r.Seq })
	keep(&w.saved.Attempts, rows.Attempts, func(r *model.Attempt) int { return r.Seq })
	w.mu.Unlock()
	if !rows.Empty() {
		w.root.Poke(id)
	}
	return err
}

func (*world) Now() model.Time { return model.At(time.Now()) }

func (*world) Alarm(at model.Time, ring func()) func() {
	timer := time.AfterFunc(time.Until(at.Std()), ring)
	return func() { timer.Stop() }
}

func (w *world) Watch(_ context.Context, report func(wakes.Status)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.report = report
	report(wakes.Status{State: w.state})
}

func (w *world) Look(context.Context) wakes.Status {
	w.mu.Lock()
	defer w.mu.Unlock()
	return wakes.Status{State: w.state}
}

func (w *world) Deliver(ctx context.Context, delivery model.Delivery) (model.DeliveryResult, error) {
	w.mu.Lock()
	if w.state != model.SessionIdle {
		w.Errorf("%s was delivered to a session that is %s", delivery.WakeID, w.state)
	}
	w.deliveries = append(w.deliveries, delivery)
	turn := w.turn
	w.mu.Unlock()
	if turn == nil {
		return delivered, nil
	}
	return turn(ctx, delivery)
}

func (w *world) Settle(_ context.Context, _ string, attempt model.Attempt) (model.DeliveryResult, error) {
	if result, found := w.evidence[attempt.ID]; found && attempt.Status == model.WakeRunning {
		return result, nil
	}
	return lost, nil
}

func (w *world) Compact(context.Context, string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.compactions++
	return w.compactErr
}

func (w *world) standby(ctx context.Context) {
	count := func(n int) { w.mu.Lock(); defer w.mu.Unlock(); w.standing += n }
	count(+1)
	<-ctx.Done()
	count(-1)
}

// answers scripts the turns; the last result repeats.
func (w *world) answers(results ...model.DeliveryResult) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.turn = func(context.Context, model.Delivery) (model.DeliveryResult, error) {
		return results[min(len(w.deliveries), len(results))-1], nil
	}
}

// hangs is a turn that outlasts its host.
func hangs(ctx context.Context, _ model.Delivery) (model.DeliveryResult, error) {
	<-ctx.Done()
	return model.DeliveryResult{}, errors.New("the host is closing")
}

// signal tells the watch of a state, and does not wait for what follows.
func (w *world) signal(state model.SessionState) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.state = state; w.report != nil {
		w.report(wakes.Status{State: state})
	}
}

func (w *world) becomes(states ...model.SessionState) {
	for _, state := range states {
		w.signal(state)
		synctest.Wait()
	}
}

func (w *world) after(d time.Duration) {
	// Taking the lock orders what the test did before an alarm's goroutine.
	w.wakes()
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) do(change func(*model.Graph) error) {
	w.Helper()
	if err := w.Update("g", change); err != nil {
		w.Fatal(err)
	}
	synctest.Wait()
}

func (w *world) schedule(id string, in, every time.Duration) {
	w.Helper()
	w.do(func(g *model.Graph) error { _, err := g.ScheduleWake(id, in, every, ""); return err })
}

// begin adds an item and claims it.
func begin(id string) func(*model.Graph) error {
	return func(g *model.Graph) error {
		_, _, err := g.Commit(model.Request{Add: []model.Work{{ID: id, Run: "true", Scratch: true}}}, "")
		g.Admit()
		return err
	}
}

// end ends the oldest live run, if there is one.
func end(outcome model.Outcome) func(*model.Graph) error {
	return func(g *model.Graph) error {
		if claims := g.LiveClaims(); len(claims) > 0 {
			return g.End(claims[0].ID, model.Ending{Record: model.Record{Outcome: outcome}})
		}
		return nil
	}
}

func yield(g *model.Graph) error { _, err := g.Yield(model.Yield{}); return err }

func (w *world) wakes() []model.WakeView {
	w.mu.Lock()
	defer w.mu.Unlock()
	snapshot := w.graph.Snapshot()
	words.Snapshot(&snapshot)
	return snapshot.Wakes
}

// stands checks a wake's status, and how many deliveries there have been in all.
func (w *world) stands(id string, status model.WakeStatus, deliveries int) model.WakeView {
	w.Helper()
	all := w.wakes()
	w.mu.Lock()
	defer w.mu.Unlock()
	i := slices.IndexFunc(all, func(v model.WakeView) bool { return v.WakeID == id })
	if i < 0 || all[i].Status != status || len(w.deliveries) != deliveries {
		w.Fatalf("want %s %s after %d deliveries; after %d there are %+v", id, status, deliveries, len(w.deliveries), all)
	}
	return all[i]
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
