package merge

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rouse/boltstore"
	"rouse/internal/environ"
	"rouse/internal/sys"
	"rouse/internal/testkit/sandbox"
	"rouse/internal/worker"
	"rouse/model"
)

func TestMain(m *testing.M) { sandbox.Main(m) }

// rig is the merger of a graph with no check.
type rig struct {
	*testing.T
	repo   sandbox.Repo
	merger *Merger
}

// newRig has items whose runs have ended, each with a new file of its own name.
func newRig(t *testing.T, ids ...string) rig {
	t.Parallel()
	repo := sandbox.NewRepo(t)
	store, err := boltstore.Open(filepath.Join(repo.Aside, "control.db"), boltstore.Options{Now: func() model.Time { return model.At(time.Now()) }, Changed: func(string) {}})
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	header := model.Header{ID: "g", Checkout: repo.Root, Base: repo.Sh("git rev-parse HEAD"), BaseBranch: "main", Settings: model.DefaultSettings()}
	header.Dir, err = worker.NewGraphDir(repo.Root, "g")
	must(t, err)
	must(t, store.Create(header, func(*model.Graph) error { return nil }))
	for _, id := range ids {
		commit := repo.Sh("git switch -qd; touch " + id + "; git add .; git commit -qm work; git rev-parse HEAD; git switch -q main")
		must(t, store.Update("g", func(g *model.Graph) error {
			_, _, err := g.Commit(model.Request{Add: []model.Work{{ID: id, Run: "touch " + id}}}, "")
			must(t, err)
			g.Admit()
			job, _ := g.Job(g.LiveClaims()[0].ID)
			_, err = g.Begin(job, model.Start{Commit: header.Base, Base: header.Base}, "")
			must(t, err)
			return g.End(job.ID, model.Ending{Record: model.Record{Outcome: model.RunSucceeded, Commit: commit, Changed: true}, Files: []string{id}})
		}))
	}
	return rig{t, repo, New(Config{
		Store: store, Repo: repo.Repo, Machine: worker.NewMachine(repo.Repo), Envs: environ.New(environ.Saved{}), Changed: new(sys.Signal), GraphID: "g",
	})}
}

func (r rig) next() (step model.MergeStep, wanted bool) {
	must(r.T, r.merger.Store.View("g", func(g *model.Graph) error { step, wanted = g.NextMerge(); return nil }))
	return step, wanted
}

func (r rig) mergeAll() {
	for _, wanted := r.next(); wanted; _, wanted = r.next() {
		must(r.T, r.merger.Advance(r.Context()))
	}
}

// holds compares a branch's files, and how many commits it has.
func (r rig) holds(branch, want string) {
	r.Helper()
	if got := strings.Fields(r.repo.Sh("git ls-tree --name-only " + branch + "; git rev-list --count " + branch)); strings.Join(got, " ") != want {
		r.Fatalf("%s has %v, want %s", branch, got, want)
	}
}

func (r rig) land() {
	r.Helper()
	_, err := r.merger.Land(r.Context(), model.Command{})
	must(r.T, err)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const result = "rouse/g/result"

func TestABranchThatMovedBeforeACrashIsNotTakenForThePersonsEdits(t *testing.T) {
	r := newRig(t, "a", "b")
	must(t, r.merger.Advance(t.Context())) // makes the branch
	step, _ := r.next()
	for ; step.MoveTo == ""; step, _ = r.next() {
		must(t, r.merger.Advance(t.Context()))
	}
	r.repo.Sh("git branch -f " + result + " " + step.MoveTo)
	r.mergeAll()
	r.holds(result, "README a b 3")
	must(t, r.merger.Store.View("g", func(g *model.Graph) error {
		if got := g.Header().Result.Commit; got != step.MoveTo {
			t.Errorf("the result is %s, want %s", got, step.MoveTo)
		}
		return nil
	}))
}

func TestADropKeepsThePersonsOwnCommits(t *testing.T) {
	r := newRig(t, "a", "b")
	r.mergeAll()
	r.repo.Sh("git switch -q " + result + "; touch mine; git add .; git commit -qm mine; git switch -q main")
	_, err := r.merger.Drop(t.Context(), []string{"a"})
	must(t, err)
	r.holds(result, "README b mine 3")
}

func TestALandingBringsWhatTheBranchLacks(t *testing.T) {
	r := newRig(t, "a", "b")
	r.mergeAll()
	r.land()
	r.land()
	r.holds("main", "README a b 3")

	r.repo.Sh("git reset -q --hard HEAD~2")
	r.land()
	r.holds("main", "README a b 3")
}

func TestASyncMovesTheStackToTheTipOfItsBranch(t *testing.T) {
	r := newRig(t, "a")
	r.mergeAll()
	r.repo.Sh("touch newer; git add .; git commit -qm newer")
	_, _, err := r.merger.Sync(t.Context(), "")
	must(t, err)
	r.mergeAll()
	r.holds(result, "README a newer 3")
	r.holds("main", "README newer 2")
}
