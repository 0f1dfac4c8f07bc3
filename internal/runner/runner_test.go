package runner

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"rouse/boltstore"
	"rouse/internal/environ"
	"rouse/internal/testkit/sandbox"
	"rouse/internal/worker"
	"rouse/model"
)

func TestMain(m *testing.M) { sandbox.Main(m) }

// patchy is a worker that does all it is asked, and loses the first answers to each kind of call.
type patchy struct {
	worker.Worker
	losses map[string]int
}

// outage is longer than a runner puts up with any other fault.
const outage = prepareTries + 1

func (p patchy) answer(call string, err error) error {
	if p.losses[call] == outage {
		return err
	}
	p.losses[call]++
	return worker.ErrUnreachable
}

func (p patchy) Prepare(ctx context.Context, request worker.PrepareRequest) (worker.Prepared, error) {
	prepared, err := p.Worker.Prepare(ctx, request)
	return prepared, p.answer("prepare", err)
}

func (p patchy) Start(ctx context.Context, run worker.Run, launch worker.Launch) error {
	return p.answer("start", p.Worker.Start(ctx, run, launch))
}

func (p patchy) Wait(ctx context.Context, run worker.Run, progress func(model.Progress)) (worker.Ending, error) {
	ending, err := p.Worker.Wait(ctx, run, progress)
	return ending, p.answer("wait", err)
}

func (p patchy) Save(ctx context.Context, request worker.SaveRequest) (worker.Saved, error) {
	saved, err := p.Worker.Save(ctx, request)
	return saved, p.answer("save", err)
}

func (p patchy) Check(ctx context.Context, request worker.CheckRequest, began func()) (worker.Checked, error) {
	checked, err := p.Worker.Check(ctx, request, began)
	return checked, p.answer("check", err)
}

// claimed returns a runner whose graph has one item, and that item's claim.
func claimed(t *testing.T, repo sandbox.Repo, setup string, work model.Work) (r *Runner, claimID string) {
	t.Parallel()
	store, err := boltstore.Open(filepath.Join(repo.Aside, "control.db"), boltstore.Options{Now: func() model.Time { return model.At(time.Now()) }, Changed: func(string) {}})
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	header := model.Header{ID: "g", Checkout: repo.Root, Base: repo.Sh("git rev-parse HEAD"), Settings: model.DefaultSettings()}
	header.Settings.Setup = setup
	header.Dir, err = worker.NewGraphDir(repo.Root, "g")
	must(t, err)
	must(t, store.Create(header, func(g *model.Graph) error {
		_, _, err := g.Commit(model.Request{Add: []model.Work{work}}, "")
		g.Admit()
		claimID = g.LiveClaims()[0].ID
		return err
	}))
	r = &Runner{Store: store, Repo: repo.Repo, Worker: worker.NewMachine(repo.Repo), Envs: environ.New(environ.Saved{}), GraphID: "g"}
	r.Record = func(_ model.Header, step func(*model.Graph) error) error { return store.Update("g", step) }
	r.Envs.SetGraph("g", repo.Env())
	return r, claimID
}

func read[T any](t *testing.T, r *Runner, what func(*model.Graph) T) (value T) {
	t.Helper()
	must(t, r.Store.View("g", func(g *model.Graph) error { value = what(g); return nil }))
	return value
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

// persist tries until the worker answers, as a host does, and counts the tries that it did not.
func persist(t *testing.T, try func(tries int) error) (lost int) {
	t.Helper()
	for ; ; lost++ {
		if err := try(lost + 1); !errors.Is(err, worker.ErrUnreachable) {
			must(t, err)
			return lost
		}
	}
}

func TestAWorkerThatIsUnreachableForAWhileLosesNothingAndFailsNothing(t *testing.T) {
	repo := sandbox.NewRepo(t)
	r, claimID := claimed(t, repo, "", model.Work{ID: "a", Run: `echo run >>"$ASIDE/ledger"; echo work >a; echo done`, Check: `echo check >>"$ASIDE/ledger"`})
	r.Worker = patchy{r.Worker, map[string]int{}}

	equal(t, persist(t, func(tries int) error { return r.Carry(t.Context(), t.Context(), claimID, tries) }), 4*outage)
	equal(t, persist(t, func(int) error { return r.Check(t.Context(), t.Context(), read(t, r, (*model.Graph).LiveChecks)[0]) }), outage)

	s := read(t, r, (*model.Graph).Snapshot)
	equal(t, repo.Sh(`cat "$ASIDE/ledger"`), "run\ncheck")
	equal(t, [2]int{len(s.Claims), len(s.Checks)}, [2]int{1, 1})
	equal(t, s.Work[0].Queued, true)
	equal(t, s.Work[0].Summary, "done")
	equal(t, repo.Sh("git show "+s.Work[0].Commit+":a"), "work")
}

func TestAFailedRunIsSavedToo(t *testing.T) {
	repo := sandbox.NewRepo(t)
	r, claimID := claimed(t, repo, "", model.Work{ID: "a", Run: "echo half >a; echo no luck >&2; exit 3"})
	must(t, r.Carry(t.Context(), t.Context(), claimID, 1))

	item := read(t, r, (*model.Graph).Snapshot).Work[0]
	equal(t, item.Status, model.Failed)
	equal(t, item.Summary, failureSummary("no luck"))
	equal(t, repo.Sh("git show "+item.Branch+":a"), "half")
}

func TestASetupThatFailsEndsTheClaimAndStartsNothing(t *testing.T) {
	repo := sandbox.NewRepo(t)
	r, claimID := claimed(t, repo, "exit 1", model.Work{ID: "a", Run: `touch "$ASIDE/ran"`})
	must(t, r.Carry(t.Context(), t.Context(), claimID, 1))
	equal(t, read(t, r, (*model.Graph).Snapshot).Work[0].Status, model.Failed)
	equal(t, repo.Sh(`ls "$ASIDE"`), "control.db")
}
