package boltstore

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"

	bolt "go.etcd.io/bbolt"
	"go.uber.org/goleak"

	"rouse/model"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const noon model.Time = 1_000_000

func openAt(t testing.TB, path string) *Store {
	t.Helper()
	s, err := Open(path, Options{Now: func() model.Time { return noon }, Changed: func(string) {}})
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func header(id string) model.Header {
	settings := model.DefaultSettings()
	settings.Jobs = 64
	return model.Header{ID: id, Dir: "/state/" + id, Base: "base", Settings: settings, CreatedAt: noon, Supervisor: model.Supervisor{SessionID: "root"}}
}

// newStore has the graph g, with the item a.
func newStore(t testing.TB) *Store {
	t.Helper()
	s := openAt(t, filepath.Join(t.TempDir(), "rouse", "control.db"))
	must(t, s.Create(header("g"), add("a")))
	return s
}

func reopen(t testing.TB, s *Store) *Store {
	t.Helper()
	must(t, s.Close())
	return openAt(t, s.path)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func add(id string) func(*model.Graph) error {
	return func(g *model.Graph) error {
		_, _, err := g.Commit(model.Request{Add: []model.Work{{ID: id, Run: "true", Merge: model.MergeNever}}}, "")
		return err
	}
}

// runOne takes the oldest live claim to its record.
func runOne(g *model.Graph) error {
	if step, _ := g.NextMerge(); step.MoveTo != "" {
		g.Moved(step)
	}
	g.Admit()
	claims := g.LiveClaims()
	if len(claims) == 0 {
		return nil
	}
	job, err := g.Job(claims[0].ID)
	if err == nil {
		_, err = g.Begin(job, model.Start{Commit: "base", Base: "base"}, "/state/g/"+job.Tree)
	}
	record := model.Record{Outcome: model.RunSucceeded, Summary: "summary of " + job.WorkID, Commit: "c", Changed: true}
	return errors.Join(err, g.End(job.ID, model.Ending{Record: record, Files: []string{job.WorkID}}))
}

func snapshot(t testing.TB, s *Store) (snapshot model.Snapshot) {
	t.Helper()
	must(t, s.View("g", func(g *model.Graph) error { snapshot = g.Snapshot(); return nil }))
	return snapshot
}

func same[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func TestEveryTableIsBackAfterReopening(t *testing.T) {
	s := newStore(t)
	must(t, s.Update("g", runOne))
	must(t, s.Update("g", func(g *model.Graph) error {
		wake, _ := g.NextWake()
		_, err := g.BeginAttempt(wake)
		return err
	}))
	must(t, s.PutSession(model.Session{ID: "root", Log: "/log"}))
	before := snapshot(t, s)
	events, _, err := s.Events("g", 0, 100)
	must(t, err)

	s = reopen(t, s)

	same(t, snapshot(t, s), before)
	same(t, []any{before.Work[0].Worktree, len(before.Wakes[0].Attempts)}, []any{"/state/g/tree-1", 1})
	same(t, s.Overviews(), []model.Overview{before.Overview})
	same(t, s.Sessions(), []model.Session{{ID: "root", Log: "/log"}})
	page, _, err := s.Events("g", 2, 2)
	must(t, err)
	same(t, page, events[2:4])
}

func TestChecksAndRepairsAreBackAfterReopening(t *testing.T) {
	s, h := newStore(t), header("h")
	h.Settings.Check, h.Settings.Agents = "test", map[string]model.Agent{"coder": {}}
	must(t, s.Create(h, func(g *model.Graph) error {
		_, _, err := g.Commit(model.Request{Add: []model.Work{{ID: "a", Prompt: "do it", Agent: "coder"}}}, "")
		return err
	}))
	must(t, s.Update("h", runOne))
	// The base is checked, and the change conflicts.
	for range 3 {
		must(t, s.Update("h", func(g *model.Graph) error {
			switch step, _ := g.NextMerge(); {
			case step.MoveTo != "":
				g.Moved(step)
			case len(step.Layers) > 0:
				g.Built(step, model.Built{Conflict: &model.Conflict{Below: "base", Files: []model.ConflictFile{{Path: "a"}}}})
			default:
				g.Built(step, model.Built{Tree: "tree"})
			}
			return nil
		}))
	}

	must(t, reopen(t, s).Update("h", func(g *model.Graph) error {
		g.Admit()
		same(t, []any{g.LiveChecks()[0].Why, g.LiveClaims()[0].Purpose}, []any{model.ForBase, model.RepairRun})
		return nil
	}))
}

func TestAChangeThatFailsPartWayLeavesNothing(t *testing.T) {
	s := newStore(t)
	before, failure := snapshot(t, s), errors.New("too late")
	half := func(g *model.Graph) error { _ = add("b")(g); g.Admit(); return failure }

	same(t, s.Update("g", half), failure)
	same(t, s.Create(header("h"), half), failure)
	panicked := s.Update("g", func(g *model.Graph) error { _ = add("b")(g); panic("a bug") })

	same(t, panicked != nil && model.CodeOf(panicked) != model.MalformedState, true)
	same(t, snapshot(t, s), before)
	s = reopen(t, s)
	same(t, []any{snapshot(t, s), len(s.Overviews())}, []any{before, 1})
}

func TestACommitThatCannotBeWrittenIsForgottenAndTheStoreGoesOn(t *testing.T) {
	s := newStore(t)
	s.db.MaxSize = 1 // as good as a full disk, once the file must grow
	var stored int
	for s.Update("g", add(fmt.Sprint("w", stored))) == nil {
		stored++
	}
	same(t, snapshot(t, s).Tally.Total, stored+1)
	same(t, s.Overviews()[0].Tally.Total, stored+1)

	s.db.MaxSize = 0
	must(t, s.Update("g", add(fmt.Sprint("w", stored))))
	same(t, snapshot(t, reopen(t, s)).Tally.Total, stored+2)
}

func TestConcurrentChangesAgreeWithAGraphInMemory(t *testing.T) {
	s := newStore(t)
	twin := model.NewGraph(header("g"))
	_, err := twin.Step(noon, add("a"))
	must(t, err)
	firstCommit := transactions(t, s)

	var writers sync.WaitGroup
	var done atomic.Int32
	for writer := range 16 {
		writers.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(writer)))
			for range 40 {
				change := []func(*model.Graph) error{runOne, add(fmt.Sprint("w", random.IntN(200)))}[random.IntN(2)]
				spoiled := random.IntN(20) == 0
				var twinErr error
				err := s.Update("g", func(g *model.Graph) error {
					if err := change(g); spoiled {
						twinErr = errors.New("spoiled")
						return errors.Join(err, twinErr)
					} else if _, twinErr = twin.Step(noon, change); err != nil {
						return err
					}
					return nil
				})
				if (err == nil) != (twinErr == nil) {
					t.Errorf("the store said %v, and the twin %v", err, twinErr)
				}
				done.Add(1)
			}
		})
	}
	writers.Wait()

	if commits := transactions(t, s) - firstCommit; commits >= int(done.Load())/2 {
		t.Errorf("%d changes took %d commits, so they were not grouped", done.Load(), commits)
	}
	same(t, snapshot(t, s), twin.Snapshot())
	s = reopen(t, s)
	same(t, snapshot(t, s), twin.Snapshot())
	_, err = s.Check()
	must(t, err)
}

func transactions(t testing.TB, s *Store) (id int) {
	must(t, s.db.View(func(tx *bolt.Tx) error { id = tx.ID(); return nil }))
	return id
}

func TestAChangeWithNothingToWriteCommitsNothing(t *testing.T) {
	s := newStore(t)
	before := transactions(t, s)
	must(t, s.Update("g", func(g *model.Graph) error { g.SeeSession(model.SessionBusy, ""); return nil }))
	same(t, transactions(t, s), before)
}

func TestAReaderCreatesNothingAndGivesWayToAHost(t *testing.T) {
	path := filepath.Join(t.TempDir(), "control.db")
	empty, err := OpenReadOnly(path)
	must(t, err)
	same(t, model.CodeOf(empty.View("g", nil)), model.UnknownGraph)
	made, _ := filepath.Glob(path + "*")
	same(t, len(made), 0)

	openAt(t, path)
	_, err = OpenReadOnly(path)
	same(t, err, ErrHeld)
}

func TestABackupOpensAsAStoreAndOverwritesNothing(t *testing.T) {
	s := newStore(t)
	path := filepath.Join(t.TempDir(), "backup.db")
	must(t, s.BackUp(path))
	same(t, s.BackUp(path) != nil, true)
	same(t, snapshot(t, openAt(t, path)), snapshot(t, s))
}
